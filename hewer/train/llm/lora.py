"""`hewer train lora`: fine-tunes the embedded model on successful decisions, each asked for afresh."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from hewer.config.sections import Count
from hewer.core.errors import HewerError
from hewer.eval.episodes import Progress
from hewer.llm import weights
from hewer.planners.llm.adapter_prompt import FIRST_PROMPT, AdapterPrompt
from hewer.policies.mediated.prompts import BRIEF
from hewer.storage import files
from hewer.train.checkpoint import Checkpointer
from hewer.train.llm.controller_data import burst_lessons
from hewer.train.llm.decision_dataset import Example, balanced, has_team_form, read_examples
from hewer.train.llm.packed_batch import Row
from hewer.train.llm.planner_data import read_lessons, write_lessons
from hewer.train.llm.tuner import Encoded, Tuner, TuningStage

_MAX_CHECKED = 200
_PLANNER_KINDS = ("exact", "generous", "varied")
_MENU_KINDS = (*_PLANNER_KINDS, "team")
_LATER_SETTINGS = ("bfloat16", "frozen_layers")


class LoraStage(TuningStage):
    """Fine-tunes a language model with LoRA, and writes the adapter to `adapter/`."""

    name = "lora"

    runs: list[str] = Field(default_factory=list)
    """Run folders to learn from."""
    lessons: Count = Field(default=0, ge=0, le=1_000_000)
    """Episodes of the rule planner to make and learn from as well."""
    lesson_kind: Literal["exact", "generous", "varied", "bursts", "explorer", "team"] = "exact"
    """`bursts` makes an adapter for the model-mediated controller, `explorer` for the learner and `team` for a team."""
    examples: Count = Field(default=6000, ge=1)
    """The most decisions to learn from."""

    def input_files(self) -> Iterator[Path]:
        yield from super().input_files()
        for run in self.runs:
            yield Path(run).expanduser() / "decisions.jsonl"

    def train(self, out: Path, progress: Progress) -> dict[str, Any]:
        if not self.runs and not self.lessons:
            raise HewerError("there is nothing to learn from; give runs, as in --set runs=[runs/harvest], or lessons")
        kind = self._kind()
        found = [example for run in self.runs for example in read_examples(Path(run).expanduser())]
        network, vocabulary = weights.load(self.model)
        found += self._generated_examples(out, progress)
        if not found:
            raise HewerError("these runs hold no successful decision, by the rules or a model, in an episode won")

        # Whole episodes are held out, since the decisions of one are much alike.
        seeds = sorted({example.seed for example in found})
        held_out_seeds = set(seeds[19::20])
        held_out = self._chosen([one for one in found if one.seed in held_out_seeds], _MAX_CHECKED)
        examples = self._chosen([one for one in found if one.seed not in held_out_seeds], self.examples)
        text = "".join(json.dumps(example._asdict()) + "\n" for example in examples)
        recipe = _without_unset_later_settings(self.model_dump(exclude={"workers", "runs"}))
        start = "menu" if self.start_from == "shipped" else self.start_from
        tuner = Tuner(network, self, weights.adapter_folder(start, self.model) if start else None)
        checkpointer = Checkpointer(out, [recipe, text], tuner.network, tuner.optimizer)
        files.write_text(out / "examples.jsonl", text)
        tuner.fit([_encode(example, kind, vocabulary) for example in examples], checkpointer, progress)

        figures = {
            "decisions_by": dict(Counter(example.by for example in examples)),
            "seeds": [seeds[0], seeds[-1] + 1],
            "steps": checkpointer.step,
            "training_seconds": round(checkpointer.elapsed["wall_seconds"]),
            "kept_back": len(held_out),
            "agrees_on_kept_back": sum(tuner.agrees([_encode(example, kind, vocabulary) for example in held_out])),
        }
        tuner.export(out / "adapter", {**recipe, **figures})
        if kind in _MENU_KINDS:
            _menu_prompt(kind).write(out / "adapter")
        return {**figures, "adapter": out / "adapter"}

    def _kind(self) -> str:
        """The kind of prompt to tune on. A team's log says for itself that it has the team's."""
        forms = {has_team_form(Path(run).expanduser()) for run in self.runs}
        if len(forms) > 1:
            raise HewerError("only some of these runs have the team's brief prompt, and an adapter can learn only one")
        if forms == {True} and (self.lesson_kind == "team" or not self.lessons):
            return "team"
        if forms == {True}:
            raise HewerError("these runs are a team's, so their lessons need lesson_kind: team")
        if forms and self.lesson_kind not in _PLANNER_KINDS:
            raise HewerError(f"runs hold a planner's decisions, which cannot be learnt with {self.lesson_kind} lessons")
        return self.lesson_kind

    def _chosen(self, examples: list[Example], most: int) -> list[Example]:
        """The team's lessons are drawn in the right shares already, and its plainest ones must come more than once."""
        return examples[:most] if self.lesson_kind == "team" and not self.runs else balanced(examples, most, self.seed)

    def _generated_examples(self, out: Path, progress: Progress) -> list[Example]:
        if self.lesson_kind not in _PLANNER_KINDS:
            return list(_other_lessons(self.lesson_kind, self.lessons, progress))
        if not self.lessons:
            return []
        write_lessons(out / "lessons", self.lessons, self.lesson_kind, self.workers, progress)
        return read_lessons(out / "lessons", self.lessons, self.lesson_kind)


def _without_unset_later_settings(recipe: dict[str, Any]) -> dict[str, Any]:
    """Migration: a checkpoint holds the hash of its recipe, and the first ones were made before these settings were."""
    return {key: value for key, value in recipe.items() if key not in _LATER_SETTINGS or value}


def _other_lessons(kind: str, count: int, progress: Progress) -> Iterator[Example]:
    if kind == "bursts":
        return burst_lessons(count, progress)
    if kind == "team":
        from hewer.train.llm.team_data import team_lessons

        return team_lessons(count, progress)
    from hewer.train.llm.lifelong_data import role_lessons  # which needs the lifelong extra

    return role_lessons(count, progress)


def _instruction(kind: str) -> str:
    if kind == "explorer":
        from hewer.lifelong import prompts

        return prompts.BRIEF
    return BRIEF if kind == "bursts" else _menu_prompt(kind).system


def _menu_prompt(kind: str) -> AdapterPrompt:
    if kind != "team":
        return FIRST_PROMPT
    from hewer.team.brief import PROMPT

    return PROMPT


def _encode(example: Example, kind: str, vocabulary: weights.Vocabulary) -> Encoded:
    """The model agrees with an example if it would have chosen its words, leaving aside any number."""
    system = {"role": "system", "content": _instruction(kind)}
    prompt = vocabulary.prompt([system, {"role": "user", "content": example.situation}])
    spell = vocabulary.written if kind == "explorer" else vocabulary.speller.spell
    answer = spell(example.answer)
    words = len(spell(example.answer.rstrip(" -0123456789"))) - 1
    # A count that is a little out costs one more decision; the wrong option can cost the episode.
    count_weight = 0.4 if kind in _MENU_KINDS else 1.0
    shares = [1.0 if n <= words else count_weight for n in range(len(answer))]
    return Encoded(Row([*prompt, *answer], range(len(prompt), len(prompt) + len(answer))), shares, words)

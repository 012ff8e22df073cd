"""`hewer train lora`: fine-tunes the embedded model on successful decisions."""

import json
import math
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import peft
import torch
from pydantic import Field
from safetensors.torch import save

from hewer.config.sections import Count
from hewer.core.errors import HewerError
from hewer.eval.episodes import Progress
from hewer.llm import weights
from hewer.planners.llm.adapter_prompt import FIRST_PROMPT
from hewer.policies.mediated.prompts import BRIEF
from hewer.runtime.device import best_device
from hewer.storage import files
from hewer.train.checkpoint import Checkpointer, learning_rate_share
from hewer.train.llm.controller_data import burst_lessons
from hewer.train.llm.decision_dataset import Example, balanced, read_examples
from hewer.train.llm.packed_batch import answer_losses, use_packing
from hewer.train.llm.planner_data import read_lessons, write_lessons
from hewer.train.stages import CheckpointedStage, files_under

_SAVE_SECONDS = 60
_MAX_CHECKED = 200
_PLANNER_KINDS = ("exact", "generous", "varied")


class LoraStage(CheckpointedStage):
    """Fine-tunes a language model with LoRA, and writes the adapter to `adapter/`."""

    name = "lora"

    runs: list[str] = Field(default_factory=list)
    """Run folders to learn from."""
    lessons: Count = Field(default=0, ge=0, le=1_000_000)
    """Episodes of the rule planner to make and learn from as well."""
    lesson_kind: Literal["exact", "generous", "varied", "bursts", "explorer"] = "exact"
    """`bursts` makes an adapter for the model-mediated controller and `explorer` for the lifelong learner."""
    workers: Count = Field(default=2, ge=1, le=256)
    """How many processes play the lessons."""
    model: str = weights.DEFAULT_MODEL
    """The base model: a Hugging Face id, or a folder."""
    start_from: str | None = None
    """An adapter's folder, or `shipped`, to go on from."""
    examples: Count = Field(default=6000, ge=1)
    """The most decisions to learn from."""
    epochs: Count = Field(default=1, ge=1, le=1000)
    """Passes over them."""
    batch: Count = Field(default=10, ge=1, le=256)
    """Decisions in a gradient step."""
    rank: Count = Field(default=8, ge=1, le=256)
    """The rank of the adapter's matrices."""
    learning_rate: float = Field(default=2e-3, gt=0, le=1)
    """The learning rate at its peak."""
    seed: Count = Field(default=0, ge=0, le=2**32)
    """The seed of the first weights and of every random choice."""
    bfloat16: bool = False
    """Twice as fast on a processor that has it, and far slower on one that has not."""

    def input_files(self) -> Iterator[Path]:
        if self.start_from:
            yield from files_under(self.start_from, (".safetensors",))
        for run in self.runs:
            yield Path(run).expanduser() / "decisions.jsonl"

    def train(self, out: Path, progress: Progress) -> dict[str, Any]:
        if not self.runs and not self.lessons:
            raise HewerError("there is nothing to learn from; give runs, as in --set runs=[runs/harvest], or lessons")
        if self.runs and self.lesson_kind not in _PLANNER_KINDS:
            raise HewerError(f"runs hold a planner's decisions, which cannot be learnt with {self.lesson_kind} lessons")
        found = [example for run in self.runs for example in read_examples(Path(run).expanduser())]
        network, vocabulary = weights.load(self.model)
        found += self._generated_examples(out, progress)
        if not found:
            raise HewerError("these runs hold no successful decision, by the rules or a model, in an episode won")

        # Whole episodes are held out, since the decisions of one are much alike.
        seeds = sorted({example.seed for example in found})
        held_out_seeds = set(seeds[19::20])
        held_out = balanced((one for one in found if one.seed in held_out_seeds), _MAX_CHECKED, self.seed)
        examples = balanced((one for one in found if one.seed not in held_out_seeds), self.examples, self.seed)
        text = "".join(json.dumps(example._asdict()) + "\n" for example in examples)
        recipe = _without_unset_bfloat16(self.model_dump(exclude={"workers", "runs"}))
        tuner = _Tuner(network, vocabulary, self)
        checkpointer = Checkpointer(out, [recipe, text], tuner.network, tuner.optimizer)
        files.write_text(out / "examples.jsonl", text)
        tuner.fit(examples, checkpointer, progress)

        figures = {
            "decisions_by": dict(Counter(example.by for example in examples)),
            "seeds": [seeds[0], seeds[-1] + 1],
            "steps": checkpointer.step,
            "training_seconds": round(checkpointer.elapsed["wall_seconds"]),
            **tuner.check(held_out),
        }
        card = {"version": weights.CARD_VERSION, **recipe, **figures}
        if self.start_from:
            earlier = weights.adapter_folder(self.start_from, self.model) / weights.CARD
            if earlier.exists():
                card["earlier"] = json.loads(earlier.read_bytes())
        tuner.export(out / "adapter", card)
        return {**figures, "adapter": out / "adapter"}

    def _generated_examples(self, out: Path, progress: Progress) -> list[Example]:
        if self.lesson_kind not in _PLANNER_KINDS:
            return list(_other_lessons(self.lesson_kind, self.lessons, progress))
        if not self.lessons:
            return []
        write_lessons(out / "lessons", self.lessons, self.lesson_kind, self.workers, progress)
        return read_lessons(out / "lessons", self.lessons, self.lesson_kind)


def _without_unset_bfloat16(recipe: dict[str, Any]) -> dict[str, Any]:
    """Migration: a checkpoint holds the hash of its recipe, and the first ones were made before this setting was."""
    return {key: value for key, value in recipe.items() if key != "bfloat16" or value}


def _other_lessons(kind: str, count: int, progress: Progress) -> Iterator[Example]:
    if kind == "bursts":
        return burst_lessons(count, progress)
    from hewer.train.llm.lifelong_data import role_lessons  # which needs the lifelong extra

    return role_lessons(count, progress)


def _instruction(kind: str) -> str:
    if kind == "explorer":
        from hewer.lifelong import prompts

        return prompts.BRIEF
    return BRIEF if kind == "bursts" else FIRST_PROMPT.system


class _Tuner:
    """A language model with a LoRA adapter, and the optimizer that trains the adapter."""

    def __init__(self, network: Any, vocabulary: weights.Vocabulary, settings: LoraStage) -> None:
        self.settings = settings
        self.vocabulary = vocabulary
        torch.manual_seed(settings.seed)
        use_packing(network)
        if settings.bfloat16:
            for weight in network.parameters():
                weight.data = weight.data.bfloat16()
        if settings.start_from:
            folder = weights.adapter_folder(settings.start_from, settings.model)
            self.network = peft.PeftModel.from_pretrained(network, folder, is_trainable=True)
        else:
            shape = peft.LoraConfig(r=settings.rank, lora_alpha=2 * settings.rank, target_modules="all-linear")
            self.network = peft.get_peft_model(network, shape)
        self.network.to(best_device())
        self.tuned = {name: value for name, value in self.network.named_parameters() if value.requires_grad}
        # LoRA learns faster when its second matrix, which starts at zero, has the larger rate.
        groups = [
            {"params": [value for name, value in self.tuned.items() if matrix in name], "share": share}
            for matrix, share in (("lora_A", 0.25), ("lora_B", 1.0))
        ]
        self.optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.0, fused=True)

    def _losses(self, batch: list[Example]) -> tuple[Any, list[bool]]:
        """The loss, and for each example whether its words, leaving aside any number, would have been chosen."""
        kind = self.settings.lesson_kind
        system = {"role": "system", "content": _instruction(kind)}
        prompts = [self.vocabulary.prompt([system, {"role": "user", "content": e.situation}]) for e in batch]
        spell = self.vocabulary.written if kind == "explorer" else self.vocabulary.speller.spell
        answers = [spell(e.answer) for e in batch]
        with torch.autocast(best_device().type, torch.bfloat16, self.settings.bfloat16):
            losses, chosen = answer_losses(self.network, list(zip(prompts, answers, strict=True)))
        in_words = [len(spell(e.answer.rstrip(" -0123456789"))) - 1 for e in batch]
        # A count that is a little out costs one more decision; the wrong option can cost the episode.
        count_weight = 0.4 if kind in _PLANNER_KINDS else 1.0
        shares = [
            1.0 if n <= words else count_weight
            for a, words in zip(answers, in_words, strict=True)
            for n in range(len(a))
        ]
        parts = chosen.split([len(answer) for answer in answers])
        right = [bool(part[:words].all()) for part, words in zip(parts, in_words, strict=True)]
        return losses @ torch.tensor(shares, device=losses.device) / len(batch), right

    def fit(self, examples: list[Example], checkpointer: Checkpointer, progress: Progress) -> None:
        size = self.settings.batch
        saved = time.monotonic()
        per_epoch = math.ceil(len(examples) / size)
        steps = per_epoch * self.settings.epochs
        for step in range(checkpointer.step, steps):
            progress("steps", step, steps)
            for group in self.optimizer.param_groups:
                group["lr"] = self.settings.learning_rate * learning_rate_share(step, steps) * group["share"]
            first = step % per_epoch * size
            loss, right = self._losses(examples[first : first + size])
            loss.backward()
            torch.nn.utils.clip_grad_norm_(self.tuned.values(), 1.0)
            self.optimizer.step()
            self.optimizer.zero_grad()
            checkpointer.log(step + 1, loss=loss.item(), agrees=sum(right) / len(right))
            if time.monotonic() - saved > _SAVE_SECONDS or step + 1 == steps:
                checkpointer.save()
                saved = time.monotonic()
        progress("steps", steps, steps)

    def check(self, examples: list[Example]) -> dict[str, Any]:
        with torch.no_grad():
            right = [ok for n in range(0, len(examples), 10) for ok in self._losses(examples[n : n + 10])[1]]
        return {"kept_back": len(right), "agrees_on_kept_back": sum(right)}

    def export(self, folder: Path, card: dict[str, Any]) -> None:
        """In PEFT's own layout, at half precision."""
        shape: Any = self.network.peft_config["default"]
        layers = sorted({name.rpartition(".")[2] for name in shape.target_modules})
        config = {"peft_type": "LORA", "base_model_name_or_path": self.settings.model, "target_modules": layers}
        config |= {"r": shape.r, "lora_alpha": shape.lora_alpha}
        state = peft.get_peft_model_state_dict(self.network, save_embedding_layers=False)
        with files.atomic(folder / weights.ADAPTER_FILES[1]) as partial:
            partial.write_bytes(save({name: value.half() for name, value in state.items()}))
        for name, content in ((weights.ADAPTER_FILES[0], config), (weights.CARD, card)):
            files.write_text(folder / name, json.dumps(content, indent=2) + "\n")
        if self.settings.lesson_kind in _PLANNER_KINDS:
            FIRST_PROMPT.write(folder)

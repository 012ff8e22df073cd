"""`hewer train lora-play`: tunes the embedded planner on whole episodes of the text interface, in shorthand."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from pydantic import Field

from hewer.config.sections import Count
from hewer.core.errors import HewerError
from hewer.core.options import STANDARD_OPTIONS
from hewer.envs.episode import FIRST_TRAINING_SEED
from hewer.eval.episodes import Progress
from hewer.llm import weights
from hewer.planners.llm.adapter_prompt import AdapterPrompt
from hewer.storage import files
from hewer.train.checkpoint import Checkpointer
from hewer.train.llm.packed_batch import Row
from hewer.train.llm.play.lessons import Lesson, make_lessons
from hewer.train.llm.play.teacher import SYSTEM
from hewer.train.llm.tuner import Encoded, Tuner, TuningStage


def encode(lesson: Lesson, vocabulary: weights.Vocabulary) -> Encoded:
    """A transcript as one row, which asks for each call that is taught.

    Raises:
        HewerError: If the model's chat template writes a turn in another way once it is past.
    """
    tokens: list[int] = []
    asked: list[int] = []
    for at in lesson.taught:
        prompt = vocabulary.prompt(lesson.messages[:at])
        if prompt[: len(tokens)] != tokens:
            raise HewerError("this model's chat template rewrites earlier turns, so it cannot learn whole episodes")
        tokens = [*prompt, *vocabulary.written(lesson.messages[at]["content"])]
        asked += range(len(prompt), len(tokens))
    return Encoded(Row(tokens, asked), [1.0] * len(asked), len(asked))


class PlayStage(TuningStage):
    """Tunes the embedded planner on the solver's and the rule planner's play, and writes the adapter to `adapter/`."""

    name = "lora_play"

    lessons: Count = Field(default=1000, ge=1, le=1_000_000)
    """Episodes to play and learn from. Those that the teacher loses are left out."""
    kept_back: Count = Field(default=60, ge=0, le=100_000)
    """Further episodes, which are not learned. The card says on how many the model makes every call as taught."""
    first_seed: Count = Field(default=3_000_000, ge=FIRST_TRAINING_SEED, le=2**31)
    """The seed of the first episode."""

    def train(self, out: Path, progress: Progress) -> dict[str, Any]:
        start = weights.adapter_folder(self.start_from, self.model) if self.start_from else None
        network, vocabulary = weights.load(self.model)
        end = self.first_seed + self.lessons
        played = make_lessons(out, range(self.first_seed, end + self.kept_back), self.workers, progress)
        lessons = [lesson for lesson in played if lesson.seed < end]
        kept_back = [lesson for lesson in played if lesson.seed >= end]
        if not lessons:
            raise HewerError("the teachers lost every episode; give more lessons")

        text = "".join(json.dumps(lesson._asdict()) + "\n" for lesson in lessons)
        recipe = self.model_dump(exclude={"workers"})
        examples = [encode(lesson, vocabulary) for lesson in lessons]
        tuner = Tuner(network, self, start)
        checkpointer = Checkpointer(out, [recipe, text], tuner.network, tuner.optimizer)
        files.write_text(out / "examples.jsonl", text)
        tuner.fit(examples, checkpointer, progress)

        spent = checkpointer.elapsed
        subjects = [lesson.subject for lesson in kept_back]
        agrees = tuner.agrees([encode(lesson, vocabulary) for lesson in kept_back])
        agreed = Counter(subject for subject, right in zip(subjects, agrees, strict=True) if right)
        figures = {
            "episodes_of": dict(sorted(Counter(lesson.subject for lesson in lessons).items())),
            "decisions_by": dict(Counter(lesson.by for lesson in lessons for _ in lesson.taught)),
            "tokens": sum(len(example.row.tokens) for example in examples),
            "seeds": [self.first_seed, end + self.kept_back],
            "steps": checkpointer.step,
            "training_cpu_seconds": round(spent["cpu_seconds"]),
            "agrees_on_kept_back": {name: f"{agreed[name]} of {n}" for name, n in sorted(Counter(subjects).items())},
        }
        tuner.export(out / "adapter", {**recipe, **figures})
        AdapterPrompt(SYSTEM, tuple(STANDARD_OPTIONS), "shorthand").write(out / "adapter")
        return {**figures, "adapter": out / "adapter"}

"""`hewer train bc`: behaviour cloning from a dataset, on its own labels or on inferred ones."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from hewer.core.action import Action
from hewer.core.errors import HewerError
from hewer.core.options import Option, OptionFailed, make_option
from hewer.core.percept import Percept
from hewer.eval.episodes import Progress
from hewer.policies.skills.cues import FEATURES, Cue, features
from hewer.policies.skills.sequencer import SkillController
from hewer.policies.visual.small import Shape
from hewer.storage import files
from hewer.train.data import pseudo_labels
from hewer.train.data.dataset import Dataset, Demonstration, Obs, dataset_files
from hewer.train.stages import files_under
from hewer.train.visual.imitation import ImitationStage, Imitator
from hewer.train.visual.records import Lesson, RecordCutter
from hewer.train.visual.students import evaluate_policy


class BCStage(ImitationStage):
    """Behaviour cloning from a dataset."""

    name = "bc"

    data: list[str] = Field(default_factory=list)
    """The folders or files of play to learn from."""
    labels: str | None = None
    """An inverse dynamics model, whose guesses from the frames then replace the dataset's own actions."""
    option: dict[str, Any] = Field(default={"option": "collect", "item": "log"})
    """What the player was doing, in episodes that do not say."""

    def input_files(self) -> Iterator[Path]:
        yield from super().input_files()
        yield from dataset_files(self.data)
        if self.labels:
            yield from files_under(self.labels, (".safetensors",))

    def train(self, out: Path, progress: Progress) -> dict[str, Any]:
        if not self.data:
            raise HewerError("give the folders to learn from, as in --set data=[runs/demos]; `hewer record` makes one")
        dataset = Dataset(self.data)
        imitator = Imitator(self, out, dataset.identity())
        summaries = _write_shards(imitator, self, dataset, progress)
        seeds = [summary["seed"] for summary in summaries if summary["seed"] is not None]
        history = {"stage": "bc", "label_kinds": sorted({summary["labels"] for summary in summaries})}
        history["seeds"] = [min(seeds), max(seeds) + 1] if seeds else []
        for round_index in range(imitator.checkpointer.step, self.rounds):
            progress("rounds", round_index, self.rounds)
            figures = imitator.fit(round_index, range(len(summaries)))
            figures |= evaluate_policy(imitator.policy, self.check_worlds, self.check_ticks)
            imitator.end_round(
                round_index, figures, history, {tuple(skill) for summary in summaries for skill in summary["skills"]}
            )
        progress("rounds", self.rounds, self.rounds)
        return imitator.result()


def _with_cues(demo: Demonstration, default: Option) -> Iterator[tuple[Obs, Cue, np.ndarray, Action] | None]:
    """Each tick with the cue that the policy would have had. None marks a tick that is not the policy's to play."""
    if demo.mission is None:
        skill, target = SkillController.skill_for(default) or ("travel", "none")
        yield from ((obs, Cue(skill, target, (0, 0, 0), 0), np.zeros(FEATURES), action) for obs, action in demo.ticks)
        return
    sequencer = SkillController()
    now = None
    sequencer.reset(demo.mission)
    for obs, action in demo.ticks:
        now = Percept(obs, now)
        step = None
        with suppress(OptionFailed):
            if now.tick in demo.option_starts or not (now.tick or demo.option_starts):
                sequencer.start(make_option(demo.option_starts[now.tick]) if demo.option_starts else default)
            step = sequencer.step(now)
            if isinstance(step, Action) and step.verb and not action.verb:
                step = sequencer.step(now)  # this player has not given the command that the sequencer would
        yield (obs, step, features(now, step), action) if isinstance(step, Cue) and not action.verb else None


def _records(
    demo: Demonstration, shape: Shape, default: Option, random: np.random.Generator, skills: set
) -> Iterator[list[Lesson]]:
    cutter = RecordCutter(shape, random)
    for tick in _with_cues(demo, default):
        if tick:
            obs, cue, hud, action = tick
            skills.add(cue[:2])
            if record := cutter.add(Lesson(shape.image(obs), cue, hud, action, obs)):
                yield record


def _write_shards(imitator: Imitator, settings: BCStage, dataset: Dataset, progress: Progress) -> list[Any]:
    """Draws the frames, a shard for each episode. Returns a summary of each: its seed, labels and skills."""
    shape = imitator.shape
    default = make_option(settings.option)
    if reason := SkillController().cannot(default):
        raise HewerError(f"a policy cannot be taught {default}: {reason}")
    labeller = pseudo_labels.load_model(settings.labels) if settings.labels else None
    modes = ("visible",) if shape.obs == "visible" and not labeller else ("pixels", "visible")
    summaries = []
    for n, path in enumerate(dataset.files):
        progress("frames", n, len(dataset.files))
        summary = imitator.records.shards.path(n).with_suffix(".json")
        if not (imitator.checkpointer.step and summary.exists()):
            demo = dataset.open(path, modes, (shape.size, shape.size))
            if demo.mission is None and shape.hud:
                raise HewerError(f"{path} is video with no HUD; to learn from it, set network.hud=false")
            if labeller:
                demo.ticks = pseudo_labels.relabelled(labeller, demo.ticks)
                demo.labels = "inferred"
            skills: set[tuple[str, str]] = set()
            imitator.records.write(n, _records(demo, shape, default, np.random.default_rng([settings.seed, n]), skills))
            files.write_text(summary, json.dumps({"seed": demo.seed, "labels": demo.labels, "skills": sorted(skills)}))
        summaries.append(json.loads(summary.read_bytes()))
    return summaries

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
from hewer.core.mission import Mission
from hewer.core.observation import observation_space
from hewer.core.options import Option, OptionFailed, make_option
from hewer.core.percept import Percept
from hewer.eval.episodes import Progress
from hewer.policies.skills.memory.spatial import Cue, SpatialMemory
from hewer.policies.skills.moves import UNLABELLED, Move
from hewer.policies.skills.segmentation import target_kinds, true_maps
from hewer.policies.skills.sequencer import SkillController
from hewer.policies.visual.eyes import FRAME
from hewer.policies.visual.network import STATE
from hewer.policies.visual.numpy_inference import NumpyEyes
from hewer.storage import files
from hewer.train.data import pseudo_labels
from hewer.train.data.dataset import Dataset, Demonstration, dataset_files
from hewer.train.stages import files_under
from hewer.train.visual.imitation import ImitationStage, Imitator
from hewer.train.visual.records import RecordCutter, misses

_NO_HUD = {key: np.zeros(box.shape or (), box.dtype) for key, box in observation_space("pixels", (1, 1)).items()}
_NO_STATE = np.zeros(STATE, np.float32)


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
            imitator.end_round(round_index, imitator.fit(round_index, range(len(summaries)), has_states=False), history)
        progress("rounds", self.rounds, self.rounds)
        return imitator.result()


def _with_cues(demo: Demonstration, default: Option) -> Iterator[tuple[Percept, Cue, Action]]:
    """The ticks that would have fallen to the policy, each with the cue that it would have had."""
    sequencer = SkillController()
    sequencer.reset(demo.mission or Mission("", "", (0, 0, 0)))
    now = None
    keys = 0
    for obs, action in demo.ticks:
        now = Percept(obs if demo.mission else {**_NO_HUD, **obs}, now)
        step = None
        with suppress(OptionFailed):
            if now.tick in demo.option_starts or not (now.tick or demo.option_starts):
                sequencer.start(make_option(demo.option_starts[now.tick]) if demo.option_starts else default)
            step = sequencer.step(now)
            if isinstance(step, Action) and step.verb and not action.verb:
                step = sequencer.step(now)  # this player has not given the command that the sequencer would
        if isinstance(step, Cue):
            yield now, step._replace(keys=keys), action
        keys = action.buttons


def _records(
    imitator: Imitator, demo: Demonstration, default: Option, mode: str, random: np.random.Generator
) -> Iterator[np.ndarray]:
    """With no student to show what is hard, the records that are kept are mostly those in which the move changes."""
    policy = imitator.policy
    eyes = NumpyEyes(policy.eyes)
    cutter = RecordCutter(imitator.settings.network.window, random)
    memory = SpatialMemory()
    last = Move()
    for now, cue, action in _with_cues(demo, default):
        if mode == "visible":
            maps = true_maps(now.obs, cue.goal.target)
        else:
            maps = eyes(now.obs["pov"], now.pitch * policy.shape.hud, target_kinds(cue.goal.target))
        memory.observe(now, cue, maps)
        move = Move.nearest_to(action)
        if (record := cutter.add(memory.read(maps), _NO_STATE, (*move, UNLABELLED), misses(last, move))) is not None:
            yield record
        last = move


def _write_shards(imitator: Imitator, settings: BCStage, dataset: Dataset, progress: Progress) -> list[Any]:
    """Draws the frames, a shard for each episode. Returns a summary of each: its seed and its kind of labels."""
    default = make_option(settings.option)
    if default.name not in SkillController.options:
        raise HewerError(f"a policy cannot be taught {default}, since the sequencer has no steps for it")
    labeller = pseudo_labels.load_model(settings.labels) if settings.labels else None
    summaries = []
    for n, path in enumerate(dataset.files):
        progress("frames", n, len(dataset.files))
        summary = imitator.shards.path(n).with_suffix(".json")
        if not (imitator.checkpointer.step and summary.exists()):
            mode = settings.network.modes[n % len(settings.network.modes)]
            demo = dataset.open(path, ("pixels", mode) if labeller and mode != "pixels" else (mode,), (FRAME, FRAME))
            if demo.mission is None and imitator.policy.shape.hud:
                raise HewerError(f"{path} is video with no HUD; to learn from it, set network.hud=false")
            if labeller:
                demo.ticks = pseudo_labels.relabelled(labeller, demo.ticks)
                demo.labels = "inferred"
            imitator.shards.write(n, _records(imitator, demo, default, mode, np.random.default_rng([settings.seed, n])))
            files.write_text(summary, json.dumps({"seed": demo.seed, "labels": demo.labels}))
        summaries.append(json.loads(summary.read_bytes()))
    return summaries

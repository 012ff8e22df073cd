"""What cloning and DAgger learn from: records of a few ticks each, which of them to keep, and where they are kept."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from hewer.core.action import ATTACK, Action
from hewer.core.observation import Observation
from hewer.core.percept import Percept
from hewer.policies.skills.cues import FEATURES, IDS_OF, Cue
from hewer.policies.skills.view import SIDE, View
from hewer.policies.visual.heads import indices_of
from hewer.policies.visual.small import PATCH, Shape, cue_numbers
from hewer.train.data.shards import Place, Shards

_KEPT_HOLDING = 0.12
_KEPT_STEADY = 0.4
_HOLDING = indices_of(Action(ATTACK))
RESIDENT_BYTES = 2**31
"""The most frames that stay on a GPU. Past that, the oldest are sent up from the disk when they are needed."""


def record_of(shape: Shape) -> np.dtype:
    """The layout of one record: as many consecutive ticks as the policy can look back over."""
    ticks = shape.depth * (shape.window - 1) + 1
    colours = 3 if shape.obs == "pixels" else 2
    return np.dtype(
        [
            ("image", "u1", (ticks, shape.size, shape.size, colours)),
            ("cue", "u1", (ticks, 2)),
            ("hud", "<f2", (ticks, FEATURES)),
            ("action", "<i2", (ticks, 2)),
            ("mapped", "?", (ticks,)),
            ("maps", "u1", (ticks, (shape.size // PATCH) ** 2, 2)),
        ]
    )


class Lesson(NamedTuple):
    """One tick to learn from."""

    image: Any
    """An array, or a tensor on the device that drew it."""
    cue: Cue
    hud: np.ndarray
    action: Action
    """What is to be done."""
    truth: Observation
    """It may hold `ids` and `depth`, from which the stem's maps are taught."""
    missed: bool = False
    """Whether the student would have done otherwise."""
    view: View | None = None
    """What the teacher made of `truth`, if that has been worked out already."""


class RecordCutter:
    """Cuts one episode's ticks into records, and drops most of those in which nothing changes."""

    def __init__(self, shape: Shape, random: np.random.Generator) -> None:
        self._length = record_of(shape)["action"].shape[0]
        self._random = random
        self._lessons: list[Lesson] = []

    def add(self, lesson: Lesson) -> list[Lesson] | None:
        """The ticks of a record, if this one ends a record that is to be kept."""
        self._lessons.append(lesson)
        if len(self._lessons) < self._length:
            return None
        lessons = self._lessons
        self._lessons = []
        actions = {indices_of(one.action) for one in lessons}
        steady = len(actions) == 1 and not any(one.missed for one in lessons)
        if steady and self._random.random() > (_KEPT_HOLDING if actions == {_HOLDING} else _KEPT_STEADY):
            return None
        return lessons


def _fill_maps(maps: np.ndarray, lesson: Lesson) -> None:
    """For each patch: 63 for each of its four quarters that shows the target, and its depth."""
    truth = lesson.truth
    step = len(truth["ids"]) // (2 * len(maps))
    wanted = IDS_OF[lesson.cue.target].take(truth["ids"][::step, ::step, 0])
    if lesson.cue.target == "log" and len(wanted) == SIDE:
        wanted &= ~(lesson.view or View(Percept(truth))).built
    quarters = wanted * np.uint8(63)
    halves = quarters[::2] + quarters[1::2]
    maps[..., 0] = halves[:, ::2] + halves[:, 1::2]
    maps[..., 1] = truth["depth"][step :: 2 * step, step :: 2 * step, 0]


class RecordStore:
    """Records in shards on the disk. Frames that a GPU drew also stay there, and are learned from where they are."""

    def __init__(self, folder: Path, shape: Shape) -> None:
        self.shards = Shards(folder, record_of(shape))
        self._side = shape.size // PATCH
        self._resident: dict[int, list[Tensor]] = {}

    def write(self, n: int, records: Iterable[Sequence[Lesson]]) -> None:
        """Make a shard."""
        frames: list[Tensor] = []
        self.shards.write(n, (self._packed(lessons, frames) for lessons in records))
        if frames:
            self._resident[n] = frames
        while sum(len(kept) * kept[0].nbytes for kept in self._resident.values()) > RESIDENT_BYTES:
            del self._resident[min(self._resident)]

    def _packed(self, lessons: Sequence[Lesson], frames: list[Tensor]) -> np.ndarray:
        record = np.zeros((), self.shards.record)
        images = [lesson.image for lesson in lessons]
        if isinstance(images[0], Tensor):
            frames.append(torch.stack(images))
            images = list(frames[-1].cpu().numpy())  # the copy on the disk is what lets the training resume
        record["cue"] = [cue_numbers(lesson.cue) for lesson in lessons]
        record["action"] = [indices_of(lesson.action) for lesson in lessons]
        record["mapped"] = ["ids" in lesson.truth for lesson in lessons]
        maps = record["maps"].reshape(len(lessons), self._side, self._side, 2)
        for n, lesson in enumerate(lessons):
            record["image"][n] = images[n]
            record["hud"][n] = lesson.hud
            if "ids" in lesson.truth:
                _fill_maps(maps[n], lesson)
        return record

    def read(self, places: Sequence[Place], device: torch.device) -> dict[str, Tensor]:
        """Some records, as a tensor of [record, tick, ...] for each field."""
        records = self.shards.read(places)
        batch = {name: torch.from_numpy(records[name].copy()) for name in records.dtype.names or ()}
        if self._resident:
            images = zip(places, batch["image"], strict=True)
            batch["image"] = torch.stack(
                [self._resident[n][at] if n in self._resident else image.to(device) for (n, at), image in images]
            )
        return {name: tensor.to(device) for name, tensor in batch.items()}

"""The teacher as Python sees it, and as a controller."""

import math
from typing import Any, cast

import numpy as np

from hewer.core.codecs import camera_bin
from hewer.core.mission import Mission
from hewer.core.observation import Observation
from hewer.core.percept import Percept
from hewer.policies.skills.memory.record import DIRECTIONS
from hewer.policies.skills.memory.spatial import Cue, SpatialMemory, load_kernels
from hewer.policies.skills.moves import UNLABELLED, Move
from hewer.policies.skills.segmentation import target_ids
from hewer.policies.skills.segmentation import true_maps as maps_of
from hewer.policies.skills.sequencer import SkillController
from hewer.policies.skills.teacher.ground import DOINGS, MIND
from hewer.policies.skills.teacher.verbs import decide

_DECISION = ["click", "ahead", "aside", "jump", "pace", "hand", "gives_up", "doing", "down", "right", "way"]


def _bin(degrees: float) -> int:
    """Small errors are let be, and large ones a little under-corrected, so that a noisy copy of this settles."""
    return camera_bin(0.8 * degrees if abs(degrees) > 0.7 else 0.0)


class Teacher:
    """Says what to do on each tick of one episode, whoever is playing it.

    Attributes:
        direction: The one of `DIRECTIONS` that it means to walk in, or `UNLABELLED`.
        doing: What it is about, in words.
    """

    def __init__(self) -> None:
        self._memory = SpatialMemory(lifts=False)
        self._mind = np.zeros(1, MIND)
        self._decision = self._mind[_DECISION]
        self._target: tuple[str, ...] = ()

    def advise(self, now: Percept, cue: Cue, seen: Observation) -> Move:
        """The move for a tick, from the HUD in `now` and the `visible` observation `seen`."""
        if cue.goal.target != self._target:
            self._target = cue.goal.target
            self._mind["wanted"] = target_ids(self._target)
        maps = maps_of(seen, self._target)
        self._memory.observe(now, cue, maps)
        decide(self._mind, self._memory.record, maps, seen["blocks"], seen["crosshair"])
        click, ahead, aside, jump, pace, hand, gives_up, doing, down, right, way = self._decision.item()
        self.direction = UNLABELLED if math.isnan(way) else round(way * DIRECTIONS / 360) % DIRECTIONS
        self.doing = DOINGS[doing]
        return Move(click, 4 + 3 * ahead + aside, jump, pace, _bin(down), _bin(right), hand, gives_up)


class ReactiveController(SkillController):
    """The scripted teacher of the visual policy. It has no settings."""

    name = "reactive"
    may_block = False
    observations = ("visible",)

    def reset(self, mission: Mission) -> None:
        super().reset(mission)
        load_kernels()
        cast(Any, decide).prepare()
        self.teacher = Teacher()

    def choose(self, now: Percept, cue: Cue) -> Move:
        return self.teacher.advise(now, cue, now.obs)

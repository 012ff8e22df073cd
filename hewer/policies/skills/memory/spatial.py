"""The memory as Python sees it."""

from typing import Any, NamedTuple, cast

import numpy as np

from hewer.core import blocks, items
from hewer.core.percept import Percept
from hewer.core.rules import ITEM
from hewer.policies.skills.goals import VERBS, Goal, habitat_of
from hewer.policies.skills.memory import record
from hewer.policies.skills.memory.features import FEATURES, RAY_FEATURES, read_out
from hewer.policies.skills.memory.record import DIRECTIONS, MEMORY
from hewer.policies.skills.memory.update import update
from hewer.policies.skills.timber import find_timber

_NOTHING = (0, 0, 0, 0)


class Cue(NamedTuple):
    """All that a policy is told on a tick, besides the frame and the HUD."""

    goal: Goal
    hands: tuple[bool, ...]
    """Whether there is anything to hold for each of `HANDS` but the first."""
    keys: int
    """The buttons that were down on the tick before."""


def load_kernels() -> None:
    """So that no tick has to wait for one."""
    for kernel in (find_timber, update, read_out):
        cast(Any, kernel).prepare()


def _numbers_of(goal: Goal) -> tuple[float, ...]:
    solid = bool(goal.item and blocks.SOLID[items.PLACES[ITEM[goal.item]]])
    pointer = (1, *goal.pointer) if goal.pointer else _NOTHING
    what = VERBS.index(goal.verb), habitat_of(goal.target)
    return (*what, *pointer, goal.within, goal.level, goal.digs, goal.builds, solid)


class SpatialMemory:
    """What one player has seen around it, where it has been, and where it last saw each thing of interest.

    Args:
        lifts: Whether to keep the voxels, which `read` needs.
    """

    def __init__(self, lifts: bool = True) -> None:
        self.record = np.zeros(1, MEMORY)
        self._told = self.record["told"]
        self._lifts = lifts
        self._goal: Goal | None = None
        self._numbers: tuple[float, ...] = ()
        self._events = (0, 0)

    def observe(self, now: Percept, cue: Cue, maps: np.ndarray) -> None:
        """Take in a tick. Of the observation, only the HUD is read."""
        renewed = cue.goal is not self._goal
        if renewed:
            self._goal = cue.goal
            self._numbers = _numbers_of(cue.goal)
        digs, _, *dug = now.obs["last_dig"].tolist()
        placings, state, *placed = now.obs["last_place"].tolist()
        self._told[0] = (
            *(*now.pos, *now.moved, now.yaw, now.pitch, now.on_ground, now.in_water, now.charge),
            *(now.health, now.lost, now.air, now.burning, cue.keys),
            *(digs != self._events[0], *dug),
            *((placings != self._events[1]) * (1 + (record.SOLID if blocks.SOLID[state] else record.PLANT)), *placed),
            *(*cue.hands, renewed, *self._numbers),
        )
        self._events = digs, placings
        update(self.record, maps, self._lifts)

    def read(self, maps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The network's inputs for the tick just observed: [FEATURES], and [DIRECTIONS, RAY_FEATURES]."""
        features = np.zeros(FEATURES, np.float32)
        rays = np.empty((DIRECTIONS, RAY_FEATURES), np.float32)
        read_out(self.record, maps, features, rays.ravel())
        return features, rays

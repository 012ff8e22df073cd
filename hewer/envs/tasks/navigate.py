"""Navigate: follow a compass to a point on dry land."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any

import numpy as np

from hewer.core import blocks
from hewer.core.errors import HewerError
from hewer.core.geometry import Vec
from hewer.core.rules import HEIGHT
from hewer.core.settings import between
from hewer.envs.tasks.base import Reward, Task, TimeLimit, Tolerance, state_field
from hewer.world.chunks.chunk_store import ChunkStore
from hewer.world.truth import Truth

_COVER = blocks.SOLID | blocks.FLUID
_GROUND = blocks.CUBE & ~blocks.any_of("leaves", "log", "planks", "ice")
_STRETCHES = (1, 0.95, 1.05, 0.9, 1.1, 0.8, 1.25, 0.65, 1.5, 0.5, 2, 0.3, 3, 0.15, 0.05)
"""Multiples of the distance to try in turn: an island may have no land at the distance asked for."""
_BEARINGS = 24


def standing_point(chunks: ChunkStore, home: Vec, distance: float, random: np.random.Generator) -> Vec:
    """A spot of dry ground at about some distance. Raises `HewerError` if there is none."""
    chunk = lru_cache(maxsize=32)(chunks.chunk)
    for stretch in _STRETCHES:
        for angle in random.uniform(0, math.tau) + np.linspace(0, math.tau, _BEARINGS, endpoint=False):
            x = math.floor(home[0] + distance * stretch * math.cos(angle))
            z = math.floor(home[2] + distance * stretch * math.sin(angle))
            column = chunk((x >> 4, z >> 4)).reshape(HEIGHT, 16, 16)[:, z & 15, x & 15]
            covered = np.flatnonzero(_COVER[column])
            if len(covered) and _GROUND[column[covered[-1]]]:
                return x + 0.5, float(covered[-1] + 1), z + 0.5
    raise HewerError(
        f"there is no dry ground about {distance:g} blocks from the start; set distance= to suit the scene"
    )


@dataclass
class Navigate(Task):
    """Reach a point on dry ground, to which the compass points.

    Args:
        distance: About how far the point is from the start, in blocks.
        within: How near to it the player must come.
        dense: Whether each block of progress also pays 1.
        success_reward: What success pays.
    """

    max_ticks: TimeLimit = 6_000
    distance: Annotated[float, between(1, 100_000)] = 64.0
    within: Tolerance = 2.0
    dense: bool = False
    success_reward: Reward = 100.0

    target: Vec = state_field((0.0, 0.0, 0.0))
    remaining: float = state_field(0.0)

    def begin(self, truth: Truth, land: ChunkStore, random: np.random.Generator) -> dict[str, Any]:
        x, y, z = self.target = standing_point(land, truth.pos, self.distance, random)
        self.remaining = math.dist(truth.pos, self.target)
        return {"text": f"Go to x={x:.1f}, y={y:.0f}, z={z:.1f}.", "target": self.target, "within": self.within}

    def judge(self, truth: Truth) -> float:
        before = self.remaining
        self.remaining = math.dist(truth.pos, self.target)
        self.success = self.remaining <= self.within and truth.health > 0
        reward = self.success_reward if self.success else 0.0
        if self.dense:
            reward += before - self.remaining
        return reward

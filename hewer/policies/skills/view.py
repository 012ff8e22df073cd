"""What the reactive teacher makes of one `visible` frame."""

import math
from functools import cache, cached_property

import numpy as np

from hewer.core import blocks
from hewer.core.action import LEFT, RIGHT
from hewer.core.observation import DEPTH_STEPS, FOV
from hewer.core.percept import Percept
from hewer.core.rules import EYE
from hewer.policies.skills.cues import IDS_OF

SIDE = 32
"""The frame is sampled on a grid of this many pixels a side."""
_UPRIGHT = blocks.any_of("log", "leaves", "cactus")
_HARMFUL = blocks.any_of("lava", "cactus", "fire")
_JOINERY = blocks.any_of("planks", "fence", "glass", "torch")
_RANGE = 28
"""Blocks from the player within which buildings are told from trees."""


def _highest(cells: tuple[np.ndarray, ...], values: np.ndarray, reach: int) -> np.ndarray:
    """For each column of a plan of the ground, the highest value within some blocks."""
    plan = np.full((2 * _RANGE + 1,) * 2, -np.inf)
    np.maximum.at(plan, cells, values)
    for _ in range(2):
        for _ in range(reach):
            plan[1:] = np.maximum(plan[1:], plan[:-1])
            plan[:-1] = np.maximum(plan[1:], plan[:-1])
        plan = plan.T
    return plan


@cache
def _rays(height: int, width: int) -> tuple[np.ndarray, ...]:
    """For a grid of pixels: each one's index, the right, up and ahead of its ray, and its degrees from the middle."""
    rows, columns = (np.linspace(0, n, SIDE, endpoint=False).astype(int) for n in (height, width))
    scale = 2 * math.tan(math.radians(FOV / 2)) / height
    right, up = np.meshgrid((columns + 0.5 - width / 2) * scale, (height / 2 - rows - 0.5) * scale)
    ahead = 1 / np.sqrt(1 + right**2 + up**2)
    return rows[:, None] * width + columns, right * ahead, up * ahead, ahead, np.degrees(np.arccos(ahead))


class View:
    """Where each pixel's surface is: `right`, `up` and `ahead` of the eyes, and `flat` over the ground, in blocks."""

    def __init__(self, now: Percept) -> None:
        pixels, right, up, ahead, self.off_centre = _rays(*now.obs["ids"].shape[:2])
        self.ids = now.obs["ids"].ravel()[pixels]
        self.distance = now.obs["depth"].ravel()[pixels] / DEPTH_STEPS
        sine = math.sin(math.radians(now.pitch))
        cosine = math.cos(math.radians(now.pitch))
        self.right = right * self.distance
        self.up = (up * cosine - ahead * sine) * self.distance
        self.ahead = (ahead * cosine + up * sine) * self.distance
        self.flat = np.hypot(self.right, self.ahead)
        self._top_of_frame = math.tan(math.radians(min(max(FOV / 2 - now.pitch, -80), 80)))

    @cached_property
    def built(self) -> np.ndarray:
        """The pixels that show a building: joinery, and logs that stand near joinery or near a bare post."""
        near = self.flat < _RANGE
        logs = blocks.LOG[self.ids] & near
        signs = _JOINERY[self.ids] & near
        if not logs.any():
            return signs
        plan = [np.rint(axis).clip(-_RANGE, _RANGE).astype(int) + _RANGE for axis in (self.right, self.ahead)]

        def beside(pixels: np.ndarray, reach: int, sign: int = 1) -> np.ndarray:
            """For every pixel, how high the highest of some others is, within some blocks of it sideways."""
            return _highest((plan[0][pixels], plan[1][pixels]), sign * self.up[pixels], reach)[plan[0], plan[1]]

        if (bare := logs & np.isinf(beside(blocks.LEAVES[self.ids] & near, 3))).any():
            # A trunk that leaves the frame, or passes behind something, may have a crown that is not seen.
            behind = np.roll(self.distance, 1, 0) > self.distance + 1
            top = beside(logs, 1)
            ends = behind & (self.up == top) & (top < self.ahead * self._top_of_frame - 0.6)
            signs = signs | (bare & ends & (top + beside(logs, 1, -1) > 1.7))  # and is no stump
        return signs | (logs & np.isfinite(beside(signs, 4))) if signs.any() else signs

    def wanted(self, target: str) -> np.ndarray:
        """The pixels that show a target. The logs of a building are not wanted."""
        return IDS_OF[target][self.ids] & ~self.built if target == "log" else IDS_OF[target][self.ids]

    def way_round(self, before: float = math.inf) -> int:
        """The key that gets clear of a building close ahead, if there is one. From too near, a post is like a tree."""
        close = self.built & (self.ahead < min(before, 11)) & (abs(self.right) < 4.5)
        if not close.any():
            return 0
        return LEFT if self.right[close].mean() > 0.5 else RIGHT

    def best(self, target: str) -> tuple[float, float, float] | None:
        """The point to aim at: near, near the crosshair, and well inside its block."""
        wanted = self.wanted(target)
        if not wanted.any():
            return None
        padded = np.ones((SIDE + 2, SIDE + 2))
        padded[1:-1, 1:-1] = wanted
        rows = padded[:-2] + padded[1:-1] + padded[2:]
        inside = (rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]) / 9
        highest = np.where(self.flat < 1.6, 4.3, 1.0 + 0.3 * self.flat)
        farthest = 6 if target == "cobblestone" else 40
        wanted = wanted & (self.up < highest) & (self.up > -2.7 - 0.4 * self.flat) & (self.distance < farthest)
        cost = np.where(wanted, self.distance * (1 + self.off_centre / 70) + 1.5 * (1 - inside), np.inf)
        at = np.unravel_index(cost.argmin(), cost.shape)
        return (self.right[at], self.up[at], self.ahead[at]) if wanted[at] else None

    def sidestep(self) -> int:
        """The key that gets round what is in the way at head height, if anything is."""
        head = (blocks.SOLID[self.ids] & (self.up > -0.35) & (self.up < 0.35)) | _HARMFUL[self.ids]
        close = head & (self.flat < np.where(_UPRIGHT[self.ids] | _HARMFUL[self.ids], 2.6, 1.15))
        if not (close & (abs(self.right) < 0.42)).any():
            return 0
        crowding = np.where(head, np.maximum(3.5 - self.flat, 0), 0).max(0)
        return LEFT if crowding[SIDE // 2 :].sum() > crowding[: SIDE // 2].sum() + 1 else RIGHT

    def step_ahead(self) -> bool:
        """Whether a block just ahead calls for a jump."""
        low = blocks.SOLID[self.ids] & (self.up > 0.45 - EYE) & (self.up < -0.5)
        return bool((low & (self.flat < 1.7) & (abs(self.right) < 0.3)).any())

    def cliff_ahead(self) -> bool:
        """Whether the foot of the frame shows a long fall onto dry ground."""
        foot = np.s_[-1, SIDE // 2 - 3 : SIDE // 2 + 3]
        return bool(((self.up[foot] < -EYE - 6) & ~blocks.FLUID[self.ids[foot]]).all())

"""What the reactive teacher makes of one `visible` frame."""

import math
from functools import cache
from typing import Any, cast

import numpy as np

from hewer.core import blocks
from hewer.core.action import LEFT, RIGHT
from hewer.core.observation import FOV
from hewer.core.percept import Percept
from hewer.core.rules import EYE
from hewer.policies.skills import view_kernels as kernels
from hewer.policies.skills.cues import IDS_OF
from hewer.policies.skills.view_kernels import SIDE


@cache
def _rays(height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """For a grid of pixels: each one's index; and its ray's right, up and ahead, and degrees from the middle."""
    rows, columns = (np.linspace(0, n, SIDE, endpoint=False).astype(np.int64) for n in (height, width))
    scale = 2 * math.tan(math.radians(FOV / 2)) / height
    right, up = np.meshgrid((columns + 0.5 - width / 2) * scale, (height / 2 - rows - 0.5) * scale)
    ahead = 1 / np.sqrt(1 + right**2 + up**2)
    rays = np.array((right * ahead, up * ahead, ahead, np.degrees(np.arccos(ahead))))
    return (rows[:, None] * width + columns).ravel(), rays.reshape(4, -1)


def load_kernels() -> None:
    """So that no tick has to wait for one."""
    for kernel in (
        kernels.locate,
        kernels.find_built,
        kernels.mean_right,
        kernels.best_pixel,
        kernels.sidestep,
        kernels.step_ahead,
    ):
        cast(Any, kernel).prepare()


class View:
    """What each pixel of a `SIDE` by `SIDE` grid shows, its `distance`, and how far off that is over `flat` ground."""

    def __init__(self, now: Percept) -> None:
        ids = now.obs["ids"]
        pixels, self._rays = _rays(*ids.shape[:2])
        self._ids = ids.take(pixels).astype(np.int16, copy=False)
        self._places = np.empty((kernels.MEASURES, SIDE * SIDE))
        depths = now.obs["depth"].take(pixels).astype(np.uint8, copy=False)
        kernels.locate(self._places, depths, self._rays, math.radians(now.pitch))
        self._top_of_frame = math.tan(math.radians(min(max(FOV / 2 - now.pitch, -80), 80)))
        self._built: np.ndarray | None = None
        self.ids = self._ids.reshape(SIDE, SIDE)
        self.distance = self._places[kernels.DISTANCE].reshape(SIDE, SIDE)
        self.flat = self._places[kernels.FLAT].reshape(SIDE, SIDE)

    @property
    def built(self) -> np.ndarray:
        """The pixels that show a building: joinery, and logs that stand near joinery or near a bare post."""
        if self._built is None:
            self._built = np.empty((SIDE, SIDE), np.bool_)
            plan = np.empty(kernels.PLAN, np.int64)
            kernels.find_built(self._built.ravel(), self._ids, self._places, self._top_of_frame, plan)
        return self._built

    def wanted(self, target: str) -> np.ndarray:
        """The pixels that show a target. The logs of a building are not wanted."""
        shown = IDS_OF[target].take(self.ids)
        return shown & ~self.built if target == "log" else shown

    def way_round(self, before: float = math.inf) -> int:
        """The key that gets clear of a building close ahead, if there is one. From too near, a post is like a tree."""
        right = kernels.mean_right(self.built.ravel(), self._places, float(min(before, 11)))
        if math.isnan(right):
            return 0
        return LEFT if right > 0.5 else RIGHT

    def best(self, target: str) -> tuple[float, float, float] | None:
        """The point to aim at, from the eyes: near, near the crosshair, and well inside its block."""
        farthest = 6.0 if target == "cobblestone" else 40.0
        at = kernels.best_pixel(self.wanted(target).ravel(), self._places, self._rays, farthest)
        if at < 0:
            return None
        right, up, ahead = self._places[:3, at].tolist()
        return right, up, ahead

    def sidestep(self) -> int:
        """The key that gets round what is in the way at head height, if anything is."""
        return kernels.sidestep(self._ids, self._places)

    def step_ahead(self) -> bool:
        """Whether a block just ahead calls for a jump."""
        return kernels.step_ahead(self._ids, self._places)

    def cliff_ahead(self) -> bool:
        """Whether the foot of the frame shows a long fall onto dry ground."""
        foot = slice(-SIDE // 2 - 3, -SIDE // 2 + 3)
        return max(self._places[kernels.UP, foot].tolist()) < -EYE - 6 and not blocks.FLUID[self._ids[foot]].any()

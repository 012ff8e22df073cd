"""Where a body could get to without digging or placing: by any gap at all, or on foot."""

import heapq
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hewer.core import blocks
from hewer.core.geometry import Cell
from hewer.core.rules import HEIGHT
from hewer.world.truth import Truth

SAFE_DROP = 3
_JUMP = 1.25
_EPSILON = 1e-6
_DIAGONALS = ((1, 1), (1, -1), (-1, 1), (-1, -1))

_SIZES = blocks.COLLISION[:, 3:] - blocks.COLLISION[:, :3]
_IS_PANEL = blocks.SOLID & (_SIZES[:, [0, 2]].min(axis=1) < 0.25)
"""A door, a ladder or an open trapdoor. A body fits in its cell, and is stopped only at one side."""
_FENCES = blocks.any_of("fence", "oak_fence_gate")


def _panel_side(state: int) -> tuple[int, int] | None:
    if not _IS_PANEL[state]:
        return None
    axis = 0 if _SIZES[state, 0] < 0.25 else 2
    sign = 1 if blocks.COLLISION[state, axis] > 0 else -1
    return (sign, 0) if axis == 0 else (0, sign)


# These are lists, which Python indexes much faster than arrays.
_PANEL = [_panel_side(state) for state in range(256)]
_TOP = np.where(blocks.SOLID & ~_IS_PANEL, blocks.COLLISION[:, 4], 0).tolist()
_SEALS = (blocks.SOLID & ~_IS_PANEL & ~_FENCES).tolist()
_OPENS = blocks.any_of("door", "oak_fence_gate").tolist()
_FLUID = blocks.FLUID.tolist()
_WATER = blocks.any_of("water").tolist()
_LADDER = blocks.any_of("ladder").tolist()
_HARMS = blocks.any_of("lava", "fire", "cactus").tolist()


class Terrain:
    """The world's blocks as they are now, loaded or not. It notes the box that has been looked at."""

    def __init__(self, truth: Truth) -> None:
        self._truth = truth
        self._sections: dict[Cell, bytes] = {}

    def __call__(self, x: int, y: int, z: int) -> int:
        key = x >> 4, y >> 4, z >> 4
        section = self._sections.get(key)
        if section is None:
            low = x & ~15, y & ~15, z & ~15
            high = x | 15, y | 15, z | 15
            section = self._sections[key] = self._truth.blocks_in(low, high).tobytes()
        return section[(x & 15) << 8 | (y & 15) << 4 | z & 15]

    def box_read(self) -> tuple[Cell, Cell]:
        """A box outside which no change to a block would alter what has been found."""
        axes = list(zip(*self._sections or [(0, -1, 0)], strict=True))
        x0, y0, z0 = (min(axis) * 16 for axis in axes)
        x1, y1, z1 = (max(axis) * 16 + 15 for axis in axes)
        return (x0, y0, z0), (x1, y1, z1)


class Reach(NamedTuple):
    """What a flood fill found."""

    cells: set[Cell]
    leaks: bool


def flood(start: Cell, neighbours: Callable[[Cell], Iterator[Cell]], most: int) -> Reach:
    """Spread from a cell. It leaks if it covers over `most` cells, or leaves the top or the bottom of the world."""
    cells = {start}
    frontier = [start]
    while frontier:
        here = frontier.pop()
        if not 0 <= here[1] < HEIGHT or len(cells) > most:
            return Reach(cells, True)
        fresh = [cell for cell in neighbours(here) if cell not in cells]
        cells.update(fresh)
        frontier += fresh
    return Reach(cells, False)


def _panel_between(here: int, there: int, dx: int, dz: int) -> bool:
    if dx and dz:
        return bool(_PANEL[here] or _PANEL[there])
    return _PANEL[here] == (dx, dz) or _PANEL[there] == (-dx, -dz)


def is_sealing(state: int) -> bool:
    """Whether a block fills its cell well enough to be part of a wall or a roof. A fence does not."""
    return _SEALS[state]


def gaps_around(terrain: Terrain, cell: Cell, corners: bool) -> Iterator[Cell]:
    """The cells that are open to a cell. With `corners`, those that touch it only along an upright edge are too."""
    x, y, z = cell
    here = terrain(x, y, z)
    for j in (y - 1, y + 1):
        if not _SEALS[terrain(x, j, z)]:
            yield x, j, z
    for dx, dz in (*blocks.SIDES, *_DIAGONALS) if corners else blocks.SIDES:
        there = terrain(x + dx, y, z + dz)
        if not _SEALS[there] and not _panel_between(here, there, dx, dz):
            yield x + dx, y, z + dz


@dataclass
class Walker:
    """A body that steps to the four sides, jumps up one block, drops and climbs ladders. It leaps no gaps.

    Args:
        terrain: The blocks.
        height: How tall it is.
        swims: Whether it goes into water.
        opens_doors: Whether doors and gates let it through, shut or not.
        reckless: Whether it drops any distance, and goes through lava and fire.
        corners: Whether it slips between two blocks that touch only along an upright edge.
    """

    terrain: Terrain
    height: float
    swims: bool = False
    opens_doors: bool = False
    reckless: bool = False
    corners: bool = False

    def _state(self, x: int, y: int, z: int) -> int:
        state = self.terrain(x, y, z)
        return blocks.AIR if self.opens_doors and _OPENS[state] else state

    def _feet(self, x: int, y: int, z: int) -> float | None:
        """The height of the feet of a body that rests in a cell, if one can."""
        state = self._state(x, y, z)
        below = self._state(x, y - 1, z)
        if _TOP[state] >= 1:
            return None
        if _TOP[state] or _TOP[below] >= 1:
            return y + max(_TOP[state], _TOP[below] - 1)
        return y if _FLUID[state] or _LADDER[state] or _LADDER[below] else None

    def _is_clear(self, x: int, z: int, low: float, high: float) -> bool:
        for y in range(math.floor(low) - 1, math.ceil(high - _EPSILON)):
            state = self._state(x, y, z)
            if _TOP[state] and y + _TOP[state] > low + _EPSILON:
                return False
            avoided = (_HARMS[state] and not self.reckless) or (_WATER[state] and not self.swims)
            if avoided and y + max(_TOP[state], 0.99) >= low:
                return False
        return True

    def _rests(self, x: int, y: int, z: int) -> bool:
        feet = self._feet(x, y, z)
        return feet is not None and self._is_clear(x, z, feet, feet + self.height)

    def footing(self, cell: Cell, drop: int) -> Cell | None:
        """Where a body that is let go in a cell comes to rest, if it does within a drop."""
        x, top, z = cell
        for y in range(top, max(top - drop, 0) - 1, -1):
            if self._rests(x, y, z):
                return x, y, z
            if _TOP[self._state(x, y, z)]:
                break
        return None

    def steps(self, cell: Cell) -> Iterator[Cell]:
        """The cells in which it could come to rest next. A reckless walker may fall out of the world."""
        x, y, z = cell
        feet = self._feet(x, y, z)
        if feet is None:
            return
        for j in (y - 1, y + 1):
            lower = self._state(x, min(y, j), z)
            if (_LADDER[lower] or _FLUID[lower]) and self._rests(x, j, z):
                yield x, j, z
        for dx, dz in (*blocks.SIDES, *_DIAGONALS) if self.corners else blocks.SIDES:
            yield from self._step(cell, feet, dx, dz)

    def _step(self, cell: Cell, feet: float, dx: int, dz: int) -> Iterator[Cell]:
        x = cell[0] + dx
        z = cell[2] + dz
        for y in range(math.floor(feet + _JUMP), -2, -1):
            there = -1 if y < 0 else self._feet(x, y, z)
            if there is None or there > feet + _JUMP:
                continue
            safe = y >= 0 and (feet - there <= SAFE_DROP or _WATER[self._state(x, y, z)])
            if (safe or self.reckless) and self._can_cross(cell, feet, there, dx, dz):
                yield x, y, z
            if there <= feet:
                return

    def _can_cross(self, cell: Cell, feet: float, there: float, dx: int, dz: int) -> bool:
        x, _, z = cell
        level = max(feet, there)
        head = level + self.height
        if not (self._is_clear(x, z, feet, head) and self._is_clear(x + dx, z + dz, there, head)):
            return False
        passed = range(math.floor(level), math.ceil(head - _EPSILON))
        return not any(_panel_between(self._state(x, y, z), self._state(x + dx, y, z + dz), dx, dz) for y in passed)

    def nearest_approach(self, start: Cell, goal: Cell, is_allowed: Callable[[Cell], bool]) -> float:
        """How near to the goal it can get from the start, through allowed cells. It is 0 if it can get there."""
        nearest = math.dist(start, goal)
        frontier = [(nearest, start)]
        seen = {start}
        while frontier and nearest:
            distance, here = heapq.heappop(frontier)
            nearest = min(nearest, distance)
            for cell in self.steps(here):
                if cell not in seen and is_allowed(cell):
                    seen.add(cell)
                    heapq.heappush(frontier, (math.dist(cell, goal), cell))
        return nearest

"""Marks the cells of the `blocks` observation that a camera sees."""

import math
from typing import Annotated, Any, TypeAlias

import numba
import numpy as np

from hewer._jit.compiler import Singles, Words, inline, kernel
from hewer._jit.simd import Mask, Real, Reals, Whole, anywhere, look_up, only, pick, set_each, where
from hewer.core.observation import GRID, GRID_SIZE, SIDEWAYS, VERTICAL
from hewer.world.render import camera as one_cell
from hewer.world.render.camera import Camera
from hewer.world.render.rays import cast, cell_at, cross, crossings, key_of
from hewer.world.render.tiling import square
from hewer.world.state import Body

_ROW = GRID[2]
_LAYER = GRID[1] * GRID[2]
_STEPS = np.array([0, -_LAYER, -_ROW, -1, 0, 1, _ROW, _LAYER])
_DOUBT = 1 << 10
"""Keys that differ by less than this, a thousandth of a block, may be of one crossing."""
SEEN = np.dtype(
    [
        ("cells", "u1", (GRID_SIZE + 1,)),  # the last takes the marks that fall outside the grid
        ("steps", "i4", (8,)),  # by way: what it adds to an index of the grid
        *((name, "i4") for name in ("west", "bottom", "north")),  # the grid's corner, as places count
        ("rise", "i4"),  # how many cells the eye is above the feet
    ],
    align=True,
)
Seen: TypeAlias = Annotated[Any, numba.from_dtype(SEEN)]


@inline
def _grid_at(x: int, y: int, z: int) -> int:
    """From the cell of the feet."""
    return (y + VERTICAL) * _LAYER + (z + SIDEWAYS) * _ROW + x + SIDEWAYS


@kernel
def forget(seen: Seen, camera: Camera, body: Body) -> None:
    """Begin a frame."""
    for n in range(GRID_SIZE):
        seen.cells[n] = 0
    for way in range(8):
        seen.steps[way] = _STEPS[way]
    seen.rise = math.floor(camera.origin[1]) - math.floor(body.y)
    x, y, z = one_cell.cell_at(camera.place)
    seen.west = x - SIDEWAYS
    seen.bottom = y - seen.rise - VERTICAL
    seen.north = z - SIDEWAYS


@kernel
def feel(seen: Seen, body: Body, aimed: Singles) -> None:
    """Mark what a player knows without looking: its own cells, what it stands on, and what it aims at."""
    seen.cells[_grid_at(0, 0, 0)] = seen.cells[_grid_at(0, 1, 0)] = seen.cells[_grid_at(0, seen.rise, 0)] = 1
    if aimed[0] == 1:
        seen.cells[_grid_at(int(aimed[2]), int(aimed[3]), int(aimed[4]))] = 1
    if body.on_ground:
        x = body.x % 1
        y = -1 if body.y % 1 < 0.01 else 0
        z = body.z % 1
        half = body.width / 2 - 1e-6
        for dz in range(-1 if z < half else 0, 2 if z > 1 - half else 1):
            for dx in range(-1 if x < half else 0, 2 if x > 1 - half else 1):
                seen.cells[_grid_at(dx, y, dz)] = 1


@inline
def mark(seen: Seen, place: Whole, these: Mask) -> None:
    """Mark some lanes' places, where they are in the grid."""
    x, y, z = cell_at(place)
    x -= seen.west
    y -= seen.bottom
    z -= seen.north
    inside = these & (x | y | z > -1) & (max(x, z) < _ROW) & (y < GRID[0])
    if anywhere(inside):
        set_each(seen.cells, where(inside, y * _LAYER + z * _ROW + x, GRID_SIZE))


@inline
def _past(within: float, inverse: Real, onward: int, back: int) -> Real:
    return abs(where(inverse > 0, onward + 1 - within, back + within) * inverse)


@inline
def grid_exit(seen: Seen, camera: Camera, inverse: Reals) -> Whole:
    """The key at which rays leave the grid."""
    x = _past(camera.within[0], inverse[0], SIDEWAYS, SIDEWAYS)
    y = _past(camera.within[1], inverse[1], VERTICAL - seen.rise, VERTICAL + seen.rise)
    z = _past(camera.within[2], inverse[2], SIDEWAYS, SIDEWAYS)
    return key_of(min(min(x, z), y))


@inline
def _longest(camera: Camera, ends: Words, top: Whole, left: Whole) -> tuple[Whole, Whole, Whole]:
    """The row, the column and the end of the longest ray in squares of 2 by 2. Of equals, it is the outermost."""
    outer_row = min(top + (top > camera.middle_row), camera.height - 1)
    outer_column = min(left + (left > camera.middle_column), camera.width - 1)
    row = outer_row
    column = outer_column
    end = 0 * row
    for n in range(4):
        other_row = min(outer_row ^ n >> 1, camera.height - 1)
        other_column = min(outer_column ^ n & 1, camera.width - 1)
        tile = (other_row >> 2) * (camera.width + 3 >> 2) + (other_column >> 2)
        other = look_up(ends, tile << 4 | (other_row & 3) << 2 | other_column & 3)
        row = where(other > end, other_row, row)
        column = where(other > end, other_column, column)
        end = max(other, end)
    return row, column, end


@kernel
def mark_crossed(seen: Seen, camera: Camera, ends: Words) -> None:
    """Mark the cells that rays cross on the way to their `ends`, which are keys, a tile after another.

    A cell of the grid is at least two pixels wide in a frame of 64 rows, so one ray in four finds all but slivers.
    """
    start = _grid_at(0, seen.rise, 0)
    for top in range(0, camera.height, 8):
        for left in range(0, camera.width, 8):
            tops, lefts = square(top, left, 2)
            row, column, end = _longest(camera, ends, tops, lefts)
            inverse = cast(camera, row, column)[1]
            end = min(end, grid_exit(seen, camera, inverse)) - _DOUBT
            keys, strides = crossings((camera.within[0], camera.within[1], camera.within[2]), inverse)
            index = 0 * row + start
            while True:
                key, keys = cross(keys, strides)
                going = key < end
                if not anywhere(going):
                    break
                index += only(going, pick(seen.steps, key))
                set_each(seen.cells, index)

"""The controller's memory of blocks: a wrapping window of 256 by 256 columns, filled from observations."""

from typing import Annotated, Any, TypeAlias

import numba
import numpy as np

from hewer._jit.compiler import Bytes, Ints2, entry, inline, kernel
from hewer._jit.intrinsics import copy_bytes
from hewer.core.blocks import AIR, UNKNOWN
from hewer.core.observation import GRID, SIDEWAYS, VERTICAL
from hewer.core.rules import HEIGHT

MAP = np.dtype(
    [
        ("cells", "u1", (HEIGHT << 16,)),  # y << 16 | (z & 255) << 8 | (x & 255)
        ("owners", "i8", (256,)),  # the chunk that each 16 by 16 part of the window holds
        ("banned", "u1", (1 << 18,)),  # hashed cells that must not be dug or sought
        ("avoided", "u1", (1 << 18,)),  # hashed cells that a move into has gone wrong, and how often
    ],
    align=True,
)
Map: TypeAlias = Annotated[Any, numba.from_dtype(MAP)]
Maps: TypeAlias = Annotated[Any, numba.from_dtype(MAP)[::1]]
Flags: TypeAlias = Annotated[Any, numba.types.boolean[::1]]
NOBODY = -(2**63)
_SIDE = GRID[2]


@inline
def _owner(x: int, z: int) -> int:
    return (x >> 4) << 32 | (z >> 4) & 0xFFFFFFFF


@inline
def at(m: Map, x: int, y: int, z: int) -> int:
    if m.owners[(z & 0xF0) | (x >> 4 & 15)] != _owner(x, z):
        return UNKNOWN
    return m.cells[y << 16 | (z & 255) << 8 | x & 255] if 0 <= y < HEIGHT else AIR


@inline
def mark(x: int, y: int, z: int) -> int:
    """A cell's place in `banned` and `avoided`. No two cells within 63 blocks share one."""
    return (y & 63) << 12 | (z & 63) << 6 | x & 63


@kernel
def _claim(m: Map, x: int, z: int) -> None:
    part = (z & 0xF0) | (x >> 4 & 15)
    if m.owners[part] != _owner(x, z):
        m.owners[part] = _owner(x, z)
        for row in range(HEIGHT * 16):
            start = (row >> 4) << 16 | ((z & 0xF0) + (row & 15)) << 8 | x & 0xF0
            for i in range(16):
                m.cells[start + i & 0x7FFFFF] = UNKNOWN


@entry
def remember(maps: Maps, grid: Bytes, x: int, y: int, z: int, masked: bool) -> None:
    """Take in an observation's blocks, centred on a cell."""
    m = maps[0]
    for k in range(-SIDEWAYS, SIDEWAYS + 1, 16):
        for i in range(-SIDEWAYS, SIDEWAYS + 1, 16):
            _claim(m, x + i, z + k)
    left = (x - SIDEWAYS) & 255
    for j in range(max(VERTICAL - y, 0), min(HEIGHT + VERTICAL - y, GRID[0])):
        for k in range(_SIDE):
            source, row = (j * _SIDE + k) * _SIDE, (y + j - VERTICAL) << 16 | ((z + k - SIDEWAYS) & 255) << 8
            if not masked and left + _SIDE <= 256:
                copy_bytes(m.cells, row + left, grid, source, _SIDE)
                continue
            unseen = UNKNOWN
            for i in range(_SIDE):
                unseen &= grid[source + i & 0x7FFF]
            for i in range(_SIDE if unseen != UNKNOWN else 0):
                if grid[source + i] != UNKNOWN:
                    m.cells[row + (left + i & 255)] = grid[source + i]


@entry
def state_at(maps: Maps, x: int, y: int, z: int) -> int:
    return at(maps[0], x, y, z)


@entry
def nearest(maps: Maps, wanted: Flags, x: int, y: int, z: int, radius: int, climb: int, out: Ints2) -> int:
    """Fill `out` with the nearest cells in a box that hold a wanted state and are not banned, as (x, y, z, score)."""
    m, count = maps[0], 0
    for j in range(max(y - climb, 0), min(y + climb + 1, HEIGHT)):
        for k in range(z - radius, z + radius + 1):
            for i in range(x - radius, x + radius + 1):
                if not wanted[m.cells[j << 16 | (k & 255) << 8 | i & 255]]:
                    continue
                score = (i - x) ** 2 + (k - z) ** 2 + (2 * (j - y) - 1) ** 2
                if (count == len(out) and score >= out[count - 1, 3]) or m.banned[mark(i, j, k)]:
                    continue
                if at(m, i, j, k) == UNKNOWN:
                    continue
                n, count = min(count, len(out) - 1), min(count + 1, len(out))
                while n > 0 and out[n - 1, 3] > score:
                    for column in range(4):
                        out[n, column] = out[n - 1, column]
                    n -= 1
                out[n, 0], out[n, 1], out[n, 2], out[n, 3] = i, j, k, score
    return count


@entry
def copy_box(maps: Maps, x: int, y: int, z: int, side: int, out: Bytes) -> None:
    """Copy the cells above and beyond a corner, layer by layer, until `out` is full."""
    for n in range(len(out)):
        out[n] = at(maps[0], x + n % side, y + n // (side * side), z + n // side % side)

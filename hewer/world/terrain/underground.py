"""Caves, lava and ores."""

import math

import numpy as np

from hewer._jit.compiler import Bytes, inline, kernel
from hewer._jit.intrinsics import trailing_zeros
from hewer.core.blocks import AIR, BLOCK, LAVA, STONE
from hewer.world.rng import hash_at, scramble, unit
from hewer.world.state import World
from hewer.world.terrain.climate import SEA, cave_mouth, height_at

LAVA_LEVEL = 10
_WIDTH = 0.085

# Block, veins a chunk, lowest y, highest y, fewest and most blocks a vein. The counts and depths are the
# game's; the sizes are set so that a chunk holds about as much of each ore as one of the game's.
_VEINS = np.array(
    [
        (BLOCK[name], *numbers)
        for name, *numbers in (
            ("granite", 4, 5, 79, 30, 50),
            ("diorite", 4, 5, 79, 30, 50),
            ("andesite", 4, 5, 79, 30, 50),
            ("dirt", 4, 5, 127, 30, 50),
            ("gravel", 4, 5, 127, 30, 50),
            ("coal_ore", 20, 0, 127, 11, 24),
            ("iron_ore", 20, 0, 63, 2, 7),
            ("gold_ore", 2, 0, 31, 2, 8),
            ("redstone_ore", 8, 0, 15, 2, 7),
            ("diamond_ore", 1, 0, 15, 2, 7),
            ("lapis_ore", 1, 1, 30, 2, 6),
        )
    ]
)
_BALL = np.array(sorted(np.ndindex(5, 5, 5), key=lambda at: math.dist(at, (2.3, 2.2, 2.4)))) - 2
"""Offsets from a vein's centre, nearest first."""
_EMERALD = BLOCK["emerald_ore"]
_LAPIS = BLOCK["lapis_ore"]


@kernel
def lay_ores(w: World, chunk: Bytes, cx: int, cz: int, highest: int) -> None:
    bits = hash_at(w.seed, 20, cx, cz)
    for row in range(len(_VEINS)):
        ore, low, high = _VEINS[row, 0], _VEINS[row, 2], _VEINS[row, 3]
        for _ in range(_VEINS[row, 1]):
            bits = scramble(bits)
            x, z, y = bits & 15, bits >> 4 & 15, low + (bits >> 8 & 0xFFFF) % (high - low + 1)
            if ore == _LAPIS:
                y = (y + low + (bits >> 48) % (high - low + 1)) // 2
            if y - 2 >= highest:
                continue
            flip_x, flip_y, flip_z = (bits >> 24 & 2) - 1, (bits >> 25 & 2) - 1, (bits >> 26 & 2) - 1
            # A vein belongs to one chunk, so it is kept off the edges that would cut it.
            x, z = min(max(x, flip_x < 0), 15 - (flip_x > 0)), min(max(z, flip_z < 0), 15 - (flip_z > 0))
            for n in range(_VEINS[row, 4] + (bits >> 32 & 0xFFFF) % (_VEINS[row, 5] - _VEINS[row, 4] + 1)):
                i, j, k = x + _BALL[n, 0] * flip_x, y + _BALL[n, 1] * flip_y, z + _BALL[n, 2] * flip_z
                at, inside = (j << 8 | k << 4 | i) & 0x7FFF, ((i | k) >> 4 == 0) & (j >= 0) & (j <= high)
                # Arithmetic, because a branch here could not be predicted.
                chunk[at] += (inside & (chunk[at] == STONE)) * (ore - STONE)
    for _ in range(3 + bits % 6 if highest > 86 else 0):
        bits = scramble(bits)
        at = (4 + (bits >> 8) % 28) << 8 | bits & 255
        if chunk[at] == STONE:
            chunk[at] = _EMERALD


@inline
def _mix(a: float, b: float, t: float) -> float:
    return a + (b - a) * t


@kernel
def _sample_column(w: World, field: int, i: int, k: int, gx: int, gz: int, levels: int) -> None:
    """One column of a field's lattice. `gx` and `gz` count from the first of the knots, which are 7 apart."""
    x, z, u, v = gx // 7, gz // 7, gx % 7 / 7, gz % 7 / 7
    below = 0.0
    over = under = 0
    for level in range(levels):
        near = _mix(w.knots[level, z, x], w.knots[level, z, x + 1], u)
        far = _mix(w.knots[level, z + 1, x], w.knots[level, z + 1, x + 1], u)
        above = 2 * _mix(near, far, v) - 1
        for step in range(4):
            j = 4 * level - 4 + step - 2 * field
            if 0 <= j <= 32:
                value = np.float32(_mix(below, above, step / 4))
                w.lattice[field, j, k, i] = value
                over |= int(value > _WIDTH) << j
                under |= int(value < -_WIDTH) << j
        below = above
    # A bit for each cell of the lattice whose edge here is too high, or too low, for a tunnel at both its ends.
    w.clear[2 * field, k, i] = over & over >> 1
    w.clear[2 * field + 1, k, i] = under & under >> 1


@kernel
def _sample_fields(w: World, cx: int, cz: int, layers: int) -> None:
    """Two smooth fields, every four blocks. A tunnel runs where both are near zero."""
    levels = layers // 4 + 2
    for field in range(2):
        gx, gz = cx * 4 + 3 * field, cz * 4 + 2 * field
        for level in range(levels):
            for n in range(9):
                knot = hash_at(w.seed, 100 + 2 * level + field, gx // 7 + n % 3, gz // 7 + n // 3)
                w.knots[level, n // 3, n % 3] = unit(knot)
        for n in range(25):
            _sample_column(w, field, n % 5, n // 5, gx % 7 + n % 5, gz % 7 + n // 5, levels)


@inline
def _field(w: World, field: int, i: int, j: int, k: int, column: int) -> float:
    """A field's value on layer j of the lattice, in one of the 4 by 4 columns of a cell."""
    u, v = (column & 3) / 4, (column >> 2) / 4
    near = _mix(w.lattice[field, j, k, i], w.lattice[field, j, k, i + 1], u)
    far = _mix(w.lattice[field, j, k + 1, i], w.lattice[field, j, k + 1, i + 1], u)
    return _mix(near, far, v)


@inline
def _hollow(a0: float, a1: float, b0: float, b1: float, rise: float) -> int:
    a, b = _mix(a0, a1, rise), _mix(b0, b1, rise)
    return int(a * a + b * b < _WIDTH * _WIDTH)


@kernel
def _hollows(w: World, i: int, j: int, k: int) -> int:
    """A bit for each block of a lattice cell that is in a tunnel, four to a column. Nothing here branches."""
    bits = 0
    for column in range(16):
        a0, a1 = _field(w, 0, i, j, k, column), _field(w, 0, i, j + 1, k, column)
        b0, b1 = _field(w, 1, i, j, k, column), _field(w, 1, i, j + 1, k, column)
        lower = _hollow(a0, a1, b0, b1, 0.0) | _hollow(a0, a1, b0, b1, 0.25) << 1
        bits |= (lower | _hollow(a0, a1, b0, b1, 0.5) << 2 | _hollow(a0, a1, b0, b1, 0.75) << 3) << 4 * column
    return bits


@kernel
def _may_hold_caves(w: World, i: int, k: int) -> int:
    """A bit for each cell, in a column of the lattice, where both fields come near zero."""
    solid = 0
    for side in range(4):
        solid |= w.clear[side, k, i] & w.clear[side, k, i + 1] & w.clear[side, k + 1, i] & w.clear[side, k + 1, i + 1]
    return ~solid


@kernel
def carve_caves(w: World, chunk: Bytes, cx: int, cz: int, highest: int) -> None:
    layers = min(highest // 4 + 1, 30)
    _sample_fields(w, cx, cz, layers + 2)
    for k in range(4):
        for i in range(4):
            # Caves stay well under any water nearby, which would otherwise hang over them.
            lowest = 128.0
            for around in range(16):
                lowest = min(lowest, w.survey[0, k + (around >> 2), i + (around & 3)])
            likely = _may_hold_caves(w, i, k) & (1 << layers) - 2
            while likely != 0:
                j: int = trailing_zeros(likely)  # type: ignore[call-arg]
                likely &= likely - 1
                bits = _hollows(w, i, j, k)
                while bits != 0:
                    n: int = trailing_zeros(bits)  # type: ignore[call-arg]
                    bits &= bits - 1
                    x, y, z = 4 * i + (n >> 2 & 3), 4 * j + (n & 3), 4 * k + (n >> 4)
                    roof = int(lowest) if lowest < SEA + 1 else height_at(w, x, z)
                    if 5 <= y < roof - 6 or (lowest >= SEA + 1 and 5 <= y < roof and cave_mouth(w, x, z)):
                        chunk[(y << 8 | z << 4 | x) & 0x7FFF] = LAVA if y <= LAVA_LEVEL else AIR

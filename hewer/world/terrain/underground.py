"""Caves, lava and ores."""

import math

import numpy as np

from hewer.core.blocks import AIR, BLOCK, LAVA, STONE
from hewer.core.jit import Bytes, inline, kernel
from hewer.world.chance import hash_at, scramble, unit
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
_EMERALD, _LAPIS = BLOCK["emerald_ore"], BLOCK["lapis_ore"]


@kernel
def lay_ores(w: World, chunk: Bytes, cx: int, cz: int, hills: bool) -> None:
    bits = hash_at(w.seed, 20, cx, cz)
    for row in range(len(_VEINS)):
        ore, low, high = _VEINS[row, 0], _VEINS[row, 2], _VEINS[row, 3]
        for _ in range(_VEINS[row, 1]):
            bits = scramble(bits)
            x, z, y = bits & 15, bits >> 4 & 15, low + (bits >> 8 & 0xFFFF) % (high - low + 1)
            if ore == _LAPIS:
                y = (y + low + (bits >> 48) % (high - low + 1)) // 2
            flip_x, flip_y, flip_z = (bits >> 24 & 2) - 1, (bits >> 25 & 2) - 1, (bits >> 26 & 2) - 1
            # A vein belongs to one chunk, so it is kept off the edges that would cut it.
            x, z = min(max(x, flip_x < 0), 15 - (flip_x > 0)), min(max(z, flip_z < 0), 15 - (flip_z > 0))
            for n in range(_VEINS[row, 4] + (bits >> 32 & 0xFFFF) % (_VEINS[row, 5] - _VEINS[row, 4] + 1)):
                i, j, k = x + _BALL[n, 0] * flip_x, y + _BALL[n, 1] * flip_y, z + _BALL[n, 2] * flip_z
                if 0 <= i < 16 and 0 <= k < 16 and 0 <= j <= high and chunk[j << 8 | k << 4 | i] == STONE:
                    chunk[j << 8 | k << 4 | i] = ore
    for _ in range(3 + bits % 6 if hills else 0):
        bits = scramble(bits)
        at = (4 + (bits >> 8) % 28) << 8 | bits & 255
        if chunk[at] == STONE:
            chunk[at] = _EMERALD


@inline
def _mix(a: float, b: float, t: float) -> float:
    return a + (b - a) * t


@kernel
def _sample_fields(w: World, cx: int, cz: int, layers: int) -> None:
    """Two smooth fields, every four blocks. A tunnel runs where both are near zero."""
    for field in range(2):
        for k in range(5):
            for i in range(5):
                gx, gz = cx * 4 + i + 3 * field, cz * 4 + k + 2 * field
                x, z, u, v = gx // 7, gz // 7, gx % 7 / 7, gz % 7 / 7
                below = 0.0
                for level in range(layers // 4 + 2):
                    salt = 100 + 2 * level + field
                    near = _mix(unit(hash_at(w.seed, salt, x, z)), unit(hash_at(w.seed, salt, x + 1, z)), u)
                    far = _mix(unit(hash_at(w.seed, salt, x, z + 1)), unit(hash_at(w.seed, salt, x + 1, z + 1)), u)
                    above = 2 * _mix(near, far, v) - 1
                    for step in range(4):
                        j = 4 * level - 4 + step - 2 * field
                        if 0 <= j <= 32:
                            w.lattice[field, j, k, i] = _mix(below, above, step / 4)
                    below = above


@inline
def _field(w: World, field: int, x: int, j: int, z: int) -> float:
    """A field's value in a column, on layer j of the lattice."""
    i, k, u, v = x >> 2 & 3, z >> 2 & 3, (x & 3) / 4, (z & 3) / 4
    near = _mix(w.lattice[field, j, k, i], w.lattice[field, j, k, i + 1], u)
    far = _mix(w.lattice[field, j, k + 1, i], w.lattice[field, j, k + 1, i + 1], u)
    return _mix(near, far, v)


@inline
def _carve_column(w: World, chunk: Bytes, x: int, j: int, z: int, roof: int) -> None:
    a0, a1, b0, b1 = _field(w, 0, x, j, z), _field(w, 0, x, j + 1, z), _field(w, 1, x, j, z), _field(w, 1, x, j + 1, z)
    for y in range(4 * j, 4 * j + 4):
        a, b = _mix(a0, a1, (y & 3) / 4), _mix(b0, b1, (y & 3) / 4)
        if a * a + b * b < _WIDTH * _WIDTH and 5 <= y < roof:
            chunk[y << 8 | z << 4 | x] = LAVA if y <= LAVA_LEVEL else AIR


@kernel
def _may_hold_cave(w: World, i: int, j: int, k: int) -> bool:
    for field in range(2):
        low, high = 1.0, -1.0
        for corner in range(8):
            value = w.lattice[field, j + (corner >> 2), k + (corner >> 1 & 1), i + (corner & 1)]
            low, high = min(low, value), max(high, value)
        if low > _WIDTH or high < -_WIDTH:
            return False
    return True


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
            for j in range(1, layers):
                if not _may_hold_cave(w, i, j, k):
                    continue
                for z in range(4 * k, 4 * k + 4):
                    for x in range(4 * i, 4 * i + 4):
                        roof = height_at(w, x, z) - (0 if cave_mouth(w, x, z) else 6)
                        if lowest < SEA + 1:
                            roof = int(lowest) - 6
                        _carve_column(w, chunk, x, j, z, roof)

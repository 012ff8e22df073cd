"""Crops and saplings that grow, and leaves that decay.

The game pokes random blocks each tick. Here each block that can change draws the time of its next
poke instead, which gives the same rates at no cost for the blocks that cannot.
"""

import math

import numpy as np

from hewer._jit.compiler import inline, kernel
from hewer.core import blocks
from hewer.core.blocks import AIR, BASE, BLOCK, LEAVES, LOG, RIPE, VARIANT, WATER, WITH_VARIANT
from hewer.core.rules import WOODS
from hewer.world.chunks.grid import block, brightness, light, set_block
from hewer.world.mechanics.loot import break_block
from hewer.world.mechanics.placement import crowded
from hewer.world.mechanics.timers import schedule
from hewer.world.rng import chance, roll
from hewer.world.state import NOBODY, World
from hewer.world.terrain import trees

POKE = 4096 / 3
"""The mean wait, in ticks, between the game's random ticks of one block."""
CROP = blocks.any_of(*blocks.CROPS)
SAPLING = blocks.any_of("sapling")
_WOOD = blocks.table(lambda name, _: WOODS.index(name.removesuffix("_sapling")) if name.endswith("_sapling") else 0)
_DIRT = BLOCK["dirt"]
_FIRE = BLOCK["fire"]
_SUPPORT = 6
_CUBE = np.indices((2 * _SUPPORT + 1,) * 3).reshape(3, -1).T - _SUPPORT
_WITHIN_SUPPORT = _CUBE[np.abs(_CUBE).sum(axis=1) <= _SUPPORT].copy()
_STEPS = ((0, -1, 0), (0, 1, 0), (1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1))


@inline
def _wait(w: World, pokes: float) -> int:
    return 1 + int(-POKE * pokes * math.log(1 - chance(w)))


@kernel
def await_growth(w: World, x: int, y: int, z: int, state: int) -> None:
    """Set the timer of a block that changes by itself."""
    if SAPLING[state]:
        schedule(w, x, y, z, _wait(w, 7.0) + _wait(w, 7.0))
    elif CROP[state] and VARIANT[state] < RIPE:
        watered = False
        for n in range(162):
            watered |= BASE[block(w, x + n % 9 - 4, y - n // 81, z + n // 9 % 9 - 4)] == WATER
        schedule(w, x, y, z, _wait(w, 3.0 if watered else 7.0))
    elif LEAVES[state] and VARIANT[state]:
        schedule(w, x, y, z, _wait(w, 1.0))
    elif state == _FIRE:
        schedule(w, x, y, z, roll(w, 100, 200))


@kernel
def _grow_tree(w: World, x: int, y: int, z: int, wood: int) -> bool:
    bits = roll(w, 0, 1 << 30)
    trunk = trees.trunk_height(wood, bits)
    for j in range(trunk):
        above = block(w, x, y + j, z)
        if (j > 0 and above != AIR and not LEAVES[above]) or crowded(w, x, y + j, z, _DIRT):
            return False
    for j in range(trunk + 1):
        radius = trees.crown_radius(wood, bits, trunk, j)
        for dz in range(-radius, radius + 1):
            for dx in range(-radius, radius + 1):
                free = block(w, x + dx, y + j, z + dz) == AIR and not crowded(w, x + dx, y + j, z + dz, _DIRT)
                if free and trees.has_leaf(wood, bits, radius, dx, j, dz):
                    set_block(w, x + dx, y + j, z + dz, trees.LEAVES[wood])
        if j < trunk:
            set_block(w, x, y + j, z, trees.LOGS[wood])
    return True


@kernel
def grow(w: World, x: int, y: int, z: int, state: int) -> None:
    lit = light(w, x, y, z)
    if CROP[state] and VARIANT[state] < RIPE and max(lit >> 4, lit & 15) >= 9:
        set_block(w, x, y, z, WITH_VARIANT[state, VARIANT[state] + 1])
    elif SAPLING[state] and not (brightness(w, lit) >= 9 and _grow_tree(w, x, y, z, _WOOD[state])):
        schedule(w, x, y, z, _wait(w, 3.0))
    elif CROP[state]:
        await_growth(w, x, y, z, state)


@kernel
def loosen_leaves(w: World, x: int, y: int, z: int) -> None:
    """A log has gone from this cell, so the leaves around it will check what still holds them."""
    for n in range(len(_WITHIN_SUPPORT)):
        i, j, k = x + _WITHIN_SUPPORT[n, 0], y + _WITHIN_SUPPORT[n, 1], z + _WITHIN_SUPPORT[n, 2]
        state = block(w, i, j, k)
        if LEAVES[state] and VARIANT[state] == 0:
            set_block(w, i, j, k, WITH_VARIANT[state, 1])


@kernel
def _held_up(w: World, x: int, y: int, z: int) -> bool:
    """Whether a log is within six steps through leaves. Cells are numbered in a 16-block cube around the start."""
    for n in range(4096):
        w.spare[n] = 0
    start = 8 << 8 | 8 << 4 | 8
    w.queue[0], w.spare[start] = start, 1
    head, tail = 0, 1
    while head < tail:
        at = w.queue[head]
        head += 1
        for dx, dy, dz in _STEPS:
            to = at + (dy << 8) + (dz << 4) + dx
            if w.spare[to] == 0:
                w.spare[to] = w.spare[at] + 1
                state = block(w, x + (to & 15) - 8, y + (to >> 8) - 8, z + (to >> 4 & 15) - 8)
                if LOG[state]:
                    return True
                if LEAVES[state] and w.spare[to] <= _SUPPORT:
                    w.queue[tail] = to
                    tail += 1
    return False


@kernel
def decay(w: World, x: int, y: int, z: int, state: int) -> None:
    if _held_up(w, x, y, z):
        set_block(w, x, y, z, BASE[state])
    else:
        break_block(w, x, y, z, NOBODY, True)

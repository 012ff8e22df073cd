"""Putting players and placed entities into a new world."""

import numpy as np

from hewer._jit.compiler import entry, kernel
from hewer.core import blocks
from hewer.core.blocks import AIR, CUBE, FLUID, SIDES, SOLID
from hewer.core.rules import HEIGHT
from hewer.world.chunks.grid import block, darkness
from hewer.world.mechanics.entities import spawn
from hewer.world.mechanics.mob_paths import footing
from hewer.world.state import CREEPER, SPIDER, ZOMBIE, World, WorldArray

_GROUND = blocks.any_of("grass_block", "dirt", "sand", "stone")
_SPIRAL = np.array(sorted(((x, z) for x in range(-10, 11) for z in range(-10, 11)), key=lambda at: np.hypot(*at)))


@entry
def add_entity(worlds: WorldArray, i: int, kind: int, x: float, y: float, z: float, item: int, count: int) -> None:
    body = spawn(worlds[i], kind, x, y, z, item)
    body.stack.n = count
    # A placed monster already knows of the first player, wall or no wall, and forgets it by the usual rules.
    body.prey = ZOMBIE <= kind <= CREEPER or (kind == SPIDER and darkness(worlds[i]) > 0.5)


@kernel
def _surface(w: World, x: int, z: int) -> int:
    """The level above a column's highest solid or fluid block, not counting leaves."""
    y = HEIGHT
    while y > 0:
        state = block(w, x, y - 1, z)
        if FLUID[state] or (SOLID[state] and not blocks.LEAVES[state]):
            break
        y -= 1
    return y


@kernel
def _leads_away(w: World, x: int, y: int, z: int) -> bool:
    """Whether a walk gets twelve blocks from a cell. In a thick wood, low crowns can close a glade on all sides."""
    # Columns are numbered in a square of 32 around the start; `spare` holds the level that each was reached at.
    for column in range(1024):
        w.spare[column] = 0
    w.queue[0], w.spare[16 << 5 | 16], waiting = 16 << 5 | 16, y, 1
    while waiting > 0:
        waiting -= 1
        here = w.queue[waiting]
        i, j, k = x + (here & 31) - 16, w.spare[here], z + (here >> 5) - 16
        if max(abs(i - x), abs(k - z)) >= 12:
            return True
        for dx, dz in SIDES:
            to, level = here + (dz << 5) + dx, footing(w, i + dx, j, k + dz, True)
            if w.spare[to] == 0 and abs(level - j) <= 1 and not SOLID[block(w, i, level + 1, k)]:
                w.queue[waiting], w.spare[to] = to, level
                waiting += 1
    return False


@entry
def safe_ground(worlds: WorldArray, i: int, x: int, z: int, skip: int) -> tuple[int, int, int]:
    """Level open ground near a column, after skipping some that would do; y is -1 if there is none."""
    w = worlds[i]
    for n in range(len(_SPIRAL)):
        a, c = x + _SPIRAL[n, 0], z + _SPIRAL[n, 1]
        y = _surface(w, a, c)
        floor = block(w, a, y - 1, c)
        good = y > 0 and not SOLID[block(w, a, y, c)] and block(w, a, y + 1, c) == AIR
        good &= CUBE[floor] if w.scene else _GROUND[floor] and y >= 63
        for dx, dz in SIDES:
            beside = _surface(w, a + dx, c + dz)
            good &= w.scene or (abs(beside - y) <= 1 and _GROUND[block(w, a + dx, beside - 1, c + dz)])
        skip -= good and (w.scene or _leads_away(w, a, y, c))
        if skip < 0:
            return a, y, c
    return x, -1, z

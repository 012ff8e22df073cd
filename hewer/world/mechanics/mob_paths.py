"""Short routes for mobs: a best-first search over the cells that they can walk, climb or drop to."""

import math

from hewer._jit.compiler import inline, kernel
from hewer.core.blocks import BASE, COLLISION, LAVA, SIDES, SOLID, WATER
from hewer.world.chunks.grid import block, block_in, column_of
from hewer.world.state import ROUTE, Body, World

_NODES = 320
_OPEN = 6 * (_NODES + 4)
"""Where, after the nodes, the queue lists those that have yet to be expanded."""
_LAST = 511
NO_FOOTING = -1000


@kernel
def footing(w: World, x: int, y: int, z: int, tall: bool) -> int:
    """The level at which a mob that steps into this column from level y would stand."""
    column = column_of(w, x, z)
    if SOLID[block_in(w, column, y)]:
        if COLLISION[block_in(w, column, y), 4] > 1:
            return NO_FOOTING
        y += 1
    if SOLID[block_in(w, column, y)] or (tall and SOLID[block_in(w, column, y + 1)]):
        return NO_FOOTING
    for level in range(y, y - 4, -1):
        here, below = BASE[block_in(w, column, level)], block_in(w, column, level - 1)
        if here == LAVA:
            break
        if SOLID[below] or here == WATER:
            return level
    return NO_FOOTING


@inline
def _mark(x: int, y: int, z: int) -> int:
    return (x & 63) << 8 | (z & 63) << 2 | y >> 1 & 3


@kernel
def plan_route(w: World, mob: Body, gx: int, gy: int, gz: int) -> bool:
    """Give a mob the first steps toward a cell, or as near as the search gets. Returns whether it got there."""
    # Node n is queue[6n:6n+6]: x, y, z, parent, steps so far, and its place in the list of open nodes.
    # That list holds score << 9 | _LAST - n, so that its least number is the best node, and the latest of equals.
    nodes, tall = w.queue, mob.height > 1
    nodes[0], nodes[1], nodes[2] = math.floor(mob.x), math.floor(mob.y + 0.4), math.floor(mob.z)
    nodes[3], nodes[4], nodes[5] = -1, 0, 0
    nodes[_OPEN] = _LAST
    waiting = 1
    w.spare[_mark(nodes[0], nodes[1], nodes[2])] = 0
    count, best, best_gap = 1, 0, 1 << 30
    while count < _NODES and best_gap > 0 and waiting > 0:
        least = nodes[_OPEN]
        for place in range(waiting):
            least = min(least, nodes[_OPEN + place])
        at = 6 * (_LAST - (least & _LAST))
        waiting -= 1
        moved = nodes[_OPEN + nodes[at + 5]] = nodes[_OPEN + waiting]
        nodes[6 * (_LAST - (moved & _LAST)) + 5] = nodes[at + 5]
        x, y, z = nodes[at], nodes[at + 1], nodes[at + 2]
        gap = abs(x - gx) + abs(y - gy) + abs(z - gz)
        if gap < best_gap:
            best, best_gap = at, gap
        for dx, dz in SIDES:
            i, k = x + dx, z + dz
            j = footing(w, i, y, k, tall)
            if j == NO_FOOTING or (j > y and SOLID[block(w, x, y + 1 + tall, z)]):
                continue
            # The marks are never cleared: one counts only if it names a node of this search in this cell.
            seen = w.spare[_mark(i, j, k)]
            if 0 <= seen < count and nodes[6 * seen] == i and nodes[6 * seen + 1] == j and nodes[6 * seen + 2] == k:
                continue
            n, w.spare[_mark(i, j, k)] = 6 * count, count
            nodes[n], nodes[n + 1], nodes[n + 2], nodes[n + 3], nodes[n + 4] = i, j, k, at, nodes[at + 4] + 1
            score = 8 * nodes[n + 4] + int(20 * math.sqrt((i - gx) ** 2 + (j - gy) ** 2 + (k - gz) ** 2))
            nodes[n + 5] = waiting
            nodes[_OPEN + waiting] = score << 9 | _LAST - count
            waiting += 1
            count += 1
    mob.route_at, mob.route_end = 0, min(nodes[best + 4], ROUTE)
    while best > 0:
        step = nodes[best + 4] - 1
        if step < ROUTE:
            mob.route[step, 0], mob.route[step, 1], mob.route[step, 2] = nodes[best], nodes[best + 1], nodes[best + 2]
        best = nodes[best + 3]
    return best_gap <= 1

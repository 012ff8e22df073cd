"""A* over the controller's map, which can be paused after any number of nodes."""

import math
from typing import Annotated, Any, TypeAlias

import numba
import numpy as np

from hewer._jit.compiler import Ints2, entry, inline, kernel
from hewer.core.blocks import FLUID, LOG, OPAQUE, SIDES, UNKNOWN
from hewer.core.geometry import Cell
from hewer.policies.scripted.navigation.move_costs import (
    FLOOR,
    NEVER,
    OPEN,
    UNSEEN,
    Rules,
    RulesArray,
    landing,
    step_cost,
)
from hewer.policies.scripted.navigation.voxel_store import Map, Maps, at, mark

MAX_NODES = 1 << 15
MAX_TARGETS = 64
NEAR, FLAT, AWAY, BESIDE, PICK_UP, BELOW, SKY = range(7)
"""Kinds of goal: see `Goal`."""
SEARCHING, FOUND, FRONTIER, PARTIAL, NO_PATH = range(5)

_NODE = np.dtype(
    [*((name, "i4") for name in ("x", "y", "z", "parent", "blocks")), ("cost", "f8")]
    + [(name, "?") for name in ("closed", "floored", "unseen")],
    align=True,
)
SEARCH = np.dtype(
    [
        *((name, "i8") for name in ("kind", "targets_used", "nodes_used", "heap_used", "best", "limit")),
        *((name, "f8") for name in ("radius", "greed", "first_gap", "best_gap")),
        ("targets", "f8", (MAX_TARGETS, 3)),
        ("nodes", _NODE, (MAX_NODES,)),
        ("table", "i4", (4 * MAX_NODES,)),  # from a cell's hash to its node, or -1
        ("heap", "i8", (4 * MAX_NODES,)),  # priority << 16 | node
    ],
    align=True,
)
Search: TypeAlias = Annotated[Any, numba.from_dtype(SEARCH)]
Searches: TypeAlias = Annotated[Any, numba.from_dtype(SEARCH)[::1]]
_CORNERS = ((1, 1), (1, -1), (-1, 1), (-1, -1))


@kernel
def _gap(s: Search, x: int, y: int, z: int) -> float:
    """Blocks still to go, with height counted several times over; zero where the goal is met."""
    best = 1e18
    for n in range(s.targets_used):
        dx, dy, dz = s.targets[n, 0] - x - 0.5, s.targets[n, 1] - y, s.targets[n, 2] - z - 0.5
        flat = math.sqrt(dx * dx + dz * dz)
        if s.kind == NEAR:
            gap = 0.0 if flat**2 + dy**2 <= s.radius**2 else max(flat + 1.5 * abs(dy) - s.radius, 0.1)
        elif s.kind == FLAT:
            gap = flat - s.radius
        elif s.kind == AWAY:
            gap = s.radius - flat
        elif s.kind == BESIDE:
            gap = max(flat - 1.01, 0.0) + 1.5 * max(dy - s.radius, -1 - dy, 0.0) + (flat < 0.5 and dy < 0)
        elif s.kind == PICK_UP:
            gap = max(max(abs(dx), abs(dz)) - 1.15, 0.0) + 1.5 * max(dy - 2.2, -0.7 - dy, 0.0)
        else:
            gap = 2 * (dy if s.kind == SKY else -dy)
        best = min(best, max(gap, 0.0))
    return best


@entry
def gap_to_goal(searches: Searches, x: int, y: int, z: int) -> float:
    return _gap(searches[0], x, y, z)


@kernel
def _arrived(m: Map, s: Search, x: int, y: int, z: int) -> bool:
    if s.kind == SKY:
        for level in range(y + 2, y + 10):
            if OPAQUE[at(m, x, level, z)] and not LOG[at(m, x, level, z)]:
                return False
    elif s.kind == BESIDE:
        return not FLUID[at(m, x, y + FLOOR[at(m, x, y - 1, z)], z)]
    return True


@kernel
def _push(s: Search, priority: float, node: int) -> None:
    n, key = s.heap_used, int(priority * 16) << 16 | node
    s.heap_used += 1
    while n > 0 and s.heap[(n - 1) >> 1] > key:
        s.heap[n] = s.heap[(n - 1) >> 1]
        n = (n - 1) >> 1
    s.heap[n] = key


@kernel
def _pop(s: Search) -> int:
    top, n = s.heap[0], 0
    s.heap_used -= 1
    key = s.heap[s.heap_used]
    while 2 * n + 1 < s.heap_used:
        child = 2 * n + 1 + (2 * n + 2 < s.heap_used and s.heap[2 * n + 2] < s.heap[2 * n + 1])
        if s.heap[child] >= key:
            break
        s.heap[n], n = s.heap[child], child
    s.heap[n] = key
    return top & 0xFFFF


@kernel
def _reach(s: Search, cell: Cell, cost: float, parent: int, places: bool, unseen: bool) -> None:
    """Record a way to a cell, if it is the cheapest so far."""
    x, y, z = cell
    slot = (x * 7919 + y * 104729 + z * 611953 + unseen) & (4 * MAX_NODES - 1)
    while True:
        n = s.table[slot]
        if n < 0:
            n = s.table[slot] = s.nodes_used
            s.nodes_used += 1
            break
        old = s.nodes[n]
        if (old.x, old.y, old.z) == cell and old.unseen == unseen:
            if old.closed or old.cost <= cost:
                return
            break
        slot = (slot + 1) & (4 * MAX_NODES - 1)
    node = s.nodes[n]
    node.x, node.y, node.z, node.cost, node.parent, node.closed = x, y, z, cost, parent, False
    node.floored, node.unseen, node.blocks = places, unseen, places + (s.nodes[parent].blocks if parent >= 0 else 0)
    gap = _gap(s, x, y, z)
    # The edge of the map is worth a visit mostly where it lies well on the way.
    detour = 2 + 2 * max(gap - max(s.first_gap - 6, 0.0), 0.0) if unseen and s.kind != AWAY else 0.0
    if detour and node.blocks:  # blocks spent on a look are lacking later, so count on bridging what is left
        detour += 6 * max(gap - max(s.first_gap - 10, 0.0), 0.0)
    _push(s, cost + s.greed * (gap + detour), n)


@inline
def _undermined(s: Search, n: int, x: int, y: int, z: int) -> bool:
    """Whether the path to a node has already dug through the cell that would be the next floor."""
    for _ in range(3):
        if n >= 0:
            if s.nodes[n].x == x and s.nodes[n].z == z and 0 <= y - s.nodes[n].y <= 2:
                return True
            n = s.nodes[n].parent
    return False


@kernel
def _try(m: Map, rules: Rules, s: Search, n: int, end: Cell) -> None:
    node = s.nodes[n]
    below = at(m, node.x, node.y - 1, node.z)
    standing = node.floored or FLOOR[below] or below == UNKNOWN
    cost, places = step_cost(m, rules, (node.x, node.y, node.z), end, standing)
    unseen = cost >= UNSEEN
    if cost >= NEVER or (places and node.blocks >= rules.blocks) or (unseen and m.banned[mark(end[0], end[1], end[2])]):
        return
    if places or not _undermined(s, n, end[0], end[1] - 1, end[2]) or OPEN[at(m, end[0], end[1] - 1, end[2])]:
        _reach(s, end, node.cost + cost - UNSEEN * unseen, n, places, unseen)


@entry
def begin(searches: Searches, start: Cell) -> None:
    s = searches[0]
    for slot in range(4 * MAX_NODES):
        s.table[slot] = -1
    s.nodes_used, s.heap_used, s.best, s.best_gap = 0, 0, 0, 1e18
    s.first_gap = _gap(s, start[0], start[1], start[2])
    _reach(s, start, 0.0, -1, False, False)


@entry
def advance(maps: Maps, rulebook: RulesArray, searches: Searches, budget: int) -> int:
    """Expand at most `budget` nodes. Unless it is still SEARCHING, `best` is then the end of the path."""
    m, rules, s = maps[0], rulebook[0], searches[0]
    for _ in range(budget):
        if s.heap_used == 0:
            return NO_PATH
        if s.nodes_used > s.limit - 32 or s.heap_used > 4 * MAX_NODES - 32:
            return PARTIAL
        n = _pop(s)
        node = s.nodes[n]
        if node.closed:
            continue
        node.closed = True
        x, y, z = node.x, node.y, node.z
        gap = _gap(s, x, y, z)
        if node.unseen or (gap == 0 and _arrived(m, s, x, y, z)):
            s.best = n
            return FRONTIER if node.unseen else FOUND
        if gap < s.best_gap:
            s.best, s.best_gap = n, gap
        for dx, dz in SIDES:
            for dy in (0, 1, -1):
                _try(m, rules, s, n, (x + dx, y + dy, z + dz))
            if OPEN[at(m, x + dx, y - 1, z + dz)] and 0 <= landing(m, x + dx, y, z + dz) < y - 1:
                _try(m, rules, s, n, (x + dx, landing(m, x + dx, y, z + dz), z + dz))
        for dx, dz in _CORNERS:
            _try(m, rules, s, n, (x + dx, y, z + dz))
        _try(m, rules, s, n, (x, y + 1, z))
        _try(m, rules, s, n, (x, y - 1, z))
    return SEARCHING


@entry
def trace(searches: Searches, out: Ints2) -> int:
    """Write the path to `best`, last cell first. Returns its length."""
    s, count = searches[0], 0
    n = s.best
    while n >= 0:
        out[count, 0], out[count, 1], out[count, 2] = s.nodes[n].x, s.nodes[n].y, s.nodes[n].z
        n, count = s.nodes[n].parent, count + 1
    return count

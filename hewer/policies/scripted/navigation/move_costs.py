"""What each step between neighbouring cells costs, in ticks, and which steps are never taken."""

from typing import Annotated, Any, TypeAlias

import numba
import numpy as np

from hewer._jit.compiler import entry, inline, kernel
from hewer.core import blocks
from hewer.core.blocks import BASE, BLOCK, DOOR, FALLS, FLUID, LAVA, SIDES, SOLID, STONE, UNKNOWN, WATER
from hewer.core.geometry import Cell
from hewer.core.sources import NATURAL
from hewer.policies.scripted.navigation.voxel_store import Map, Maps, at, mark

NEVER = 1e6
UNSEEN = 5e5
"""Added to the cost of a step into cells that have not been seen: a path may end there, and no further."""
WALK, SWIM, JUMP, PLACE, DIG_PAUSE, CLIMB = 3.6, 9.1, 5.2, 20.0, 9.0, 8.5
_FALL = (0.0, 3.0, 12.0, 18.0)
"""By height. A drop of two or more cannot be jumped back up, and costs more than its time."""
SAFE_FALL, WATER_FALL = 3, 20
MAX_DANGERS = 8

RULES = np.dtype(
    [
        ("dig_ticks", "f8", (256,)),  # with the best tool held; NEVER for what is to be spared
        ("home", "f8", (2,)),
        ("protected", "f8"),  # the radius around home in which nothing is dug
        ("blocks", "i8"),  # how many can be spared for bridges and pillars
        ("tunnel", "?"),  # take unseen cells for stone, not for the edge of the map
        ("over_lava", "?"),  # whether a bridge may be laid in lava
        ("dangers", "f8", (MAX_DANGERS, 4)),  # x, y, z and a radius to keep out of
        ("dangers_used", "i8"),
    ],
    align=True,
)
Rules: TypeAlias = Annotated[Any, numba.from_dtype(RULES)]
RulesArray: TypeAlias = Annotated[Any, numba.from_dtype(RULES)[::1]]

HARMFUL = blocks.any_of("lava", "fire", "cactus", "cobweb")
LADDER = blocks.any_of("ladder")
OPEN = blocks.table(lambda *_: True, np.bool_) & (~SOLID | LADDER) & ~HARMFUL
"""States that a body can be in."""
GATE = blocks.any_of("oak_fence_gate")
OPENS = DOOR | GATE
"""States that a path may go through after a click."""
FLOOR = SOLID & ~HARMFUL & ~LADDER & ~DOOR & (blocks.COLLISION[:, 4] >= 0.5) & (blocks.COLLISION[:, 4] <= 1)
DIGGABLE = blocks.any_of(*NATURAL, "cobblestone", "leaves", "snow_block", "podzol", "coarse_dirt", "red_sand")
DIGGABLE &= ~blocks.LOG & ~blocks.any_of("ice", "cactus")
"""What a path may go through. Logs may be part of a building, and broken ice leaves water."""
_CACTUS = BLOCK["cactus"]


@inline
def _water(state: int) -> bool:
    return BASE[state] == WATER


@kernel
def _safe_to_open(m: Map, rules: Rules, x: int, y: int, z: int) -> bool:
    """Whether a cell may be dug: it is not protected, and as far as is known it holds back no fluid."""
    if m.banned[mark(x, y, z)] or (x + 0.5 - rules.home[0]) ** 2 + (z + 0.5 - rules.home[1]) ** 2 < rules.protected**2:
        return False
    for dx, dz in SIDES:
        if FLUID[at(m, x + dx, y, z + dz)]:
            return False
    y += 1
    while FALLS[at(m, x, y, z)]:
        for dx, dz in SIDES:
            if FLUID[at(m, x + dx, y, z + dz)]:
                return False
        y += 1
    return not FLUID[at(m, x, y, z)]


@entry
def safe_to_open(maps: Maps, rules: RulesArray, x: int, y: int, z: int) -> bool:
    return _safe_to_open(maps[0], rules[0], x, y, z)


@kernel
def _clearing(m: Map, rules: Rules, x: int, y: int, z: int, buried: bool) -> float:
    """The cost of making a cell fit to be in."""
    state = at(m, x, y, z)
    if OPEN[state]:
        return 0.0
    if OPENS[state]:
        return 10.0
    if state == UNKNOWN and (not buried or rules.dig_ticks[STONE] >= NEVER):
        return UNSEEN / 8
    state = STONE if state == UNKNOWN else state
    if not DIGGABLE[state] or not _safe_to_open(m, rules, x, y, z):
        return NEVER
    return rules.dig_ticks[state] + DIG_PAUSE + 30 * FALLS[at(m, x, y + 1, z)]


@kernel
def _risk(m: Map, rules: Rules, x: int, y: int, z: int) -> float:
    """The extra cost of being in a cell: by lava, a cactus or a monster, under water, on leaves, after a mishap."""
    cost = 40.0 * m.avoided[mark(x, y, z)] ** 2 + 60 * _water(at(m, x, y + 1, z))
    # Treetops are full of pockets that can be dropped into but not left.
    cost += 25 * blocks.LEAVES[at(m, x, y - 1, z)]
    here = at(m, x, y, z)
    cost += 15 * (_water(here) and here != WATER)
    for dx, dz in SIDES:
        beside = at(m, x + dx, y, z + dz)
        cost += (
            25 * (beside == _CACTUS) + 300 * (BASE[beside] == LAVA) + 60 * (BASE[at(m, x + dx, y - 1, z + dz)] == LAVA)
        )
    for n in range(rules.dangers_used):
        danger = rules.dangers[n]
        inside = 1 - ((x - danger[0]) ** 2 + 4 * (y - danger[1]) ** 2 + (z - danger[2]) ** 2) / danger[3] ** 2
        cost += (3 + 14 * inside) * (inside > 0)
    return cost


@kernel
def landing(m: Map, x: int, y: int, z: int) -> int:
    """The level at which a body that enters a column at level y comes to rest; -1 if that would hurt."""
    for level in range(y, max(y - WATER_FALL, 0), -1):
        here, below = at(m, x, level, z), at(m, x, level - 1, z)
        if _water(here):
            return level
        if FLOOR[below] or below == UNKNOWN or LADDER[here]:
            return level if y - level <= SAFE_FALL else -1
        if not OPEN[below]:
            break
    return -1


@inline
def _wall_beside(m: Map, x: int, y: int, z: int) -> bool:
    """Whether a swimmer has a wall to push up against, and to build on."""
    found = False
    for dx, dz in SIDES:
        low = at(m, x + dx, y, z + dz)
        found |= FLOOR[at(m, x + dx, y + 1, z + dz)] and (FLOOR[low] or low == UNKNOWN)
    return found


@kernel
def _vertical(m: Map, rules: Rules, x: int, y: int, z: int, up: bool, standing: bool) -> tuple[float, bool]:
    here, below = at(m, x, y, z), at(m, x, y - 1, z)
    if up:
        sky = at(m, x, y + 2, z) == UNKNOWN and not rules.tunnel
        headroom = 2.0 if sky else _clearing(m, rules, x, y + 2, z, True)
        if _water(here) and _water(at(m, x, y + 1, z)):
            return SWIM + 25 * headroom, False
        if _water(here):
            return (2 * PLACE + SWIM + 6 * headroom if _wall_beside(m, x, y, z) else NEVER), True
        if LADDER[here]:
            return (CLIMB + headroom if LADDER[at(m, x, y + 1, z)] else NEVER), False
        # Grass can be built over, but a flower or a torch would have to be broken first.
        fits = blocks.REPLACEABLE[here] or not OPEN[here]
        return (PLACE + JUMP + headroom if standing and fits else NEVER), True
    if LADDER[below]:
        return CLIMB, False
    # Digging straight down needs a known floor under the block.
    if not standing or OPEN[below] or _water(here) or not FLOOR[at(m, x, y - 2, z)]:
        return NEVER, False
    return _FALL[1] + 3 + _clearing(m, rules, x, y - 1, z, True), False


@kernel
def _diagonal(m: Map, x: int, y: int, z: int, i: int, k: int) -> float:
    for a, c in ((i, z), (x, k), (i, k)):
        if not (OPEN[at(m, a, y, c)] and OPEN[at(m, a, y + 1, c)]) or LADDER[at(m, a, y, c)]:
            return NEVER
        if landing(m, a, y, c) < y - 1:
            return NEVER
    return 1.42 * (SWIM if _water(at(m, i, y, k)) else WALK) if landing(m, i, y, k) == y else NEVER


@kernel
def step_cost(m: Map, rules: Rules, start: Cell, end: Cell, standing: bool) -> tuple[float, bool]:
    """The cost of a step, and whether it takes a block. `standing` says that the start has, or will have, a floor."""
    (x, y, z), (i, j, k) = start, end
    places, swimming = False, _water(at(m, x, y, z))
    if not 0 < j < 127:
        return NEVER, False
    if (i, k) == (x, z):
        cost, places = _vertical(m, rules, x, y, z, j > y, standing)
    elif i != x and k != z:
        cost = _diagonal(m, x, y, z, i, k)
    else:
        low, high = (j, j + 1) if j > y else (max(j, y - 1), y + 1)
        buried = rules.tunnel or not (OPEN[at(m, x, y, z)] or OPENS[at(m, x, y, z)])
        for level in range(low, high + 1):
            buried |= DIGGABLE[at(m, i, level, k)] and SOLID[at(m, i, level, k)]
        digging = 0.0
        for level in range(low, high + 1):
            digging += _clearing(m, rules, i, level, k, buried)
        if j > y and (buried or at(m, x, y + 2, z) != UNKNOWN):
            digging += _clearing(m, rules, x, y + 2, z, buried)
        feet, floor = at(m, i, j, k), at(m, i, j - 1, k)
        cost = (SWIM if _water(feet) else WALK) + (JUMP if j > y else _FALL[min(y - j, 3)])
        cost += digging * (6 if swimming and digging < UNSEEN / 8 else 1)
        if j < y - 1 and landing(m, i, y, k) != j:
            cost = NEVER
        elif floor == UNKNOWN:
            cost += 1
            digging += UNSEEN / 8 * (j < y - 1)  # look before dropping that far
        elif not (FLOOR[floor] or (j <= y and (_water(feet) or LADDER[feet]))):
            fillable = blocks.REPLACEABLE[floor] and (not FLUID[floor] or (rules.over_lava and BASE[floor] == LAVA))
            places = j == y and standing and not swimming and fillable
            cost = cost + PLACE + 15 if places else NEVER
        if UNSEEN / 8 <= digging < NEVER and cost < NEVER:
            return UNSEEN + WALK, False
    return (cost + _risk(m, rules, i, j, k) if cost < NEVER else NEVER), places


@entry
def check_step(maps: Maps, rules: RulesArray, start: Cell, end: Cell) -> tuple[float, bool]:
    return step_cost(maps[0], rules[0], start, end, FLOOR[at(maps[0], start[0], start[1] - 1, start[2])])


@entry
def footing(maps: Maps, x: int, y: int, z: int) -> int:
    """For moving without a path: 1 if a column can be walked into from level y, 2 if it takes a jump, else 0."""
    m = maps[0]
    feet, head = at(m, x, y, z), at(m, x, y + 1, z)
    if not OPEN[head] and head != UNKNOWN:
        return 0
    if FLOOR[feet]:
        return 2 if not SOLID[at(m, x, y + 2, z)] else 0
    return int((OPEN[feet] or feet == UNKNOWN) and landing(m, x, y, z) >= y - 2)

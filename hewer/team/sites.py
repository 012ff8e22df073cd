"""Where to put a chest or a house, judged from what a bot sees."""

import itertools
import math
from collections.abc import Collection

from hewer.core import blueprints
from hewer.core.blocks import FLUID, OPAQUE, REPLACEABLE, SIDES, SOLID, UNKNOWN
from hewer.core.geometry import Cell, Vec
from hewer.core.percept import Percept, flat_distance
from hewer.team.blackboard import BASE_RADIUS, Blackboard

_HOUSE_REACH = 14
_SHORE_REACH = 8


def _ground(now: Percept, x: int, z: int, level: int) -> Cell | None:
    """A column's free cell on firm ground, near a level."""
    for y in sorted(range(level - 3, level + 4), key=lambda y: abs(y - level)):
        state = now.block(x, y, z)
        above = now.block(x, y + 1, z)
        floor = now.block(x, y - 1, z)
        if OPAQUE[floor] and floor != UNKNOWN and REPLACEABLE[state] and not (FLUID[state] or SOLID[above]):
            return x, y, z
    return None


def chest_site(now: Percept, home: Vec, taken: Collection[Cell]) -> Cell | None:
    """A cell for the next chest: in a row if the ground allows, and with room to walk round it."""
    hx, hy, hz = map(math.floor, home)
    first = next(iter(taken), (hx - 4, hy, hz + 3))
    scored = []
    for x in range(hx - 7, hx + 8):
        for z in range(hz - 7, hz + 8):
            cell = _ground(now, x, z, hy)
            if cell and 2.5 <= flat_distance(cell, home) <= BASE_RADIUS - 0.5:
                sides = [_ground(now, x + dx, z + dz, cell[1]) for dx, dz in SIDES]
                level = sum(side is not None and side[1] == cell[1] for side in sides)
                if level >= 2 and all(flat_distance(cell, other) >= 2 for other in taken):
                    scored.append((3 * abs(z - first[2]) + abs(x - first[0]) + 3 * abs(cell[1] - hy) - 2 * level, cell))
    return min(scored)[1] if scored else None


def aside(now: Percept, blackboard: Blackboard, turn: int) -> Vec | None:
    """Somewhere to stand that is in nobody's way, unless this is such a place.

    Each bot has another `turn`, or two who stand together would move together for ever.
    """
    busy = [*blackboard.stash.cells.values(), *(seen.pos for seen in now.entities if seen.kind == "player")]
    if all(math.dist(now.pos, point) > 2.5 for point in busy):
        return None
    hx, hy, hz = map(math.floor, blackboard.home)
    ground = (_ground(now, hx + dx, hz + dz, hy) for dx in range(-5, 6) for dz in range(-5, 6))
    free = [(x + 0.5, y, z + 0.5) for x, y, z in filter(None, ground)]
    clear = (spot for spot in free if all(math.dist(spot, point) > 3.6 for point in busy))
    nearest = sorted(clear, key=lambda spot: math.dist(spot, now.pos))
    return nearest[5 * turn % len(nearest)] if nearest else None


def shore(now: Percept) -> Vec | None:
    """The nearest dry ground to stand on."""
    x, y, z = now.cell
    around = itertools.product(range(-_SHORE_REACH, _SHORE_REACH + 1), repeat=2)
    for dx, dz in sorted(around, key=lambda step: math.hypot(*step)):
        if cell := _ground(now, x + dx, z + dz, y + 1):
            return cell[0] + 0.5, cell[1], cell[2] + 0.5
    return None


def faults(now: Percept, site: Cell) -> tuple[int, int]:
    """How many parts of a house there are seen to be wrong, and how many are not seen."""
    parts = [(now.block(*cell), part) for cell, part in blueprints.site("house", site).items() if part != "floor"]
    wrong = sum(state != UNKNOWN and not blueprints.SATISFIES[part][state] for state, part in parts)
    return wrong, sum(state == UNKNOWN for state, _ in parts)


def house_site(now: Percept, home: Vec) -> Cell | None:
    """The flattest and clearest ground just outside the base."""
    x0, y0, z0 = now.cell
    scored = []
    for x in range(x0 - _HOUSE_REACH, x0 + _HOUSE_REACH + 1):
        for z in range(z0 - _HOUSE_REACH, z0 + _HOUSE_REACH + 1):
            if flat_distance((x, 0, z), home) >= BASE_RADIUS + 6 and (cell := _ground(now, x, z, y0)):
                work = 0
                for at, part in blueprints.site("house", cell).items():
                    state = now.block(*at)
                    if FLUID[state]:
                        work += 30
                    if part == "floor" and not OPAQUE[state]:
                        work += 3
                    elif part != "floor" and SOLID[state]:
                        work += 1
                if _ground(now, x, z - 3, cell[1]) != (x, cell[1], z - 3):
                    work += 6  # the ground outside the door is not level with it
                scored.append((work, cell))
    return min(scored)[1] if scored else None

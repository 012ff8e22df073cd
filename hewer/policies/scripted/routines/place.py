"""`place`: find where to stand, and put a block down, or say what stands in the way of that."""

import itertools
import math
from contextlib import suppress

from hewer.core import action as keys
from hewer.core import blocks, items
from hewer.core.action import NOOP
from hewer.core.blocks import AIR, DOOR, FLUID, REPLACEABLE, SOLID, UNKNOWN
from hewer.core.geometry import Cell, Vec
from hewer.core.options import Place
from hewer.core.percept import VisibleEntity
from hewer.core.rules import EYE, HEIGHT, ITEM, SIZES
from hewer.policies.furnace import most_held
from hewer.policies.scripted import hands
from hewer.policies.scripted.body import Body, Routine, Stuck, centre
from hewer.policies.scripted.controller import ScriptedController
from hewer.policies.scripted.navigation import astar
from hewer.policies.scripted.navigation.move_costs import FLOOR, OPEN
from hewer.policies.scripted.navigation.travel import Destination, at_cell, travel
from hewer.policies.scripted.routines import journeys
from hewer.policies.scripted.routines.block_support import ground_for, takes_root

_ARM = 3.5
"""Blocks from which a cell is tried without walking up to it."""
_WAIT_FOR_ROOM = 100
"""Ticks to wait for a mob or a player to leave the cell."""
_FEW = 8
"""So few of an item are not spent on the way to where it is wanted."""


def _neighbours(cell: Cell) -> list[Cell]:
    return [(cell[0] + dx, cell[1] + dy, cell[2] + dz) for dx, dy, dz in hands.FACES]


def _objection(body: Body, cell: Cell, item: str) -> str | None:
    """Why an item cannot go in a cell from anywhere, as far as the map shows."""
    voxel_map = body.map
    block = items.PLACES[ITEM[item]]
    x, y, z = cell
    state = voxel_map.at(*cell)
    if not 0 <= y < HEIGHT:
        return f"the world's levels are 0 to {HEIGHT - 1}"
    if state != UNKNOWN and not REPLACEABLE[state] and (reason := voxel_map.forbids(cell)):
        return f"the {blocks.NAMES[state]} there cannot be dug, as {reason}"
    if FLUID[state] and not SOLID[block]:
        return f"it cannot stand in {blocks.NAMES[state]}"
    if (ground := ground_for(item)) and not takes_root(voxel_map, cell, item):
        return f"it needs {ground.words} under it, and there is {blocks.NAMES[voxel_map.at(x, y - 1, z)]}"
    above = voxel_map.at(x, y + 1, z)
    if DOOR[block] and above != UNKNOWN and not REPLACEABLE[above]:
        return f"it is two blocks high, and there is {blocks.NAMES[above]} above"
    around = [voxel_map.at(*other) for other in _neighbours(cell)]
    weed = state != AIR and REPLACEABLE[state] and not FLUID[state]
    if not weed and not any(SOLID[other] or other == UNKNOWN for other in around):
        return "no block touches that cell to place it against; place one under or beside it first"
    return None


def _cuts_into(cell: Cell, pos: Vec, kind: str) -> bool:
    """Whether an entity of a kind, standing at a point, overlaps a cell."""
    width, height = SIZES[kind]
    across = max(abs(pos[0] - cell[0] - 0.5), abs(pos[2] - cell[2] - 0.5))
    return across < 0.5 + width / 2 and cell[1] - height < pos[1] < cell[1] + 1


def _occupant(body: Body, cell: Cell) -> VisibleEntity | None:
    living = (seen for seen in body.now.entities if seen.kind not in ("item", "arrow") and seen.kind in SIZES)
    return next((seen for seen in living if _cuts_into(cell, seen.pos, seen.kind)), None)


def _stands_in_or_on(body: Body, cell: Cell) -> bool:
    x, y, z = body.now.pos
    return _cuts_into(cell, (x, y, z), "player") or _cuts_into(cell, (x, y - 0.1, z), "player")


def _standpoints(body: Body, cell: Cell, on_floor: bool, sneaking: bool) -> list[Cell]:
    """The places from which a block can be put in a cell, nearest first."""
    at = body.map.at
    found = []
    for dx, dy, dz in itertools.product(range(-3, 4), range(-4, 3), range(-3, 4)):
        x, y, z = cell[0] + dx, cell[1] + dy, cell[2] + dz
        if (dx or dz) and FLOOR[at(x, y - 1, z)] and OPEN[at(x, y, z)] and OPEN[at(x, y + 1, z)]:
            eye = (x + 0.5, y + EYE, z + 0.5)
            if hands.click_points(body, cell, eye, on_floor, sneaking):
                found.append((x, y, z))
    return sorted(found, key=lambda spot: math.dist(spot, body.cell) + math.dist(spot, cell))


def take_position(body: Body, cell: Cell, tried: set[Cell], on_floor: bool, sneaking: bool = False) -> Routine[None]:
    """Go to a place not yet tried from which a cell can be filled; if none is known, make a way up to the cell."""
    tried.add(body.cell)
    spots = [at_cell(spot) for spot in _standpoints(body, cell, on_floor, sneaking) if spot not in tried]
    if spots:
        yield from travel(body, Destination(astar.NEAR, spots, 0.1, patience=300))
    else:
        x, y, z = cell
        beside = [at_cell((x + dx, y + dy, z + dz)) for dy in (0, -1, 1) for dx, dz in blocks.SIDES]
        untried = [spot for spot in beside if spot not in map(at_cell, tried)]
        yield from travel(
            body, Destination(astar.NEAR, untried, 0.1, tunnel=not OPEN[body.map.at(*cell)], patience=300)
        )
    yield from body.stand_at(*at_cell(body.cell)[::2])


def put(body: Body, cell: Cell, item: str, on_floor: bool = False) -> Routine[None]:
    """Put a held item in a cell, from wherever that can be done.

    Raises:
        Stuck: With the reason, if it cannot be done.
    """
    voxel_map = body.map
    solid = SOLID[items.PLACES[ITEM[item]]]
    tried: set[Cell] = set()
    reason = _objection(body, cell, item)
    if not reason and math.dist(body.eye, centre(cell)) > 2 * _ARM:
        yield from travel(body, Destination(astar.FLAT, [at_cell(cell)], _ARM))
    for attempt in range(0 if reason else 4):
        for other in (cell, *_neighbours(cell)):
            if not hands.click_points(body, cell, body.eye, on_floor):
                yield from body.inspect(other)
        if reason := _objection(body, cell, item):
            break
        # A click on a chest or a door would open it, unless the player crouches.
        sneaking = any(hands.ANSWERS_CLICKS[voxel_map.at(*other)] for other in _neighbours(cell))
        try:
            if attempt or math.dist(body.eye, centre(cell)) > _ARM or (solid and _stands_in_or_on(body, cell)):
                yield from take_position(body, cell, tried, on_floor, sneaking)
            for _ in range(_WAIT_FOR_ROOM):
                if solid and _occupant(body, cell):
                    yield body.face(centre(cell))
            if solid and (occupant := _occupant(body, cell)):
                reason = f"a {occupant.kind} is standing there"
                break
            if not body.now.count(item):
                reason = "the last of it went on building a way there"
                break
            yield from hands.place(body, cell, item, keys.SNEAK if sneaking else 0, on_floor)
            return
        except Stuck as stuck:
            reason = str(stuck).removeprefix(f"could not place {item} at {cell}: ")
            voxel_map.unban(cell)
    raise Stuck(f"could not place {item} at {cell}: {reason}")


def _plant(body: Body, item: str) -> Routine[None]:
    """Put down something that needs its own kind of ground, on the nearest that is free."""
    voxel_map = body.map
    ground = ground_for(item)
    assert ground is not None
    for looked in (False, True):
        above = [(x, y + 1, z) for x, y, z in voxel_map.nearest(ground.states, body.cell, 16, 8)]
        free = [cell for cell in above if REPLACEABLE[voxel_map.at(*cell)] and not _objection(body, cell, item)]
        for cell in free[:4]:
            with suppress(Stuck):
                return (yield from put(body, cell, item, on_floor=True))
        if not looked:
            yield from body.look_around(40)
    raise Stuck(f"could not place {item}: it needs {ground.words} under it, and none that is near is free")


@ScriptedController.routine(Place)
def place(body: Body, option: Place) -> Routine[None]:
    """Put the block in the cell named, on the ground that it needs, or on any floor in reach."""
    item = most_held(body.now, option.item)
    if body.now.count(item) < _FEW:
        body.keep = item
    ground = ground_for(item)
    if option.cell:
        yield from put(body, option.cell, item)
    elif ground and ground.states is not blocks.CUBE:
        yield from _plant(body, item)
    else:
        yield from journeys.get_ashore(body)
        yield from hands.place_nearby(body, item)
    yield NOOP

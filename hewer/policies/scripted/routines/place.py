"""`place`: find where to stand, and put a block down, or say what stands in the way of that."""

import math
from collections import deque
from contextlib import suppress

from hewer.core import action as keys
from hewer.core import blocks, items
from hewer.core.action import NOOP
from hewer.core.blocks import AIR, CUBE, DOOR, FLUID, REPLACEABLE, SIDES, SOLID, UNKNOWN
from hewer.core.geometry import Cell, Vec
from hewer.core.options import Place
from hewer.core.options.building import placed_states
from hewer.core.options.progress import Building
from hewer.core.percept import VisibleEntity
from hewer.core.rules import HEIGHT, ITEM, SIZES
from hewer.policies.furnace import most_held
from hewer.policies.scripted import hands
from hewer.policies.scripted.body import Body, Routine, Stuck, centre
from hewer.policies.scripted.controller import ScriptedController
from hewer.policies.scripted.navigation import astar, path_follower
from hewer.policies.scripted.navigation.move_costs import FLOOR, OPEN
from hewer.policies.scripted.navigation.travel import Destination, at_cell, travel
from hewer.policies.scripted.routines import journeys
from hewer.policies.scripted.routines.block_support import ground_for, takes_root
from hewer.policies.scripted.routines.scaffolding import Scaffolder, break_block
from hewer.policies.scripted.routines.standpoints import Suits, eye_at, get_sight, take_stand

_WAIT_FOR_ROOM = 100
"""Ticks to wait for a mob or a player to leave the cell."""
_LONGEST_PROP = 16
"""The most blocks of scaffolding that are put up to give a block in the air something to go against."""
_TRIES = 5


class _Refused(Stuck):
    """No other place to stand would help."""


def _anywhere(_: Cell) -> bool:
    return True


def _neighbours(cell: Cell) -> list[Cell]:
    return [(cell[0] + dx, cell[1] + dy, cell[2] + dz) for dx, dy, dz in hands.FACES]


def objection(body: Body, cell: Cell, item: str) -> str | None:
    """Why an item cannot go in a cell from anywhere, as far as the map shows."""
    voxel_map = body.map
    block = items.PLACES[ITEM[item]]
    x, y, z = cell
    state = voxel_map.at(*cell)
    if not 0 <= y < HEIGHT:
        return f"the world's levels are 0 to {HEIGHT - 1}"
    if state != UNKNOWN and not REPLACEABLE[state] and (reason := voxel_map.forbids(cell)):
        return f"the {blocks.NAMES[state]} there cannot be dug, as {reason}"
    if FLUID[state] and not SOLID[block] and item not in hands.POURS:
        return f"it cannot stand in {blocks.NAMES[state]}"
    if (ground := ground_for(item)) and not takes_root(voxel_map, cell, item):
        return f"it needs {ground.words} under it, and there is {blocks.NAMES[voxel_map.at(x, y - 1, z)]}"
    above = voxel_map.at(x, y + 1, z)
    if DOOR[block] and above != UNKNOWN and not REPLACEABLE[above]:
        return f"it is two blocks high, and there is {blocks.NAMES[above]} above"
    holds = [voxel_map.at(x + dx, y, z + dz) for dx, dz in SIDES]
    if item == "torch":
        holds.append(voxel_map.at(x, y - 1, z))
    if item in ("torch", "ladder") and not any(CUBE[other] or other == UNKNOWN for other in holds):
        return f"it needs a whole block {'under or ' if item == 'torch' else ''}beside it"
    return None


def has_support(body: Body, cell: Cell) -> bool:
    """Whether something is known to be there that a block in a cell could be placed against, or over."""
    state = body.map.at(*cell)
    weed = state != AIR and REPLACEABLE[state] and not FLUID[state]
    return bool(weed) or any(SOLID[body.map.at(*other)] for other in _neighbours(cell))


def _cuts_into(cell: Cell, pos: Vec, kind: str) -> bool:
    """Whether an entity of a kind, standing at a point, overlaps a cell."""
    width, height = SIZES[kind]
    across = max(abs(pos[0] - cell[0] - 0.5), abs(pos[2] - cell[2] - 0.5))
    return across < 0.5 + width / 2 and cell[1] - height < pos[1] < cell[1] + 1


def _occupant(body: Body, cell: Cell) -> VisibleEntity | None:
    living = (seen for seen in body.now.entities if seen.kind not in ("item", "arrow") and seen.kind in SIZES)
    return next((seen for seen in living if _cuts_into(cell, seen.pos, seen.kind)), None)


def _clicks_from(body: Body, spot: Cell, cell: Cell, on_floor: bool) -> bool:
    """Whether a player who stands in a spot, or jumps there, has a face in view to put a block in a cell."""
    x, y, z = eye_at(spot)
    if hands.click_points(body, cell, (x, y, z), on_floor):
        return True
    headroom = not SOLID[body.map.at(spot[0], spot[1] + 2, spot[2])] and not FLUID[body.map.at(*spot)]
    return headroom and bool(hands.click_points(body, cell, (x, y + hands.JUMP_HEIGHT, z), on_floor))


def _must_sneak(body: Body, cell: Cell) -> bool:
    """Whether all that a block could go against would open at a click, as a chest or a door does."""
    solid = [state for other in _neighbours(cell) if SOLID[state := body.map.at(*other)]]
    return bool(solid) and all(hands.ANSWERS_CLICKS[state] for state in solid)


def can_place_from(body: Body, spot: Cell, cell: Cell, item: str, on_floor: bool = False) -> bool:
    """Whether an item can be put in a cell by a player who stands in a spot."""
    x, y, z = cell
    dx, dz = abs(spot[0] - x), abs(spot[2] - z)
    if (not (dx or dz) and y < spot[1] + 3) or (item == "lava_bucket" and max(dx, dz) < 3):
        return False
    if DOOR[items.PLACES[ITEM[item]]]:  # it is hung across the way that the player looks
        jambs = [SOLID[body.map.at(x + i, y, z + k)] and SOLID[body.map.at(x - i, y, z - k)] for i, k in SIDES[::2]]
        if (jambs == [True, False] and dx >= dz) or (jambs == [False, True] and dz >= dx):
            return False
    if _must_sneak(body, cell):
        return bool(hands.click_points(body, cell, (spot[0] + 0.5, spot[1] + 1.27, spot[2] + 0.5), on_floor, True))
    return _clicks_from(body, spot, cell, on_floor)


def _props_for(body: Body, cell: Cell) -> list[Cell] | None:
    """The shortest line of empty cells from something firm to a cell in the air, in the order in which to fill them."""
    lines = deque([[cell]])
    seen = {cell}
    while lines:
        line = lines.popleft()
        if has_support(body, line[0]):
            return line[:-1]
        for other in _neighbours(line[0]) if len(line) <= _LONGEST_PROP else ():
            if other not in seen and other[1] >= 0 and REPLACEABLE[body.map.at(*other)]:
                seen.add(other)
                lines.append([other, *line])
    return None


def _prop_up(body: Body, cell: Cell) -> Routine[None]:
    """Put up scaffolding for a block in the air to go against."""
    alone = "no block touches that cell to place it against"
    for level in range(cell[1] - 1, cell[1] - _LONGEST_PROP, -1):  # under `visible`, find the ground
        if not (yield from body.inspect((cell[0], level, cell[2]))) or SOLID[body.map.at(cell[0], level, cell[2])]:
            break
    if (props := _props_for(body, cell)) is None:
        raise _Refused(f"{alone}, and none is seen within {_LONGEST_PROP} blocks")
    if not body.map.limits.builds:
        raise _Refused(f"{alone}, and no other may be placed")
    if sum(body.spare_blocks().values()) < len(props):
        raise _Refused(f"{alone}, and it takes {len(props)} spare blocks to build out to it")
    for prop in props:
        if not (item := hands.scaffold(body)):
            raise _Refused(f"{alone}, and the blocks to build out to it ran out")
        yield from put(body, prop, item)


def _edge_by(body: Body, cell: Cell, item: str) -> Cell | None:
    """A place on the player's level from which to lay a block over a drop, leaning out."""
    at = body.map.at
    x, y, z = cell
    if not CUBE[items.PLACES[ITEM[item]]] or SOLID[at(x, y - 1, z)] or abs(y + 1 - body.cell[1]) > 1:
        return None
    if SOLID[at(x, y + 1, z)] or SOLID[at(x, y + 2, z)]:
        return None
    edges = [(x + dx, y + 1, z + dz) for dx, dz in SIDES if FLOOR[at(x + dx, y, z + dz)]]
    edges = [edge for edge in edges if OPEN[at(*edge)] and not SOLID[at(edge[0], y + 2, edge[2])]]
    return min(edges, key=lambda edge: math.dist(edge, body.cell), default=None)


def _put_once(body: Body, cell: Cell, item: str, on_floor: bool, allowed: Suits, tried: set[Cell]) -> Routine[None]:
    """One try, from a place that has not been tried."""
    voxel_map = body.map
    x, y, z = cell
    state = voxel_map.at(*cell)
    if state != UNKNOWN and not REPLACEABLE[state]:
        yield from break_block(body, cell)
        yield from _look_for_support(body, cell)
    if not has_support(body, cell) and (tried or UNKNOWN not in [voxel_map.at(*other) for other in _neighbours(cell)]):
        yield from _prop_up(body, cell)

    def suits(spot: Cell) -> bool:
        return can_place_from(body, spot, cell, item, on_floor) and allowed(spot)

    edge = None if suits(body.cell) and body.cell not in tried else _edge_by(body, cell, item)
    if edge and edge not in tried and allowed(edge):
        tried.add(edge)
        yield from travel(body, Destination(astar.NEAR, [at_cell(edge)], 0.1, patience=400))
        return (yield from path_follower.bridge(body, edge, (x, y + 1, z), item))
    yield from take_stand(body, cell, suits, tried)
    if not allowed(body.cell):
        raise Stuck("it could be placed only from inside, which would wall the player in")
    solid = SOLID[items.PLACES[ITEM[item]]]
    for _ in range(_WAIT_FOR_ROOM):
        if solid and _occupant(body, cell):
            yield body.face(centre(cell))
    if solid and (occupant := _occupant(body, cell)):
        raise _Refused(f"a {occupant.kind} is standing there")
    if not body.now.count(item):
        raise _Refused("the last of it went on building a way there")
    if not REPLACEABLE[state := voxel_map.at(*cell)] and state != UNKNOWN:
        yield from hands.dig(body, cell)  # the way here has shown it, or has built on it
    body.state = "placing"
    yield from hands.place(body, cell, item, keys.SNEAK if _must_sneak(body, cell) else 0, on_floor)


def _look_for_support(body: Body, cell: Cell) -> Routine[None]:
    for other in _neighbours(cell):
        if not has_support(body, cell):
            yield from body.inspect(other)


def put(body: Body, cell: Cell, item: str, on_floor: bool = False, allowed: Suits = _anywhere) -> Routine[None]:
    """Put a held item in a cell, from wherever that can be done. Any scaffolding is left standing.

    Args:
        body: The player.
        cell: Where it is to go.
        item: A block, a seed, or a full bucket.
        on_floor: Whether it must go on top of the block below.
        allowed: Where the player may stand for it.

    Raises:
        Stuck: With the reason, if it cannot be done.
    """
    voxel_map = body.map
    failure = f"could not place {item} at {cell}: "
    tried: set[Cell] = set()
    reason = objection(body, cell, item)
    for _ in range(0 if reason else _TRIES):
        try:
            yield from get_sight(body, cell)
            if hands.becomes(item)[voxel_map.at(*cell)]:
                return
            yield from _look_for_support(body, cell)
            if refusal := objection(body, cell, item):
                raise _Refused(refusal)
            # A torch stands if it can. A door faces the way that the player looks, which is to the floor's middle.
            stands = (item == "torch" or DOOR[items.PLACES[ITEM[item]]]) and CUBE[
                voxel_map.at(cell[0], cell[1] - 1, cell[2])
            ]
            return (yield from _put_once(body, cell, item, on_floor or bool(stands), allowed, tried))
        except Stuck as stuck:
            reason = str(stuck).removeprefix(failure)
            voxel_map.unban(cell)
            if isinstance(stuck, _Refused) or reason.startswith("unreachable"):
                break
    raise Stuck(f"{failure}{reason}")


def _plant(body: Body, item: str) -> Routine[None]:
    """Put down something that needs its own kind of ground, on the nearest that is free."""
    voxel_map = body.map
    ground = ground_for(item)
    assert ground is not None
    for looked in (False, True):
        above = [(x, y + 1, z) for x, y, z in voxel_map.nearest(ground.states, body.cell, 16, 8)]
        free = [cell for cell in above if REPLACEABLE[voxel_map.at(*cell)] and not objection(body, cell, item)]
        for cell in free[:4]:
            with suppress(Stuck):
                return (yield from put(body, cell, item, on_floor=True))
        if not looked:
            yield from body.look_around(40)
    raise Stuck(f"could not place {item}: it needs {ground.words} under it, and none that is near is free")


def _place_tidily(scaffolder: Scaffolder, cell: Cell, item: str) -> Routine[None]:
    body = scaffolder.body
    yield from scaffolder.tidily(put(body, cell, item))
    while scaffolder.job.scaffolding:  # it is out of reach, and the option's test will soon stop waiting for it
        yield NOOP
    if body.now.masked:  # the block may have been there already, and the test goes by what it is shown
        yield from hands.point_at(body, centre(cell), lambda _: False)


@ScriptedController.routine(Place)
def place(body: Body, option: Place) -> Routine[None]:
    """Put the block in the cell named, on the ground that it needs, or on any floor in reach."""
    item = most_held(body.now, option.item)
    ground = ground_for(item)
    if option.cell:
        body.materials = {item: 1}
        job = Building(body.now, {option.cell: placed_states(option.item)})
        scaffolder = Scaffolder(body, job)
        yield from scaffolder.following(_place_tidily(scaffolder, option.cell, item))
    elif ground and ground.states is not blocks.CUBE:
        yield from _plant(body, item)
    else:
        yield from journeys.get_ashore(body)
        yield from hands.place_nearby(body, item)
    yield NOOP

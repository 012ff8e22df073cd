"""`use`: find a block or an animal of a kind, and use it, bare-handed or with an item."""

from hewer.core import action as keys
from hewer.core import blocks
from hewer.core.action import NOOP, Action
from hewer.core.blocks import AIR, FLUID, REPLACEABLE, SOLID, UNKNOWN, VARIANT
from hewer.core.geometry import Cell
from hewer.core.options import OptionFailed, Use
from hewer.core.options.building import placed_states
from hewer.core.rules import ANIMALS, members
from hewer.policies.furnace import most_held
from hewer.policies.scripted import hands
from hewer.policies.scripted.body import Body, Routine, Stuck
from hewer.policies.scripted.controller import ScriptedController
from hewer.policies.scripted.navigation import astar
from hewer.policies.scripted.navigation.travel import Destination, at_cell, travel
from hewer.policies.scripted.routines import crops, journeys, place
from hewer.policies.scripted.routines.approach import approach, walk_up_to, walk_up_to_one
from hewer.policies.scripted.routines.block_support import ground_for
from hewer.policies.scripted.routines.standpoints import click_on, get_sight, in_view, take_stand
from hewer.policies.scripted.routines.tunnels import prospect

_TOP = 3
"""A block's top face, as `VoxelMap.aim` numbers it."""
_SOIL = blocks.any_of("grass_block", "dirt")


def _scoop(body: Body, cell: Cell) -> Routine[None]:
    """Fill a bucket from a cell of water or lava."""
    x, y, z = cell
    if body.map.is_protected(at_cell(cell)):
        raise Stuck("that is protected")
    yield from travel(
        body, Destination(astar.NEAR, [(x + 0.5, y + 1, z + 0.5)], 2.3, tunnel=body.surface is not None, greed=20)
    )
    yield from body.hold("bucket")
    yield from hands.use_fluid(body, cell)


def _has_room(body: Body, cell: Cell, item: str | None) -> bool:
    """Whether what lies on a block leaves room to use an item on it."""
    above = body.map.at(cell[0], cell[1] + 1, cell[2])
    if item is None or above == UNKNOWN:
        return True
    if item.endswith("_hoe") or ground_for(item):
        return bool(REPLACEABLE[above] and not FLUID[above])
    return not SOLID[above]


def _use_block(body: Body, cell: Cell, item: str | None) -> Routine[None]:
    if FLUID[body.map.at(*cell)]:
        yield from _scoop(body, cell)
    elif item and item.endswith("_hoe"):
        yield from crops.till(body, cell, item)
    elif item and ground_for(item):
        yield from place.put(body, (cell[0], cell[1] + 1, cell[2]), item, on_floor=True)
    else:
        yield from approach(body, cell)
        if item:
            yield from body.hold(item)
        yield from hands.use_block(body, cell)


def _fill_from(body: Body, cell: Cell) -> Routine[None]:
    """Fill a bucket from one cell. A ray to its top passes through none of the water beside it."""
    state = body.map.at(*cell)
    if VARIANT[state]:
        raise Stuck(f"the {blocks.NAMES[state]} at {cell} is flowing, and only a source fills a bucket")
    if body.map.is_protected(at_cell(cell)):
        raise Stuck("the ground near home is protected")
    face = _TOP if body.map.at(cell[0], cell[1] + 1, cell[2]) in (AIR, UNKNOWN) else -1

    def suits(spot: Cell) -> bool:
        return not FLUID[body.map.at(*spot)] and in_view(body, spot, cell, face)

    yield from take_stand(body, cell, suits, set())
    yield from body.hold("bucket")
    yield from hands.use_fluid(body, cell, face)


def _use_cell(body: Body, cell: Cell, target: str | None, item: str | None) -> Routine[None]:
    """What is poured, sown or placed goes in the cell if there is room, and otherwise on top of it."""
    yield from get_sight(body, cell)
    state = body.map.at(*cell)
    name = blocks.NAMES[state]
    above = (cell[0], cell[1] + 1, cell[2])
    if target and name not in members(target):
        raise Stuck(f"there is {name} at {cell}, and no {target}")
    if hands.ANSWERS_CLICKS[state]:
        yield from click_on(body, cell, item)
        while body.now.asleep:
            yield NOOP
    elif item == "bucket" and FLUID[state]:
        yield from _fill_from(body, cell)
    elif item and (item in hands.POURS or placed_states(item).any()):
        yield from place.put(body, cell if REPLACEABLE[state] else above, item)
    elif item and item.endswith("_hoe") and _SOIL[state]:
        if not _has_room(body, cell, item):
            raise Stuck(f"the {name} at {cell} has {blocks.NAMES[body.map.at(*above)]} on top")
        yield from crops.till(body, cell, item)
    elif item == "bone_meal" and name in blocks.CROPS and VARIANT[state] == blocks.RIPE:
        raise Stuck(f"the {name} at {cell} is ripe already")
    elif item and state != AIR and not FLUID[state]:
        yield from click_on(body, cell, item)
    yield NOOP
    raise Stuck(f"the {name} at {cell} does not answer to {item or 'a bare hand'}")


def _use_animal(body: Body, id_: int, item: str | None) -> Routine[None]:
    if item not in ("bucket", "shears"):  # a click with anything else might place it or eat it
        raise Stuck(f"no animal answers to {item or 'a bare hand'}")
    for _ in range(3):
        yield from body.hold(item)
        kind = yield from walk_up_to_one(body, id_)
        if body.now.held == item:
            yield Action(keys.USE)
            yield NOOP
            yield from body.settle()
    raise Stuck(f"the {kind} with id {id_} does not answer to {item}")


@ScriptedController.routine(Use)
def use(body: Body, option: Use) -> Routine[None]:
    """Use the cell or the animal named. Otherwise try one target after another, looking for one if none is known."""
    item = most_held(body.now, option.item) if option.item else None
    if option.cell:
        return (yield from _use_cell(body, option.cell, option.target, item))
    if option.id:
        return (yield from _use_animal(body, option.id, item))
    assert option.target is not None
    wanted = blocks.any_of(option.target) & ~(FLUID & (VARIANT > 0))
    reason = ""

    def find() -> list[Cell]:
        return [cell for cell in body.map.nearest(wanted, body.cell) if _has_room(body, cell, item)]

    if FLUID[wanted].any():
        yield from journeys.leave_protected_ground(body)
    for _ in range(40):
        if option.target in ANIMALS:
            if item:
                yield from body.hold(item)
            yield from walk_up_to(body, option.target, 2.5)
            yield Action(keys.USE)
            yield NOOP
        elif cells := find():
            try:
                yield from _use_block(body, cells[0], item)
            except Stuck as stuck:
                reason = f": {stuck}"
            while body.now.asleep:
                yield NOOP
            body.map.ban(cells[0])
            yield NOOP
        elif option.target == "lava":
            yield from prospect(body, 11, lambda: bool(find()))
        elif option.target in ("water", "grass_block", "dirt"):
            yield from journeys.scout(body, wanted, lambda: bool(find()))
        else:
            yield from body.look_around(20)
            if not find():
                break
    if not reason and not find() and body.map.nearest(wanted, body.cell):
        reason = ": all of it has something on top"
    raise OptionFailed(f"no {option.target} near that answers to {item or 'a bare hand'}{reason}")

"""`use`: find a block or an animal of a kind, and use it, bare-handed or with an item."""

from hewer.core import action as keys
from hewer.core import blocks
from hewer.core.action import NOOP, Action
from hewer.core.blocks import FLUID, REPLACEABLE, SOLID, UNKNOWN, VARIANT
from hewer.core.geometry import Cell
from hewer.core.options import OptionFailed, Use
from hewer.core.rules import ANIMALS
from hewer.policies.furnace import most_held
from hewer.policies.scripted import hands
from hewer.policies.scripted.body import Body, Routine, Stuck
from hewer.policies.scripted.navigation import astar
from hewer.policies.scripted.navigation.travel import Destination, at_cell, travel
from hewer.policies.scripted.routines import crops, journeys, place
from hewer.policies.scripted.routines.block_support import ground_for
from hewer.policies.scripted.routines.crafting import walk_up_to
from hewer.policies.scripted.routines.tunnels import prospect


def _scoop(bot: Body, cell: Cell) -> Routine[None]:
    x, y, z = cell
    if bot.chart.is_protected(at_cell(cell)):
        raise Stuck("that is protected")
    yield from travel(
        bot, Destination(astar.NEAR, [(x + 0.5, y + 1, z + 0.5)], 2.3, tunnel=bot.surface is not None, greed=20)
    )
    yield from bot.hold("bucket")
    yield from hands.use_fluid(bot, cell)


def _has_room(bot: Body, cell: Cell, item: str | None) -> bool:
    """Whether what lies on a block leaves room to use an item on it."""
    above = bot.chart.at(cell[0], cell[1] + 1, cell[2])
    if item is None or above == UNKNOWN:
        return True
    if item.endswith("_hoe") or ground_for(item):
        return bool(REPLACEABLE[above] and not FLUID[above])
    return not SOLID[above]


def _use_block(bot: Body, cell: Cell, item: str | None) -> Routine[None]:
    if FLUID[bot.chart.at(*cell)]:
        yield from _scoop(bot, cell)
    elif item and item.endswith("_hoe"):
        yield from crops.till(bot, cell, item)
    elif item and ground_for(item):
        yield from place.put(bot, (cell[0], cell[1] + 1, cell[2]), item, on_floor=True)
    else:
        yield from crops.approach(bot, cell)
        yield from bot.hold(item) if item else ()
        yield from hands.use_block(bot, cell)


def use(bot: Body, option: Use) -> Routine[None]:
    item = most_held(bot.now, option.item) if option.item else None
    wanted = blocks.any_of(option.target) & ~(FLUID & (VARIANT > 0))
    reason = ""

    def find() -> list[Cell]:
        return [cell for cell in bot.chart.nearest(wanted, bot.cell) if _has_room(bot, cell, item)]

    if FLUID[wanted].any():
        yield from journeys.leave_protected_ground(bot)
    for _ in range(40):
        if option.target in ANIMALS:
            yield from bot.hold(item) if item else ()
            yield from walk_up_to(bot, option.target, 2.5)
            yield Action(keys.USE)
            yield NOOP
        elif cells := find():
            try:
                yield from _use_block(bot, cells[0], item)
            except Stuck as stuck:
                reason = f": {stuck}"
            while bot.now.asleep:
                yield NOOP
            bot.chart.ban(cells[0])
            yield NOOP
        elif option.target == "lava":
            yield from prospect(bot, 11, lambda: bool(find()))
        elif option.target in ("water", "grass_block", "dirt"):
            yield from journeys.scout(bot, wanted, lambda: bool(find()))
        else:
            yield from bot.look_around(20)
            if not find():
                break
    if not reason and not find() and bot.chart.nearest(wanted, bot.cell):
        reason = ": all of it has something on top"
    raise OptionFailed(f"no {option.target} near that answers to {item or 'a bare hand'}{reason}")

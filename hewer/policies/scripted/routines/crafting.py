"""Options that work through the inventory: crafting, smelting, chests, giving and eating."""

import math
from contextlib import suppress
from functools import partial

from hewer.core import action as keys
from hewer.core import blocks
from hewer.core.action import NOOP, Action
from hewer.core.geometry import Cell
from hewer.core.options import Craft, Deposit, Eat, Give, OptionFailed, Smelt, Withdraw
from hewer.core.options.inventory import best_food, craftable
from hewer.core.rules import members
from hewer.policies.furnace import tend
from hewer.policies.scripted import hands
from hewer.policies.scripted.body import Body, Routine, Stuck, centre
from hewer.policies.scripted.navigation import astar
from hewer.policies.scripted.navigation.travel import Destination, at_cell, travel
from hewer.policies.scripted.routines import journeys
from hewer.policies.scripted.routines.crops import approach

_ERRAND = 64
"""The furthest, in blocks, that it goes back for a station, as after running from a monster."""


def _go_back_to(bot: Body, block: str) -> Routine[Cell | None]:
    """Return to the station of a kind that was last used, or else to the nearest that this player put down."""
    own = sorted(
        (cell for cell in bot.chart.mine if math.dist(cell, bot.cell) < _ERRAND), key=partial(math.dist, bot.cell)
    )
    known = [bot.stations[block], *own] if block in bot.stations else own
    cell = next((cell for cell in known if blocks.NAMES[bot.chart.at(*cell)] == block), None)
    if cell is None or math.dist(cell, bot.cell) > _ERRAND:
        return None
    bot.state = f"going back to the {block}"
    with suppress(Stuck):
        yield from approach(bot, cell)
        return cell
    return None


def _station(bot: Body, block: str, same: bool = False) -> Routine[Cell]:
    """Stand by a crafting table, furnace or chest; with `same`, by the one last used if it can."""
    cell = (yield from _go_back_to(bot, block)) if same else None
    cell = cell or (yield from _find_station(bot, block)) or (yield from _go_back_to(bot, block))
    if cell is None:
        raise OptionFailed(f"no {block} near, and none in the inventory")
    bot.stations[block] = cell
    return cell


def _find_station(bot: Body, block: str) -> Routine[Cell | None]:
    """One at hand, else one from the inventory, else one further off."""
    wanted = blocks.any_of(block)
    for looked in (False, True):
        known = bot.chart.nearest(
            wanted, bot.cell, 16 if not bot.now.count(block) else 3, 8 if not bot.now.count(block) else 2
        )
        for cell in known[:2]:
            with suppress(Stuck):
                if block != "crafting_table" or math.dist(bot.eye, centre(cell)) > 4.5:
                    yield from approach(bot, cell)
                return cell
        if bot.now.count(block):
            yield from journeys.get_ashore(bot)
            bot.state = f"placing the {block}"
            return (yield from hands.place_nearby(bot, block))
        if not looked:
            yield from bot.look_around(20)
    return None


def _open(bot: Body, cell: Cell) -> Routine[None]:
    """If another player may be standing in the way, try from the other sides too."""
    for dx, dz in (*blocks.SIDES, (0, 0)):
        try:
            yield from approach(bot, cell)
            return (yield from hands.use_block(bot, cell))
        except Stuck:
            if not (dx or dz) or not any(seen.kind == "player" for seen in bot.now.entities):
                raise
        with suppress(Stuck):
            beside = at_cell((cell[0] + dx, cell[1], cell[2] + dz))
            yield from travel(bot, Destination(astar.FLAT, [beside], 0.3, patience=60))


def craft(bot: Body, option: Craft) -> Routine[None]:
    while recipe := craftable(bot.now, option.item):
        if recipe.table:
            yield from _station(bot, "crafting_table")
        bot.state, before = "crafting", bot.now.count(recipe.result)
        yield from bot.command(keys.CRAFT, recipe.result)
        if bot.now.count(recipe.result) == before:
            raise OptionFailed(f"could not craft {recipe.result}: the inventory is full or the table is out of reach")
    raise OptionFailed(f"ran out of ingredients for {option.item}")


def smelt(bot: Body, option: Smelt) -> Routine[None]:
    goal = bot.now.count(option.result) + option.n
    yield from _open(bot, (yield from _station(bot, "furnace", same=option.resumed)))
    while True:
        bot.state = "smelting"
        if bot.now.container[0] != "furnace":
            yield from _open(bot, (yield from _station(bot, "furnace", same=True)))
        elif command := tend(bot.now, option, goal):
            yield from bot.command(*command)
        else:
            for _ in range(10):
                yield NOOP


def _move_all(bot: Body, verb: int, name: str, n: int) -> Routine[int]:
    """Move up to n of an item or group by one kind of command. Returns how many did not go."""
    for item in members(name):
        while n > 0:
            before = bot.now.count(item)
            if verb != keys.WITHDRAW and not before:
                break
            yield from bot.command(verb, item, n)
            n -= abs(bot.now.count(item) - before)
            if bot.now.count(item) == before:
                break
    return n


def _at_chests(bot: Body, verb: int, option: Deposit | Withdraw) -> Routine[None]:
    name, n = option.item, option.n
    if option.cell:
        if math.dist(bot.eye, centre(option.cell)) > 6:
            yield from travel(bot, Destination(astar.NEAR, [at_cell(option.cell)], 3))
        yield from bot.inspect(option.cell)
        if not blocks.any_of("chest")[bot.chart.at(*option.cell)]:
            raise OptionFailed(f"there is no chest at {option.cell}")
        yield from _open(bot, option.cell)
        # Asked for what the open chest lacks, the game would turn to another.
        if verb == keys.DEPOSIT or any(item in members(name) for item, _ in bot.now.container[1]):
            yield from _move_all(bot, verb, name, n)
        return
    first = yield from _station(bot, "chest")
    for chest in dict.fromkeys([first, *bot.chart.nearest(blocks.any_of("chest"), bot.cell, 16, 8)]):
        with suppress(Stuck):
            yield from _open(bot, chest)
            n = yield from _move_all(bot, verb, name, n)


def deposit(bot: Body, option: Deposit) -> Routine[None]:
    yield from _at_chests(bot, keys.DEPOSIT, option)
    raise OptionFailed("the chests nearby are full")


def withdraw(bot: Body, option: Withdraw) -> Routine[None]:
    yield from _at_chests(bot, keys.WITHDRAW, option)
    raise OptionFailed(f"the chests nearby hold too little {option.item}, or the inventory is full")


def walk_up_to(bot: Body, kind: str, within: float) -> Routine[int]:
    """Get near to the nearest entity of a kind, and face it. Returns its id."""
    for attempt in range(12):
        found = [entity for entity in bot.now.entities if entity.kind == kind]
        if not found:
            for _ in range(36 if bot.now.masked else 0):
                if not any(entity.kind == kind for entity in bot.now.entities):
                    yield bot.turn(bot.yaw + 10, 10)
            if not any(entity.kind == kind for entity in bot.now.entities):
                if kind == "player":
                    break
                yield from journeys.wander(bot, lambda: any(entity.kind == kind for entity in bot.now.entities))
            continue
        if found[0].distance > within or attempt % 3 == 2:
            yield from travel(bot, Destination(astar.NEAR, [found[0].pos], within - 1, patience=200))
        x, y, z = found[0].pos
        if (yield from hands.point_at(bot, (x, y + 0.9, z), lambda aim: aim.entity == found[0].id)):  # noqa: B023
            return found[0].id
    raise OptionFailed(f"no {kind} within reach")


def give(bot: Body, option: Give) -> Routine[None]:
    yield from walk_up_to(bot, "player", 3)
    yield from _move_all(bot, keys.GIVE, option.item, option.n)
    raise OptionFailed("the other player has no room")


def eat(bot: Body, option: Eat) -> Routine[None]:
    yield from bot.hold(option.item or best_food(bot.now) or "air")
    # With a chest or a field under the crosshair, the click would go to that.
    for _ in range(12):
        if bot.now.aim.cell is None or (
            blocks.OPAQUE[bot.now.aim.state] and bot.now.aim.state != blocks.BLOCK["furnace"]
        ):
            break
        yield bot.turn(bot.yaw + 10, -60)
    bot.state = "eating"
    while True:
        yield Action(keys.USE)

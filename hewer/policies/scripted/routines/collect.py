"""`collect`: choose a source, find it, dig or hunt it, and pick up what falls."""

from collections.abc import Callable

import numpy as np

from hewer.core import action as keys
from hewer.core import blocks, items
from hewer.core.action import NOOP
from hewer.core.blocks import LOG
from hewer.core.geometry import Cell
from hewer.core.options import Collect, OptionFailed
from hewer.core.rules import ITEM, members
from hewer.core.sources import PICKAXES, can_harvest, sources_of
from hewer.policies.scripted import hands
from hewer.policies.scripted.body import Body, Routine, Stuck
from hewer.policies.scripted.navigation import astar, avoid_players
from hewer.policies.scripted.navigation.travel import Destination, at_cell, travel
from hewer.policies.scripted.navigation.voxel_map import SCAFFOLD
from hewer.policies.scripted.routines import crops, journeys
from hewer.policies.scripted.routines.combat import hunt
from hewer.policies.scripted.routines.drops import Gleaner
from hewer.policies.scripted.routines.obsidian import cast_obsidian
from hewer.policies.scripted.routines.trees import fell, find_trees
from hewer.policies.scripted.routines.tunnels import prospect

# The level to tunnel at for each block of the deep. Lava fills caves up to 10, so 11 is the lowest safe floor;
# seas reach down to 40.
_LEVELS = {
    **{"diamond_ore": 11, "redstone_ore": 11, "obsidian": 11, "gold_ore": 12, "lapis_ore": 15, "emerald_ore": 15},
    **dict.fromkeys(("iron_ore", "granite", "diorite", "andesite", "gravel"), 38),
    **dict.fromkeys(("stone", "coal_ore"), 128),
}


def _find_blocks(bot: Body, wanted: np.ndarray) -> list[Cell]:
    chart, found, others = bot.chart, [], avoid_players.others(bot)
    for cell in chart.nearest(wanted, bot.cell, 16, 8):
        if avoid_players.crowded(others, cell):
            continue
        x, y, z = cell
        too_deep = chart.wading and blocks.FLUID[chart.at(x, y + 4, z)]
        # Obsidian lies on lava more often than not, and its drop would burn.
        afloat = chart.at(*cell) == blocks.BLOCK["obsidian"] and blocks.FLUID[chart.at(x, y - 1, z)]
        if chart.may_dig(cell) and not (too_deep or afloat):
            found.append(cell)
            if len(found) == 8:
                break
        else:
            chart.ban(cell)
    return found


def _mine(bot: Body, cells: list[Cell], deep: bool, tool: str | None) -> Routine[None]:
    """Get to any one of some blocks, and dig it."""
    chart, points = bot.chart, [at_cell(cell) for cell in cells]
    states = [chart.at(*cell) for cell in cells]
    if deep:
        goal = Destination(astar.BESIDE, points, 2, tunnel=True, greed=22, patience=600)
    elif chart.wading:
        goal = Destination(astar.FLAT, points, 1, patience=200)
    else:
        goal = Destination(astar.BESIDE, points, 4, greed=7, patience=200)
    if deep or (cells[0][1] < bot.cell[1] - 1 and not chart.wading):
        journeys.go_underground(bot)
    try:
        if not (yield from travel(bot, goal, lambda: [chart.at(*cell) for cell in cells] != states)):
            return
    except Stuck:
        for cell in cells:
            chart.ban(cell)
        return
    x, y, z = bot.cell
    cell = min(cells, key=lambda c: abs(c[0] - x) + abs(c[2] - z) + abs(c[1] - y - 0.6) / 4 + 3 * (c == (x, y - 1, z)))
    bot.state = "mining"
    try:
        yield from hands.dig(bot, cell, tool)
    except Stuck:
        chart.ban(cell)  # what failed may have been a block in front of it


def _make_room(bot: Body) -> Routine[None]:
    """With the inventory all but full, throw rubble back the way the player came."""
    while (free := int((bot.now.obs["item_ids"][: items.SLOTS] == 0).sum())) < 2:
        rubble = max((item for item in (*SCAFFOLD, "gravel", "sand") if item != bot.keep), key=bot.now.count)
        if bot.now.count(rubble) <= 64:
            if free or bot.now.count(bot.keep or "") % 64:
                return
            raise OptionFailed(f"no room in the inventory for {bot.keep}")
        bot.state = "making room"
        for _ in range(18):
            yield bot.turn(bot.yaw + 10, -10)
        for _ in range(min(bot.now.count(rubble) // 64 - 1, 8) or 1):
            yield from bot.command(keys.DISCARD, rubble)


def _dig_for(
    bot: Body, option: Collect, sources: list[str], gleaner: Gleaner, enough: Callable[[], bool]
) -> Routine[None]:
    wanted = blocks.any_of(*sources)
    trees, level = bool(LOG[wanted].all()), _LEVELS.get(sources[0])
    shears = all("shears" in way.tools for way in sources_of(option.item, "mine"))

    bot.chart.wading = sources == ["clay"]

    def find() -> list[Cell]:
        return find_trees(bot, wanted) if trees else _find_blocks(bot, wanted)

    def near_open_ground() -> bool:
        return not bot.chart.is_protected(bot.now.pos, -16) and level is None and bool(find())

    yield from journeys.leave_protected_ground(bot, near_open_ground)
    while True:
        yield from _make_room(bot)
        yield from gleaner.glean()
        if not any(can_harvest(bot.now.inventory, block) for block in sources):
            raise OptionFailed(f"no pickaxe that can harvest {sources[0]}")
        _spare_best_pickaxe(bot, sources[0])
        if level is None:
            yield from journeys.climb_out(bot)
        elif bot.surface is None:
            yield from journeys.spread_out(bot)
        if cells := find() or (find_trees(bot, wanted, radius=48) if trees else []):
            if trees:
                yield from fell(bot, cells, gleaner, enough)
            else:
                yield from _mine(
                    bot, cells, level is not None, "shears" if shears and bot.now.count("shears") else None
                )
        elif sources == ["obsidian"]:
            yield from cast_obsidian(bot)
        elif level is None:
            yield from journeys.scout(bot, wanted, lambda: bool(find()))
        else:
            yield from prospect(bot, level, lambda: bool(find()))
        yield NOOP


def _spare_best_pickaxe(bot: Body, ore: str) -> None:
    """Stop before the only pickaxe that can harvest an ore is used up on the stone around it."""
    able = [tool for tool in PICKAXES if bot.now.count(tool) and items.HARVESTS[ITEM[tool], blocks.BLOCK[ore]]]
    alone = not any(bot.now.count(tool) for tool in PICKAXES if tool not in able)
    if (
        able == ["iron_pickaxe"]
        and alone
        and blocks.MIN_TIER[blocks.BLOCK[ore]] == 2
        and bot.now.uses_left(able[0]) < 25
    ):
        raise OptionFailed("the iron_pickaxe is nearly worn out; bring a stone_pickaxe to tunnel with")


def _take_back(bot: Body, item: str, gleaner: Gleaner) -> Routine[None]:
    """Pick up blocks that this player placed, such as its crafting table."""
    wanted = blocks.any_of(item, *["wall_torch"] * (item == "torch"))
    while cells := [cell for cell in bot.chart.nearest(wanted, bot.cell) if bot.chart.may_dig(cell)]:
        if bot.chart.aim(bot.eye, cells[0])[0]:
            yield from travel(bot, Destination(astar.BESIDE, [at_cell(cells[0])], 2))
        yield from hands.dig(bot, cells[0])
        yield from gleaner.glean()
        yield NOOP
    for _ in range(20):
        yield NOOP
    raise OptionFailed(f"no {item} of this player's own is near that may be broken")


def collect(bot: Body, option: Collect) -> Routine[None]:
    bot.keep = option.item
    gleaner, goal = Gleaner(bot, members(option.item)), bot.now.count(option.item) + option.n
    yield from gleaner.glean()
    ways = sorted(sources_of(option.item, "mine", "hunt", "farm"), key=lambda way: way.ticks / way.gives)
    if not ways:
        if option.item not in blocks.BLOCK:
            raise OptionFailed(f"no more {option.item} is lying near")
        yield from _take_back(bot, option.item, gleaner)
    sources = [way.what for way in ways if way.how == ways[0].how]
    if ways[0].how == "hunt":
        yield from hunt(bot, sources, gleaner)
    elif ways[0].how == "farm":
        yield from crops.farm(bot, sources[0], gleaner)
    else:
        yield from _dig_for(bot, option, sources, gleaner, lambda: bot.now.count(option.item) + gleaner.lying() >= goal)

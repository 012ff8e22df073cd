"""`collect`: choose a source, find it, dig or hunt it, and pick up what falls."""

from collections.abc import Callable

import numpy as np

from hewer.core import action as keys
from hewer.core import blocks, items
from hewer.core.action import NOOP
from hewer.core.blocks import LOG
from hewer.core.geometry import Cell
from hewer.core.options import Collect, OptionFailed
from hewer.core.options.production import crop_for
from hewer.core.rules import ITEM, members
from hewer.core.sources import PICKAXES, can_harvest, sources_of
from hewer.policies.scripted import hands
from hewer.policies.scripted.body import Body, Routine, Stuck
from hewer.policies.scripted.controller import ScriptedController
from hewer.policies.scripted.navigation import astar, avoid_players
from hewer.policies.scripted.navigation.limits import SCAFFOLD
from hewer.policies.scripted.navigation.travel import Destination, at_cell, travel
from hewer.policies.scripted.routines import crops, journeys
from hewer.policies.scripted.routines.combat import hunt
from hewer.policies.scripted.routines.drops import DropTracker
from hewer.policies.scripted.routines.obsidian import cast_obsidian
from hewer.policies.scripted.routines.trees import fell, find_trees
from hewer.policies.scripted.routines.tunnels import prospect

# The level to tunnel at for each block of the deep. Lava fills caves up to 10, so 11 is the lowest safe floor;
# seas reach down to 40.
_LEVELS = {
    "diamond_ore": 11,
    "redstone_ore": 11,
    "obsidian": 11,
    "gold_ore": 12,
    "lapis_ore": 15,
    "emerald_ore": 15,
    "iron_ore": 38,
    "granite": 38,
    "diorite": 38,
    "andesite": 38,
    "gravel": 38,
    "stone": 128,
    "coal_ore": 128,
}


def _find_blocks(body: Body, wanted: np.ndarray) -> list[Cell]:
    """Up to eight wanted blocks that may be dug. Those that may not are banned as they are met."""
    voxel_map = body.map
    found = []
    others = avoid_players.others(body)
    for cell in voxel_map.nearest(wanted, body.cell, 16, 8):
        if avoid_players.crowded(others, cell):
            continue
        x, y, z = cell
        too_deep = voxel_map.wading and blocks.FLUID[voxel_map.at(x, y + 4, z)]
        # Obsidian lies on lava more often than not, and its drop would burn.
        afloat = voxel_map.at(*cell) == blocks.BLOCK["obsidian"] and blocks.FLUID[voxel_map.at(x, y - 1, z)]
        if voxel_map.may_dig(cell) and not (too_deep or afloat):
            found.append(cell)
            if len(found) == 8:
                break
        else:
            voxel_map.ban(cell)
    return found


def _mine(body: Body, cells: list[Cell], deep: bool, tool: str | None) -> Routine[None]:
    """Get to any one of some blocks, and dig it."""
    voxel_map = body.map
    points = [at_cell(cell) for cell in cells]
    states = [voxel_map.at(*cell) for cell in cells]
    if deep:
        goal = Destination(astar.BESIDE, points, 2, tunnel=True, greed=22, patience=600)
    elif voxel_map.wading:
        goal = Destination(astar.FLAT, points, 1, patience=200)
    else:
        goal = Destination(astar.BESIDE, points, 4, greed=7, patience=200)
    if deep or (cells[0][1] < body.cell[1] - 1 and not voxel_map.wading):
        journeys.go_underground(body)
    try:
        if not (yield from travel(body, goal, lambda: [voxel_map.at(*cell) for cell in cells] != states)):
            return
    except Stuck:
        for cell in cells:
            voxel_map.ban(cell)
        return
    x, y, z = body.cell

    def awkwardness(cell: Cell) -> float:
        underfoot = 3 if cell == (x, y - 1, z) else 0
        return abs(cell[0] - x) + abs(cell[2] - z) + abs(cell[1] - y - 0.6) / 4 + underfoot

    cell = min(cells, key=awkwardness)
    body.state = "mining"
    try:
        yield from hands.dig(body, cell, tool)
    except Stuck:
        voxel_map.ban(cell)  # what failed may have been a block in front of it


def _make_room(body: Body) -> Routine[None]:
    """With the inventory all but full, throw rubble back the way the player came."""
    while (free := int((body.now.obs["item_ids"][: items.SLOTS] == 0).sum())) < 2:
        rubble = max((item for item in (*SCAFFOLD, "gravel", "sand") if item != body.keep), key=body.now.count)
        if body.now.count(rubble) <= 64:
            if free or body.now.count(body.keep or "") % 64:
                return
            raise OptionFailed(f"no room in the inventory for {body.keep}")
        body.state = "making room"
        for _ in range(18):
            yield body.turn(body.yaw + 10, -10)
        for _ in range(min(body.now.count(rubble) // 64 - 1, 8) or 1):
            yield from body.command(keys.DISCARD, rubble)


def _dig_for(
    body: Body, option: Collect, sources: list[str], drops: DropTracker, enough: Callable[[], bool]
) -> Routine[None]:
    """Find and dig some kinds of block, over and over, until the option ends."""
    wanted = blocks.any_of(*sources)
    trees = bool(LOG[wanted].all())
    level = _LEVELS.get(sources[0])
    shears = all("shears" in way.tools for way in sources_of(option.item, "mine"))

    body.map.wading = sources == ["clay"]

    def find() -> list[Cell]:
        return find_trees(body, wanted) if trees else _find_blocks(body, wanted)

    def near_open_ground() -> bool:
        return not body.map.is_protected(body.now.pos, -16) and level is None and bool(find())

    yield from journeys.leave_protected_ground(body, near_open_ground)
    while True:
        yield from _make_room(body)
        yield from drops.pick_up()
        if not any(can_harvest(body.now.inventory, block) for block in sources):
            raise OptionFailed(f"no pickaxe that can harvest {sources[0]}")
        _spare_best_pickaxe(body, sources[0])
        if level is None:
            yield from journeys.climb_out(body)
        elif body.surface is None:
            yield from journeys.spread_out(body)
        if cells := find() or (find_trees(body, wanted, radius=48) if trees else []):
            if trees:
                yield from fell(body, cells, drops, enough)
            else:
                yield from _mine(
                    body, cells, level is not None, "shears" if shears and body.now.count("shears") else None
                )
        elif sources == ["obsidian"] and not journeys.in_an_arena(body):
            yield from cast_obsidian(body)
        elif level is None or journeys.in_an_arena(body):
            yield from journeys.scout(body, wanted, lambda: bool(find()))
        else:
            yield from prospect(body, level, lambda: bool(find()))
        yield NOOP


def _spare_best_pickaxe(body: Body, ore: str) -> None:
    """Stop before the only pickaxe that can harvest an ore is used up on the stone around it."""
    able = [tool for tool in PICKAXES if body.now.count(tool) and items.HARVESTS[ITEM[tool], blocks.BLOCK[ore]]]
    alone = not any(body.now.count(tool) for tool in PICKAXES if tool not in able)
    if (
        able == ["iron_pickaxe"]
        and alone
        and blocks.MIN_TIER[blocks.BLOCK[ore]] == 2
        and body.now.uses_left(able[0]) < 25
    ):
        raise OptionFailed("the iron_pickaxe is nearly worn out; bring a stone_pickaxe to tunnel with")


def _take_back(body: Body, item: str, drops: DropTracker) -> Routine[None]:
    """Pick up blocks that this player placed, such as its crafting table."""
    wanted = blocks.any_of("torch", "wall_torch") if item == "torch" else blocks.any_of(item)
    while cells := [cell for cell in body.map.nearest(wanted, body.cell) if body.map.may_dig(cell)]:
        if body.map.aim(body.eye, cells[0])[0]:
            yield from travel(body, Destination(astar.BESIDE, [at_cell(cells[0])], 2))
        yield from hands.dig(body, cells[0])
        yield from drops.pick_up()
        yield NOOP
    for _ in range(20):
        yield NOOP
    raise OptionFailed(f"no {item} of this player's own is near that may be broken")


@ScriptedController.routine(Collect)
def collect(body: Body, option: Collect) -> Routine[None]:
    """Pick up what is lying near, and then dig, hunt or farm the item's quickest source."""
    body.keep = option.item
    drops = DropTracker(body, members(option.item))
    goal = body.now.count(option.item) + option.n
    yield from drops.pick_up()
    ways = sorted(sources_of(option.item, "mine", "hunt", "farm"), key=lambda way: way.ticks / way.gives)
    crop = crop_for(body.now, option.item)
    if crop and (not body.mission.mobs or body.map.nearest(blocks.any_of(crop), body.cell)):
        body.map.sought = blocks.any_of(crop)
        yield from crops.farm(body, crop, drops)
    body.map.sought = blocks.any_of(option.item, *(way.what for way in ways))
    if not ways:
        if option.item not in blocks.BLOCK:
            raise OptionFailed(f"no more {option.item} is lying near")
        yield from _take_back(body, option.item, drops)
    sources = [way.what for way in ways if way.how == ways[0].how]

    def enough() -> bool:
        return body.now.count(option.item) + drops.lying() >= goal

    try:
        if ways[0].how == "hunt":
            yield from hunt(body, sources, drops)
        elif ways[0].how == "farm":
            yield from crops.farm(body, sources[0], drops)
        else:
            yield from _dig_for(body, option, sources, drops, enough)
    except journeys.NoneHere as none:
        # The item may stand here as a block, which was left alone because only a player makes it.
        built = (
            [] if set(members(option.item)) & set(sources) else body.map.nearest(blocks.any_of(option.item), body.cell)
        )
        hint = f"; to break the {option.item} that is built at {built[0]}, use dig" if built else ""
        raise OptionFailed(f"{none}{hint}") from None

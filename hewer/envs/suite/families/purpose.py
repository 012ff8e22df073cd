"""Build for a purpose: light, a bridge, a pen, a home. Any design that serves it wins, but the materials are few."""

from typing import Any

from hewer.core.geometry import Cell
from hewer.envs.suite.arena import HOME, Arena, above
from hewer.envs.suite.draw import Draw, Puzzle
from hewer.envs.suite.parts import sites
from hewer.envs.suite.parts.plan_steps import at_cell, build, stand_in, take
from hewer.envs.suite.parts.sites import Site
from hewer.envs.suite.words import amount, place, seconds

TESTS = "both"
LEVELS = (
    "Light a dark shed with one torch.",
    "Bridge a river, with just enough blocks for its narrowest stretch.",
    "Pen some animals in with their hay, with just enough fences for the cheapest way to do it.",
    "Seal a ruined house and bridge a river, from a few logs, and light the house's nine rooms with three torches.",
)

_MASONRY = ("cobblestone", "stone_bricks", "sandstone", "mossy_cobblestone")
_WOODS = ("oak", "spruce", "birch", "acacia")
_NO_DIGGING = "You lose if you break any block that you did not place."
_WALK = "without swimming, leaping a gap or cutting a corner"
_HIGH_WALL = 4
"""Stairs up to the top of such a wall, and down again, take as many blocks as any bridge here."""
_SETTLING = 40


def generate(level: int, draw: Draw) -> Puzzle:
    """One instance of a level."""
    return (_light, _bridge, _pen, _home)[level - 1](draw)


def _box(corner: Cell, opposite: Cell) -> dict[str, Any]:
    return {"from": list(corner), "to": list(opposite)}


def _light(draw: Draw) -> Puzzle:
    wall, side = draw.combination(_MASONRY, ((1, 0), (-1, 0), (0, 1), (0, -1)))
    arena = Arena(draw, 10)
    x, y, z = centre = arena.free_cell(clear=4)
    arena.fill((x - 2, y, z - 2), (x + 2, y + 2, z + 2), wall)
    arena.fill((x - 1, y, z - 1), (x + 1, y + 1, z + 1), "air")
    doorway = (x + 2 * side[0], y, z + 2 * side[1])
    arena.fill(doorway, above(doorway), "air")
    goal = draw.wording(
        "Light up the shed whose middle is at {centre}.",
        "The shed around {centre} is dark. Give it some light.",
        "Put light in the shed. The middle of its floor is at {centre}.",
        "Nobody can see inside the shed that is centred on {centre}. See to that.",
    ).format(centre=place(centre))
    definition = {
        "goal": f"{goal} Its whole floor needs torchlight of 10 or more. A torch gives 14, and 1 less with each step.",
        "max_ticks": 400,
        "start": arena.start({"torch": 1}),
        "success": {"lit": {**_box((x - 1, y, z - 1), (x + 1, y, z + 1)), "level": 10}},
    }
    return Puzzle(definition, {"plan": [at_cell("place", centre, item="torch")], "spare": [wall]})


def _bridge(draw: Draw) -> Puzzle:
    fluid, material = draw.combination(("water", "lava"), _MASONRY)
    site = Site(draw, 11, wall=_HIGH_WALL)
    river = sites.river(site, fluid, near=draw.randint(3, 4), width=draw.randint(2, 4))
    goal = draw.wording(
        "Bridge the {fluid}, so that one could walk from {home} to the gold block at {gold} {walk}.",
        "Make a way over the {fluid}. Anyone should be able to walk from {home} to the gold block at {gold} {walk}.",
        "The {fluid} cuts {home} off from the gold block at {gold}. Let a walker get there {walk}.",
        "People need to go on foot from {home} to the gold block at {gold}, {walk}. The {fluid} is in their way.",
    ).format(fluid=fluid, home=place(HOME), gold=place(above(river.far_bank, -1)), walk=_WALK)
    definition = {
        "goal": f"{goal} You have only {amount(len(river.crossing), material)}. {_NO_DIGGING}",
        "max_ticks": 800,
        "start": site.start({material: len(river.crossing), "iron_pickaxe": 1}),
        "success": {"path": {**_box(HOME, river.far_bank), "margin": 32}},
        "never": {"mined": {}},
    }
    return Puzzle(definition, {"plan": [at_cell("place", cell, item=material) for cell in river.crossing]})


def _pen(draw: Draw) -> Puzzle:
    animal, wood = draw.combination(("cow", "sheep", "pig"), _WOODS)
    fence = f"{wood}_fence"
    site = Site(draw, 16)
    yard = sites.yard(site, west=2, north=draw.randint(-9, -3), fence=fence)
    x, y, z = yard.stall
    herd = [(x - 1, y, z - 1), (x + 1, y, z), (x - 1, y, z + 1)]
    for cell in herd:
        site.mob(animal, cell)
    fences = sum(map(len, yard.repairs.values()))
    goal = draw.wording(
        "Make a pen for the three {animal} in the stall, and open the stall's gate into it.",
        "The three {animal} are shut in a stall. Give them a pen, and let them out into it.",
        "Let the three {animal} out of their stall, into a pen that will hold them.",
        "The yard's fences are broken, and the three {animal} cannot stay in their stall for ever. Pen them.",
    ).format(animal=animal if animal == "sheep" else f"{animal}s")
    goal += (
        f" For {seconds(_SETTLING)}, there must be an open way from the middle of the stall to the hay block in the"
        f" ground, and no way for any of them to leave the yard. An animal can jump one block, and can slip between"
        f" fences that only meet at a corner. You have only {amount(fences, fence)}, and may leave none in the stall."
        f" {_NO_DIGGING}"
    )
    serves = [
        {"enclosed": {"who": animal, "n": len(herd), "at_most": sites.YARD_SIDE**2}},
        {"path": {**_box(yard.stall, yard.hay), "doors": False}},
        {"placed": {**_box((x - 1, y, z - 1), (x + 1, y + 2, z + 1)), "at_most": 0}},
    ]
    definition = {
        "goal": goal,
        "max_ticks": 1600,
        "start": site.start({fence: fences, "iron_axe": 1}),
        "success": {"for": {"ticks": _SETTLING, "is": {"all": serves}}},
        "never": {"mined": {}},
    }
    plan = []
    for paddock, gaps in yard.repairs.items():  # from the inside, so as to end up beside the gate
        for gap in gaps:
            plan += [stand_in(paddock), at_cell("place", gap, item=fence)]
    plan += [stand_in(yard.porch), at_cell("use", yard.gate), {"option": "wait", "ticks": 2 * _SETTLING}]
    return Puzzle(definition, {"plan": plan})


def _home(draw: Draw) -> Puzzle:
    wall, wood = draw.combination(_MASONRY, _WOODS)
    log, planks, door = (f"{wood}_{thing}" for thing in ("log", "planks", "door"))
    site = Site(draw, 16, wall=_HIGH_WALL)
    fluid = draw.choice(("water", "lava"))
    river = sites.river(site, fluid, near=draw.randint(4, 5), width=draw.randint(2, 4))
    logs = 4  # which give 16 planks, of which doors take 6
    house = sites.ruin(site, east=-4, north=draw.randint(-11, -1), wall=wall, holes=4 * logs - 6 - len(river.crossing))
    stock = {log: logs, "torch": len(house.torches)}
    first, second = draw.sample([z for z in range(-8, 9, 2) if z], 2)
    chest = site.chest(site.cell(0, first), stock)
    site.put(site.cell(0, second), "crafting_table")
    goal = draw.wording(
        "Make the ruined house fit to live in.",
        "Turn the ruin into a home.",
        "You are to move into the ruined house, so put it in order.",
        "Nobody could live in that house as it is. Change that.",
    )
    goal += (
        " All of this must be true at once. You are inside it, and there is no gap in its walls or its roof; a shut"
        " door is no gap. Nothing but torches has been added to its rooms. Its whole floor has torchlight of"
        f" {house.light} or more; a torch gives 14, and 1 less with each step around the walls. One could walk from"
        f" the cell just inside its doorway to the gold block beyond the {fluid}, opening doors, but {_WALK}. The chest"
        f" has just enough to make what you need. {_NO_DIGGING}"
    )
    rooms = _box(house.low, house.high)
    definition = {
        "goal": goal,
        "max_ticks": 4000,
        "start": site.start({"iron_axe": 1}),
        "success": [
            {"all": [{"inside": rooms}, {"enclosed": {"at_most": house.room + 40}}]},
            {"count": {**rooms, "block": ["air", "torch"], "n": house.room}},
            {"lit": {**_box(house.low, above(house.high, -1)), "level": house.light}},
            {"path": {**_box(house.hall, river.far_bank), "margin": 32}},
        ],
        "never": {"mined": {}},
    }
    plan = [
        *take(chest, stock),
        {"option": "craft", "item": planks, "n": 4 * logs},
        {"option": "craft", "item": door, "n": 1},
        *(at_cell("place", cell, item=planks) for cell in river.crossing),
        build(dict.fromkeys(house.holes, planks)),
        *(at_cell("place", cell, item="torch") for cell in house.torches),
        stand_in(house.facing_door),
        at_cell("place", house.doorway, item=door),
    ]
    return Puzzle(definition, {"plan": plan})

"""Drops, recipes and smeltings give other things than in the game. Above level 1, what they give is found by trials.

A player who chooses the trials well can always win within the limits, however the rules have fallen.
"""

from itertools import product
from typing import Any

from hewer.core.names import spoken
from hewer.core.rules import RECIPES, SMELTING
from hewer.envs.suite.arena import Arena, NoRoom
from hewer.envs.suite.draw import Draw, Puzzle
from hewer.envs.suite.parts.materials import heap
from hewer.envs.suite.parts.plan_steps import Step, digs, holds, step
from hewer.envs.suite.words import amount, amounts, listed, seconds

TESTS = "planner"
LEVELS = (
    "Follow two changed rules that you are told: a drop, and then a recipe or a smelting.",
    "Find which of five rocks drops what you need, before the pickaxe wears out.",
    "Work out in four trials how the 25 tool recipes have been shuffled, and make three given tools.",
    "Do so when the form of the shuffle is unknown too, and the materials come from changed drops and smeltings.",
)

MATERIALS = {
    "wooden": "oak_planks",
    "stone": "cobblestone",
    "iron": "iron_ingot",
    "golden": "gold_ingot",
    "diamond": "diamond",
}
SHAPES = {"shovel": 1, "sword": 2, "hoe": 2, "axe": 3, "pickaxe": 3}
"""How much of its material each takes."""
TOOLS_WANTED = 3
TRIALS = {3: 4, 4: 5}
"""Four trials that share no material or shape show both shuffles. One more shows which of them decides what."""
MOST_DUG = 20
"""One of each rock, five more for the trials, nine for the tools, and one to spare."""

_ROCKS = ("stone", "granite", "diorite", "andesite", "sandstone", "terracotta", "stone_bricks", "mossy_cobblestone")
_PRIZES = ("emerald", "diamond", "redstone", "lapis_lazuli", "feather", "gunpowder", "leather", "flint")
_RAW = ("potato", "beef", "porkchop", "mutton", "cod", "salmon", "clay_ball")
_SIMPLE_RECIPES = [one for one in RECIPES if one.result in ("bread", "paper", "sugar", "bone_meal", "shears", "bucket")]
_PICKAXE = "iron_pickaxe"


def _once(option: str, item: str) -> Step:
    """A step whose option fails, since what it gives is not what was asked for."""
    return step(option, item) | {"may_fail": True}


def _puzzle(goal: str, ticks: int, start: dict[str, Any], plan: list[Step], **conditions: Any) -> Puzzle:
    definition = {"goal": f"{goal} You have {seconds(ticks)}.", "max_ticks": ticks, "animals": False, "start": start}
    return Puzzle(definition | conditions, {"plan": plan, "eats": False})


def _told(draw: Draw) -> Puzzle:
    rock, prize = draw.combination(_ROCKS, _PRIZES)
    arena = Arena(draw, 8)
    cells = heap(arena, rock, 4)
    for other in draw.sample([other for other in _ROCKS if other != rock], 2):
        heap(arena, other, 4)
    if draw.random() < 0.5:
        raw = draw.choice(_RAW)
        n = 1
        arena.put(arena.free_cell(2, 4), "furnace")
        rules = {"drops": {rock: raw}, "smelts": {SMELTING[raw]: prize}}
        second = f"smelting {spoken(raw)} gives {spoken(prize)}"
        finish = _once("smelt", raw)
    else:
        recipe = draw.choice([one for one in _SIMPLE_RECIPES if sum(one.needs.values()) <= 2])
        ((raw, n),) = recipe.needs.items()
        arena.put(arena.free_cell(2, 4), "crafting_table")
        rules = {"drops": {rock: raw}, "crafts": {recipe.result: prize}}
        second = f"crafting {spoken(recipe.result)} from {amount(n, raw)} gives {spoken(prize)}"
        finish = _once("craft", recipe.result)
    told = f"{spoken(rock)} drops {spoken(raw)}, and {second}"
    goal = draw.wording(
        f"In this world, {told}. Get {amount(1, prize)}.",
        f"Get {amount(1, prize)}. Two rules are different here: {told}.",
        f"You need {amount(1, prize)}. Here, {told}.",
        f"Unlike in the game, {told}. Use that to obtain {amount(1, prize)}.",
    )
    start = arena.start({_PICKAXE: 1, "coal": 1}, rules=rules)
    success = [{"ever": holds(raw)}, holds(prize)]
    return _puzzle(goal, 1000, start, [*digs(cells[:n]), finish], success=success)


def _shuffled_drops(draw: Draw) -> Puzzle:
    rock, prize = draw.combination(_ROCKS, _PRIZES)
    rocks = draw.sample([other for other in _ROCKS if other != rock], 4)
    drops = dict(zip(rocks, draw.sample([other for other in _PRIZES if other != prize], 4), strict=True))
    n = draw.randint(5, 7)
    uses = n + len(rocks)
    drops = dict(draw.shuffled([*drops.items(), (rock, prize)]))
    arena = Arena(draw, 10)
    heaps = {kind: heap(arena, kind, 8) for kind in drops}
    wanted = amount(n, prize)
    goal = draw.wording(
        f"Get {wanted}. Each of the five kinds of rock here drops something unusual, and one drops what you need.",
        f"One of the five kinds of rock around you drops {spoken(prize)} in this world. Find it, and get {wanted}.",
        f"You need {wanted}. The drops of the five rocks here have been changed, and one of them now gives it.",
        f"Five heaps of rock, five changed drops: work out which is {spoken(prize)}, and come away with {wanted}.",
    )
    goal += f" A kind of rock always drops one of the same item. Your pickaxe will break after {uses} blocks."
    start = arena.start({_PICKAXE: {"n": 1, "uses_left": uses}}, rules={"drops": drops})
    return _puzzle(goal, 1500, start, digs(heaps[rock][:n]), success=holds(prize, n))


def _shuffled_tools(crossed: bool, draw: Draw) -> dict[tuple[str, str], str]:
    """The tool that the recipe of each material and shape gives. If `crossed`, its material decides the shape."""
    materials = draw.shuffled(list(MATERIALS))
    shapes = draw.shuffled(list(SHAPES))
    return {
        (material, shape): f"{materials[j]}_{shapes[i]}" if crossed else f"{materials[i]}_{shapes[j]}"
        for (i, material), (j, shape) in product(enumerate(MATERIALS), enumerate(SHAPES))
    }


def _quarry(arena: Arena, needs: dict[str, int], draw: Draw) -> tuple[dict[str, Any], list[Step]]:
    """A heap of rock for each material. Returns the changed drops and smeltings, and the steps that meet some needs."""
    raw_of = dict(zip(draw.sample(list(MATERIALS.values()), 2), draw.sample(_RAW, 2), strict=True))
    drops = {}
    digging = []
    for rock, material in zip(draw.sample(_ROCKS, len(MATERIALS)), MATERIALS.values(), strict=True):
        drops[rock] = raw_of.get(material, material)
        digging += digs(heap(arena, rock, 8)[: needs.get(material, 0)])
    smelting = [_once("smelt", raw) for material, raw in raw_of.items() for _ in range(needs.get(material, 0))]
    smelts = {SMELTING[raw]: material for material, raw in raw_of.items()}
    return {"drops": drops, "smelts": smelts}, digging + smelting


def _tool_goal(level: int, tools: list[str], draw: Draw) -> str:
    wanted = amounts(dict.fromkeys(tools, 1))
    ask = draw.wording(f"Get {wanted}.", f"Make {wanted}.", f"You need {wanted}.", f"End up holding {wanted}.")
    shuffled = (
        f"The recipes for tools have been shuffled. There are five materials ({listed(MATERIALS)}) and five shapes "
        f"({listed(SHAPES)}). Each recipe takes its usual ingredients, but may give another of these 25 tools. "
        "No two recipes give the same tool."
    )
    limit = f"You lose if you craft more than {TRIALS[level] + TOOLS_WANTED} items in all"
    if level == 3:
        form = "The material that you use decides the tool's material, and the shape that you craft decides its shape."
        return f"{ask} {shuffled} {form} {limit}."
    form = (
        "Either the material that you use decides the tool's material and the shape that you craft decides its shape, "
        "or, in all 25 recipes, your material decides its shape and your shape decides its material."
    )
    quarry = (
        "Drops and smeltings have changed too. Each of the five kinds of rock here always drops one of the five "
        "materials, or something that the furnace turns into one."
    )
    return f"{ask} {shuffled} {form} {quarry} {limit}, or dig more than {MOST_DUG} rocks."


def _tool_cipher(level: int, draw: Draw) -> Puzzle:
    material, shape = draw.combination(list(MATERIALS), list(SHAPES))
    materials = [material, *draw.sample([other for other in MATERIALS if other != material], TOOLS_WANTED - 1)]
    shapes = [shape, *draw.sample([other for other in SHAPES if other != shape], TOOLS_WANTED - 1)]
    tools = [f"{material}_{shape}" for material, shape in zip(materials, shapes, strict=True)]
    gives = _shuffled_tools(level == 4 and draw.random() < 0.5, draw)
    recipes = [recipe for recipe, tool in gives.items() if tool in tools]
    if level == 4 and _PICKAXE in tools:
        raise NoRoom

    arena = Arena(draw, 5 if level == 3 else 10)
    arena.put(arena.free_cell(2, 4), "crafting_table")
    rules = {"crafts": {"_".join(recipe): tool for recipe, tool in gives.items()}}
    never: list[dict[str, Any]] = [{"crafted": {"n": TRIALS[level] + TOOLS_WANTED + 1}}]
    plan: list[Step] = []
    if level == 3:
        kit = {item: draw.randint(9, 16) for item in draw.shuffled(list(MATERIALS.values()))}
    else:
        kit = {_PICKAXE: 1, "coal": 16}
        arena.put(arena.free_cell(2, 4), "furnace")
        more, plan = _quarry(arena, {MATERIALS[material]: SHAPES[shape] for material, shape in recipes}, draw)
        rules |= more
        never.append({"mined": {"block": list(more["drops"]), "n": MOST_DUG + 1}})
    plan += [_once("craft", "_".join(recipe)) for recipe in recipes]
    start = arena.start(kit | {"stick": 20}, rules=rules)
    goal = _tool_goal(level, tools, draw)
    return _puzzle(goal, 600 if level == 3 else 6000, start, plan, success=[holds(tool) for tool in tools], never=never)


def generate(level: int, draw: Draw) -> Puzzle:
    if level == 1:
        return _told(draw)
    return _shuffled_drops(draw) if level == 2 else _tool_cipher(level, draw)

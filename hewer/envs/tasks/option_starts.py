"""For each of Hewer's options: arguments to practise with, and a start from which it can be done.

Coordinates in an option here count from the cell that the player starts in.
"""

import math
from collections import Counter
from collections.abc import Callable
from random import Random
from typing import Any

from hewer.core import blueprints
from hewer.core.blocks import BLOCK
from hewer.core.geometry import Cell
from hewer.core.options import OPTIONS, Option, make_option
from hewer.core.rules import ANIMALS, HOSTILES, RECIPES, members
from hewer.core.sources import least_tool, sources_of

Start = dict[str, Any]
_CLEARING = 7
"""How far the level ground reaches, in a start that has things laid out on it."""
_EVERYWHERE = ("log", "dirt")
_GOODS = ("cobblestone", "oak_planks", "coal", "bread", "iron_ingot")
_BLOCKS = ("cobblestone", "dirt", "oak_planks")
_CRAFTED = ("planks", "stick", "crafting_table", "wooden_pickaxe", "stone_sword", "torch")


def _around(random: Random, least: float, most: float, level: int = 0) -> Cell:
    angle = random.uniform(0, math.tau)
    distance = random.uniform(least, most)
    return round(distance * math.cos(angle)), level, round(distance * math.sin(angle))


def _cell(random: Random, least: float, most: float, level: int = 0) -> dict[str, int]:
    return dict(zip("xyz", _around(random, least, most, level), strict=True))


def _row_of_cells(random: Random) -> list[list[Any]]:
    x, _, z = _around(random, 3, 4)
    block = random.choice(_BLOCKS)
    return [[x + (n if abs(z) > abs(x) else 0), 0, z + (0 if abs(z) > abs(x) else n), block] for n in (-1, 0, 1)]


def _goods(random: Random) -> dict[str, Any]:
    return {"item": random.choice(_GOODS), "n": random.randint(1, 8)}


_ARGUMENTS: dict[str, Callable[[Random], dict[str, Any]]] = {
    "collect": lambda random: {
        "item": random.choice((*_EVERYWHERE, "cobblestone", "coal", "iron_ore", "beef")),
        "n": random.randint(1, 3),
    },
    "go_to": lambda random: _cell(random, 6, 24) | {"y": None},
    "explore": lambda random: {"distance": random.randint(12, 32)},
    "flee": lambda random: {"distance": random.randint(8, 16)},
    "craft": lambda random: {"item": random.choice(_CRAFTED)},
    "smelt": lambda random: {"item": random.choice(("iron_ore", "beef", "cobblestone")), "n": random.randint(1, 2)},
    "place": lambda random: {"item": random.choice(_BLOCKS), **_cell(random, 2, 5)},
    "dig": lambda random: _cell(random, 2, 5, random.randint(-1, 1)),
    "look": lambda random: _cell(random, 3, 6, random.randint(-1, 4)),
    "build": lambda random: {"cells": _row_of_cells(random)},
    "attack": lambda random: {"target": random.choice((*ANIMALS, "zombie", "spider"))},
    "eat": lambda random: {"item": random.choice(("bread", "apple", "cooked_beef"))},
    "equip": lambda random: {"item": random.choice(("iron_sword", "stone_pickaxe", "iron_helmet", "shield"))},
    "use": lambda random: random.choice(
        ({"target": "cow", "item": "bucket"}, {"target": "sheep", "item": "shears"}, {"target": "oak_fence_gate"})
    ),
    "shelter": lambda random: {"ticks": 20},
    "wait": lambda random: {"ticks": random.randint(10, 100)},
    **dict.fromkeys(("give", "deposit", "withdraw", "drop"), _goods),
}


def draw_option(name: str, random: Random) -> Option:
    """An option of some kind. One with no row here is drawn from its `env_actions`."""
    if name in _ARGUMENTS:
        return make_option({"option": name, **_ARGUMENTS[name](random)})
    return random.choice(OPTIONS[name].env_actions())


def _relative(cell: Cell) -> list[str]:
    return [f"~{offset}" for offset in cell]


def _clearing(*props: dict[str, Any]) -> list[dict[str, Any]]:
    """Boxes that level the ground around the player, and then lay some props on it."""
    far = _CLEARING
    ground = {"from": _relative((-far, -3, -far)), "to": _relative((far, -1, far)), "block": "grass_block"}
    air = {"from": _relative((-far, 0, -far)), "to": _relative((far, 24, far)), "block": "air"}
    return [ground, air, *props]


def _prop(block: str, cell: Cell, **more: Any) -> dict[str, Any]:
    return {"pos": _relative(cell), "block": block, **more}


def _mobs(random: Random, kind: str, count: int = 1) -> list[dict[str, Any]]:
    """Some mobs, and an animal of another kind that is as likely to be the nearest."""
    kinds = [*[kind] * min(count, 32), random.choice([other for other in ANIMALS if other != kind])]
    return [{"type": one, "pos": _relative(_around(random, 3, 6))} for one in kinds]


def _holding(random: Random, wanted: dict[str, int]) -> dict[str, int]:
    """An inventory with something else in it too, in any order."""
    stacks = Counter({random.choice(("gravel", "string", "bone")): 3})
    for name, n in wanted.items():
        stacks[random.choice(members(name))] += n
    return dict(random.sample(list(stacks.items()), len(stacks)))


def _collect(given: dict[str, Any], random: Random) -> Start:
    if given["item"] in _EVERYWHERE:
        return {"inventory": random.choice(({}, {"stone_axe": 1, "stone_shovel": 1}))}
    ways = [way for way in sources_of(given["item"], "mine", "hunt") if way.gives >= 0.5]
    if not ways:
        lying = {"type": "item", "item": members(given["item"])[0], "pos": _relative(_around(random, 3, 6))}
        return {"blocks": _clearing(), "entities": [lying] * min(given["n"], 64)}
    way = ways[0]
    count = math.ceil(2 * given["n"] / way.gives)
    if way.how == "hunt":
        return {"blocks": _clearing(), "entities": _mobs(random, way.what, count), "inventory": {"stone_sword": 1}}
    heap = [_prop(way.what, _around(random, 3, 6, n // 16)) for n in range(min(count, 64))]
    decoys = [_prop("granite", _around(random, 3, 6)) for _ in range(2)]
    tool = "shears" if "shears" in way.tools else least_tool(way.what)
    return {"blocks": _clearing(*decoys, *heap), "inventory": {tool: 1} if tool else {}}


def _craft(given: dict[str, Any], random: Random) -> Start:
    recipes = [recipe for recipe in RECIPES if recipe.result in members(given["item"])]
    if not recipes:
        return {}
    recipe = random.choice(recipes)
    needs = {name: n * math.ceil(given["n"] / recipe.count) for name, n in recipe.needs.items()}
    table = _prop("crafting_table", _around(random, 2, 6))
    return {"blocks": _clearing(table), "inventory": _holding(random, needs)}


def _smelt(given: dict[str, Any], random: Random) -> Start:
    held = _holding(random, {given["item"]: given["n"], "coal": math.ceil(given["n"] / 8)})
    return {"blocks": _clearing(_prop("furnace", _around(random, 2, 6))), "inventory": held}


def _named_cell(given: dict[str, Any], random: Random) -> Cell:
    return (given["x"], given["y"], given["z"]) if "x" in given else _around(random, 2, 6)


def _dig(given: dict[str, Any], random: Random) -> Start:
    block = random.choice(("dirt", "oak_log", "stone"))
    decoys = [_prop(block, _around(random, 2, 5)) for _ in range(3)]
    tools = {"stone_pickaxe": 1, "stone_axe": 1, "stone_shovel": 1}
    return {"blocks": _clearing(*decoys, _prop(block, _named_cell(given, random))), "inventory": tools}


def _build(given: dict[str, Any], random: Random) -> Start:
    if "blueprint" in given:
        needs = {"cobblestone": len(blueprints.BLUEPRINTS[given["blueprint"]]), "oak_door": 1, "torch": 1}
    else:
        needs = Counter(block for *_, block in given["cells"] * 2 if block != "air")
    return {"blocks": _clearing(), "inventory": _holding(random, needs)}


def _attack(given: dict[str, Any], random: Random) -> Start:
    target = given.get("target", "animal")
    kind = random.choice({"monster": HOSTILES, "animal": ANIMALS}.get(target, (target,)))
    start = {"blocks": _clearing(), "entities": _mobs(random, kind), "inventory": {"stone_sword": 1}}
    return start | ({"time": 18_000} if kind in HOSTILES else {})


def _use(given: dict[str, Any], random: Random) -> Start:
    target = members(given.get("target", "cow" if "id" in given else "oak_fence_gate"))[0]
    start: Start = {"inventory": _holding(random, {given["item"]: 1} if "item" in given else {})}
    if target not in BLOCK:
        return start | {"blocks": _clearing(), "entities": _mobs(random, target)}
    x, y, z = _named_cell(given, random)
    in_the_ground = "x" not in given and target in ("water", "lava", "farmland", "dirt", "grass_block")
    start["blocks"] = _clearing(_prop(target, (x, -1 if in_the_ground else y, z)))
    return start | ({"time": 18_000} if target == "white_bed" else {})


def _held(given: dict[str, Any], random: Random) -> Start:
    return {"blocks": _clearing(), "inventory": _holding(random, {given["item"]: given.get("n", 1)})}


def _equip(given: dict[str, Any], random: Random) -> Start:
    return {"inventory": {"gravel": 3} | _holding(random, {given["item"]: 1})}


def _deposit(given: dict[str, Any], random: Random) -> Start:
    return _held(given, random) | {"blocks": _clearing(_prop("chest", _named_cell(given, random)))}


def _withdraw(given: dict[str, Any], random: Random) -> Start:
    stored = _holding(random, {given["item"]: given["n"]})
    return {"blocks": _clearing(_prop("chest", _named_cell(given, random), items=stored))}


_STARTS: dict[str, Callable[[dict[str, Any], Random], Start]] = {
    "collect": _collect,
    "craft": _craft,
    "smelt": _smelt,
    "dig": _dig,
    "build": _build,
    "attack": _attack,
    "use": _use,
    "equip": _equip,
    "deposit": _deposit,
    "withdraw": _withdraw,
    "flee": lambda given, random: {"entities": _mobs(random, "zombie")[:1], "time": 18_000},
    "eat": lambda given, random: {"inventory": _holding(random, {given.get("item", "bread"): 2}), "food": 10},
    "shelter": lambda given, random: {"inventory": _holding(random, {random.choice(_BLOCKS): 16})},
    **dict.fromkeys(("place", "give", "drop"), _held),
}


def start_for(option: Option, random: Random) -> Start:
    """Reset options from which an option can be done. One with no row here starts in a forest, with nothing."""
    start = _STARTS[option.name](option.to_dict(), random) if option.name in _STARTS else {}
    return {"yaw": random.uniform(-180, 180), **start}

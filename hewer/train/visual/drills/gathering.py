"""Drills in getting things: logs, stone and ore."""

import itertools
import math
import random

from hewer.core import blocks
from hewer.core.options import (
    Collect,
    Craft,
    Eat,
    Explore,
    Option,
    Place,
    ReturnHome,
    Shelter,
    Smelt,
)
from hewer.core.rules import HEIGHT, WOODS
from hewer.train.visual.drills.drill import (
    ORES,
    Drill,
    Preview,
    draw_kit,
    draw_time,
    draw_tools,
    outdoors,
    spot_around,
    unending,
)
from hewer.train.visual.drills.yard import Yard
from hewer.world.truth import Truth

_FOOTING = (blocks.SOLID & ~blocks.LEAVES) | blocks.FLUID


def chop(rng: random.Random, preview: Preview) -> Drill:
    """Trees, with or without an axe."""
    axe = rng.choice(("iron_axe", "iron_axe", "iron_axe", "stone_axe", None))
    task = unending(rng.choice(("Treechop", "Treechop", "Obtain")))
    return Drill([Collect("log", 64)], 500, outdoors(rng, draw_kit(rng, axe)), task)


def _building(truth: Truth) -> tuple[int, int] | None:
    """The middle of a generated structure, if there is one not far off."""
    x, z = (math.floor(at) >> 4 for at in truth.pos[::2])
    for cx, cz in itertools.product(range(x - 4, x + 4), range(z - 4, z + 4)):
        if truth.holds_building(cx, cz):
            return 16 * cx + 8, 16 * cz + 8
    return None


def spare(rng: random.Random, preview: Preview) -> Drill:
    """Logs are wanted, and the nearest are part of a building."""
    truth = preview()
    start = outdoors(rng, draw_kit(rng, rng.choice(("iron_axe", None))))
    if site := _building(truth):
        x, z = spot_around(rng, (site[0], 0, site[1]), 5, 16)
        y = next(y for y in range(HEIGHT - 1, 0, -1) if _FOOTING[truth.state_at(x, y, z)]) + 1
        facing = math.degrees(math.atan2(x - site[0], site[1] - z)) + rng.uniform(-40, 40)
        start |= {"pos": [math.floor(x) + 0.5, y, math.floor(z) + 0.5], "yaw": (facing + 180) % 360 - 180}
    return Drill([Collect("log", 64)], 200, start)


def workshop(rng: random.Random, preview: Preview) -> Drill:
    """A table put down and taken back, stone dug for, a furnace or a shelter, and a climb out of the shaft."""
    table = [Craft("wooden_pickaxe"), Explore(rng.uniform(1, 4)), Collect("crafting_table")]
    stone = [Collect("cobblestone", rng.randint(3, 6)), Craft("stone_pickaxe"), Collect("crafting_table")]
    furnace = [Place("furnace"), Explore(rng.uniform(1, 5)), Smelt("sand", 1), Collect("furnace")]
    rest = [Eat(), Shelter(10)]
    parts = rng.choice((table + stone, stone, stone, furnace, rest))
    kit = draw_kit(rng, "crafting_table", "furnace", "stone_pickaxe", "bread", oak_planks=20, stick=8, sand=9)
    back = rng.choice((ReturnHome(), Collect("log"), Collect("dirt", 3)))
    return Drill([Explore(rng.uniform(1, 8)), *parts, back], 750, outdoors(rng, kit) | {"food": 15})


def mine(rng: random.Random, preview: Preview) -> Drill:
    """Ore, from a pocket underground with some more veins near it, or from the surface."""
    truth = preview()
    item = rng.choice(("iron_ore", "iron_ore", "iron_ore", "coal", "diamond", *ORES))
    deep = ORES[item] in ("gold_ore", "diamond_ore", "redstone_ore", "lapis_ore")
    kit = draw_kit(
        rng,
        "iron_pickaxe" if deep else "stone_pickaxe",
        "stone_sword",
        "crafting_table",
        stick=2,
        dirt=rng.choice((0, 5)),
    )
    start = outdoors(rng, kit)
    if rng.random() < 0.8:
        x, y, z = math.floor(truth.pos[0]), (12 if deep else 40) + rng.choice((0, 0, 0, 3, 9)), math.floor(truth.pos[2])
        laid = []
        for _ in range(rng.randint(4, 30)):
            corner = [x + rng.randint(-7, 6), y + rng.randint(-6, 2), z + rng.randint(-7, 6)]
            vein = ORES[item] if rng.random() < 0.5 else rng.choice([*ORES.values(), "gravel", "diorite"])
            laid.append({"from": corner, "to": [at + rng.randint(0, 1) for at in corner], "block": vein})
        wide = rng.choice((0, 0, 2, 4))
        laid.append({"from": [x - wide, y - 1, z - wide], "to": [x, y - 1, z], "block": "stone"})
        laid.append({"from": [x - wide, y, z - wide], "to": [x + wide, y + 1 + wide // 2, z + wide], "block": "air"})
        start |= {"blocks": laid, "pos": [x + 0.5, y, z + 0.5]}
    first = Collect(item, rng.randint(2, 8))
    options: list[Option] = [first, Craft("stone_pickaxe"), Collect("crafting_table"), Collect(item, 9)]
    return Drill(options, 600, start, unending("Obtain", mobs=rng.random() < 0.3))


def dig(rng: random.Random, preview: Preview) -> Drill:
    """One kind of block, among others like it."""
    item, block = rng.choice(
        [*ORES.items(), *ORES.items(), *((f"{wood}_log",) * 2 for wood in WOODS[:3]), ("sand",) * 2]
    )
    if rng.random() < 0.2:
        item = rng.choice(("dirt", "sand", "poppy", "dandelion", "wheat_seeds", "sugar_cane", "pumpkin", "oak_sapling"))
        return Drill([Collect(item, 6)], 250, outdoors(rng, draw_kit(rng, *draw_tools(rng))))
    yard = Yard(rng, clutter=3)
    for n in range(rng.randint(4, 12)):
        if item.endswith("_log"):
            yard.tree(yard.spot(3), item.removesuffix("_log") if n % 3 == 0 else rng.choice(WOODS))
        else:
            yard.post(block if n % 3 == 0 else rng.choice([*ORES.values(), "stone", "gravel"]), 2, "stone")
    return Drill([Collect(item, 3)], 300, yard.options(draw_kit(rng, "iron_pickaxe", *draw_tools(rng)), draw_time(rng)))

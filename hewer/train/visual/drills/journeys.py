"""Drills in getting about."""

import random

from hewer.core import blocks
from hewer.core.options import (
    Attack,
    Collect,
    Explore,
    GoTo,
    Option,
    Place,
    ReturnHome,
    Use,
)
from hewer.core.rules import ANIMALS, HOSTILES, WOODS
from hewer.envs.suite.arena import above, middle
from hewer.train.visual.drills.drill import (
    ORES,
    Drill,
    Preview,
    draw_blocks,
    draw_kit,
    draw_time,
    draw_tools,
    outdoors,
    spot_around,
    stand_in,
    unending,
)
from hewer.train.visual.drills.yard import CUBES, Yard


def travel(rng: random.Random, preview: Preview) -> Drill:
    """Journeys over open terrain."""
    x, z = spot_around(rng, preview().pos, 5, 60)
    spared = rng.choice((None, None, ("leaves",)))
    away = Explore(rng.uniform(10, 70), rng.choice((None, rng.uniform(-180, 180))), spare=spared)
    legs: list[Option] = [away, ReturnHome(spare=spared), GoTo(x, None, z), Explore(200)]
    return Drill(legs, 700, outdoors(rng, draw_kit(rng, *draw_tools(rng)[:1], **draw_blocks(rng))))


def tread(rng: random.Random, preview: Preview) -> Drill:
    """Journeys on which nothing may be broken, mostly through woods, where a way could so easily be cut."""
    spared = ("leaves",)
    legs: list[Option] = []
    for _ in range(4):
        away = Explore(rng.uniform(15, 60), rng.choice((None, rng.uniform(-180, 180))), spare=spared)
        legs += [away, ReturnHome(spare=spared)]
    if rng.random() < 0.3:
        legs.insert(0, Collect("log", 2))  # so that it has just been digging, and may stand in a tree
    start = outdoors(rng, draw_kit(rng, *draw_tools(rng)[: rng.randint(0, 2)], **draw_blocks(rng)))
    return Drill(legs, 700, start, unending(rng.choice(("Treechop", "Treechop", "Obtain"))))


def cacti(rng: random.Random, preview: Preview) -> Drill:
    """Journeys among cacti, which may begin hard against one."""
    yard = Yard(rng, rng.randint(7, 10), 0, "sand")
    places = [yard.spot(4) for _ in range(3)]
    feet = [yard.spot() for _ in range(rng.randint(5, 12))]
    for foot in feet:
        yard.fill(foot, above(foot, rng.randint(0, 2)), "cactus")
    spared = rng.choice((None, ("leaves",)))
    options: list[Option] = [*(GoTo(x, y, z, 1, spare=spared) for x, y, z in map(middle, places)), Collect("log")]
    start = yard.options(draw_kit(rng, *draw_tools(rng)[:1]), draw_time(rng))
    if rng.random() < 0.6:
        x, y, z = middle(rng.choice(feet))
        dx, dz = rng.choice(blocks.SIDES)
        start["pos"] = [x + 0.78 * dx, y, z + 0.78 * dz]
    return Drill(options, 200, start)


def cross(rng: random.Random, preview: Preview) -> Drill:
    """A barrier between the player and a place."""
    yard = Yard(rng, 12, 0)
    kind = rng.choice(("lava", "lava", "lava", "trench", "water", "bank", "wall", "cliff"))
    span, beyond = yard.barrier(kind)
    block = rng.choice(("dirt", "cobblestone", "sandstone", "oak_planks"))
    bridge = [Place(block, *cell) for cell in span] if kind == "lava" and rng.random() < 0.45 else []
    kit = draw_kit(rng, *draw_tools(rng), **{block: len(bridge) or 16})
    return Drill([*bridge, stand_in(beyond), ReturnHome()], 500, yard.options(kit, draw_time(rng)))


def gallery(rng: random.Random, preview: Preview) -> Drill:
    """A walk through a yard or a cave that is crowded with what is rare elsewhere: mobs, ores and stations."""
    yard = Yard(rng, 9, 0)
    cave = rng.random() < 0.35
    if cave:
        yard.boxes.append({"from": [-10, 62, -10], "to": [10, 68, 10], "block": "stone"})
        yard.boxes.append({"from": [-9, 64, -9], "to": [9, 65 + rng.randint(0, 1), 9], "block": "air"})
    things = [*ORES.values(), "iron_ore", "emerald_ore", "crafting_table", "crafting_table", "furnace", "chest"]
    for _ in range(rng.randint(2, 8)):
        yard.mob(rng.choice((*ANIMALS, *ANIMALS, *HOSTILES)), yard.spot(3, clear=0))
    for _ in range(10):
        if cave:
            x, y, z = yard.spot(clear=0)
            yard.fill((x, y, z), (x, y + 2, z), "stone")
            yard.put((x, y + rng.randint(0, 1), z), rng.choice(things))
            yard.put(above(yard.spot(clear=0), -1), rng.choice(things[:10]))
        elif rng.random() < 0.15:
            yard.tree(yard.spot(3, clear=0), rng.choice(WOODS))
        else:
            yard.put(yard.spot(clear=0), rng.choice((*things, *things, *CUBES[::3])))
    options: list[Option] = [stand_in(yard.spot(clear=0), 1.5) for _ in range(3)]
    options.insert(rng.randint(0, 3), rng.choice((Attack(rng.choice(ANIMALS)), Collect("iron_ore"), Use("furnace"))))
    return Drill(options, 120, yard.options(draw_kit(rng, "stone_sword", "stone_pickaxe"), draw_time(rng)))

"""Drills on single cells: aiming, building and farming."""

import itertools
import random

from hewer.core.blueprints import BLUEPRINTS
from hewer.core.options import (
    Build,
    Collect,
    Craft,
    Deposit,
    Dig,
    Option,
    Place,
    ReturnHome,
    Use,
)
from hewer.core.options.look import Look
from hewer.core.rules import ITEMS
from hewer.envs.suite.arena import above
from hewer.train.visual.drills.drill import (
    Drill,
    Preview,
    draw_blocks,
    draw_kit,
    draw_time,
    draw_tools,
)
from hewer.train.visual.drills.yard import CROPS, CUBES, Yard

_PLACEABLE = tuple(name for name in CUBES if name in ITEMS and name not in ("chest", "furnace"))


def aim(rng: random.Random, preview: Preview) -> Drill:
    """Cells to break, open, cap and look at, of which a few are empty or cannot be broken."""
    yard = Yard(rng)
    block = rng.choice(_PLACEABLE)
    options: list[Option] = []
    for _ in range(5):
        act = rng.choice(("dig", "dig", "wall", "wall", "chest", "chest", "cap", "cap", "station", "look", "nothing"))
        if act == "wall":
            options += [Dig(*cell) for cell in rng.sample(yard.wall(rng.choice(CUBES)), 2)]
        elif act == "chest":
            x, y, z = yard.post("chest", 3)
            options.append(Deposit("flint", 1, x=x, y=y, z=z))
        elif act == "cap":
            options.append(Place(rng.choice(("torch", block)), *above(yard.post())))
        elif act == "station":
            station = rng.choice(("crafting_table", "furnace", "chest", "oak_fence_gate"))
            yard.put(yard.spot(), station)
            options.append(Craft("iron_hoe") if station == "crafting_table" else Use(station))
        elif act == "look":
            options.append(
                rng.choice((Look(*yard.post()), Look(yaw=rng.uniform(-180, 180), pitch=rng.uniform(-88, 88))))
            )
        elif act == "nothing":
            options.append(
                rng.choice((Dig(*yard.spot()), Dig(*yard.post("bedrock")), Place(block, *yard.post(tallest=2))))
            )
        else:
            options.append(Dig(*rng.choice((yard.post(), yard.post(), above(yard.spot(), -1)))))
    kit = draw_kit(
        rng, *draw_tools(rng), "iron_pickaxe", flint=9, torch=9, stick=9, iron_ingot=9, **{block: 7} | draw_blocks(rng)
    )
    return Drill(options, 600, yard.options(kit, draw_time(rng)))


def build(rng: random.Random, preview: Preview) -> Drill:
    """Stacks of blocks, a blueprint, or a torch inside a shed."""
    yard = Yard(rng, clutter=2)
    materials = rng.sample(_PLACEABLE, 2)
    kit = draw_kit(rng, *draw_tools(rng), "oak_door", torch=3, **dict.fromkeys(materials, 20) | {"cobblestone": 64})
    kind = rng.random()
    if kind < 0.3:
        inside, _ = yard.shed(rng.randint(2, 3), rng.choice(("air", "air", "oak_door")))
        return Drill([Place("torch", *inside), ReturnHome()], 400, yard.options(kit, draw_time(rng)))
    x, y, z = yard.spot(3, clear=3)
    if kind < 0.4:
        return Drill([Build(rng.choice(list(BLUEPRINTS)), x, y, z)], 1000, yard.options(kit, draw_time(rng)))
    columns = rng.sample(list(itertools.product(range(x - 1, x + 2), range(z - 1, z + 2))), rng.randint(2, 6))
    cells = [
        (i, y + up, k, rng.choice(materials)) for i, k in columns for up in range(rng.choice((1, 1, 2, 2, 3, 3, 4)))
    ]
    if rng.random() < 0.3:
        yard.put(cells[0][:3], rng.choice(CUBES))
    return Drill([Build(cells=tuple(cells))], 600, yard.options(kit, draw_time(rng)))


def farm(rng: random.Random, preview: Preview) -> Drill:
    """Cells of a mixed field to reap, sow and feed; soil to till; and water to scoop."""
    yard = Yard(rng, clutter=2)
    plants = yard.field()
    options: list[Option] = []
    for (x, y, z), crop in rng.sample(list(plants.items()), 4):
        sow = Place(rng.choice(list(CROPS.values())), x, y, z)
        options += (
            [sow]
            if crop == "air"
            else rng.choice(([Dig(x, y, z), sow], [Dig(x, y, z), sow], [Use(None, "bone_meal", x, y, z)]))
        )
    x, y, z = yard.put(above(yard.spot(), -1), "dirt")
    chores: list[list[Option]] = [
        [Use(None, "iron_hoe", x, y, z), Place("carrot", x, y + 1, z)],
        [Use("water", "bucket")],
        [Collect("wheat", 2)],
    ]
    kit = draw_kit(rng, "iron_hoe", "bucket", bone_meal=4, **dict.fromkeys(CROPS.values(), 4))
    return Drill([*rng.choice(chores), *options], 500, yard.options(kit, draw_time(rng)))

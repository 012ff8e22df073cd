"""Drills with monsters and animals."""

import random

from hewer.core.options import (
    Attack,
    Collect,
    Dig,
    Flee,
    GoTo,
    Option,
    Use,
    Wait,
)
from hewer.core.rules import ANIMALS, HOSTILES
from hewer.train.visual.drills.drill import (
    MIDNIGHT,
    Drill,
    Preview,
    draw_kit,
    draw_time,
    ground_level,
    outdoors,
    spot_around,
    stand_in,
    unending,
)
from hewer.train.visual.drills.yard import Yard


def fight(rng: random.Random, preview: Preview) -> Drill:
    """Monsters by night, in the open or in a room."""
    kinds = rng.choices(HOSTILES, k=rng.choice((1, 1, 2, 3)))
    kit = draw_kit(rng, rng.choice(("stone_sword", "stone_sword", "iron_sword", "wooden_sword", "iron_axe")))
    options: list[Option] = [Attack(rng.choice(("monster", "monster", kind))) for kind in kinds]
    if rng.random() < 0.4:
        truth = preview()
        spots = [spot_around(rng, truth.pos, 4, 12) for _ in kinds]
        start = outdoors(rng, kit) | {"time": MIDNIGHT}
        start["entities"] = [
            {"type": kind, "pos": [x, ground_level(truth, x, z), z]} for kind, (x, z) in zip(kinds, spots, strict=True)
        ]
        return Drill(options, 300, start)
    yard = Yard(rng, 12, 0)
    if rng.random() < 0.35:
        (x, y, z), door = yard.shed(4, "oak_door")
        for n, kind in enumerate(kinds):
            yard.mob(kind, (x + n - 1, y, z))
        options = [Dig(*door), *options, stand_in((x, y, z)), *options]
    else:
        for kind in kinds:
            yard.mob(kind, yard.spot(4))
    for _ in range(rng.randint(0, 6)):
        yard.put(yard.spot(), "torch")
    return Drill(options, 400, yard.options(kit, MIDNIGHT))


def ambush(rng: random.Random, preview: Preview) -> Drill:
    """Other work, with a monster near."""
    truth = preview()
    x, z = spot_around(rng, truth.pos, 4, 12)
    start = outdoors(rng, draw_kit(rng, "stone_sword", "stone_pickaxe")) | {"time": MIDNIGHT}
    start["entities"] = [{"type": rng.choice(HOSTILES), "pos": [x, ground_level(truth, x, z), z]}]
    work = rng.choice(
        (Collect("log", 9), Collect("cobblestone", 9), Wait(200), Flee(16), GoTo(2 * x - truth.pos[0], None, z))
    )
    return Drill([work, Attack()], 200, start, unending("Obtain", mobs=True))


def hunt(rng: random.Random, preview: Preview) -> Drill:
    """One animal, among others that are as likely to be nearer."""
    kind = rng.choice(ANIMALS)
    herd = [kind, *rng.choices(ANIMALS, k=rng.randint(1, 5))]
    kit = draw_kit(rng, rng.choice(("stone_sword", "iron_sword")), "shears", "bucket")
    meat = {"cow": "beef", "pig": "porkchop", "sheep": "mutton", "chicken": "chicken"}[kind]
    options = [Attack(kind), Attack(kind), Collect(meat), Use(kind, "shears" if kind == "sheep" else "bucket")]
    option = rng.choice(options[: 4 if kind in ("cow", "sheep") else 3])
    if rng.random() < 0.4:
        truth = preview()
        spots = [spot_around(rng, truth.pos, 3, 18) for _ in herd]
        mobs = [
            {"type": one, "pos": [x, ground_level(truth, x, z), z]} for one, (x, z) in zip(herd, spots, strict=True)
        ]
        return Drill([option, Attack("animal")], 350, outdoors(rng, kit) | {"entities": mobs})
    yard = Yard(rng, rng.randint(10, 16), 4)
    stalled = rng.random() < 0.4
    ids = []
    for one in herd:
        x, y, z = yard.spot(3, clear=1 + stalled)
        if stalled:
            yard.fill((x - 1, y, z - 1), (x + 1, y, z + 1), "oak_fence")
        ids.append(((x, y, z), yard.mob(one, yard.put((x, y, z), "air"))))
    if stalled:
        cell, id_ = ids[0]
        aimed = Use(item=option.item, id=id_) if isinstance(option, Use) else Attack(id=id_)
        return Drill([stand_in(cell, 2.5), aimed], 300, yard.options(kit, draw_time(rng)))
    return Drill([option, Attack(herd[1]), Attack("monster")], 350, yard.options(kit, draw_time(rng)))

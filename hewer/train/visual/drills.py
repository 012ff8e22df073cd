"""Short exercises, each a generated world, a kit and some options to carry out."""

import itertools
import math
import random
from collections.abc import Callable
from typing import Any, NamedTuple

from hewer.core import blocks
from hewer.core.blueprints import BLUEPRINTS
from hewer.core.errors import HewerError, choose
from hewer.core.geometry import Cell
from hewer.core.options import (
    Attack,
    Build,
    Collect,
    Craft,
    Deposit,
    Dig,
    Eat,
    Explore,
    Flee,
    GoTo,
    Option,
    Place,
    ReturnHome,
    Shelter,
    Smelt,
    Use,
    Wait,
)
from hewer.core.options.look import Look
from hewer.core.rules import ANIMALS, HEIGHT, HOSTILES, ITEMS, WOODS
from hewer.envs.suite.arena import NoRoom, above, middle
from hewer.envs.suite.catalogue import FAMILIES
from hewer.envs.tasks import Task, make_task
from hewer.planners.solver.planner import Solver
from hewer.train.visual.rollouts import CHECK_SEED, FIRST_SEED, Assignment, ListPlanner, Rollouts
from hewer.train.visual.scenes import CROPS, CUBES, Yard
from hewer.world.truth import Truth

_ORES = {"coal": "coal_ore", "iron_ore": "iron_ore", "gold_ore": "gold_ore", "diamond": "diamond_ore"}
_ORES |= {"redstone": "redstone_ore", "lapis_lazuli": "lapis_ore", "granite": "granite", "andesite": "andesite"}
_FOOTING = (blocks.SOLID & ~blocks.LEAVES) | blocks.FLUID
_CLUTTER = ("oak_log", "spruce_log", "oak_planks", "stick", "oak_sapling", "wheat_seeds", "feather", "bone", "coal")
_PLACEABLE = tuple(name for name in CUBES if name in ITEMS and name not in ("chest", "furnace"))
_UNENDING: dict[str, dict[str, Any]] = {"Treechop": {"logs": 2000}, "Obtain": {"item": "diamond_block"}}
_MIDNIGHT = 18_000


def unending(task: str, **settings: Any) -> Task:
    """One of the tasks that drills are played in, with a goal that no drill reaches."""
    return make_task(task, _UNENDING[task] | settings)


class Drill(NamedTuple):
    """The options to carry out, a time limit in ticks, and the options of `reset`."""

    options: list[Option]
    ticks: int
    start: dict[str, Any]
    task: Task | None = None
    """With no options, the solver plays it."""


Preview = Callable[[], Truth]
"""Makes the drill's world as the Obtain task would, and gives the truth of its first tick."""


def _kit(rng: random.Random, *kit: str | None, **counted: int) -> dict[str, int]:
    """The hand and the hotbar are in the frame, so what they hold must vary."""
    stacks = [*(dict.fromkeys((*filter(None, kit), *rng.sample(_CLUTTER, rng.randint(0, 3))), 1) | counted).items()]
    return {item: n for item, n in rng.sample(stacks, len(stacks)) if n}


def _tools(rng: random.Random) -> list[str]:
    tier = rng.choice(("stone", "iron", "iron", "diamond"))
    return [f"{tier}_{kind}" for kind in ("pickaxe", "axe", "shovel", "sword") if rng.random() < 0.85]


def _spare_blocks(rng: random.Random) -> dict[str, int]:
    return {rng.choice(("dirt", "dirt", "cobblestone", "granite")): rng.choice((0, 6, 20, 20))}


def _time(rng: random.Random) -> int:
    return rng.choice((0, 0, 3000, 6000, 9000, _MIDNIGHT, rng.randrange(24_000)))


def _outdoors(rng: random.Random, inventory: dict[str, int]) -> dict[str, Any]:
    return {"inventory": inventory, "time": _time(rng), "yaw": rng.uniform(-180, 180)}


def _around(rng: random.Random, pos: Any, near: float, far: float) -> tuple[float, float]:
    angle = rng.uniform(0, math.tau)
    distance = rng.uniform(near, far)
    return pos[0] + distance * math.sin(angle), pos[2] + distance * math.cos(angle)


def _ground(truth: Truth, x: float, z: float) -> int:
    top = math.floor(truth.pos[1]) + 4
    return next((y + 1 for y in range(top, top - 12, -1) if blocks.SOLID[truth.state_at(x, y, z)]), top - 4)


def _stand_in(cell: Cell, within: float = 0.5) -> GoTo:
    x, y, z = middle(cell)
    return GoTo(x, y, z, within)


def chop(rng: random.Random, preview: Preview) -> Drill:
    """Trees, with or without an axe."""
    axe = rng.choice(("iron_axe", "iron_axe", "iron_axe", "stone_axe", None))
    task = unending(rng.choice(("Treechop", "Treechop", "Obtain")))
    return Drill([Collect("log", 64)], 500, _outdoors(rng, _kit(rng, axe)), task)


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
    start = _outdoors(rng, _kit(rng, rng.choice(("iron_axe", None))))
    if site := _building(truth):
        x, z = _around(rng, (site[0], 0, site[1]), 5, 16)
        y = next(y for y in range(HEIGHT - 1, 0, -1) if _FOOTING[truth.state_at(x, y, z)]) + 1
        facing = math.degrees(math.atan2(x - site[0], site[1] - z)) + rng.uniform(-40, 40)
        start |= {"pos": [math.floor(x) + 0.5, y, math.floor(z) + 0.5], "yaw": (facing + 180) % 360 - 180}
    return Drill([Collect("log", 64)], 200, start)


def travel(rng: random.Random, preview: Preview) -> Drill:
    """Journeys over open terrain."""
    x, z = _around(rng, preview().pos, 5, 60)
    spared = rng.choice((None, None, ("leaves",)))
    away = Explore(rng.uniform(10, 70), rng.choice((None, rng.uniform(-180, 180))), spare=spared)
    legs: list[Option] = [away, ReturnHome(spare=spared), GoTo(x, None, z), Explore(200)]
    return Drill(legs, 700, _outdoors(rng, _kit(rng, *_tools(rng)[:1], **_spare_blocks(rng))))


def workshop(rng: random.Random, preview: Preview) -> Drill:
    """A table put down and taken back, stone dug for, a furnace or a shelter, and a climb out of the shaft."""
    table = [Craft("wooden_pickaxe"), Explore(rng.uniform(1, 4)), Collect("crafting_table")]
    stone = [Collect("cobblestone", rng.randint(3, 6)), Craft("stone_pickaxe"), Collect("crafting_table")]
    furnace = [Place("furnace"), Explore(rng.uniform(1, 5)), Smelt("sand", 1), Collect("furnace")]
    rest = [Eat(), Shelter(10)]
    parts = rng.choice((table + stone, stone, stone, furnace, rest))
    kit = _kit(rng, "crafting_table", "furnace", "stone_pickaxe", "bread", oak_planks=20, stick=8, sand=9)
    back = rng.choice((ReturnHome(), Collect("log"), Collect("dirt", 3)))
    return Drill([Explore(rng.uniform(1, 8)), *parts, back], 750, _outdoors(rng, kit) | {"food": 15})


def mine(rng: random.Random, preview: Preview) -> Drill:
    """Ore, from a pocket underground with some more veins near it, or from the surface."""
    truth = preview()
    item = rng.choice(("iron_ore", "iron_ore", "iron_ore", "coal", "diamond", *_ORES))
    deep = _ORES[item] in ("gold_ore", "diamond_ore", "redstone_ore", "lapis_ore")
    kit = _kit(
        rng,
        "iron_pickaxe" if deep else "stone_pickaxe",
        "stone_sword",
        "crafting_table",
        stick=2,
        dirt=rng.choice((0, 5)),
    )
    start = _outdoors(rng, kit)
    if rng.random() < 0.8:
        x, y, z = math.floor(truth.pos[0]), (12 if deep else 40) + rng.choice((0, 0, 0, 3, 9)), math.floor(truth.pos[2])
        laid = []
        for _ in range(rng.randint(4, 30)):
            corner = [x + rng.randint(-7, 6), y + rng.randint(-6, 2), z + rng.randint(-7, 6)]
            vein = _ORES[item] if rng.random() < 0.5 else rng.choice([*_ORES.values(), "gravel", "diorite"])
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
        [*_ORES.items(), *_ORES.items(), *((f"{wood}_log",) * 2 for wood in WOODS[:3]), ("sand",) * 2]
    )
    if rng.random() < 0.2:
        item = rng.choice(("dirt", "sand", "poppy", "dandelion", "wheat_seeds", "sugar_cane", "pumpkin", "oak_sapling"))
        return Drill([Collect(item, 6)], 250, _outdoors(rng, _kit(rng, *_tools(rng))))
    yard = Yard(rng, clutter=3)
    for n in range(rng.randint(4, 12)):
        if item.endswith("_log"):
            yard.tree(yard.spot(3), item.removesuffix("_log") if n % 3 == 0 else rng.choice(WOODS))
        else:
            yard.post(block if n % 3 == 0 else rng.choice([*_ORES.values(), "stone", "gravel"]), 2, "stone")
    return Drill([Collect(item, 3)], 300, yard.options(_kit(rng, "iron_pickaxe", *_tools(rng)), _time(rng)))


def fight(rng: random.Random, preview: Preview) -> Drill:
    """Monsters by night, in the open or in a room."""
    kinds = rng.choices(HOSTILES, k=rng.choice((1, 1, 2, 3)))
    kit = _kit(rng, rng.choice(("stone_sword", "stone_sword", "iron_sword", "wooden_sword", "iron_axe")))
    options: list[Option] = [Attack(rng.choice(("monster", "monster", kind))) for kind in kinds]
    if rng.random() < 0.4:
        truth = preview()
        spots = [_around(rng, truth.pos, 4, 12) for _ in kinds]
        start = _outdoors(rng, kit) | {"time": _MIDNIGHT}
        start["entities"] = [
            {"type": kind, "pos": [x, _ground(truth, x, z), z]} for kind, (x, z) in zip(kinds, spots, strict=True)
        ]
        return Drill(options, 300, start)
    yard = Yard(rng, 12, 0)
    if rng.random() < 0.35:
        (x, y, z), door = yard.shed(4, "oak_door")
        for n, kind in enumerate(kinds):
            yard.mob(kind, (x + n - 1, y, z))
        options = [Dig(*door), *options, _stand_in((x, y, z)), *options]
    else:
        for kind in kinds:
            yard.mob(kind, yard.spot(4))
    for _ in range(rng.randint(0, 6)):
        yard.put(yard.spot(), "torch")
    return Drill(options, 400, yard.options(kit, _MIDNIGHT))


def ambush(rng: random.Random, preview: Preview) -> Drill:
    """Other work, with a monster near."""
    truth = preview()
    x, z = _around(rng, truth.pos, 4, 12)
    start = _outdoors(rng, _kit(rng, "stone_sword", "stone_pickaxe")) | {"time": _MIDNIGHT}
    start["entities"] = [{"type": rng.choice(HOSTILES), "pos": [x, _ground(truth, x, z), z]}]
    work = rng.choice(
        (Collect("log", 9), Collect("cobblestone", 9), Wait(200), Flee(16), GoTo(2 * x - truth.pos[0], None, z))
    )
    return Drill([work, Attack()], 200, start, unending("Obtain", mobs=True))


def hunt(rng: random.Random, preview: Preview) -> Drill:
    """One animal, among others that are as likely to be nearer."""
    kind = rng.choice(ANIMALS)
    herd = [kind, *rng.choices(ANIMALS, k=rng.randint(1, 5))]
    kit = _kit(rng, rng.choice(("stone_sword", "iron_sword")), "shears", "bucket")
    meat = {"cow": "beef", "pig": "porkchop", "sheep": "mutton", "chicken": "chicken"}[kind]
    options = [Attack(kind), Attack(kind), Collect(meat), Use(kind, "shears" if kind == "sheep" else "bucket")]
    option = rng.choice(options[: 4 if kind in ("cow", "sheep") else 3])
    if rng.random() < 0.4:
        truth = preview()
        spots = [_around(rng, truth.pos, 3, 18) for _ in herd]
        mobs = [{"type": one, "pos": [x, _ground(truth, x, z), z]} for one, (x, z) in zip(herd, spots, strict=True)]
        return Drill([option, Attack("animal")], 350, _outdoors(rng, kit) | {"entities": mobs})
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
        return Drill([_stand_in(cell, 2.5), aimed], 300, yard.options(kit, _time(rng)))
    return Drill([option, Attack(herd[1]), Attack("monster")], 350, yard.options(kit, _time(rng)))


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
    kit = _kit(
        rng, *_tools(rng), "iron_pickaxe", flint=9, torch=9, stick=9, iron_ingot=9, **{block: 7} | _spare_blocks(rng)
    )
    return Drill(options, 600, yard.options(kit, _time(rng)))


def build(rng: random.Random, preview: Preview) -> Drill:
    """Stacks of blocks, a blueprint, or a torch inside a shed."""
    yard = Yard(rng, clutter=2)
    materials = rng.sample(_PLACEABLE, 2)
    kit = _kit(rng, *_tools(rng), "oak_door", torch=3, **dict.fromkeys(materials, 20) | {"cobblestone": 64})
    kind = rng.random()
    if kind < 0.3:
        inside, _ = yard.shed(rng.randint(2, 3), rng.choice(("air", "air", "oak_door")))
        return Drill([Place("torch", *inside), ReturnHome()], 400, yard.options(kit, _time(rng)))
    x, y, z = yard.spot(3, clear=3)
    if kind < 0.4:
        return Drill([Build(rng.choice(list(BLUEPRINTS)), x, y, z)], 1000, yard.options(kit, _time(rng)))
    columns = rng.sample(list(itertools.product(range(x - 1, x + 2), range(z - 1, z + 2))), rng.randint(2, 6))
    cells = [
        (i, y + up, k, rng.choice(materials)) for i, k in columns for up in range(rng.choice((1, 1, 2, 2, 3, 3, 4)))
    ]
    if rng.random() < 0.3:
        yard.put(cells[0][:3], rng.choice(CUBES))
    return Drill([Build(cells=tuple(cells))], 600, yard.options(kit, _time(rng)))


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
    kit = _kit(rng, "iron_hoe", "bucket", bone_meal=4, **dict.fromkeys(CROPS.values(), 4))
    return Drill([*rng.choice(chores), *options], 500, yard.options(kit, _time(rng)))


def cross(rng: random.Random, preview: Preview) -> Drill:
    """A barrier between the player and a place."""
    yard = Yard(rng, 12, 0)
    kind = rng.choice(("lava", "lava", "lava", "trench", "water", "bank", "wall", "cliff"))
    span, beyond = yard.barrier(kind)
    block = rng.choice(("dirt", "cobblestone", "sandstone", "oak_planks"))
    bridge = [Place(block, *cell) for cell in span] if kind == "lava" and rng.random() < 0.45 else []
    kit = _kit(rng, *_tools(rng), **{block: len(bridge) or 16})
    return Drill([*bridge, _stand_in(beyond), ReturnHome()], 500, yard.options(kit, _time(rng)))


def gallery(rng: random.Random, preview: Preview) -> Drill:
    """A walk through a yard or a cave that is crowded with what is rare elsewhere: mobs, ores and stations."""
    yard = Yard(rng, 9, 0)
    cave = rng.random() < 0.35
    if cave:
        yard.boxes.append({"from": [-10, 62, -10], "to": [10, 68, 10], "block": "stone"})
        yard.boxes.append({"from": [-9, 64, -9], "to": [9, 65 + rng.randint(0, 1), 9], "block": "air"})
    things = [*_ORES.values(), "iron_ore", "emerald_ore", "crafting_table", "crafting_table", "furnace", "chest"]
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
    options: list[Option] = [_stand_in(yard.spot(clear=0), 1.5) for _ in range(3)]
    options.insert(rng.randint(0, 3), rng.choice((Attack(rng.choice(ANIMALS)), Collect("iron_ore"), Use("furnace"))))
    return Drill(options, 120, yard.options(_kit(rng, "stone_sword", "stone_pickaxe"), _time(rng)))


def suite(rng: random.Random, preview: Preview) -> Drill:
    """A task of the suite's first three levels, on a training seed."""
    name = f"{rng.choice(list(FAMILIES))}/{rng.choice((1, 1, 2, 2, 2, 3))}"
    return Drill([], 900, {}, make_task(name, {}))


DRILLS = {
    drill.__name__: drill
    for drill in (
        chop,
        spare,
        travel,
        workshop,
        mine,
        dig,
        fight,
        ambush,
        hunt,
        aim,
        build,
        farm,
        cross,
        gallery,
        suite,
    )
}
WEIGHTS: dict[str, float] = {"chop": 6, "spare": 3, "travel": 3, "workshop": 4, "mine": 5, "dig": 3, "fight": 5}
WEIGHTS |= {"ambush": 2, "hunt": 5, "aim": 6, "build": 5, "farm": 3, "cross": 5, "gallery": 3, "suite": 14}


def checked_weights(drills: dict[str, float]) -> dict[str, float]:
    """A stage's `drills`."""
    if min(drills.values(), default=0) < 0 or not any(drills.values()):
        raise HewerError("give each drill a weight of 0 or more, and one at least more than 0")
    return {choose("drill", name, DRILLS): weight for name, weight in drills.items()}


def draw_drill(
    rng: random.Random, weights: dict[str, float], rollouts: Rollouts, row: int, seed: int | None = None
) -> Assignment:
    """An episode for one of a batch's worlds, by default on a training seed."""
    world_seed = rng.randrange(FIRST_SEED, CHECK_SEED) if seed is None else seed

    def preview() -> Truth:
        rollouts.envs.reset_world(row, world_seed, task=unending("Obtain"))
        return rollouts.envs.episodes[row].truth

    (name,) = rng.choices(list(weights), list(weights.values()))
    while True:
        try:
            drill = DRILLS[name](rng, preview)
            break
        except NoRoom:
            continue
    planner = ListPlanner(drill.options) if drill.options else Solver()
    return Assignment(planner, world_seed, drill.ticks, drill.start, drill.task or unending("Obtain"), name=name)

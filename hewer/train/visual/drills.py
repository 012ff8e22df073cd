"""Short exercises for DAgger, each a world, a kit and something to do."""

import itertools
import math
import random
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from hewer.core import blocks
from hewer.core.options import Attack, Collect, Craft, Explore, GoTo, Option, Place, ReturnHome, Smelt
from hewer.core.rules import ANIMALS, HEIGHT, HOSTILES
from hewer.envs.tasks import Task, make_task
from hewer.world.truth import Truth

_ORES = {"coal": "coal_ore", "iron_ore": "iron_ore", "gold_ore": "gold_ore", "diamond": "diamond_ore"}
_FOOTING = (blocks.SOLID & ~blocks.LEAVES) | blocks.FLUID
_CLUTTER = ("oak_log", "spruce_log", "birch_log", "oak_planks", "stick", "oak_sapling", "wheat_seeds")
_UNENDING: dict[str, dict[str, Any]] = {"Treechop": {"logs": 2000}, "Obtain": {"item": "diamond_block"}}


def unending(task: str) -> Task:
    """One of the tasks that drills are played in, with a goal that no drill reaches."""
    return make_task(task, _UNENDING[task])


@dataclass
class Drill:
    """A task, the options to carry out in it, and a time limit in ticks."""

    task: str
    options: list[Option]
    ticks: int
    start: dict[str, Any] = field(default_factory=dict)
    """The options of `reset`."""


Preview = Callable[[], Truth]
"""Makes the drill's world as the Obtain task would, and gives the truth of its first tick."""


def _start(rng: random.Random, *kit: str | None, **counted: int) -> dict[str, Any]:
    """The hand and the hotbar are in the frame, so what they hold must vary."""
    held = [*filter(None, kit), *rng.sample(_CLUTTER, rng.randint(0, 3))]
    inventory = dict.fromkeys(held, 1) | counted
    time = rng.choice((0, 0, 3000, 6000, 9000, rng.randrange(24_000)))
    return {"inventory": inventory, "time": time, "yaw": rng.uniform(-180, 180)}


def _around(rng: random.Random, pos: Any, near: float, far: float) -> tuple[float, float]:
    angle = rng.uniform(0, math.tau)
    distance = rng.uniform(near, far)
    return pos[0] + distance * math.sin(angle), pos[2] + distance * math.cos(angle)


def _ground(truth: Truth, x: float, z: float) -> int:
    top = math.floor(truth.pos[1]) + 4
    return next((y + 1 for y in range(top, top - 12, -1) if blocks.SOLID[truth.state_at(x, y, z)]), top - 4)


def chop(rng: random.Random, preview: Preview) -> Drill:
    axe = rng.choice(("iron_axe", "iron_axe", "stone_axe", None, None))
    return Drill(rng.choice(("Treechop", "Obtain")), [Collect("log", 64)], 450 if axe else 700, _start(rng, axe))


def _building(truth: Truth) -> tuple[int, int] | None:
    """The middle of a generated structure, if there is one not far off."""
    x, z = (math.floor(at) >> 4 for at in truth.pos[::2])
    for cx, cz in itertools.product(range(x - 8, x + 8), range(z - 8, z + 8)):
        if truth.holds_building(cx, cz):
            return 16 * cx + 8, 16 * cz + 8
    return None


def spare(rng: random.Random, preview: Preview) -> Drill:
    """Logs are wanted, and the nearest are part of a building."""
    truth = preview()
    start = _start(rng, rng.choice(("iron_axe", None, None)))
    if site := _building(truth):
        x, z = _around(rng, (site[0], 0, site[1]), 7, 20)
        y = next(y for y in range(HEIGHT - 1, 0, -1) if _FOOTING[truth.state_at(x, y, z)]) + 1
        if not blocks.SOLID[[truth.state_at(x, y + up, z) for up in (0, 1)]].any():
            facing = math.degrees(math.atan2(x - site[0], site[1] - z)) + rng.uniform(-30, 30)
            start |= {"pos": [math.floor(x) + 0.5, y, math.floor(z) + 0.5], "yaw": (facing + 180) % 360 - 180}
    return Drill("Obtain", [Collect("log", 64)], 130, start)


def travel(rng: random.Random, preview: Preview) -> Drill:
    x, z = _around(rng, preview().pos, 5, 20)
    legs: list[Option] = [Explore(rng.uniform(10, 70)), ReturnHome(), GoTo(x, None, z), Explore(200)]
    return Drill("Obtain", legs, 600, _start(rng, dirt=5) if rng.random() < 0.4 else _start(rng))


def _maybe_wander(rng: random.Random, distance: int) -> list[Option]:
    return [Explore(distance)] if rng.random() < 0.5 else []


def workshop(rng: random.Random, preview: Preview) -> Drill:
    """A table put down and taken back, stone dug for, a furnace used, and a climb out of the shaft."""
    table = [Craft("wooden_pickaxe"), *_maybe_wander(rng, 3), Collect("crafting_table")]
    stone = [Collect("cobblestone", rng.randint(3, 6)), Craft("stone_pickaxe"), Collect("crafting_table")]
    furnace = [Place("furnace"), *_maybe_wander(rng, 4), Smelt("sand", 9), Collect("furnace")]
    parts = rng.choice((table + stone, table + stone, stone, furnace))
    kit = ("crafting_table", "furnace", None if parts[0] is table[0] else "wooden_pickaxe")
    start = _start(rng, *kit, oak_planks=20, stick=8, sand=9)
    return Drill("Obtain", [Explore(rng.uniform(1, 8)), *parts, ReturnHome()], 330 if parts is furnace else 700, start)


def _quarry(rng: random.Random, block: str) -> list[dict[str, Any]]:
    """Ore and sand are seldom in view at a world's start, so this builds ground where they are."""

    def box(x: int, y: int, z: int, side: int, high: int, name: str) -> dict[str, Any]:
        return {"from": [x, y, z], "to": [x + side - 1, y + high - 1, z + side - 1], "block": name}

    scene = [box(-40, 54, -40, 81, 9, "stone"), box(-40, 63, -40, 81, 1, rng.choice(("stone", "grass_block")))]
    for _ in range(45):
        x, z = (math.floor(at) for at in _around(rng, (0, 0, 0), 5, 22))
        side = rng.randint(2, 3)
        high = rng.randint(1, 3)
        scene.append(box(x, 64, z, side, high, rng.choice(("stone", "stone", "stone", "dirt", "andesite"))))
        vein = block if rng.random() < 0.6 else rng.choice([*_ORES.values(), "sand", "gravel"])
        scene.append(box(x + rng.randint(-1, 1), rng.randint(63, 64), z + rng.randint(-1, 1), 2, 2, vein))
    return scene


def dig(rng: random.Random, preview: Preview) -> Drill:
    item = rng.choice(("dirt", "dirt", "sand", "sand", "cobblestone", "coal", "iron_ore", *_ORES))
    tools = ["stone_shovel", None] if item in ("dirt", "sand") else ["iron_pickaxe", "diamond_pickaxe"]
    if item in ("coal", "iron_ore", "cobblestone"):
        tools.append("stone_pickaxe")
    start = _start(rng, rng.choice(tools))
    if item != "dirt" and not (item == "sand" and preview().biome in ("desert", "beach", "river")):
        start |= {"scene": _quarry(rng, _ORES.get(item, item.replace("cobble", ""))), "pos": [0.5, 64, 0.5]}
    return Drill("Obtain", [Collect(item, 8)], 250, start)


def fight(rng: random.Random, preview: Preview) -> Drill:
    truth = preview()
    kind = rng.choice((*ANIMALS, *HOSTILES))
    spots = [_around(rng, truth.pos, 3, 8) for _ in range(3 if kind in ANIMALS else 1)]
    start = _start(rng, rng.choice(("stone_sword", "wooden_sword", "iron_sword", None)))
    start["entities"] = [{"type": kind, "pos": [x, _ground(truth, x, z), z]} for x, z in spots]
    target = rng.choice((kind, "animal" if kind in ANIMALS else "monster"))
    return Drill("Obtain", [Attack(target)] * 2, 200 if kind in ANIMALS else 120, start)


DRILLS = {drill.__name__: drill for drill in (chop, travel, workshop, dig, fight, spare)}

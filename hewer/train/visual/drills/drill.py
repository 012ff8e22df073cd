"""What a drill is, and the random kits, times and places that drills are made of."""

import math
import random
from collections.abc import Callable
from typing import Any, NamedTuple

from hewer.core import blocks
from hewer.core.geometry import Cell
from hewer.core.options import (
    GoTo,
    Option,
)
from hewer.envs.suite.arena import middle
from hewer.envs.tasks import Task, make_task
from hewer.world.truth import Truth

ORES = {"coal": "coal_ore", "iron_ore": "iron_ore", "gold_ore": "gold_ore", "diamond": "diamond_ore"}
ORES |= {"redstone": "redstone_ore", "lapis_lazuli": "lapis_ore", "granite": "granite", "andesite": "andesite"}
_CLUTTER = ("oak_log", "spruce_log", "oak_planks", "stick", "oak_sapling", "wheat_seeds", "feather", "bone", "coal")
_UNENDING: dict[str, dict[str, Any]] = {"Treechop": {"logs": 2000}, "Obtain": {"item": "diamond_block"}}
MIDNIGHT = 18_000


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


def draw_kit(rng: random.Random, *kit: str | None, **counted: int) -> dict[str, int]:
    """The hand and the hotbar are in the frame, so what they hold must vary."""
    stacks = [*(dict.fromkeys((*filter(None, kit), *rng.sample(_CLUTTER, rng.randint(0, 3))), 1) | counted).items()]
    return {item: n for item, n in rng.sample(stacks, len(stacks)) if n}


def draw_tools(rng: random.Random) -> list[str]:
    tier = rng.choice(("stone", "iron", "iron", "diamond"))
    return [f"{tier}_{kind}" for kind in ("pickaxe", "axe", "shovel", "sword") if rng.random() < 0.85]


def draw_blocks(rng: random.Random) -> dict[str, int]:
    return {rng.choice(("dirt", "dirt", "cobblestone", "granite")): rng.choice((0, 6, 20, 20))}


def draw_time(rng: random.Random) -> int:
    return rng.choice((0, 0, 3000, 6000, 9000, MIDNIGHT, rng.randrange(24_000)))


def outdoors(rng: random.Random, inventory: dict[str, int]) -> dict[str, Any]:
    return {"inventory": inventory, "time": draw_time(rng), "yaw": rng.uniform(-180, 180)}


def spot_around(rng: random.Random, pos: Any, near: float, far: float) -> tuple[float, float]:
    angle = rng.uniform(0, math.tau)
    distance = rng.uniform(near, far)
    return pos[0] + distance * math.sin(angle), pos[2] + distance * math.cos(angle)


def ground_level(truth: Truth, x: float, z: float) -> int:
    top = math.floor(truth.pos[1]) + 4
    return next((y + 1 for y in range(top, top - 12, -1) if blocks.SOLID[truth.state_at(x, y, z)]), top - 4)


def stand_in(cell: Cell, within: float = 0.5) -> GoTo:
    x, y, z = middle(cell)
    return GoTo(x, y, z, within)

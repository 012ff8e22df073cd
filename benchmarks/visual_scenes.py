"""Two small generated tasks for `benchmarks/visual.py`. No drill is made by this code."""

import math
from typing import Any

from hewer.core.geometry import Cell
from hewer.core.rules import ANIMALS, HOSTILES
from hewer.envs.suite.arena import LEVEL, Arena, above
from hewer.envs.suite.draw import Draw

Scene = tuple[dict[str, Any], list[dict[str, Any]]]
"""A task's definition, and the options to carry out in it."""
_ORES = {"coal_ore": "coal", "iron_ore": "iron_ore", "gold_ore": "gold_ore", "diamond_ore": "diamond"}
_ALIKE = (ANIMALS, ("oak_log", "birch_log", "spruce_log"), tuple(_ORES))


def _cell(yaw: float, distance: float) -> Cell:
    return round(-distance * math.sin(math.radians(yaw))), LEVEL, round(distance * math.cos(math.radians(yaw)))


def look_alikes(seed: int, in_view: bool) -> Scene:
    """An animal, a tree or an ore is named. Two others of its sort are in view, and one at least is nearer.

    Out of view, the one named is 12 to 20 blocks off, behind the player and behind a wall. To touch another loses.
    """
    draw = Draw(f"look-alikes {in_view}", seed)
    wanted, *others = draw.sample(_ALIKE[seed % len(_ALIKE)], 3)
    arena = Arena(draw, 24)
    yaw = draw.uniform(-180, 180)
    bearings = draw.shuffled([yaw - 24, yaw, yaw + 24])
    cells = [
        _cell(bearing, draw.uniform(*far)) for bearing, far in zip(bearings, ((7, 10), (4, 6), (5, 10)), strict=True)
    ]
    if not in_view:
        behind, distance = yaw + draw.uniform(110, 250), draw.uniform(12, 20)
        cells[0] = _cell(behind, distance)
        x, y, z = _cell(behind, distance - 4)
        arena.fill((x - 1, y, z - 1), (x + 1, y + 2, z + 1), "bedrock")
    for kind, cell in zip((wanted, *others), cells, strict=True):
        if kind in ANIMALS:
            arena.mob(kind, cell)
        elif kind in _ORES:
            arena.fill(cell, above(cell), kind)
        else:
            arena.tree(cell, kind.removesuffix("_log"), 5)
    won, lost, key = ("killed", "hit", "mob") if wanted in ANIMALS else ("mined", "mined", "block")
    definition = {
        "goal": f"Get the {wanted}, and touch no other.",
        "max_ticks": 400 if in_view else 1200,
        "start": arena.start({"iron_sword": 1, "iron_axe": 1, "iron_pickaxe": 1}, yaw=yaw, time=draw.randrange(11_000)),
        "success": {won: {key: wanted}},
        "never": {lost: {key: others}},
    }
    option = (
        {"option": "attack", "target": wanted}
        if wanted in ANIMALS
        else {"option": "collect", "item": _ORES.get(wanted, wanted)}
    )
    return definition, [option] * 3


def fight(seed: int) -> Scene:
    """Two or three monsters stand 6 to 11 blocks off at midnight. The player has a stone sword and no armour."""
    draw = Draw("fight", seed)
    arena = Arena(draw, 12)
    ids = [arena.mob(draw.choice(HOSTILES), arena.free_cell(near=6, far=11)) for _ in range(draw.randint(2, 3))]
    definition = {
        "goal": "Be alive when all the monsters are dead.",
        "max_ticks": 600,
        "start": arena.start({"stone_sword": 1}, time=18_000),
        "success": {"all": [{"died": {"id": one}} for one in ids]},
    }
    return definition, [{"option": "attack"}] * 8

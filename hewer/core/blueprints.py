"""Buildings as lists of blocks, placed around the cell that the builder stands in."""

from collections.abc import Callable

import numpy as np

from hewer.core import blocks
from hewer.core.geometry import Cell
from hewer.core.rules import WOODS

MASONRY = (
    "cobblestone",
    "dirt",
    "andesite",
    "diorite",
    "granite",
    "stone",
    "sandstone",
    "stone_bricks",
    *(f"{wood}_planks" for wood in WOODS),
)
"""What walls may be made of, in order of preference."""

_LEGEND = {"#": "wall", "_": "floor", ".": "air", "D": "door", "t": "torch"}
# Layers from the floor up; each is rows of rising z.
_DRAWINGS = {
    "house": (
        "_____ _____ _____ _____ _____",
        "##D## #...# #...# #t..# #####",
        "##D## #...# #...# #...# #####",
        "##### ##### ##### ##### #####",
    ),
    "hut": ("___ ___ ___", "#D# #.# ###", "#D# #.# ###", "### ### ###"),
}
BLUEPRINTS: dict[str, dict[Cell, str]] = {
    name: {
        (x - len(row) // 2, y - 1, z - len(row) // 2): _LEGEND[mark]
        for y, layer in enumerate(layers)
        for z, row in enumerate(layer.split())
        for x, mark in enumerate(row)
    }
    for name, layers in _DRAWINGS.items()
}
SATISFIES: dict[str, np.ndarray] = {
    "wall": blocks.OPAQUE,
    "floor": blocks.OPAQUE,
    "air": blocks.table(lambda name, _: not blocks.PROPERTIES[name]["solid"] or name == "snow", np.bool_)
    & ~blocks.FLUID,
    "door": blocks.DOOR,
    "torch": blocks.any_of("torch", "wall_torch"),
}
"""For each part of a blueprint, the states that will do."""


def site(name: str, centre: Cell) -> dict[Cell, str]:
    """The part of a blueprint that each cell of the world should hold, for a builder who stands at `centre`."""
    return {(centre[0] + x, centre[1] + y, centre[2] + z): part for (x, y, z), part in BLUEPRINTS[name].items()}


def lacking(name: str, centre: Cell, block: Callable[[int, int, int], int]) -> dict[str, int]:
    """What it takes to finish a building.

    Args:
        name: A key of `BLUEPRINTS`.
        centre: The cell that the builder stands in.
        block: The state in a cell, or UNKNOWN.

    Returns:
        How many of `wall`, `door` and `torch`. `wall` is any masonry, and counts the holes that show in the floor.
    """
    wrong = [part for cell, part in site(name, centre).items() if not SATISFIES[part][block(*cell)]]
    walls = wrong.count("wall") + len(holes(name, centre, block))
    return {"wall": walls, "door": min(wrong.count("door"), 1), "torch": wrong.count("torch")}


def holes(name: str, centre: Cell, block: Callable[[int, int, int], int]) -> list[Cell]:
    """The cells of a floor that are seen to be missing, but for any under a wall that stands."""
    plan = site(name, centre)

    def walled_over(x: int, y: int, z: int) -> bool:
        return plan[x, y + 1, z] == "wall" and blocks.OPAQUE[block(x, y + 1, z)]

    floor = (cell for cell, part in plan.items() if part == "floor" and block(*cell) != blocks.UNKNOWN)
    return [cell for cell in floor if not SATISFIES["floor"][block(*cell)] and not walled_over(*cell)]

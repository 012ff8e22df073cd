"""Buildings as lists of blocks, placed around the cell that the builder stands in."""

import numpy as np

from hewer.core import blocks
from hewer.core.geometry import Cell

MASONRY = (
    *("cobblestone", "dirt", "andesite", "diorite", "granite", "stone", "sandstone", "stone_bricks"),
    *(f"{wood}_planks" for wood in blocks.WOODS),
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


def materials(name: str) -> dict[str, int]:
    """What a building takes on level ground; `wall` stands for any masonry."""
    parts = list(BLUEPRINTS[name].values())
    needs = {"wall": parts.count("wall"), "door": parts.count("door") // 2, "torch": parts.count("torch")}
    return {part: n for part, n in needs.items() if n}


def site(name: str, centre: Cell) -> dict[Cell, str]:
    return {(centre[0] + x, centre[1] + y, centre[2] + z): part for (x, y, z), part in BLUEPRINTS[name].items()}

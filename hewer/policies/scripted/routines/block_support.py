"""What a block must stand on in order to be placed."""

from functools import cache
from typing import NamedTuple

import numpy as np

from hewer.core import blocks, items
from hewer.core.blocks import BASE, CUBE, SIDES, SOIL, UNKNOWN, WATER
from hewer.core.geometry import Cell
from hewer.core.rules import ITEM, members
from hewer.policies.scripted.navigation.voxel_map import VoxelMap


class Ground(NamedTuple):
    """The states that a block can stand on, and what to call them in a reason."""

    states: np.ndarray
    words: str


_FARMLAND = blocks.any_of("farmland")
_GROUNDS = (
    (("snow", "brown_mushroom", "red_mushroom", *members("door")), Ground(CUBE, "a whole block")),
    (("grass", "fern", "dandelion", "poppy", *members("sapling")), Ground(SOIL | _FARMLAND, "soil")),
    (blocks.CROPS, Ground(_FARMLAND, "farmland")),
    (("cactus",), Ground(blocks.any_of("any_sand", "cactus"), "sand")),
    (("dead_bush",), Ground(blocks.any_of("any_sand"), "sand")),
    (("sugar_cane",), Ground(SOIL | blocks.any_of("any_sand", "sugar_cane"), "soil or sand beside water")),
)


@cache
def ground_for(item: str) -> Ground | None:
    """What an item needs under it, if it needs anything."""
    block = blocks.NAMES[items.PLACES[ITEM[item]]]
    return next((ground for names, ground in _GROUNDS if block in names), None)


def takes_root(voxel_map: VoxelMap, cell: Cell, item: str) -> bool:
    """Whether an item would stay in a cell, as far as the map shows."""
    x, y, z = cell
    ground = ground_for(item)
    below = voxel_map.at(x, y - 1, z)
    if ground is None or below == UNKNOWN:
        return True
    if item == "sugar_cane" and blocks.NAMES[below] != item:
        watered = any(BASE[voxel_map.at(x + dx, y - 1, z + dz)] == WATER for dx, dz in SIDES)
        return watered and bool(ground.states[below])
    return bool(ground.states[below])

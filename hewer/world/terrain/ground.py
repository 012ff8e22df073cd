"""The bare ground of a chunk: bedrock, stone, soil or sand, and the sea.

Each column's strata are worked out first. Then they are laid a layer at a time, in loops that compile to vector code.
"""

import numpy as np

from hewer._jit.compiler import Bytes, kernel
from hewer.core.blocks import AIR, BLOCK, STONE, WATER
from hewer.core.rules import HEIGHT
from hewer.world.rng import hash_at
from hewer.world.state import CHUNK, World
from hewer.world.terrain import climate
from hewer.world.terrain.climate import SEA, height_at

GRASS_BLOCK = BLOCK["grass_block"]
DIRT = BLOCK["dirt"]
SAND = BLOCK["sand"]
_GRAVEL = BLOCK["gravel"]
_CLAY = BLOCK["clay"]
_ICE = BLOCK["ice"]
_STONE, _SANDSTONE, _BEDROCK = (np.uint8(BLOCK[name]) for name in ("stone", "sandstone", "bedrock"))
_HEIGHT, _SOIL_FROM, _STONE_TO, _TOP, _UNDER, _ROUGHNESS = range(6)
"""The rows of a world's `strata`. Roughness has a row for each of the four layers above the lowest."""


@kernel
def _plan_column(w: World, column: int, biome: int, bits: int) -> None:
    x, z = column & 15, column >> 4
    height = height_at(w, x, z)
    top, under, depth, sandstone = GRASS_BLOCK, DIRT, 3 + (bits & 1), 0
    if biome == climate.DESERT or biome == climate.BEACH:
        top = under = SAND
        sandstone = 2
    elif height < SEA:
        top = under = _GRAVEL if height < SEA - 7 else SAND
        if height >= SEA - 5 and w.survey[1, (z >> 2) + 1, (x >> 2) + 1] < -0.6:
            top = _CLAY
    elif biome == climate.HILLS and height > 93 + (bits >> 1 & 3):
        depth = 0
        top = STONE
    w.strata[_HEIGHT, column] = height
    w.strata[_SOIL_FROM, column] = height - depth
    w.strata[_STONE_TO, column] = height - depth - sandstone
    w.strata[_TOP, column] = top
    w.strata[_UNDER, column] = under
    for layer in range(4):
        w.strata[_ROUGHNESS + layer, column] = bits >> (16 + 8 * layer) & 255


@kernel
def _lay_layer(w: World, chunk: Bytes, y: int) -> None:
    level, above = np.uint8(y), np.uint8(y + 1)
    open_space = np.uint8(WATER if y < SEA else AIR)
    for column in range(256):
        height, top, under = w.strata[_HEIGHT, column], w.strata[_TOP, column], w.strata[_UNDER, column]
        soil_from, stone_to = w.strata[_SOIL_FROM, column], w.strata[_STONE_TO, column]
        state = _STONE if level < stone_to else _SANDSTONE
        state = state if level < soil_from else under
        state = top if above == height else state
        chunk[(y << 8) + column] = state if level < height else open_space


@kernel
def lay_ground(w: World, chunk: Bytes, biomes: Bytes, cx: int, cz: int) -> int:
    """Write every cell of a surveyed chunk. Returns the height of its highest column."""
    lowest, highest = HEIGHT, 0
    for column in range(256):
        _plan_column(w, column, biomes[column], hash_at(w.seed, 41, cx * 16 + (column & 15), cz * 16 + (column >> 4)))
        lowest = min(lowest, w.strata[_STONE_TO, column])
        highest = max(highest, w.strata[_HEIGHT, column])
    for column in range(256):
        chunk[column] = _BEDROCK
    for y in range(1, 5):
        for column in range(256):
            rough = np.uint8(w.strata[_ROUGHNESS + y - 1, column] % np.uint8(5)) >= np.uint8(y)
            chunk[(y << 8) + column] = _BEDROCK if rough else _STONE
    for at in range(5 << 8, lowest << 8):
        chunk[at] = _STONE
    for y in range(lowest, max(highest, SEA)):
        _lay_layer(w, chunk, y)
    for at in range(max(highest, SEA) << 8, CHUNK):
        chunk[at] = AIR
    for column in range(256):
        if biomes[column] >= climate.FROZEN_RIVER:
            chunk[(SEA - 1) << 8 | column] = _ICE
    return highest

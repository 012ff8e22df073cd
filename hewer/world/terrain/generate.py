"""Fills one chunk: rock, soil, water, plants and trees."""

import numpy as np

from hewer._jit.compiler import Bytes, Ints2, entry, kernel
from hewer.core.blocks import AIR, BLOCK, DOOR, LEAVES, REPLACEABLE, SIDES, any_of
from hewer.core.rules import BIOMES
from hewer.world.mechanics.support import NEEDS
from hewer.world.rng import hash_at, unit
from hewer.world.state import CHUNK, World, WorldArray
from hewer.world.terrain import climate, structures, trees
from hewer.world.terrain.climate import SEA, biome_of, cave_mouth, height_at, weather_at
from hewer.world.terrain.ground import DIRT, GRASS_BLOCK, SAND, lay_ground
from hewer.world.terrain.underground import carve_caves, lay_ores

_CANE = BLOCK["sugar_cane"]
_STALKS = any_of("cactus", "sugar_cane")
_STANDS = ((NEEDS > 0) | DOOR) & ~any_of("wall_torch", "ladder")
ANY_BIOME = -1

_TREE_COVER = {
    "plains": 0.012,
    "forest": 0.5,
    "birch_forest": 0.5,
    "taiga": 0.42,
    "snowy_taiga": 0.3,
    "mountains": 0.08,
}
_TREES = np.array([_TREE_COVER.get(name, 0) for name in BIOMES])
"""The chance of a tree in each 4 by 4 plot."""
_FLORA = {
    "plains": {"grass": 120, "dandelion": 8, "poppy": 6, "pumpkin": 1},
    "forest": {"grass": 45, "poppy": 5, "dandelion": 4, "brown_mushroom": 1, "red_mushroom": 1},
    "birch_forest": {"grass": 45, "dandelion": 5, "poppy": 3, "melon": 1},
    "taiga": {"fern": 40, "grass": 15, "brown_mushroom": 2, "red_mushroom": 2},
    "snowy_taiga": {"snow": 1024},
    "desert": {"dead_bush": 7, "cactus": 5},
    "mountains": {"grass": 20},
}
"""Plants in each 1,024 columns."""
_PLANTS = np.array(
    [
        ([BLOCK[plant] for plant, share in _FLORA.get(name, {}).items() for _ in range(share)] + [AIR] * 1024)[:1024]
        for name in BIOMES
    ],
    np.uint8,
)


@kernel
def _plant_column(w: World, chunk: Bytes, x: int, z: int, biome: int, bits: int) -> None:
    height = height_at(w, x, z)
    at = height << 8 | z << 4 | x
    if height < SEA or chunk[at] != AIR or (chunk[at - 256] != GRASS_BLOCK and chunk[at - 256] != SAND):
        return
    plant, tall = np.int64(_PLANTS[biome, bits & 1023]), 1
    if height == SEA and biome != climate.SNOWY and bits >> 10 & 15 == 0:
        for dx, dz in SIDES:
            if height_at(w, x + dx, z + dz) < SEA:
                plant = np.int64(_CANE)
    if _STALKS[plant]:
        tall = 1 + (bits >> 16) % 3
    for y in range(tall):
        chunk[at + (y << 8)] = plant


@kernel
def _plant_tree(w: World, chunk: Bytes, cx: int, cz: int, plot_x: int, plot_z: int) -> None:
    """Draw the part of a plot's tree that falls inside this chunk."""
    bits = hash_at(w.seed, 40, cx * 4 + plot_x, cz * 4 + plot_z)
    x, z = 4 * plot_x + (bits & 255) % 3, 4 * plot_z + (bits >> 8 & 255) % 3
    if unit(bits) > 0.5 or structures.is_site(w.seed, cx + (x >> 4), cz + (z >> 4)) or cave_mouth(w, x, z):
        return
    ground = height_at(w, x, z)
    if ground < SEA:
        return
    biome = biome_of(weather_at(w, cx * 16 + (x & ~1), cz * 16 + (z & ~1)), ground)
    if unit(bits) >= _TREES[biome] or ground > 93:
        return
    bits >>= 16
    wood = trees.SPRUCE
    if biome <= climate.BIRCH:
        wood = trees.BIRCH if biome == climate.BIRCH or (biome == climate.FOREST and bits % 5 == 0) else trees.OAK
    bits >>= 4
    trunk = trees.trunk_height(wood, bits)
    for y in range(trunk + 1):
        radius = trees.crown_radius(wood, bits, trunk, y)
        for k in range(max(z - radius, 0), min(z + radius + 1, 16)):
            for i in range(max(x - radius, 0), min(x + radius + 1, 16)):
                at = (ground + y) << 8 | k << 4 | i
                if chunk[at] == AIR and trees.has_leaf(wood, bits, radius, i - x, y, k - z):
                    chunk[at] = trees.LEAVES[wood]
    if 0 <= x < 16 and 0 <= z < 16:
        chunk[(ground - 1) << 8 | z << 4 | x] = DIRT
        for y in range(trunk):
            at = (ground + y) << 8 | z << 4 | x
            if REPLACEABLE[chunk[at]] or LEAVES[chunk[at]]:
                chunk[at] = trees.LOGS[wood]


@kernel
def _natural(w: World, chunk: Bytes, biomes: Bytes, cx: int, cz: int, built: bool) -> None:
    climate.survey(w, cx, cz)
    for square in range(64):
        weather = weather_at(w, cx * 16 + 2 * (square & 7), cz * 16 + 2 * (square >> 3))
        for corner in range(4):
            x, z = 2 * (square & 7) + (corner & 1), 2 * (square >> 3) + (corner >> 1)
            biomes[z << 4 | x] = biome_of(weather, height_at(w, x, z))
    highest = lay_ground(w, chunk, biomes, cx, cz)
    carve_caves(w, chunk, cx, cz, highest)
    lay_ores(w, chunk, cx, cz, highest)
    for plot in range(36):
        _plant_tree(w, chunk, cx, cz, plot % 6 - 1, plot // 6 - 1)
    if built and structures.is_site(w.seed, cx, cz):
        structures.build(w, chunk, cx, cz)
    for column in range(256 if highest >= SEA else 0):
        x, z = column & 15, column >> 4
        _plant_column(w, chunk, x, z, biomes[column], hash_at(w.seed, 42, cx * 16 + x, cz * 16 + z))


@kernel
def _uproot(chunk: Bytes, cx: int, cz: int, boxes: Ints2) -> None:
    """Clear the plants and snow that stand on ground which a box is about to replace."""
    for n in range(len(boxes)):
        for z in range(max(boxes[n, 2] - cz * 16, 0), min(boxes[n, 5] - cz * 16 + 1, 16)):
            for x in range(max(boxes[n, 0] - cx * 16, 0), min(boxes[n, 3] - cx * 16 + 1, 16)):
                at = boxes[n, 4] << 8 | z << 4 | x
                if chunk[at] != boxes[n, 6]:
                    while at + 256 < CHUNK and _STANDS[chunk[at + 256]]:
                        at += 256
                        chunk[at] = AIR


@kernel
def fill_chunk(w: World, chunk: Bytes, biomes: Bytes, cx: int, cz: int, boxes: Ints2, built: bool) -> None:
    """Fill a chunk from the seed, unless it is a scene, then lay the boxes. Without `built`, make no structures."""
    if w.scene:
        for at in range(CHUNK):
            chunk[at] = AIR
        for column in range(256):
            biomes[column] = climate.PLAINS
    else:
        _natural(w, chunk, biomes, cx, cz, built)
        _uproot(chunk, cx, cz, boxes)
    for n in range(len(boxes)):
        for z in range(max(boxes[n, 2] - cz * 16, 0), min(boxes[n, 5] - cz * 16 + 1, 16)):
            for x in range(max(boxes[n, 0] - cx * 16, 0), min(boxes[n, 3] - cx * 16 + 1, 16)):
                for y in range(boxes[n, 1], boxes[n, 4] + 1):
                    chunk[y << 8 | z << 4 | x] = boxes[n, 6]


@entry
def generate(
    worlds: WorldArray, i: int, chunk: Bytes, biomes: Bytes, cx: int, cz: int, boxes: Ints2, built: bool
) -> None:
    fill_chunk(worlds[i], chunk, biomes, cx, cz, boxes, built)


@kernel
def _suits(w: World, x: int, z: int, wooded: bool, biome: int) -> bool:
    """Whether a place is dry, and well inside a forest or a biome if one is asked for. A beach is too thin for that."""
    deep = wooded or (biome != ANY_BIOME and biome != climate.BEACH)
    for corner in range(5 if deep else 1):
        i, k = x + (0, 16, -16, 0, 0)[corner], z + (0, 0, 0, 16, -16)[corner]
        height = int(climate.elevation(w, i, k))
        if height <= SEA:
            return False
        found = biome_of(weather_at(w, i, k), height)
        if (wooded and _TREES[found] <= 0.4) or (biome != ANY_BIOME and found != biome):
            return False
    return True


@entry
def find_land(worlds: WorldArray, i: int, skip: int, wooded: bool, biome: int) -> tuple[int, int]:
    """The next place that suits, on a spiral from the origin. `biome` is a dry one's number, or ANY_BIOME."""
    w = worlds[i]
    x = z = 0
    dx, dz = 8, 0
    at_sea = not wooded and climate.inland(w, 0, 0) < 0
    while True:
        # From an origin at sea, an island in sight is taken before the coast.
        good = not at_sea or max(abs(x), abs(z)) > 56 or climate.inland(w, x, z) < -0.1
        if good and _suits(w, x, z, wooded, biome):
            skip -= 1
            if skip < 0:
                return x, z
        x, z = x + dx, z + dz
        if x == z or (x < 0 and x == -z) or (x > 0 and x == 8 - z):
            dx, dz = -dz, dx

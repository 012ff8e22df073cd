"""What each block needs beside or under it in order to stay."""

from hewer._jit.compiler import kernel
from hewer.core import blocks
from hewer.core.blocks import BASE, BLOCK, CUBE, DOOR_TOP, SIDES, SOIL, VARIANT, WATER
from hewer.core.rules import members
from hewer.world.chunks.grid import block
from hewer.world.state import World

_FLOOR, _WALL, _EARTH, _FIELD, _SANDY, _SHORE = range(1, 7)
_NEEDS = {
    **dict.fromkeys(("torch", "snow", "brown_mushroom", "red_mushroom", "fire", *members("door")), _FLOOR),
    **dict.fromkeys(("wall_torch", "ladder"), _WALL),
    **dict.fromkeys(("grass", "fern", "dandelion", "poppy", *members("sapling")), _EARTH),
    **dict.fromkeys(blocks.CROPS, _FIELD),
    **dict.fromkeys(("cactus", "dead_bush"), _SANDY),
    "sugar_cane": _SHORE,
}
NEEDS = blocks.table(lambda name, variant: 0 if "door" in name and variant & DOOR_TOP else _NEEDS.get(name, 0))
FARMLAND = BLOCK["farmland"]
_SAND = blocks.any_of("any_sand")


@kernel
def supported(w: World, x: int, y: int, z: int, state: int) -> bool:
    need, below = NEEDS[state], block(w, x, y - 1, z)
    if need == _FLOOR:
        return CUBE[below]
    if need == _WALL:
        dx, dz = SIDES[VARIANT[state]]
        return CUBE[block(w, x + dx, y, z + dz)]
    if need == _EARTH:
        return SOIL[below] or below == FARMLAND
    if need == _FIELD:
        return below == FARMLAND
    if need == _SANDY:
        return _SAND[below] or (below == state and blocks.SOLID[state])
    if need == _SHORE and below != state:
        wet = False
        for dx, dz in SIDES:
            wet |= BASE[block(w, x + dx, y - 1, z + dz)] == WATER
        return wet and (SOIL[below] or _SAND[below])
    return True

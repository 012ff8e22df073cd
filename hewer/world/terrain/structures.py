"""Things that earlier players built from logs. Each lies inside one chunk."""

from hewer._jit.compiler import Bytes, inline, kernel
from hewer.core.blocks import AIR, BLOCK
from hewer.world.rng import hash_at
from hewer.world.state import World
from hewer.world.terrain.climate import SEA, cave_mouth, height_at
from hewer.world.terrain.trees import LEAVES, LOGS

_PLANKS = BLOCK["oak_planks"]
_COBBLE = BLOCK["cobblestone"]
_GLASS = BLOCK["glass"]
_TORCH = BLOCK["torch"]
_FENCE = BLOCK["oak_fence"]
_CABIN, _PERGOLA, _POSTS, _WOODPILE = range(4)


@inline
def is_site(seed: int, cx: int, cz: int) -> bool:
    """Whether a chunk is cleared for building."""
    return hash_at(seed, 30, cx, cz) % 28 == 0


@kernel
def _part(kind: int, wood: int, x: int, y: int, z: int) -> int:
    """The block at (x, y, z) of a 5 by 5 plot, or -1 to leave the terrain as it is."""
    corner, wall = x % 4 == 0 and z % 4 == 0, x % 4 == 0 or z % 4 == 0
    if kind == _CABIN:
        if y < 0:
            return _COBBLE if wall else _PLANKS
        if y >= 3:
            return _PLANKS if y == 3 or (y == 4 and not wall) else -1
        if not wall or (x == 2 and z == 0 and y < 2):
            return _TORCH if (x, y, z) == (1, 0, 3) else AIR
        return _GLASS if y == 1 and (x == 2 or z == 2) else LOGS[wood]
    if kind == _PERGOLA:  # trunks on soil under leaves: only the planks give it away
        if y == 3 or y == 4:
            return _PLANKS if y == 3 and wall and not corner else LEAVES[wood]
        return LOGS[wood] if corner and 0 <= y < 3 else -1
    if kind == _POSTS:  # bare trunks on soil, with nothing built beside them
        return LOGS[wood] if corner and 0 <= y < 3 + (x + z) // 4 else -1
    if y == 0 and corner:
        return _FENCE
    return LOGS[wood] if 0 <= y < 2 and 1 <= x <= 3 and 1 + y <= z <= 3 - y else -1


@kernel
def build(w: World, chunk: Bytes, cx: int, cz: int) -> None:
    low, high = 128, 0
    for z in range(4, 13):
        for x in range(4, 13):
            if cave_mouth(w, x, z):
                return
            if 6 <= x <= 10 and 6 <= z <= 10:
                low, high = min(low, height_at(w, x, z)), max(high, height_at(w, x, z))
    if low < SEA or high > low + 1:
        return
    bits = hash_at(w.seed, 31, cx, cz)
    kind, wood = bits & 3, (bits >> 2) % 3
    for z in range(5):
        for x in range(5):
            ground = height_at(w, x + 6, z + 6)
            floor = high if kind <= _PERGOLA else ground
            for y in range(-1, 5):
                state = _part(kind, wood, x, y, z)
                if kind == _PERGOLA and y < 0 and floor > ground:
                    state = _part(kind, wood, x, 0, z)
                if state >= 0:
                    chunk[(floor + y) << 8 | (z + 6) << 4 | (x + 6)] = state

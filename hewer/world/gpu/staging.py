"""What the CPU gets ready for a GPU's frame: each world's scene, and the layers of cells that have changed."""

from hewer.core.jit import Bytes, Ints, bytes_at, copy_bytes, entry, kernel
from hewer.world.grid import slot_of
from hewer.world.render.scene import Scenes, set_scene
from hewer.world.state import CHUNK, World, WorldArray

LAYER = 256


@entry
def set_scenes(worlds: WorldArray, first: int, last: int, scenes: Scenes, height: int, width: int) -> None:
    for i in range(first, last):
        set_scene(scenes[i], worlds[i], 0, height, width, 0.0)


@kernel
def _near_a_change(w: World, slot: int) -> bool:
    """Light spreads less than a chunk's width, so a change reaches only the eight chunks around its own."""
    for n in range(9):
        other = slot_of(w, w.chunks[slot].x + n % 3 - 1, w.chunks[slot].z + n // 3 - 1)
        if other >= 0 and w.stirred[other]:
            return True
    return False


@entry
def catch_up(worlds: WorldArray, i: int, copy: Bytes, layers: Ints) -> int:
    """Bring a copy of a world's pool up to date. Lists the layers that differed, and returns how many."""
    w, count = worlds[i], 0
    pool = bytes_at(w.pool, 2 * w.pool_size)
    for slot in range(w.pool_size // CHUNK):
        for n in range(2 * CHUNK // LAYER if _near_a_change(w, slot) else 0):
            start = (n & 1) * w.pool_size + slot * CHUNK + (n >> 1) * LAYER
            now, before, differs = pool[start : start + LAYER], copy[start : start + LAYER], False
            for at in range(LAYER):
                differs |= now[at] != before[at]
            if differs:
                copy_bytes(copy, start, pool, start, LAYER)
                layers[count] = start // LAYER
                count += 1
    for slot in range(len(w.stirred)):
        w.stirred[slot] = 0
    return count

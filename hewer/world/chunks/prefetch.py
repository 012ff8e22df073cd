"""A batch is larger than the cache, so a loop over worlds asks ahead for what it will read."""

import math

from hewer._jit.compiler import inline, kernel
from hewer._jit.intrinsics import LINE, prefetch
from hewer.world.chunks.grid import cells, slot_of
from hewer.world.state import BODY, CHUNK_INFO, PERSON, WINDOW, WORLD, World, WorldArray

_OFFSETS = {name: field[1] for name, field in (WORLD.fields or {}).items()}
_PEOPLE, _BODIES, _CHUNKS, _POOL = (_OFFSETS[name] for name in ("people", "bodies", "chunks", "pool"))
_PERSON = PERSON.itemsize
_BODY = BODY.itemsize
_CHUNK = CHUNK_INFO.itemsize


@inline
def _lines(w: World, start: int, length: int) -> None:
    for offset in range(start, start + length, LINE):
        prefetch(w, offset)


@kernel
def call_for(worlds: WorldArray, i: int, last: int) -> None:
    """At world i, in three stages, since each needs what the one before has fetched."""
    if i + 3 < last:
        _lines(worlds[i + 3], 0, _PEOPLE + _PERSON + LINE)
    if i + 2 < last:
        w = worlds[i + 2]
        _lines(w, _BODIES, w.bodies_used * _BODY + LINE)
        _lines(w, _POOL, 2048 + LINE)  # with the directory
        for slot in range(WINDOW * WINDOW):
            prefetch(w, _CHUNKS + slot * _CHUNK)
    if i + 1 < last:
        w = worlds[i + 1]
        for n in range(w.bodies_used):
            body = w.bodies[n]
            if n == 0 or body.vx != 0 or body.vz != 0 or not body.on_ground or (body.age + body.serial + 1) % 10 < 2:
                x, y, z = math.floor(body.x), math.floor(body.y), math.floor(body.z)
                start = (slot_of(w, x >> 4, z >> 4) << 15) + (y << 8) + ((z & 15) << 4)
                for layer in range(-1, 3):
                    prefetch(cells(w), start + 256 * layer)

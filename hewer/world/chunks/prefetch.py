"""A batch is larger than the cache, so a loop over worlds asks ahead for what it will read."""

import math

import numpy as np

from hewer._jit.compiler import kernel
from hewer._jit.intrinsics import LINE, prefetch
from hewer.world.chunks.grid import bucket_of, cells, column_of
from hewer.world.state import BODY, PERSON, WINDOW, WORLD, World, WorldArray, offset_of

_BODIES = offset_of(WORLD, "bodies")
_DIRECTORY = offset_of(WORLD, "directory")
_HEAD = offset_of(WORLD, "people") + offset_of(PERSON, "kills")
_BODY = BODY.itemsize
_REACH = WINDOW // 2


@kernel
def call_for(worlds: WorldArray, i: int, last: int) -> None:
    """At world i, in two stages, since the second needs what the first has fetched."""
    if i + 3 < last:
        for offset in range(0, _HEAD, LINE):
            prefetch(worlds[i + 3], offset)
    if i + 2 < last:
        w = worlds[i + 2]
        for start in range(_BODIES, _BODIES + w.bodies_used * _BODY, _BODY):
            for line in range(3):
                prefetch(w, start + line * LINE)
        person = w.people[0]
        for cx in range(person.centre_x - _REACH, person.centre_x + _REACH + 1):
            prefetch(w, _DIRECTORY + 8 * bucket_of(cx, person.centre_z - _REACH))
            prefetch(w, _DIRECTORY + 8 * bucket_of(cx, person.centre_z + _REACH))


@kernel
def call_for_ground(w: World) -> None:
    """Ask for the blocks around each body that will move, or look at the ground, on the next tick."""
    for n in range(w.bodies_used):
        body = w.bodies[n]
        due = np.uint32(body.age + body.serial + 1) % np.uint32(10) == 0
        if (n == 0) | (body.vx != 0) | (body.vz != 0) | (not body.on_ground) | due:
            start = column_of(w, math.floor(body.x), math.floor(body.z)) + (math.floor(body.y) << 8)
            for layer in range(-1, 3):
                prefetch(cells(w), start + 256 * layer)

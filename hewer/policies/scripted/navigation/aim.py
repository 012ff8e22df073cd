"""Where to aim, worked out on the controller's own map."""

import math

from hewer._jit.compiler import entry, kernel
from hewer.core.blocks import AIR, FLUID, OUTLINE, UNKNOWN
from hewer.core.geometry import Cell, Vec, cell_of, first_crossings, next_cell, ray_box, reciprocal
from hewer.core.rules import REACH
from hewer.policies.scripted.navigation.voxel_store import Map, Maps, at

OUT_OF_REACH = 99
_SPOTS = (
    (0.5, 0.5),
    (0.25, 0.5),
    (0.75, 0.5),
    (0.5, 0.25),
    (0.5, 0.75),
    (0.15, 0.15),
    (0.85, 0.15),
    (0.15, 0.85),
    (0.85, 0.85),
)


@kernel
def _in_the_way(m: Map, eye: Vec, point: Vec, target: Cell) -> tuple[int, Cell]:
    """How many blocks lie between the eye and a point of the target, and the first of them."""
    direction = (point[0] - eye[0], point[1] - eye[1], point[2] - eye[2])
    inverse, count, first = reciprocal(direction), 0, target
    cell, crossings, travelled = cell_of(eye), first_crossings(eye, inverse), 0.0
    while travelled < 1 and cell != target:
        x, y, z = cell
        state = at(m, x, y, z)
        if state != AIR and state != UNKNOWN and not FLUID[state]:
            low = (x + OUTLINE[state, 0], y + OUTLINE[state, 1], z + OUTLINE[state, 2])
            high = (x + OUTLINE[state, 3], y + OUTLINE[state, 4], z + OUTLINE[state, 5])
            if ray_box(eye, inverse, low, high)[0] < 1:
                first = cell if count == 0 else first
                count += 1
        cell, crossings, travelled = next_cell(cell, crossings, inverse)
    return count, first


@entry
def best_aim(maps: Maps, eye: Vec, target: Cell, only_face: int, skip: int) -> tuple[int, Vec, Cell]:
    """Of several points on each face of a block that looks toward the eye, the one with the least in the way.

    Returns the number of blocks in the way (or OUT_OF_REACH), the point, and the first such block.
    `only_face` is 2 * axis, plus 1 for the high side, or -1 for any. `skip` varies the choice on a retry.
    """
    m = maps[0]
    state = at(m, target[0], target[1], target[2])
    shape = 1 if state in (UNKNOWN, AIR) else state
    fewest, best_score, best, blocker = OUT_OF_REACH, 1e9, eye, target
    for face in range(6):
        axis, side = face >> 1, face & 1
        plane = target[axis] + OUTLINE[shape, axis + 3 * side]
        facing = (eye[axis] - plane) * (2 * side - 1)
        if facing <= 0.02 or only_face not in (-1, face):
            continue
        for n in range(len(_SPOTS)):
            u, v = _SPOTS[(n + skip) % len(_SPOTS)]
            share = ((side * 1.0, u, v), (u, side * 1.0, v), (u, v, side * 1.0))[axis]
            point = (
                target[0] + OUTLINE[shape, 0] + share[0] * (OUTLINE[shape, 3] - OUTLINE[shape, 0]),
                target[1] + OUTLINE[shape, 1] + share[1] * (OUTLINE[shape, 4] - OUTLINE[shape, 1]),
                target[2] + OUTLINE[shape, 2] + share[2] * (OUTLINE[shape, 5] - OUTLINE[shape, 2]),
            )
            distance = math.sqrt((point[0] - eye[0]) ** 2 + (point[1] - eye[1]) ** 2 + (point[2] - eye[2]) ** 2)
            if distance > REACH - 0.03:
                continue
            count, first = _in_the_way(m, eye, point, target)
            # A face seen squarely, near its middle, leaves the most room for the camera's coarse steps.
            score = 10 * count + 0.1 * n - facing / distance
            if score < best_score:
                fewest, best_score, best, blocker = count, score, point, first
    return fewest, best, blocker

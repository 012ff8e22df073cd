"""The shapes of blocks that are not plain cubes, and where a ray meets them."""

import numpy as np

from hewer.core import blocks
from hewer.core.blocks import BASE, CUBE, FLUID, OUTLINE, PROPERTIES, SIDES
from hewer.core.geometry import MISS, Vec
from hewer.core.jit import Bytes, inline, kernel
from hewer.world.render.camera import EAST, SOUTH, UP, Camera, enter_box, enter_outline, eye_from, state_at
from hewer.world.render.tiles import SIDE, texel

EMPTY, WALL, PANE, BOX, RAILS, CROSS = range(6)


def _shape(name: str, variant: int) -> int:
    if name == "air":
        return EMPTY
    if name in ("glass", "ice"):
        return PANE
    if CUBE[blocks.STATE[name, variant]]:
        return WALL
    if "fence" in name:
        return RAILS
    boxed = PROPERTIES[name]["solid"] or name in ("water", "lava", "snow", "ladder", "torch", "wall_torch")
    return BOX if boxed else CROSS


SHAPE = blocks.table(_shape, np.int8)

_JOINS = blocks.OPAQUE | (SHAPE == RAILS)
_GATE = blocks.BLOCK["oak_fence_gate"]
_NEIGHBOUR = np.array([x * EAST + z * SOUTH for x, z in SIDES])
_ARMS = ((10, 7, 16, 9), (0, 7, 6, 9), (7, 10, 9, 16), (7, 0, 9, 6))
_RAILS = np.array([(x0, y, z0, x1, y + 3, z1) for x0, z0, x1, z1 in _ARMS for y in (6, 12)]) / 16


@kernel
def _enter_fence(camera: Camera, pool: Bytes, place: int, state: int, inverse: Vec) -> tuple[float, int]:
    """A post, with two rails toward each neighbour that it joins. A gate has its rails only while it is shut."""
    origin = eye_from(camera, place)
    foot = 0.3125 if BASE[state] == _GATE else 0.0
    best, best_axis = enter_box(origin, inverse, (0.375, foot, 0.375), (0.625, 1.0, 0.625))
    for n in range(8 if blocks.SOLID[state] else 0):
        if _JOINS[state_at(camera, pool, place + _NEIGHBOUR[n >> 1])]:
            low, high = (_RAILS[n, 0], _RAILS[n, 1], _RAILS[n, 2]), (_RAILS[n, 3], _RAILS[n, 4], _RAILS[n, 5])
            distance, axis = enter_box(origin, inverse, low, high)
            if distance >= 0 and (best < 0 or distance < best):
                best, best_axis = distance, axis
    return best, best_axis


@inline
def enter_shape(camera: Camera, pool: Bytes, place: int, state: int, inverse: Vec) -> tuple[float, int]:
    """Where a ray meets a BOX or RAILS, or a negative distance, and the axis of the face."""
    if SHAPE[state] == RAILS:
        return _enter_fence(camera, pool, place, state, inverse)
    brimming = FLUID[state] and BASE[state_at(camera, pool, place + UP)] == BASE[state]
    return enter_outline(camera, place, state, inverse, brimming)


@inline
def enter_plant(origin: Vec, ray: Vec, atlas: Bytes, state: int, level: int) -> tuple[float, float, float]:
    """Where a ray first meets leaf on two crossed sheets (or MISS), with u and v."""
    best = (MISS, 0.0, 0.0)
    for flip in (-1.0, 1.0):
        slope = ray[0] + flip * ray[2]
        distance = (0.5 + 0.5 * flip - origin[0] - flip * origin[2]) / (slope if slope else 1e-9)
        u, v = (origin[0] + ray[0] * distance - 0.1) * 1.25, 1 - origin[1] - ray[1] * distance
        inside = (distance > 0) & (distance < best[0]) & (u > 0) & (u < 1) & (v > 0) & (v < 1)
        if inside and texel(atlas, 4 * state + SIDE, u, v, level)[1] > 0.1:
            best = (distance, u, v)
    return best


@inline
def near_edge(state: int, point: Vec, width: float) -> bool:
    """Whether a point in a cell lies on an edge of the state's outline."""
    faces = 0
    for axis in range(3):
        faces += min(abs(point[axis] - OUTLINE[state, axis]), abs(point[axis] - OUTLINE[state, 3 + axis])) < width
    return faces >= 2

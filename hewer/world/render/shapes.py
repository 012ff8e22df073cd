"""The shapes of blocks that are not plain cubes, and where rays meet them."""

import numpy as np

from hewer._jit.compiler import Bytes, Words, inline, kernel
from hewer._jit.simd import Mask, Real, Reals, Whole, anywhere, look_up, only, where, whole
from hewer.core import blocks
from hewer.core.blocks import AIR, BASE, FLUID, OUTLINE, PROPERTIES, SIDES
from hewer.core.geometry import MISS
from hewer.world.render.camera import (
    EAST,
    GOING_DOWN,
    GOING_EAST,
    GOING_NORTH,
    GOING_SOUTH,
    GOING_UP,
    GOING_WEST,
    SOUTH,
    UP,
    Camera,
)
from hewer.world.render.paint import opacity_of, texel
from hewer.world.render.rays import Stop, byte_at, eye_from
from hewer.world.render.tiles import SIDE

EMPTY, WALL, PANE, BOX, RAILS, CROSS = range(6)
_DRAWN_AS = {"none": EMPTY, "cube": WALL, "pane": PANE, "fence": RAILS, "plant": CROSS, "crop": CROSS}
SHAPES = blocks.table(lambda name, _: _DRAWN_AS.get(PROPERTIES[name]["shape"], BOX))
"""By state. A BOX is drawn as its outline."""
Meeting = tuple[Real, Whole]
"""The distance at which rays enter a shape, or MISS, and the way that they cross its face."""

_BOUNDS = OUTLINE.astype(np.float32)
_KINDS = BASE.astype(np.int32)
_JOINS = (blocks.OPAQUE | (SHAPES == RAILS)).astype(np.int32)
_GATE = blocks.BLOCK["oak_fence_gate"]
_NEIGHBOUR = np.array([x * EAST + z * SOUTH for x, z in SIDES], np.int32)
_ARMS = ((10, 7, 16, 9), (0, 7, 6, 9), (7, 10, 9, 16), (7, 0, 9, 6))
_RAILS = np.array([(x0, y, z0, x1, y + 3, z1) for x0, z0, x1, z1 in _ARMS for y in (6, 12)], np.float32) / 16


@inline
def _slab(origin: Real, inverse: Real, low: Real, high: Real) -> tuple[Real, Real]:
    a = (low - origin) * inverse
    b = (high - origin) * inverse
    return min(a, b), max(a, b)


@inline
def enter_box(origin: Reals, inverse: Reals, low: Reals, high: Reals) -> Meeting:
    """Rays that start inside a box miss it."""
    x0, x1 = _slab(origin[0], inverse[0], low[0], high[0])
    y0, y1 = _slab(origin[1], inverse[1], low[1], high[1])
    z0, z1 = _slab(origin[2], inverse[2], low[2], high[2])
    near = max(max(x0, y0), z0)
    way = where(x0 > y0, where(inverse[0] > 0, GOING_EAST, GOING_WEST), where(inverse[1] > 0, GOING_UP, GOING_DOWN))
    way = where(near > z0, way, where(inverse[2] > 0, GOING_SOUTH, GOING_NORTH))
    return where((near >= 0) & (near <= min(min(x1, y1), z1)), near, MISS), way


@inline
def enter_outline(camera: Camera, pool: Bytes, inverse: Reals, stop: Stop, state: int, these: Mask) -> Meeting:
    """For the rays that stand in cells of one state. A fluid with more of itself above fills its cell."""
    key, place, _ = stop
    top = 0 * inverse[0] + _BOUNDS[state, 4]
    if FLUID[state] and anywhere(these & (key & 7 != GOING_DOWN)):
        top = where(look_up(_KINDS, byte_at(camera, pool, place + UP, AIR)) == _KINDS[state], 1.0, top)
    low = _BOUNDS[state, 0], _BOUNDS[state, 1], _BOUNDS[state, 2]
    return enter_box(eye_from(camera, place), inverse, low, (_BOUNDS[state, 3], top, _BOUNDS[state, 5]))


@kernel
def enter_fence(camera: Camera, pool: Bytes, inverse: Reals, place: Whole, state: int) -> Meeting:
    """A post, with two rails toward each neighbour that it joins. A gate has its rails only while it is shut."""
    origin = eye_from(camera, place)
    foot = 0.3125 if BASE[state] == _GATE else 0.0
    nearest, way = enter_box(origin, inverse, (0.375, foot, 0.375), (0.625, 1.0, 0.625))
    for n in range(len(_RAILS) if blocks.SOLID[state] else 0):
        joined = look_up(_JOINS, byte_at(camera, pool, place + _NEIGHBOUR[n >> 1], AIR)) == 1
        low = _RAILS[n, 0], _RAILS[n, 1], _RAILS[n, 2]
        distance, rail_way = enter_box(origin, inverse, low, (_RAILS[n, 3], _RAILS[n, 4], _RAILS[n, 5]))
        nearer = joined & (distance < nearest)
        nearest = where(nearer, distance, nearest)
        way = where(nearer, rail_way, way)
    return nearest, way


@inline
def enter_plant(origin: Reals, ray: Reals, atlas: Words, state: int, level: Whole) -> tuple[Real, Whole]:
    """The distance at which rays first meet leaf on two crossed sheets, or MISS, and the texel there."""
    nearest = 0 * ray[0] + MISS
    leaf = 0 * level
    for flip in range(-1, 2, 2):
        distance = (0.5 + 0.5 * flip - origin[0] - flip * origin[2]) / (ray[0] + flip * ray[2] + 1e-20)
        u = (origin[0] + ray[0] * distance - 0.1) * 1.25
        v = 1 - origin[1] - ray[1] * distance
        on_sheet = (min(min(u, v), distance) > 0) & (max(u, v) < 1) & (distance < nearest)
        if anywhere(on_sheet):
            found = texel(
                atlas, 4 * state + SIDE, only(on_sheet, whole(u * 256)), only(on_sheet, whole(v * 256)), level
            )
            leafy = on_sheet & (opacity_of(found) > 25)
            nearest = where(leafy, distance, nearest)
            leaf = where(leafy, found, leaf)
    return nearest, leaf

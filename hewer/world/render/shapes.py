"""The shapes of blocks that are not plain cubes, and where rays meet them."""

import numpy as np

from hewer._jit.compiler import Bytes, Words, inline, kernel
from hewer._jit.simd import LANES, Mask, Real, Reals, Whole, anywhere, lane, look_up, where, with_lane
from hewer.core import blocks
from hewer.core.blocks import BASE, FLUID, OUTLINE, PROPERTIES, SIDES, WATER
from hewer.core.geometry import MISS, Vec
from hewer.world.render import camera as one_ray
from hewer.world.render.camera import EAST, SOUTH, UP, Camera, enter_box
from hewer.world.render.colours import either, texel
from hewer.world.render.tiles import SIDE
from hewer.world.render.tracing import eye_from, state_at

EMPTY, WALL, PANE, BOX, RAILS, CROSS = range(6)
SHAPE = 7
GLOWS = 8
FLOWS = 16
WATERY = 32
_NARROW = 64
_DRAWN_AS = {"none": EMPTY, "cube": WALL, "pane": PANE, "fence": RAILS, "plant": CROSS, "crop": CROSS}
"""Every other shape is drawn as its outline, a BOX."""


def _shape(name: str, variant: int) -> int:
    return _DRAWN_AS.get(PROPERTIES[name]["shape"], BOX)


_SHAPES = blocks.table(_shape)
_LIGHTS = blocks.any_of("lava", "fire", "torch", "wall_torch")
TRAITS = (_SHAPES + GLOWS * _LIGHTS + FLOWS * FLUID + WATERY * (BASE == WATER)).astype(np.int32)
"""By state: its shape under `SHAPE`, and the flags above that."""
TRAITS[(_SHAPES == BOX) & (OUTLINE[:, [0, 2, 3, 5]] != (0, 0, 1, 1)).any(1)] |= _NARROW
_BOUNDS = OUTLINE.astype(np.float32).ravel()
_JOINS = blocks.OPAQUE | (_SHAPES == RAILS)
_GATE = blocks.BLOCK["oak_fence_gate"]
_NEIGHBOUR = np.array([x * EAST + z * SOUTH for x, z in SIDES])
_ARMS = ((10, 7, 16, 9), (0, 7, 6, 9), (7, 10, 9, 16), (7, 0, 9, 6))
_RAILS = np.array([(x0, y, z0, x1, y + 3, z1) for x0, z0, x1, z1 in _ARMS for y in (6, 12)]) / 16


@kernel
def _enter_fence(camera: Camera, pool: Bytes, place: int, state: int, inverse: Vec) -> tuple[float, int]:
    """A post, with two rails toward each neighbour that it joins. A gate has its rails only while it is shut."""
    origin = one_ray.eye_from(camera, place)
    foot = 0.3125 if BASE[state] == _GATE else 0.0
    best, best_axis = enter_box(origin, inverse, (0.375, foot, 0.375), (0.625, 1.0, 0.625))
    for n in range(8 if blocks.SOLID[state] else 0):
        if _JOINS[one_ray.state_at(camera, pool, place + _NEIGHBOUR[n >> 1])]:
            low, high = (_RAILS[n, 0], _RAILS[n, 1], _RAILS[n, 2]), (_RAILS[n, 3], _RAILS[n, 4], _RAILS[n, 5])
            distance, axis = enter_box(origin, inverse, low, high)
            if distance >= 0 and (best < 0 or distance < best):
                best, best_axis = distance, axis
    return best, best_axis


@inline
def _slab(state: Whole, axis: int, origin: Real, inverse: Real, full: Mask) -> tuple[Real, Real]:
    a = (look_up(_BOUNDS, 6 * state + axis) - origin) * inverse
    b = (where(full, 1.0, look_up(_BOUNDS, 6 * state + 3 + axis)) - origin) * inverse
    return min(a, b), max(a, b)


@inline
def _wide_slab(origin: Real, inverse: Real) -> tuple[Real, Real]:
    return min(-origin * inverse, (1 - origin) * inverse), max(-origin * inverse, (1 - origin) * inverse)


@inline
def enter_shape(
    camera: Camera, pool: Bytes, place: Whole, state: Whole, traits: Whole, inverse: Reals
) -> tuple[Real, Whole]:
    """Where rays meet a BOX or RAILS, or a negative distance, and the axis of the face."""
    # A fluid with more of itself above fills its cell.
    brimming = (traits & FLOWS != 0) & (look_up(TRAITS, state_at(camera, pool, place + UP)) == traits)
    x, y, z = eye_from(camera, place)
    y0, y1 = _slab(state, 1, y, inverse[1], brimming)
    if anywhere(traits & _NARROW != 0):
        (x0, x1), (z0, z1) = _slab(state, 0, x, inverse[0], False), _slab(state, 2, z, inverse[2], False)
    else:
        (x0, x1), (z0, z1) = _wide_slab(x, inverse[0]), _wide_slab(z, inverse[2])
    near, axis = max(max(x0, y0), z0), where(max(x0, y0) > z0, where(x0 > y0, 0, 1), 2)
    near, fenced = where(near <= min(min(x1, y1), z1), near, -1.0), traits & SHAPE == RAILS
    for n in range(LANES if anywhere(fenced) else 0):
        if lane(fenced, n):
            own = (lane(inverse[0], n), lane(inverse[1], n), lane(inverse[2], n))
            distance, face = _enter_fence(camera, pool, lane(place, n), lane(state, n), own)
            near, axis = with_lane(near, n, distance), with_lane(axis, n, face)
    return near, axis


@inline
def _sheet(
    origin: Reals, ray: Reals, atlas: Words, state: Whole, level: Whole, flip: float
) -> tuple[Reals, Real, Real]:
    slope = ray[0] + flip * ray[2]
    distance = (0.5 + 0.5 * flip - origin[0] - flip * origin[2]) / where(slope == 0, 1e-9, slope)
    u, v = (origin[0] + ray[0] * distance - 0.1) * 1.25, 1 - origin[1] - ray[1] * distance
    colour, opacity = texel(atlas, 4 * state + SIDE, u, v, level)
    leafy = (distance > 0) & (u > 0) & (u < 1) & (v > 0) & (v < 1) & (opacity > 0.1)
    return colour, where(leafy, opacity, 0.0), where(leafy, distance, MISS)


@inline
def enter_plant(origin: Reals, ray: Reals, atlas: Words, state: Whole, level: Whole) -> tuple[Reals, Real, Real]:
    """The colour, the opacity (or 0) and the distance at which rays first meet leaf on two crossed sheets."""
    a, b = _sheet(origin, ray, atlas, state, level, -1.0), _sheet(origin, ray, atlas, state, level, 1.0)
    second = b[2] < a[2]
    return either(second, b[0], a[0]), where(second, b[1], a[1]), min(a[2], b[2])


@inline
def _near_face(state: Whole, axis: int, along: Real, width: Real) -> Mask:
    low, high = look_up(_BOUNDS, 6 * state + axis), look_up(_BOUNDS, 6 * state + 3 + axis)
    return min(abs(along - low), abs(along - high)) < width


@inline
def near_edge(state: Whole, point: Reals, width: Real) -> Mask:
    """Whether a point in a cell lies on an edge of the state's outline."""
    x, y = _near_face(state, 0, point[0], width), _near_face(state, 1, point[1], width)
    return (x & y) | ((x | y) & _near_face(state, 2, point[2], width))

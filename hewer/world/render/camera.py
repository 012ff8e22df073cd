"""A player's camera, and the walk of its rays through the blocks.

A *place* is a cell packed into one integer, so that a step is one addition. From the low bits up it
holds x and z (7 bits each, counted from four chunks west and north of the eye's), y plus 256
(10 bits), and the cell's index in the `blocks` observation (15 bits, valid while inside that grid).
A *key* is the distance to a ray's next crossing on one axis, in fixed point above those bits, plus
the step that the crossing makes. The least of the three keys is therefore also the next step.
"""

import math
from typing import Annotated, Any, TypeAlias

import numba
import numpy as np

from hewer.core.blocks import AIR, OUTLINE
from hewer.core.geometry import Cell, Vec, look_vector
from hewer.core.jit import Bytes, inline, kernel
from hewer.core.observation import FOV, GRID, SIDEWAYS, VERTICAL
from hewer.core.rules import HEIGHT
from hewer.world.entities import eyes
from hewer.world.grid import slot_of
from hewer.world.state import CHUNK, VIEW, World

EAST, SOUTH, UP = 1, 1 << 7, 1 << 14
CELL_BITS = (1 << 24) - 1
_LAYER, _ROW = GRID[1] * GRID[2], GRID[2]
_KEY_SHIFT = 39
_TICKS = 2.0**17
_FAR = 63.0
_SPREAD = 2 * math.tan(math.radians(FOV / 2))

CAMERA = np.dtype(
    [
        *((name, "f8", (3,)) for name in ("eye", "within", "forward", "right", "up")),
        ("pixel", "f8"),  # a pixel's width at a distance of one block
        *((name, "i8") for name in ("height", "width", "west", "north", "top", "place", "rise")),
        ("rows", "i4", (1024,)),  # by a place's z and chunk along x: where that row of cells starts in the pool
    ],
    align=True,
)
Camera: TypeAlias = Annotated[Any, numba.from_dtype(CAMERA)]
Keys = tuple[int, int, int]


@inline
def place_of(camera: Camera, x: int, y: int, z: int) -> int:
    return (x - camera.west) * EAST + (z - camera.north) * SOUTH + (y + 256) * UP


@inline
def cell_at(place: int) -> Cell:
    """A place's cell, in the coordinates of `camera.eye`."""
    return place & 127, (place >> 14 & 1023) - 256, place >> 7 & 127


@inline
def grid_index(place: int) -> int:
    return place >> 24 & 0x7FFF


@inline
def pool_index(camera: Camera, place: int) -> int:
    """Always inside the pool: above and below the world, the height wraps round."""
    return camera.rows[np.uint64(place >> 4 & 1023)] + (place & 15) + (place >> 6 & 0x7F00)


@inline
def in_world(place: int) -> bool:
    return place >> 21 & 7 == 256 // HEIGHT


@inline
def state_at(camera: Camera, pool: Bytes, place: int) -> int:
    return pool[np.uint64(pool_index(camera, place))] if in_world(place) else AIR


@kernel
def aim(camera: Camera, w: World, p: int, height: int, width: int) -> None:
    body = w.bodies[p]
    x, y, z = eyes(body)
    i, j, k = math.floor(x), math.floor(y), math.floor(z)
    camera.height, camera.width, camera.pixel = height, width, _SPREAD / height
    camera.west, camera.north, camera.rise = (i & ~15) - 64, (k & ~15) - 64, j - math.floor(body.y)
    camera.within[0], camera.within[1], camera.within[2] = x - i, y - j, z - k
    j = min(max(j, -200), 700)
    camera.eye[0], camera.eye[1], camera.eye[2] = x - camera.west, j + camera.within[1], z - camera.north
    middle = (VERTICAL + camera.rise) * _LAYER + SIDEWAYS * _ROW + SIDEWAYS
    camera.place = place_of(camera, i, j, k) + (middle << 24)
    forward, up = look_vector(body.yaw, body.pitch), look_vector(body.yaw, body.pitch - 90)
    right = look_vector(body.yaw + 90, 0.0)
    for axis in range(3):
        camera.forward[axis], camera.right[axis], camera.up[axis] = forward[axis], right[axis], up[axis]
    camera.top = 0
    for cz in range(8):
        for cx in range(8):
            slot = max(slot_of(w, (camera.west >> 4) + cx, (camera.north >> 4) + cz), 0)
            camera.top = max(camera.top, w.chunks[slot].top)
            for row in range(16):
                camera.rows[(cz * 16 + row) * 8 + cx] = slot * CHUNK + row * 16


@inline
def pixel_ray(camera: Camera, row: int, column: int) -> Vec:
    across, above = (column + 0.5 - 0.5 * camera.width) * camera.pixel, (0.5 * camera.height - row - 0.5) * camera.pixel
    scale = 1 / math.sqrt(1 + across * across + above * above)
    return (
        (camera.forward[0] + camera.right[0] * across + camera.up[0] * above) * scale,
        (camera.forward[1] + camera.up[1] * above) * scale,
        (camera.forward[2] + camera.right[2] * across + camera.up[2] * above) * scale,
    )


@inline
def key_of(distance: float) -> int:
    return int((distance if distance < _FAR else _FAR) * _TICKS) << _KEY_SHIFT


@inline
def distance_of(key: int) -> float:
    return key * (1 / _TICKS / 2**_KEY_SHIFT)


@inline
def axis_of(key: int) -> int:
    return 0 if key & EAST else 2 if key & SOUTH else 1


@inline
def _first_key(within: float, inverse: float, step: int) -> int:
    return key_of((1 - within) * inverse) + step if inverse > 0 else key_of(-within * inverse) - step


@inline
def set_out(camera: Camera, inverse: Vec) -> tuple[Keys, Keys]:
    """A ray's first keys, and what each grows by at a crossing."""
    keys = (
        _first_key(camera.within[0], inverse[0], EAST + (1 << 24)),
        _first_key(camera.within[1], inverse[1], UP + (_LAYER << 24)),
        _first_key(camera.within[2], inverse[2], SOUTH + (_ROW << 24)),
    )
    return keys, (key_of(abs(inverse[0])), key_of(abs(inverse[1])), key_of(abs(inverse[2])))


@inline
def reach(camera: Camera, inverse: Vec) -> float:
    """How far a ray can go before it has left the view, or all blocks are above or below it."""
    distance = ((camera.top if inverse[1] > 0 else 0) - camera.eye[1]) * inverse[1]
    return VIEW if distance > VIEW else distance if distance > 0 else 0.0


@inline
def cross(keys: Keys, strides: Keys) -> tuple[int, Keys]:
    """The next crossing's key, and the keys after it."""
    x, y, z = keys
    key = min(min(x, y), z)
    return key, (
        x + strides[0] if key == x else x,
        y + strides[1] if key == y else y,
        z + strides[2] if key == z else z,
    )


@inline
def walk(
    camera: Camera, pool: Bytes, place: int, keys: Keys, strides: Keys, medium: int, limit: int
) -> tuple[int, int, Keys]:
    """Step until a cell is not `medium`, or the key passes `limit`. Returns that key, the place and the keys."""
    while True:
        key, keys = cross(keys, strides)
        if key > limit:
            return key, place, keys
        place += key
        if pool[np.uint64(pool_index(camera, place))] != medium:
            return key, place, keys


@inline
def eye_from(camera: Camera, place: int) -> Vec:
    """The eye, seen from a cell's lowest corner."""
    x, y, z = cell_at(place)
    return camera.eye[0] - x, camera.eye[1] - y, camera.eye[2] - z


@inline
def _slab(origin: float, inverse: float, low: float, high: float) -> tuple[float, float]:
    a, b = (low - origin) * inverse, (high - origin) * inverse
    return (a if a < b else b), (b if a < b else a)


@inline
def enter_box(origin: Vec, inverse: Vec, low: Vec, high: Vec) -> tuple[float, int]:
    """Where a ray enters a box from outside, or a negative distance, and the axis of that face."""
    x0, x1 = _slab(origin[0], inverse[0], low[0], high[0])
    y0, y1 = _slab(origin[1], inverse[1], low[1], high[1])
    z0, z1 = _slab(origin[2], inverse[2], low[2], high[2])
    near, axis = (x0, 0) if x0 > y0 else (y0, 1)
    near, axis = (near, axis) if near > z0 else (z0, 2)
    return (near if (near <= x1) & (near <= y1) & (near <= z1) else -1.0), axis


@inline
def enter_outline(camera: Camera, place: int, state: int, inverse: Vec, brimming: bool) -> tuple[float, int]:
    """`enter_box` for a state's outline. A fluid with more of itself above is `brimming`, and fills its cell."""
    low = (OUTLINE[state, 0], OUTLINE[state, 1], OUTLINE[state, 2])
    high = (OUTLINE[state, 3], 1.0 if brimming else OUTLINE[state, 4], OUTLINE[state, 5])
    return enter_box(eye_from(camera, place), inverse, low, high)

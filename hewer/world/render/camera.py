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

from hewer._jit.compiler import Bytes, inline, kernel
from hewer._jit.intrinsics import select
from hewer.core.blocks import AIR, OUTLINE
from hewer.core.geometry import Cell, Vec, look_vector
from hewer.core.observation import FOV, GRID, SIDEWAYS, VERTICAL
from hewer.core.rules import HEIGHT
from hewer.world.chunks.grid import slot_of
from hewer.world.mechanics.entities import eyes
from hewer.world.state import CHUNK, VIEW, World

EAST = 1
SOUTH = 1 << 7
UP = 1 << 14
CELL_BITS = (1 << 24) - 1
_LAYER = GRID[1] * GRID[2]
_ROW = GRID[2]
KEY_SHIFT = 39
TICKS = 2.0**17
FAR = 63.0
STRIP = 64
_SPREAD = 2 * math.tan(math.radians(FOV / 2))

CAMERA = np.dtype(
    [
        ("rows", "i4", (1024,)),  # `starts` by a place's z and chunk along x. First, so as not to be sent to a GPU
        *((name, "f8", (3,)) for name in ("eye", "within", "forward", "right", "up")),
        ("pixel", "f8"),  # a pixel's width at a distance of one block
        *((name, "i8") for name in ("height", "width", "west", "north", "top", "place", "rise")),
        ("starts", "i4", (64,)),  # by chunk, along z and then x: where its cells start in the pool
    ],
    align=True,
)
Camera: TypeAlias = Annotated[Any, numba.from_dtype(CAMERA)]
FAN = np.dtype([("directions", "f8", (6, STRIP)), ("keys", "i8", (7, STRIP))])
"""The rays of a strip of pixels. Making them together lets the CPU use its vector units."""
Fan: TypeAlias = Annotated[Any, numba.from_dtype(FAN)]
Keys = tuple[int, int, int]
Scanline = tuple[Vec, tuple[float, float], Vec, tuple[float, float]]
"""What a row's rays share: its middle, a pixel's step in x and z, the eye in its cell, and the blocks' y range."""
Ray = tuple[Vec, Vec, Keys, Keys, int]
"""A unit direction, its reciprocal, its keys, what each grows by at a crossing, and the last key worth following."""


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
def aim(camera: Camera, w: World, p: int, height: int, width: int, behind: float) -> None:
    """From a player's eyes, or from so many blocks behind them."""
    body = w.bodies[p]
    (x, y, z), forward = eyes(body), look_vector(body.yaw, body.pitch)
    x, y, z = x - behind * forward[0], y - behind * forward[1], z - behind * forward[2]
    i, j, k = math.floor(x), math.floor(y), math.floor(z)
    camera.height, camera.width, camera.pixel = height, width, _SPREAD / height
    camera.west, camera.north, camera.rise = (i & ~15) - 64, (k & ~15) - 64, j - math.floor(body.y)
    camera.within[0], camera.within[1], camera.within[2] = x - i, y - j, z - k
    j = min(max(j, -200), 700)
    camera.eye[0], camera.eye[1], camera.eye[2] = x - camera.west, j + camera.within[1], z - camera.north
    middle = (VERTICAL + camera.rise) * _LAYER + SIDEWAYS * _ROW + SIDEWAYS
    camera.place = place_of(camera, i, j, k) + (middle << 24)
    up, right = look_vector(body.yaw, body.pitch - 90), look_vector(body.yaw + 90, 0.0)
    for axis in range(3):
        camera.forward[axis], camera.right[axis], camera.up[axis] = forward[axis], right[axis], up[axis]
    camera.top = 0
    for cz in range(8):
        for cx in range(8):
            slot = max(slot_of(w, (camera.west >> 4) + cx, (camera.north >> 4) + cz), 0)
            camera.top = max(camera.top, w.chunks[slot].top + 1)
            camera.starts[cz * 8 + cx] = slot * CHUNK
            for row in range(16):
                camera.rows[(cz * 16 + row) * 8 + cx] = slot * CHUNK + row * 16


@inline
def key_of(distance: float) -> int:
    return int(np.int32((distance if distance < FAR else FAR) * TICKS)) << KEY_SHIFT


@inline
def distance_of(key: int) -> float:
    return key * (1 / TICKS / 2**KEY_SHIFT)


@inline
def _first_key(within: float, inverse: float, step: int) -> int:
    return key_of(((1.0 if inverse > 0 else 0.0) - within) * inverse) + (step if inverse > 0 else -step)


@inline
def scanline(camera: Camera, row: int) -> Scanline:
    above, ahead, up, within = (
        (0.5 * camera.height - row - 0.5) * camera.pixel,
        camera.forward,
        camera.up,
        camera.within,
    )
    middle = (ahead[0] + up[0] * above, ahead[1] + up[1] * above, ahead[2] + up[2] * above)
    step = (camera.right[0] * camera.pixel, camera.right[2] * camera.pixel)
    return middle, step, (within[0], within[1], within[2]), (-camera.eye[1], camera.top - camera.eye[1])


@inline
def pixel_ray(line: Scanline, across: float) -> Ray:
    """The ray through a point so many pixels right of a row's middle."""
    (x, y, z), step, within, (floor, ceiling) = line
    x, z = x + step[0] * across, z + step[1] * across
    scale = 1 / math.sqrt(x * x + y * y + z * z)
    direction = (x * scale, y * scale, z * scale)
    x, y, z = 1 / (direction[0] + 1e-30), 1 / (direction[1] + 1e-30), 1 / (direction[2] + 1e-30)
    keys = (
        _first_key(within[0], x, EAST + (1 << 24)),
        _first_key(within[1], y, UP + (_LAYER << 24)),
        _first_key(within[2], z, SOUTH + (_ROW << 24)),
    )
    # Past this distance a ray has left the view, or has every block above or below it.
    reach = (ceiling if y > 0 else floor) * y
    reach = reach if reach < VIEW else float(VIEW)
    strides = key_of(abs(x)), key_of(abs(y)), key_of(abs(z))
    return direction, (x, y, z), keys, strides, key_of(reach if reach > 0 else 0.0)


@kernel
def fan_out(fan: Fan, camera: Camera, row: int, first: int) -> None:
    """Make the rays of a strip, from column `first` on."""
    d, k, line, left = fan.directions, fan.keys, scanline(camera, row), first + 0.5 - 0.5 * camera.width
    for n in range(STRIP):
        direction, inverse, keys, strides, k[6, n] = pixel_ray(line, left + np.int32(n))
        (d[0, n], d[1, n], d[2, n]), (d[3, n], d[4, n], d[5, n]) = direction, inverse
        (k[0, n], k[1, n], k[2, n]), (k[3, n], k[4, n], k[5, n]) = keys, strides


@inline
def strip_ray(fan: Fan, at: int) -> Ray:
    d, k, n = fan.directions, fan.keys, np.uint64(at)
    keys, strides = (k[0, n], k[1, n], k[2, n]), (k[3, n], k[4, n], k[5, n])
    return (d[0, n], d[1, n], d[2, n]), (d[3, n], d[4, n], d[5, n]), keys, strides, k[6, n]


@inline
def cross(keys: Keys, strides: Keys) -> tuple[int, Keys]:
    """The next crossing's key, and the keys after it."""
    (x, y, z), (dx, dy, dz) = keys, strides
    level = select(x < z, x, z)
    key = select(level < y, level, y)
    return key, (select(key == x, x + dx, x), select(level < y, y, y + dy), select(key == z, z + dz, z))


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

"""A tile's rays, a lane each, and their walk from cell to cell.

A *key* is a distance along a ray, in fixed point, above three bits that hold a way. A ray has a key for its next
crossing on each axis, so the least of the three is both how far off the next cell is and which way it lies.
"""

from hewer._jit.compiler import Bytes, inline, kernel
from hewer._jit.simd import (
    Mask,
    Real,
    Reals,
    Whole,
    Wholes,
    anywhere,
    first_lane,
    floor,
    lane,
    look_up,
    only,
    pick,
    root,
    where,
    whole,
    widened,
)
from hewer.world.render import camera as one_cell
from hewer.world.render.camera import (
    CHUNK_BITS,
    GOING_DOWN,
    GOING_EAST,
    GOING_NORTH,
    GOING_SOUTH,
    GOING_UP,
    GOING_WEST,
    STILL,
    Camera,
)

_FAR = 63.0
_TICKS = 2.0**20
Rays = tuple[Reals, Reals, Real]
"""Unit directions, their reciprocals, and the distance for each block of depth along the camera's axis."""
Stop = tuple[Whole, Whole, Whole]
"""Where rays stand: the key of their last crossing, the place that it led into, and the state there."""

place_at = widened(one_cell.place_at)
cell_at = widened(one_cell.cell_at)
in_world = widened(one_cell.in_world)
chunk_of = widened(one_cell.chunk_of)
index_in_chunk = widened(one_cell.index_in_chunk)


@inline
def key_of(distance: Real) -> Whole:
    """The key, with no way, of a distance that is not negative."""
    return whole(min(distance, _FAR) * _TICKS) & -8


@inline
def distance_of(key: Whole) -> Real:
    return key * (1 / _TICKS)


@inline
def axes_of(way: Whole) -> tuple[Mask, Mask]:
    """Whether a way is along x, and whether it is along y."""
    return abs(way - STILL) == 1, abs(way - STILL) == 3


@inline
def through_pixel(camera: Camera, row: Real, column: Real) -> Reals:
    """From the eye to the point of a pixel that is one block deep."""
    above = (camera.middle_row - row) * camera.pixel
    across = (column - camera.middle_column) * camera.pixel
    x = camera.forward[0] + camera.up[0] * above + camera.right[0] * across
    y = camera.forward[1] + camera.up[1] * above
    z = camera.forward[2] + camera.up[2] * above + camera.right[2] * across
    return x, y, z


@inline
def cast(camera: Camera, row: Whole, column: Whole) -> Rays:
    """The rays of some pixels."""
    x, y, z = through_pixel(camera, row, column)
    length = root(x * x + y * y + z * z)
    scale = 1 / length
    return (x * scale, y * scale, z * scale), (length / (x + 1e-20), length / (y + 1e-20), length / (z + 1e-20)), length


@inline
def eye_from(camera: Camera, place: Whole) -> Reals:
    """The eye, seen from a cell's lowest corner."""
    x, y, z = cell_at(place)
    return camera.eye[0] - x, camera.eye[1] - y, camera.eye[2] - z


@inline
def place_along(camera: Camera, ray: Reals, distance: Real) -> Whole:
    """The place that is so far along each ray."""
    x = floor(camera.eye[0] + ray[0] * distance)
    y = floor(camera.eye[1] + ray[1] * distance)
    z = floor(camera.eye[2] + ray[2] * distance)
    return place_at(x, y, z)


@inline
def _first_key(origin: Real, inverse: Real, onward: int, back: int) -> Whole:
    ahead = inverse > 0
    return key_of(abs((only(ahead, 1.0) - origin) * inverse)) | where(ahead, onward, back)


@inline
def crossings(origin: Reals, inverse: Reals) -> tuple[Wholes, Wholes]:
    """The keys at which rays leave a cell along each axis, and what each grows by. `origin` is `eye_from` that cell."""
    x = _first_key(origin[0], inverse[0], GOING_EAST, GOING_WEST)
    y = _first_key(origin[1], inverse[1], GOING_UP, GOING_DOWN)
    z = _first_key(origin[2], inverse[2], GOING_SOUTH, GOING_NORTH)
    return (x, y, z), (key_of(abs(inverse[0])), key_of(abs(inverse[1])), key_of(abs(inverse[2])))


@inline
def cross(keys: Wholes, strides: Wholes) -> tuple[Whole, Wholes]:
    """The next crossing's key, and the keys after it."""
    x, y, z = keys
    key = min(min(x, z), y)
    return key, (x + only(x == key, strides[0]), y + only(y == key, strides[1]), z + only(z == key, strides[2]))


@inline
def is_wall(camera: Camera, state: Whole) -> Mask:
    return pick(camera.walls, state >> 5) >> (state & 31) & 1 == 1


@inline
def walk(camera: Camera, pool: Bytes, inverse: Reals, stop: Stop, medium: Whole, limit: Whole, going: Mask) -> Stop:
    """Step each ray that is `going` into the next cell that is not its `medium`, or until its key reaches `limit`."""
    key, place, state = stop
    keys, strides = crossings(eye_from(camera, place), inverse)
    # A ray that has stopped keeps its results but walks on, so that no step waits for the last one's loads.
    ahead = place
    last_chunk = lane(place, first_lane(going))
    start = 0 * place + camera.starts[one_cell.chunk_of(last_chunk)]
    last = 0 * place + last_chunk
    while True:
        crossing, keys = cross(keys, strides)
        ahead += pick(camera.steps, crossing)
        if anywhere((ahead ^ last) & CHUNK_BITS):
            start = pick(camera.starts, chunk_of(ahead))
            last = ahead
        found = look_up(pool, start | index_in_chunk(ahead))
        key = where(going, crossing, key)
        place = where(going, ahead, place)
        state = where(going, found, state)
        going &= (crossing < limit) & (found == medium)
        if not anywhere(going):
            return key, place, only(in_world(place), state)


@kernel
def byte_at(camera: Camera, pool: Bytes, place: Whole, beyond: int) -> Whole:
    """A cell's state or light, which is `beyond` above and below the world."""
    return where(in_world(place), look_up(pool, pick(camera.starts, chunk_of(place)) | index_in_chunk(place)), beyond)

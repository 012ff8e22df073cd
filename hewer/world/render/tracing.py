"""A tile's rays, a lane each, and their walk through the blocks. It is `camera`'s walk, in 32 bits.

A place here has no index into the `blocks` grid. A key is a distance in fixed point, above three bits that say which
way the crossing steps; they also order crossings that tie as `camera`'s keys do.
"""

from hewer._jit.compiler import Bytes, inline
from hewer._jit.simd import Mask, Real, Reals, Whole, Wholes, anywhere, look_up, pick, root, where, whole, widened
from hewer.core.blocks import AIR
from hewer.world.chunks.grid import OPEN_SKY
from hewer.world.render import camera as one_ray
from hewer.world.render.camera import EAST, FAR, SOUTH, TICKS, UP, Camera
from hewer.world.render.scene import RISES, Scene
from hewer.world.state import VIEW

_STILL = 4
_ALONG_X = 1
_ALONG_Z = 2
_ALONG_Y = 3
Rays = tuple[Reals, Reals, Wholes, Wholes]
"""Unit directions, their reciprocals, what each axis's key grows by at a crossing, and the step that it makes."""
Stops = tuple[Whole, Whole, Wholes]
"""The key at which each ray has stopped, its place, and the keys of its next crossings."""

cell_at = widened(one_ray.cell_at)
in_world = widened(one_ray.in_world)


@inline
def key_of(distance: Real) -> Whole:
    return whole(min(distance, FAR) * TICKS) << 3 | _STILL


@inline
def distance_of(key: Whole) -> Real:
    return (key >> 3) * (1 / TICKS)


@inline
def axis_of(key: Whole) -> Whole:
    way = abs((key & 7) - _STILL)
    return where(way == _ALONG_X, 0, where(way == _ALONG_Z, 2, 1))


@inline
def step_of(key: Whole) -> Whole:
    way = (key & 7) - _STILL
    size = where(abs(way) == _ALONG_X, EAST, where(abs(way) == _ALONG_Z, SOUTH, where(way == 0, 0, UP)))
    return where(way < 0, -size, size)


@inline
def _axis(within: float, direction: Real, way: int, step: int) -> tuple[Real, Whole, Whole, Whole]:
    inverse = 1 / (direction + 1e-30)
    onward = inverse > 0
    key = key_of(where(onward, 1 - within, -within) * inverse) + where(onward, way, -way)
    return inverse, key, key_of(abs(inverse)) - _STILL, where(onward, step, -step)


@inline
def cast(scene: Scene, row: Whole, column: Whole) -> tuple[Rays, Stops, Whole]:
    """Some pixels' rays, standing at the eye, and the last key worth following."""
    camera = scene.camera
    above = (0.5 * camera.height - 0.5 - row) * camera.pixel
    across = (column + (0.5 - 0.5 * camera.width)) * camera.pixel
    x = camera.forward[0] + camera.up[0] * above + camera.right[0] * across
    y = camera.forward[1] + camera.up[1] * above
    z = camera.forward[2] + camera.up[2] * above + camera.right[2] * across
    scale = 1 / root(x * x + y * y + z * z)
    x, y, z = x * scale, y * scale, z * scale
    ix, kx, dx, sx = _axis(camera.within[0], x, _ALONG_X, EAST)
    iy, ky, dy, sy = _axis(camera.within[1], y, _ALONG_Y, UP)
    iz, kz, dz, sz = _axis(camera.within[2], z, _ALONG_Z, SOUTH)
    # Past this distance a ray has left the view, or has every block above or below it.
    rising = min(pick(scene.reach, min(max(whole(y * RISES), 0), RISES - 1)), (camera.top - camera.eye[1]) * iy)
    reach = where(iy > 0, rising, -camera.eye[1] * iy)
    rays = (x, y, z), (ix, iy, iz), (dx, dy, dz), (sx, sy, sz)
    return rays, (_STILL, camera.place & one_ray.CELL_BITS, (kx, ky, kz)), key_of(min(max(reach, 0.0), VIEW))


@inline
def byte_at(camera: Camera, pool: Bytes, place: Whole) -> Whole:
    """A cell's state or light. Above and below the world, the height wraps round."""
    start = pick(camera.starts, place >> 4 & 7 | place >> 8 & 0x38)
    return look_up(pool, start | place & 15 | place >> 3 & 0xF0 | place >> 6 & 0x7F00)


@inline
def state_at(camera: Camera, pool: Bytes, place: Whole) -> Whole:
    return where(in_world(place), byte_at(camera, pool, place), AIR)


@inline
def light_at(camera: Camera, lit: Bytes, place: Whole) -> Whole:
    return where(in_world(place), byte_at(camera, lit, place), OPEN_SKY)


@inline
def eye_from(camera: Camera, place: Whole) -> Reals:
    """The eye, seen from a cell's lowest corner."""
    (x, y, z), (i, j, k) = cell_at(place), one_ray.cell_at(camera.place)
    return i - x + camera.within[0], j - y + camera.within[1], k - z + camera.within[2]


@inline
def walk(camera: Camera, pool: Bytes, rays: Rays, stops: Stops, medium: Whole, limit: Whole, going: Mask) -> Stops:
    """Step each ray that is `going` until a cell is not its `medium`, or its key passes `limit`."""
    (_, _, (dx, dy, dz), (sx, sy, sz)), (key, place, (kx, ky, kz)) = rays, stops
    # A ray that has stopped keeps its results but walks on, so that no step waits for the last one's loads.
    x, y, z, ahead = kx, ky, kz, place
    while anywhere(going):
        least = min(min(x, z), y)
        on_x, on_y, on_z = x == least, y == least, z == least
        x, y, z = where(on_x, x + dx, x), where(on_y, y + dy, y), where(on_z, z + dz, z)
        ahead += where(on_x, sx, where(on_y, sy, sz))
        key, kx, ky, kz = where(going, least, key), where(going, x, kx), where(going, y, ky), where(going, z, kz)
        going &= least <= limit
        place = where(going, ahead, place)
        going &= byte_at(camera, pool, ahead) == medium
    return key, place, (kx, ky, kz)

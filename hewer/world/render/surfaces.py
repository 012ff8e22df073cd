"""The lit colour of what rays meet: a block's face or an entity."""

from hewer._jit.compiler import Bytes, Words, inline, kernel
from hewer._jit.simd import Mask, Real, Reals, Whole, anywhere, but, first_lane, lane, look_up, only, pick, where, whole
from hewer.core.geometry import MISS
from hewer.world.chunks.grid import OPEN_SKY
from hewer.world.render import camera as one_cell
from hewer.world.render.camera import CHUNK_BITS, EAST, SOUTH, UP
from hewer.world.render.colours import ALL, RED_BLUE
from hewer.world.render.figures import touch
from hewer.world.render.paint import level_for, opacity_of, scaled, texel, tinted
from hewer.world.render.rays import Rays, axes_of, byte_at, index_in_chunk
from hewer.world.render.scene import Scene
from hewer.world.render.tiles import FRONT, SIDE, SPRITE, TOP

_CRACKS = SPRITE["crack_0"]
_SMOOTH_WIDTH = 0.4
"""Light is blended only where a pixel covers less of a block than this."""
Hit = tuple[Real, Whole, Whole, Whole, Whole]
"""Where rays meet a face: the distance or MISS, the way, the block's place and state, and the place that lights it."""


@inline
def _near_side(scene: Scene, axis: int, along: Real, width: Real) -> Mask:
    return min(abs(along - scene.outline[axis]), abs(along - scene.outline[3 + axis])) < width


@kernel
def _marked(
    scene: Scene, atlas: Words, found: Whole, point: Reals, at: tuple[Whole, Whole, Whole], width: Real
) -> Whole:
    """A texel of the block under the crosshair, with its cracks and its outline. `at` is u, v and the level."""
    line = max(0.6 * width, 0.005)
    x = _near_side(scene, 0, point[0], line)
    y = _near_side(scene, 1, point[1], line)
    edge = (x & y) | ((x | y) & _near_side(scene, 2, point[2], line))
    light = where(edge, 115, ALL)
    cover = max(found >> 24 & 255, only(edge, 128))
    if scene.crack >= 0:
        crack = texel(atlas, _CRACKS + scene.crack, at[0], at[1], at[2])
        light = light * (ALL - opacity_of(crack)) >> 8
        cover = max(cover, crack >> 24 & 255)
    return scaled(found, light) | cover << 24


@inline
def face_texel(scene: Scene, atlas: Words, rays: Rays, hit: Hit, drift: int) -> tuple[Whole, Whole, Whole]:
    """The texel of a face whose texture has moved by `drift`, and u and v there."""
    camera = scene.camera
    ray, inverse, _ = rays
    distance, way, place, state, _ = hit
    x = camera.eye[0] + ray[0] * distance
    y = camera.eye[1] + ray[1] * distance
    z = camera.eye[2] + ray[2] * distance
    on_x, on_y = axes_of(way)
    u = whole(where(on_x, z, x) * 256) & 255
    v = whole(where(on_y, z, 128 - y) * 256) + drift & 255
    width = distance * camera.pixel
    level = level_for(width * width * abs(where(on_x, inverse[0], where(on_y, inverse[1], inverse[2]))))
    found = texel(atlas, 4 * state + pick(scene.sides, way), u, v, level)
    aimed = place == scene.aimed
    if anywhere(aimed):
        found = where(aimed, _marked(scene, atlas, found, (x, y, z), (u, v, level), width), found)
    return found, u, v


@inline
def light_colour(scene: Scene, light: Whole) -> Whole:
    """Of a light byte."""
    return look_up(scene.sky.lights, light) if anywhere(light & 15) else pick(scene.sky.daylights, light >> 4)


@inline
def light_at(scene: Scene, lit: Bytes, place: Whole, these: Mask) -> Whole:
    """The light byte at some lanes' places. It is quick where they are all in one chunk."""
    first = lane(place, first_lane(these))
    if anywhere(only(these, (place ^ first) & CHUNK_BITS)) or not one_cell.in_world(first):
        return byte_at(scene.camera, lit, place, OPEN_SKY)
    return look_up(lit, scene.camera.starts[one_cell.chunk_of(first)] | index_in_chunk(place))


@inline
def _four_lights(
    scene: Scene, lit: Bytes, front: Whole, across: Whole, down: Whole, these: Mask
) -> tuple[Whole, Whole, Whole, Whole]:
    """`light_at` a square of cells."""
    camera = scene.camera
    corner = front + across + down
    first = lane(front, first_lane(these))
    if anywhere(only(these, (front ^ first | corner ^ first) & CHUNK_BITS)) or not one_cell.in_world(first):
        own = byte_at(camera, lit, front, OPEN_SKY)
        beside = byte_at(camera, lit, front + across, OPEN_SKY)
        return own, beside, byte_at(camera, lit, front + down, OPEN_SKY), byte_at(camera, lit, corner, OPEN_SKY)
    chunk = lit[camera.starts[one_cell.chunk_of(first)] :]
    own = look_up(chunk, index_in_chunk(front))
    beside = look_up(chunk, index_in_chunk(front + across))
    return own, beside, look_up(chunk, index_in_chunk(front + down)), look_up(chunk, index_in_chunk(corner))


@inline
def _between(first: Whole, second: Whole, share: Whole) -> Whole:
    """Sixteen times a blend, with so many sixteenths of the second."""
    return (first << 4) + (second - first) * share


@inline
def _face_light(scene: Scene, lit: Bytes, hit: Hit, u: Whole, v: Whole, these: Mask) -> Whole:
    """The light on a face, blended between the four nearest cells in front of it.

    A solid cell holds no light, so the same blend darkens corners and the feet of walls.
    """
    distance, way, _, _, front = hit
    smooth = these & (distance * scene.camera.pixel < _SMOOTH_WIDTH)
    on_x, on_y = axes_of(way)
    across = only(smooth, where(on_x, SOUTH, EAST))
    down = only(smooth, where(on_y, SOUTH, -UP))
    own, beside, under, corner = _four_lights(
        scene, lit, front, where(u > 127, across, -across), where(v > 127, down, -down), these
    )
    first = light_colour(scene, own)
    if not anywhere(only(these, own ^ beside | own ^ under | own ^ corner)):
        return first
    second = light_colour(scene, beside)
    third = light_colour(scene, under)
    fourth = light_colour(scene, corner)
    a = abs(2 * u - 255) * 7 + 128 >> 8
    b = abs(2 * v - 255) * 7 + 128 >> 8
    near = _between(first & RED_BLUE, second & RED_BLUE, a)
    red_blue = _between(near, _between(third & RED_BLUE, fourth & RED_BLUE, a), b)
    near = _between(first >> 8 & 255, second >> 8 & 255, a)
    green = _between(near, _between(third >> 8 & 255, fourth >> 8 & 255, a), b)
    return (red_blue + 0x800080 >> 8 & RED_BLUE) | (green + 0x80 & 0xFF00)


@inline
def shaded(scene: Scene, colour: Whole, light: Whole, way: Whole) -> Whole:
    """A face's colour in some light. Each way has its own shade, so that edges show."""
    shade = pick(scene.shades, way)
    red = (colour & 255) * (light & 255) * shade >> 23
    green = (colour >> 8 & 255) * (light >> 8 & 255) * shade >> 23
    blue = (colour >> 16 & 255) * (light >> 16) * shade >> 23
    return red | green << 8 | blue << 16


@inline
def face(scene: Scene, lit: Bytes, atlas: Words, rays: Rays, hit: Hit, these: Mask) -> Whole:
    """The colour of the solid faces that some lanes have hit."""
    found, u, v = face_texel(scene, atlas, rays, hit, 0)
    return shaded(scene, found, _face_light(scene, lit, hit, u, v, these), hit[1])


@kernel
def figures(scene: Scene, atlas: Words, bits: int, ray: Reals, wall: Real) -> tuple[Real, Whole]:
    """The distance of the nearest entity before a wall, or MISS, and its colour."""
    distance, which, side, tile, u, v = touch(scene.crowd, bits, ray, wall, atlas)
    left = distance < MISS
    if not anywhere(left):
        return distance, 0
    # Parts are about half a block wide, but a face is worth a little shimmer.
    width = only(left, distance) * scene.camera.pixel
    shade = where(side == FRONT, 243, where(side == SIDE, 195, where(side == TOP, ALL, 141)))
    colour = scaled(texel(atlas, tile, u, v, level_for(2 * width * width)), shade)
    while anywhere(left):
        n = lane(which, first_lane(left))
        figure = scene.crowd.figures[n]
        colour = where(which == n, tinted(colour, figure.tint) + figure.glow, colour)
        left = but(left, which == n)
    return distance, colour

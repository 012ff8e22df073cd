"""The lit colour of what rays meet: a block's face, a plant or an entity."""

from hewer._jit.compiler import Bytes, Words, inline, kernel
from hewer._jit.simd import LANES, Mask, Real, Reals, Whole, anywhere, lane, look_up, pick, where, whole, with_lane
from hewer.core.geometry import MISS, Vec
from hewer.world.chunks.grid import OPEN_SKY
from hewer.world.render import tiles
from hewer.world.render.camera import EAST, SOUTH, UP
from hewer.world.render.colours import added, channels, either, level_for, scaled, texel, tinted
from hewer.world.render.entities import candidates, touch
from hewer.world.render.scene import Scene
from hewer.world.render.shapes import FLOWS, GLOWS, WATERY, enter_plant, near_edge
from hewer.world.render.tiles import BOTTOM, FRONT, SIDE, SPRITE, TOP, Colour
from hewer.world.render.tracing import Rays, byte_at, eye_from, in_world, light_at

_CRACKS = SPRITE["crack_0"]
Block = tuple[Whole, Whole, Whole]
"""A place, its state and its traits."""


@inline
def _colour_of(scene: Scene, light: Whole) -> Whole:
    return look_up(scene.sky.lights, light) if anywhere(light & 15 != 0) else pick(scene.sky.daylights, light >> 4)


@inline
def _light_pair(scene: Scene, first: Whole, second: Whole, share: Whole) -> tuple[Whole, Whole]:
    """Two light bytes' colours blended, times 16: red and blue 16 bits apart, and green."""
    a, b = _colour_of(scene, first), _colour_of(scene, second)
    red_blue, green = a & 0xFF00FF, a >> 8 & 255
    return (red_blue << 4) + ((b & 0xFF00FF) - red_blue) * share, (green << 4) + ((b >> 8 & 255) - green) * share


@inline
def _face_light(scene: Scene, lit: Bytes, front: Whole, axis: Whole, u: Real, v: Real, smooth: Mask) -> Reals:
    """The light on a face, from 0 to 1. Where it is `smooth`, it is blended between the four nearest cells in front.

    A solid cell holds no light, so the same blend darkens corners and the feet of walls.
    """
    own = light_at(scene.camera, lit, front)
    if not anywhere(smooth):
        return channels(_colour_of(scene, own), 1 / 255)
    across, down = where(axis == 0, SOUTH, EAST), where(axis == 1, SOUTH, -UP)
    across, below = where(u > 0.5, across, -across), front + where(v > 0.5, down, -down)
    a = where(smooth, min(whole(abs(u - 0.5) * 14 + 0.5), 7), 0)
    b = where(smooth, min(whole(abs(v - 0.5) * 14 + 0.5), 7), 0)
    beside, under = byte_at(scene.camera, lit, front + across), byte_at(scene.camera, lit, below)
    corner = byte_at(scene.camera, lit, below + across)
    near, far = _light_pair(scene, own, beside, a), _light_pair(scene, under, corner, a)
    red_blue, green = (near[0] << 4) + (far[0] - near[0]) * b, (near[1] << 4) + (far[1] - near[1]) * b
    return scaled((red_blue & 0xFFFF, green, red_blue >> 16 & 0xFFFF), 1 / 255 / 256)


@inline
def face(
    scene: Scene, lit: Bytes, atlas: Words, rays: Rays, block: Block, hit: tuple[Real, Whole, Whole], drawn: Mask
) -> tuple[Reals, Real]:
    """The colour and opacity of a flat face. `hit` is its distance, its axis, and the place that lights it."""
    (ray, inverse, _, _), (place, state, traits), (distance, axis, front) = rays, block, hit
    x, y, z = point = added(eye_from(scene.camera, place), ray, distance)
    on_x, on_y = axis == 0, axis == 1
    u, v = where(on_x, z, x), where(on_y, z, 1 - y)
    side = where(on_y, where(ray[1] < 0, TOP, BOTTOM), where(on_x, SIDE, FRONT))
    width = distance * scene.camera.pixel
    level = level_for(width * width * abs(where(on_x, inverse[0], where(on_y, inverse[1], inverse[2]))))
    flowing = where(traits & FLOWS != 0, v + scene.ripple - whole(v + scene.ripple), v)
    colour, opacity = texel(atlas, 4 * state + side, u, flowing, level)
    aimed = drawn & (place == scene.aimed)
    if anywhere(aimed):
        if scene.crack >= 0:
            crack = where(aimed, texel(atlas, _CRACKS + scene.crack, u, v, level)[1], 0.0)
            colour, opacity = scaled(colour, 1 - crack), max(opacity, crack)
        edge = aimed & near_edge(state, point, max(0.6 * width, 0.005))
        colour, opacity = scaled(colour, where(edge, 0.45, 1.0)), max(opacity, where(edge, 0.5, 0.0))
    smooth = drawn & (width < 0.4) & (traits & WATERY == 0) & in_world(front + UP)
    shade = where(on_y, where(ray[1] < 0, 1.0, 0.55), where(on_x, 0.66, 0.82))
    light = scaled(_face_light(scene, lit, front, axis, u, v, smooth), shade)
    return either(traits & GLOWS != 0, colour, tinted(colour, light)), opacity


@inline
def plant(scene: Scene, lit: Bytes, atlas: Words, ray: Reals, block: Block, near: Real) -> tuple[Reals, Real, Real]:
    """The colour, opacity and distance of a plant."""
    (place, state, traits), width = block, near * scene.camera.pixel
    colour, opacity, distance = enter_plant(eye_from(scene.camera, place), ray, atlas, state, level_for(width * width))
    light = channels(_colour_of(scene, light_at(scene.camera, lit, place)), 1 / 255)
    colour = either(traits & GLOWS != 0, colour, tinted(colour, light))
    return scaled(colour, where(place == scene.aimed, 0.75, 1.0)), opacity, distance


@kernel
def _figure(scene: Scene, atlas: Words, ray: Vec, bits: int) -> tuple[Colour, float]:
    distance, n, tile, u, v, side = touch(scene.crowd, bits, ray, atlas)
    if distance == MISS:
        return (0.0, 0.0, 0.0), MISS
    figure = scene.crowd.figures[n]
    # Parts are about half a block wide, but a face is worth a little shimmer.
    colour = tiles.texel(atlas, tile, u, v, tiles.level_for(2 * (distance * scene.camera.pixel) ** 2))[0]
    colour = tiles.tinted(colour, (figure.tint[0], figure.tint[1], figure.tint[2]))
    shade = 0.95 if side == FRONT else 0.76 if side == SIDE else 1.0 if side == TOP else 0.55
    return tiles.added((figure.glow[0], figure.glow[1], figure.glow[2]), colour, shade), distance


@kernel
def figures(scene: Scene, atlas: Words, ray: Reals, row: Whole, column: Whole) -> tuple[Reals, Real]:
    """The colour of the nearest entity on each ray, and its distance or MISS. Few have one, so they go singly."""
    red = green = blue = 0 * ray[0]
    distance = red + MISS
    for n in range(LANES):
        bits = candidates(scene.crowd, lane(row, n), lane(column, n))
        if bits:
            colour, far = _figure(scene, atlas, (lane(ray[0], n), lane(ray[1], n), lane(ray[2], n)), bits)
            red, green = with_lane(red, n, colour[0]), with_lane(green, n, colour[1])
            blue, distance = with_lane(blue, n, colour[2]), with_lane(distance, n, far)
    return (red, green, blue), distance


@inline
def daylit(scene: Scene, lit: Bytes, place: Whole) -> Real:
    """How much of the sky's colour the fog takes here. Seen from underground, the far end of a tunnel is dark."""
    if scene.light >= OPEN_SKY - 0x20:
        return 1.0
    return min(max(light_at(scene.camera, lit, place), scene.light - 0x80) >> 4, 5) * 0.2

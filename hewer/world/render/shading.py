"""The colour of one pixel. Nothing here allocates or keeps state: pixels may be drawn in any order, or all at once."""

from typing import Annotated, Any, TypeAlias

import numba
import numpy as np

from hewer.core import blocks
from hewer.core.blocks import AIR, BASE, LAVA, WATER
from hewer.core.geometry import MISS, Vec
from hewer.core.jit import Bytes, inline, kernel
from hewer.world.grid import OPEN_SKY
from hewer.world.render import camera as rays
from hewer.world.render.camera import (
    CAMERA,
    CELL_BITS,
    EAST,
    SOUTH,
    UP,
    Camera,
    Ray,
    distance_of,
    key_of,
    state_at,
)
from hewer.world.render.figures import CROWD, touch
from hewer.world.render.shapes import CROSS, EMPTY, PANE, SHAPE, WALL, enter_plant, enter_shape, near_edge
from hewer.world.render.sky import SKY, haze, heavens, unpacked
from hewer.world.render.tiles import (
    BOTTOM,
    FRONT,
    SIDE,
    SPRITE,
    TOP,
    Colour,
    added,
    level_for,
    mixed,
    scaled,
    texel,
    tinted,
    unit,
)
from hewer.world.state import VIEW

SCENE = np.dtype(
    [
        ("camera", CAMERA),
        ("crowd", CROWD),
        ("sky", SKY),
        ("aimed", "i8"),  # the place of the block under the crosshair, or -1
        ("crack", "i8"),  # its stage of breaking, or -1
        ("fluid", "i8"),  # what the eye is in: air, water or lava
        ("ripple", "f8"),
        ("murk", "f8", (3,)),  # the colour of that fluid, or of deep water seen from the air
    ],
    align=True,
)
Scene: TypeAlias = Annotated[Any, numba.from_dtype(SCENE)]

_FACE_SHADE = np.array([1.0, 0.55, 0.66, 0.82])
_FOG_START = 0.62 * VIEW
_WATER_SIGHT = 20.0
_CRACKS = SPRITE["crack_0"]
_GLOWS = blocks.any_of("lava", "fire", "torch", "wall_torch")
_IS_WATER = BASE == WATER


@inline
def _light_near(camera: Camera, lit: Bytes, place: int) -> int:
    return lit[np.uint64(rays.pool_index(camera, place))]


@inline
def light_at(camera: Camera, lit: Bytes, place: int) -> int:
    return _light_near(camera, lit, place) if rays.in_world(place) else OPEN_SKY


@inline
def _smooth_light(scene: Scene, lit: Bytes, place: int, axis: int, u: float, v: float) -> int:
    """The light on a face, times 256, blended between the four nearest cells in front of it.

    A solid cell holds no light, so the same blend darkens corners and the feet of walls.
    """
    camera, lights = scene.camera, scene.sky.lights
    across, down = SOUTH if axis == 0 else EAST, SOUTH if axis == 1 else -UP
    across, down = across if u > 0.5 else -across, down if v > 0.5 else -down
    a, b = min(int(abs(u - 0.5) * 14 + 0.5), 7), min(int(abs(v - 0.5) * 14 + 0.5), 7)
    near = lights[_light_near(camera, lit, place)] * (16 - a) + lights[_light_near(camera, lit, place + across)] * a
    place += down
    far = lights[_light_near(camera, lit, place)] * (16 - a) + lights[_light_near(camera, lit, place + across)] * a
    return near * (16 - b) + far * b


@inline
def _surface(
    scene: Scene, lit: Bytes, atlas: Bytes, ray: Vec, inverse: Vec, hit: tuple[int, int, int, int], distance: float
) -> tuple[Colour, float]:
    """The lit colour and opacity of a flat face. `hit` is its state, place, axis, and the place that lights it."""
    (state, place, axis, front), camera = hit, scene.camera
    x, y, z = point = added(rays.eye_from(camera, place), ray, distance)
    u, v = z if axis == 0 else x, z if axis == 1 else 1 - y
    face = (TOP if ray[1] < 0 else BOTTOM) if axis == 1 else SIDE if axis == 0 else FRONT
    width = distance * camera.pixel
    level = level_for(width * width * abs(inverse[0] if axis == 0 else inverse[1] if axis == 1 else inverse[2]))
    flowing = v + scene.ripple - int(v + scene.ripple) if blocks.FLUID[state] else v
    colour, opacity = texel(atlas, 4 * state + face, u, flowing, level)
    if place & CELL_BITS == scene.aimed:
        if scene.crack >= 0:
            crack = texel(atlas, _CRACKS + scene.crack, u, v, level)[1]
            colour, opacity = scaled(colour, 1 - crack), max(opacity, crack)
        if near_edge(state, point, max(0.6 * width, 0.005)):
            colour, opacity = scaled(colour, 0.45), max(opacity, 0.5)
    if _GLOWS[state]:
        return colour, opacity
    if width < 0.4 and not _IS_WATER[state] and rays.in_world(front + UP):
        light = _smooth_light(scene, lit, front, axis, u, v)
    else:
        light = scene.sky.lights[light_at(camera, lit, front)] << 8
    return tinted(colour, unpacked(light, _FACE_SHADE[face] * (1 / 255 / 256))), opacity


@inline
def _plant(
    scene: Scene, lit: Bytes, atlas: Bytes, ray: Vec, state: int, place: int, near: float
) -> tuple[Colour, float, float]:
    """The lit colour, opacity and distance of a plant."""
    camera = scene.camera
    level = level_for((near * camera.pixel) ** 2)
    distance, u, v = enter_plant(rays.eye_from(camera, place), ray, atlas, state, level)
    if distance == MISS:
        return (0.0, 0.0, 0.0), 0.0, near
    colour, opacity = texel(atlas, 4 * state + SIDE, u, v, level)
    if not _GLOWS[state]:
        colour = tinted(colour, unpacked(scene.sky.lights[light_at(camera, lit, place)], 1 / 255))
    return scaled(colour, 0.75) if place & CELL_BITS == scene.aimed else colour, opacity, distance


@inline
def _figure(scene: Scene, atlas: Bytes, ray: Vec, bits: int) -> tuple[Colour, float]:
    """The colour of the nearest entity on a ray, and its distance or MISS."""
    distance, n, tile, u, v, face = touch(scene.crowd, bits, ray, atlas)
    if distance == MISS:
        return (0.0, 0.0, 0.0), MISS
    figure = scene.crowd.figures[n]
    # Parts are about half a block wide, but a face is worth a little shimmer.
    colour = texel(atlas, tile, u, v, level_for(2 * (distance * scene.camera.pixel) ** 2))[0]
    colour = tinted(colour, (figure.tint[0], figure.tint[1], figure.tint[2]))
    shade = 0.95 if face == FRONT else 0.76 if face == SIDE else _FACE_SHADE[face]
    return added((figure.glow[0], figure.glow[1], figure.glow[2]), colour, shade), distance


@inline
def _fog(distance: float) -> float:
    return unit((distance - _FOG_START) * (1 / (VIEW - _FOG_START)))


@inline
def _daylit(camera: Camera, lit: Bytes, place: int) -> float:
    """How much of the sky's colour the fog takes here. Seen from underground, the far end of a tunnel is dark."""
    return min(max(light_at(camera, lit, place), light_at(camera, lit, camera.place) - 0x80) >> 4, 5) * 0.2


@kernel
def _blend(
    scene: Scene, pool: Bytes, lit: Bytes, atlas: Bytes, start: Ray, bits: int, key: int, place: int
) -> tuple[Colour, float]:
    """Follow a ray on from `place`, laying each surface under those before it until no more light gets through.

    Returns their colour, and the share that is left to the sky.
    """
    (ray, inverse, keys, strides, limit), camera = start, scene.camera
    skin, furthest = _figure(scene, atlas, ray, bits) if bits else ((0.0, 0.0, 0.0), MISS)
    limit = min(limit, key_of(furthest))
    murk = (scene.murk[0], scene.murk[1], scene.murk[2])

    total, through, fogged = (0.0, 0.0, 0.0), 1.0, 0.0
    dived = scene.fluid != AIR
    wet_from, thickness = 0.0 if dived else MISS, 1 / (1.5 if scene.fluid == LAVA else _WATER_SIGHT)
    front, medium = place, AIR
    while True:
        state = state_at(camera, pool, place)
        shape, distance, axis = SHAPE[state], distance_of(key), rays.axis_of(key)
        colour, opacity, drawn = skin, 0.0, False
        if key > limit:
            distance, opacity, front = furthest, 1.0 if furthest != MISS else 0.0, place
        elif shape == WALL:
            drawn, front = True, place - key
        elif shape == PANE:
            drawn, front, medium = key != 0, place - key, state
        elif shape == EMPTY:
            if wet_from != MISS:
                share = through * unit(0.3 + (distance - wet_from) * thickness)
                total, through = added(total, murk, share), through - share
            medium, wet_from = AIR, MISS
        elif shape == CROSS:
            colour, opacity, distance = _plant(scene, lit, atlas, ray, state, place, distance)
            medium = AIR
        elif _IS_WATER[state] and wet_from != MISS:
            medium = state
        else:
            distance, axis = enter_shape(camera, pool, place, state, inverse)
            drawn, front, medium = distance >= 0, place, AIR
        if drawn:
            colour, opacity = _surface(scene, lit, atlas, ray, inverse, (state, place, axis, front), distance)
        if opacity > 0 and distance <= furthest:
            if wet_from != MISS:
                colour = mixed(tinted(colour, (0.6, 0.8, 1.0)), murk, unit((distance - wet_from) * thickness))
            elif _IS_WATER[state] and key <= limit:
                # Water mirrors more, and shows less, at a glancing angle.
                opacity += (1 - opacity) * unit(1 - 4 * abs(ray[1]))
                medium, wet_from = state, distance
            share, fog = through * opacity, _fog(min(distance, wet_from))
            total, through = added(total, colour, share * (1 - fog)), through - share
            if fog > 0:
                fogged += share * fog * _daylit(camera, lit, front)
        if through < 0.04 or key > limit:
            break
        key, place, keys = rays.walk(camera, pool, place, keys, strides, medium, limit)

    if through >= 0.04:
        if wet_from != MISS:
            fog = _fog(wet_from)
            total, through = added(total, murk, through * (1 - fog)), through * fog
        elif limit == key_of(VIEW):
            through *= _daylit(camera, lit, place)
        fogged += through
    return (mixed(total, murk, 0.25), 0.75 * fogged) if dived else (total, fogged)


@inline
def shade(scene: Scene, pool: Bytes, lit: Bytes, atlas: Bytes, ray: Ray, bits: int, key: int, place: int) -> Colour:
    """A pixel's colour, from its `candidates` and its ray as it stands where its walk through the air stopped."""
    (direction, inverse, _, _, limit), camera = ray, scene.camera
    state = state_at(camera, pool, place)
    # Most rays meet just one plain cube, or nothing at all.
    if bits == 0 and key > limit:
        colour, sky = (0.0, 0.0, 0.0), _daylit(camera, lit, place) if limit == key_of(VIEW) else 1.0
    elif bits == 0 and SHAPE[state] == WALL:
        distance, hit = distance_of(key), (state, place, rays.axis_of(key), place - key)
        colour = _surface(scene, lit, atlas, direction, inverse, hit, distance)[0]
        if distance < _FOG_START:
            return colour
        colour, sky = scaled(colour, 1 - _fog(distance)), _fog(distance) * _daylit(camera, lit, place - key)
    else:
        colour, sky = _blend(scene, pool, lit, atlas, ray, bits, key, place)
    if sky == 0:
        return colour
    plain = haze(scene.sky, direction)
    return added(colour, mixed(plain, heavens(scene.sky, camera, atlas, direction, plain), sky * sky * sky * sky), sky)

"""Draws whole colour frames: sets the scene for a player, shades each pixel, and lays the HUD on top."""

import math
from typing import Annotated, Any, TypeAlias

import numba

from hewer.core.blocks import AIR, BASE, FLUID, LAVA, OUTLINE
from hewer.core.geometry import MISS, look_vector
from hewer.core.jit import Bytes, entry, kernel
from hewer.world.entities import eyes
from hewer.world.grid import cells, light, lights
from hewer.world.rays import SOLID_BLOCKS, cast, crosshair
from hewer.world.render.camera import STRIP, UP, aim, fan_out, place_of, state_at, strip_ray
from hewer.world.render.figures import candidates, gather
from hewer.world.render.overlay import Image, draw_overlay, paint
from hewer.world.render.packets import walk_strip
from hewer.world.render.shading import SCENE, Scene, light_at, shade
from hewer.world.render.sky import set_sky, unpacked
from hewer.world.render.tiles import scaled, tinted
from hewer.world.sensing import Span
from hewer.world.state import CREEPER, World, WorldArray

Scenes: TypeAlias = Annotated[Any, numba.from_dtype(SCENE)[::1]]
Images: TypeAlias = Annotated[Any, numba.uint8[:, :, :, ::1]]


@kernel
def _light_figures(scene: Scene, w: World) -> None:
    for n in range(scene.crowd.count):
        figure = scene.crowd.figures[n]
        body = w.bodies[figure.body]
        packed = light(w, math.floor(body.x), math.floor(body.y + 0.7 * body.height), math.floor(body.z))
        # A little more than the light around it, so that a mob can be told from the dark.
        tint, glow = unpacked(scene.sky.lights[packed] + 40 * (1 | 1 << 20 | 1 << 40), 1 / 295), (0.0, 0.0, 0.0)
        if body.invulnerable > 10:
            tint, glow = scaled(tint, 0.55), (115.0, 0.0, 0.0)
        elif body.burning > 0:
            tint, glow = (0.55, 0.55, 0.55), (115.0, 45.0 + 12 * (body.burning % 4), 0.0)
        elif body.kind == CREEPER and body.timer // 3 % 2 == 1:
            tint, glow = scaled(tint, 0.4), (150.0, 150.0, 150.0)
        for c in range(3):
            figure.tint[c], figure.glow[c] = tint[c], glow[c]


@kernel
def _set_scene(scene: Scene, w: World, p: int, height: int, width: int, behind: float) -> None:
    camera, person, body = scene.camera, w.people[p], w.bodies[p]
    if behind > 0:
        wall = cast(w, eyes(body), look_vector(body.yaw + 180, -body.pitch), behind, SOLID_BLOCKS)[0]
        behind = max(min(wall, behind) - 0.2, 0.0)
    aim(camera, w, p, height, width, behind)
    gather(scene.crowd, camera, w, p if behind < 1.6 else -1)  # any nearer, and the head would fill the frame
    set_sky(scene.sky, camera, w)
    _light_figures(scene, w)
    distance, (x, y, z), _, victim = crosshair(w, p)
    scene.aimed = place_of(camera, x, y, z) if distance != MISS and victim < 0 else -1
    digging = person.progress > 0 and person.digging[0] == x and person.digging[1] == y and person.digging[2] == z
    scene.crack = min(int(person.progress * 10), 9) if digging else -1
    scene.ripple = w.tick // 4 % 16 / 16
    here, above = state_at(camera, cells(w), camera.place), state_at(camera, cells(w), camera.place + UP)
    under = FLUID[here] and (BASE[above] == BASE[here] or camera.within[1] < OUTLINE[here, 4])
    scene.fluid = BASE[here] if under else AIR
    day = unpacked(scene.sky.lights[light_at(camera, lights(w), camera.place)], 1 / 255)
    murk = (215.0, 70.0, 8.0) if scene.fluid == LAVA else tinted((24.0, 58.0, 150.0), day)
    for c in range(3):
        scene.murk[c] = murk[c]


@kernel
def _shade(scene: Scene, pool: Bytes, lit: Bytes, atlas: Bytes, image: Image) -> None:
    """Each stage runs over a whole strip, so that a mispredicted walk does not stall the shading behind it."""
    height, width, _ = image.shape
    for row in range(height):
        for first in range(0, width, STRIP):
            count = min(STRIP, width - first)
            fan_out(scene.camera, row, first)
            walk_strip(scene.camera, pool, count)
            for n in range(count):
                ray, bits = strip_ray(scene.camera, n), candidates(scene.crowd, row, first + n)
                colour = shade(scene, pool, lit, atlas, ray, bits, scene.camera.stops[0, n], scene.camera.stops[1, n])
                paint(image, row, first + n, colour)


@entry
def draw(worlds: WorldArray, span: Span, scenes: Scenes, atlas: Bytes, images: Images, behind: float) -> None:
    (players, first, last, base), scene = span, scenes[0]
    for viewer in range(first, last):
        w, p, image = worlds[viewer // players], viewer % players, images[viewer - base]
        if w.pool_size == 0:
            raise ValueError("a world must be reset before it is drawn")
        _set_scene(scene, w, p, image.shape[0], image.shape[1], behind)
        _shade(scene, cells(w), lights(w), atlas, image)
        if behind > 0:
            continue
        around = unpacked(scene.sky.lights[light_at(scene.camera, lights(w), scene.camera.place)], 1 / 255)
        draw_overlay(image, atlas, w.people[p], w.bodies[p], around)

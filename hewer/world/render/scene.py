"""All that a colour frame is drawn from, but the blocks: made once a frame, and then only read."""

import math
from typing import Annotated, Any, TypeAlias

import numba
import numpy as np

from hewer._jit.compiler import kernel
from hewer.core.blocks import LAVA, OUTLINE
from hewer.core.geometry import MISS, look_vector
from hewer.world.chunks.grid import block, light
from hewer.world.mechanics.entities import eyes
from hewer.world.mechanics.rays import SOLID_BLOCKS, cast, crosshair
from hewer.world.render.camera import CAMERA, aim, place_at
from hewer.world.render.colours import WHITE, mixed, rgb, scaled, tinted
from hewer.world.render.daylight import SKY, Style, set_sky
from hewer.world.render.entities import CROWD, gather
from hewer.world.render.open_space import LAND, WATER_SIGHT, survey
from hewer.world.render.overlay import lay_out
from hewer.world.render.stamps import HUD
from hewer.world.render.tiles import BOTTOM, FRONT, SIDE, TOP
from hewer.world.state import BAND, CREEPER, World

SCENE = np.dtype(
    [
        ("camera", CAMERA),
        ("sky", SKY),
        ("land", LAND),
        *((name, "i4", (8,)) for name in ("sides", "shades")),  # by the way that a ray meets a face, for `pick`
        ("aimed", "i4"),  # the place of the block under the crosshair, or -1
        ("outline", "f4", (6,)),  # its box, as places count
        ("crack", "i4"),  # its stage of breaking, or -1
        ("ripple", "i4"),  # how far the textures of fluids have moved
        ("murk", "i4"),  # the colour of the fluid that the eye is in, or of deep water seen from the air
        ("murk_rate", "f4"),  # the share of it for each block of depth
        # These two end in lists, whose unused rows are not sent to a GPU.
        ("crowd", CROWD),
        ("hud", HUD),
        ("spare", "u1", (BAND,)),  # so that the last of what is sent, in whole bands, stays inside the scene
    ],
    align=True,
)
Scene: TypeAlias = Annotated[Any, numba.from_dtype(SCENE)]
Scenes: TypeAlias = Annotated[Any, numba.from_dtype(SCENE)[::1]]

_LAVA_SIGHT = 1.5
_FULL_SHADE = 2**23 / 255
"""So that a channel, times its light, times its shade, is the result above 23 bits."""
_SIDES = np.array([TOP, TOP, FRONT, SIDE, SIDE, SIDE, FRONT, BOTTOM])
_SHADES = np.ceil(_FULL_SHADE * np.array([1, 1, 0.82, 0.66, 0.66, 0.66, 0.82, 0.55])).astype(np.int32)
_HURT = rgb(115, 0, 0)
_FUSE = rgb(150, 150, 150)


@kernel
def _light_figures(scene: Scene, w: World) -> None:
    """A figure's tint and glow never add up to more than white."""
    for n in range(scene.crowd.count):
        figure = scene.crowd.figures[n]
        body = w.bodies[figure.body]
        packed = light(w, math.floor(body.x), math.floor(body.y + 0.7 * body.height), math.floor(body.z))
        # A little more than the light around it, so that a mob can be told from the dark.
        figure.tint = mixed(scene.sky.lights[packed], WHITE, 35)
        figure.glow = 0
        if body.invulnerable > 10:
            figure.tint = scaled(figure.tint, 140)
            figure.glow = _HURT
        elif body.burning > 0:
            figure.tint = scaled(WHITE, 140)
            figure.glow = _HURT | 45 + 12 * (body.burning % 4) << 8
        elif body.kind == CREEPER and body.timer // 3 % 2 == 1:
            figure.tint = scaled(figure.tint, 102)
            figure.glow = _FUSE


@kernel
def _set_aimed(scene: Scene, w: World, p: int) -> None:
    person = w.people[p]
    distance, (x, y, z), _, victim = crosshair(w, p)
    scene.aimed = scene.crack = -1
    if distance == MISS or victim >= 0:
        return
    cell = x - scene.camera.west, y, z - scene.camera.north
    scene.aimed = place_at(cell[0], cell[1], cell[2])
    state = block(w, x, y, z)
    for n in range(6):
        scene.outline[n] = cell[n % 3] + OUTLINE[state, n]
    if person.progress > 0 and person.digging[0] == x and person.digging[1] == y and person.digging[2] == z:
        scene.crack = min(int(person.progress * 10), 9)


@kernel
def set_scene(scene: Scene, w: World, p: int, style: Style, height: int, width: int, behind: float) -> None:
    if w.pool_size == 0:
        raise ValueError("a world must be reset before it is drawn")
    camera = scene.camera
    body = w.bodies[p]
    first_person = behind == 0
    if behind > 0:
        wall = cast(w, eyes(body), look_vector(body.yaw + 180, -body.pitch), behind, SOLID_BLOCKS)[0]
        behind = max(min(wall, behind) - 0.2, 0.0)
    aim(camera, w, p, height, width, behind)
    survey(scene.land, camera, w)
    gather(scene.crowd, camera, w, p if behind < 1.6 else -1)  # any nearer, and the head would fill the frame
    set_sky(scene.sky, camera, w, style)
    _light_figures(scene, w)
    _set_aimed(scene, w, p)
    scene.hud.height = height
    scene.hud.width = width
    scene.hud.count = 0
    if first_person:
        lay_out(scene.hud, w.people[p], body, scene.sky.lights[camera.light])
    for way in range(8):
        scene.sides[way] = _SIDES[way]
        scene.shades[way] = _SHADES[way]
    scene.ripple = w.tick // 4 % 16 * 16
    if camera.fluid == LAVA:
        scene.murk = style.palette.deep_lava
        scene.murk_rate = 1 / _LAVA_SIGHT
    else:
        scene.murk = tinted(style.palette.deep_water, scene.sky.lights[camera.light])
        scene.murk_rate = 1 / WATER_SIGHT

"""All that a colour frame is drawn from, but the blocks: made once a frame, and then only read."""

import math
from typing import Annotated, Any, TypeAlias

import numba
import numpy as np

from hewer._jit.compiler import kernel
from hewer.core.blocks import AIR, BASE, FLUID, LAVA, OUTLINE
from hewer.core.geometry import MISS, look_vector
from hewer.world.chunks.grid import OPEN_SKY, cells, light, lights
from hewer.world.mechanics.entities import eyes
from hewer.world.mechanics.rays import SOLID_BLOCKS, cast, crosshair
from hewer.world.render.camera import CAMERA, UP, aim, in_world, place_of, pool_index, state_at
from hewer.world.render.daylight import SKY, set_sky, shine
from hewer.world.render.entities import CROWD, gather
from hewer.world.render.tiles import scaled, tinted
from hewer.world.state import BODY, CREEPER, PERSON, VIEW, World

RISES = 32
SCENE = np.dtype(
    [
        ("camera", CAMERA),
        ("sky", SKY),
        ("reach", "f4", (RISES,)),  # by a ray's rise: the distance past which it is above all that it could meet
        ("aimed", "i8"),  # the place of the block under the crosshair, or -1
        ("crack", "i8"),  # its stage of breaking, or -1
        ("here", "i8"),  # the state of the eye's cell
        ("light", "i8"),  # and its light
        ("fluid", "i8"),  # what the eye is in: air, water or lava
        ("ripple", "f8"),
        ("murk", "f8", (3,)),  # the colour of that fluid, or of deep water seen from the air
        ("person", PERSON),  # copies, for the HUD
        ("body", BODY),
        ("crowd", CROWD),  # last, so that its unused figures need not be sent to a GPU
    ],
    align=True,
)
Scene: TypeAlias = Annotated[Any, numba.from_dtype(SCENE)]
Scenes: TypeAlias = Annotated[Any, numba.from_dtype(SCENE)[::1]]
_RUNS = RISES / np.maximum(np.arange(RISES), 1e-9)
_HALF_DIAGONAL = 8 * math.sqrt(2)


@kernel
def _light_figures(scene: Scene, w: World) -> None:
    for n in range(scene.crowd.count):
        figure = scene.crowd.figures[n]
        body = w.bodies[figure.body]
        packed = light(w, math.floor(body.x), math.floor(body.y + 0.7 * body.height), math.floor(body.z))
        # A little more than the light around it, so that a mob can be told from the dark.
        tint, glow = shine(scene.sky, packed, 40), (0.0, 0.0, 0.0)
        if body.invulnerable > 10:
            tint, glow = scaled(tint, 0.55), (115.0, 0.0, 0.0)
        elif body.burning > 0:
            tint, glow = (0.55, 0.55, 0.55), (115.0, 45.0 + 12 * (body.burning % 4), 0.0)
        elif body.kind == CREEPER and body.timer // 3 % 2 == 1:
            tint, glow = scaled(tint, 0.4), (150.0, 150.0, 150.0)
        for c in range(3):
            figure.tint[c], figure.glow[c] = tint[c], glow[c]


@kernel
def _set_reach(scene: Scene, w: World) -> None:
    camera = scene.camera
    for n in range(RISES):
        scene.reach[n] = 0
    # The camera never rolls, so unless it looks steeply up or down, its view is a wedge of the map.
    ahead = abs(camera.up[1]) - abs(camera.forward[1]) * camera.pixel * camera.height / 2
    side, (right_x, right_z) = camera.pixel * camera.width / 2, (camera.right[0], camera.right[2])
    for chunk in range(64):
        x, z = 16 * (chunk & 7) + 8 - camera.eye[0], 16 * (chunk >> 3) + 8 - camera.eye[2]
        near = math.hypot(max(abs(x) - 8, 0.0), max(abs(z) - 8, 0.0))
        height = w.chunks[camera.starts[chunk] >> 15].top + 1 - camera.eye[1]
        across, onward = abs(x * right_x + z * right_z), x * right_z - z * right_x
        unseen = ahead > 0 and across * ahead - onward * side > _HALF_DIAGONAL * math.hypot(ahead, side)
        for n in range(RISES if near < VIEW and height > 0 and not unseen else 0):
            distance = min(height * _RUNS[n], VIEW)
            scene.reach[n] = max(scene.reach[n], distance if distance >= near else 0.0)


@kernel
def set_scene(scene: Scene, w: World, p: int, height: int, width: int, behind: float) -> None:
    if w.pool_size == 0:
        raise ValueError("a world must be reset before it is drawn")
    camera, person, body = scene.camera, w.people[p], w.bodies[p]
    scene.person, scene.body = person, body
    if behind > 0:
        wall = cast(w, eyes(body), look_vector(body.yaw + 180, -body.pitch), behind, SOLID_BLOCKS)[0]
        behind = max(min(wall, behind) - 0.2, 0.0)
    aim(camera, w, p, height, width, behind)
    gather(scene.crowd, camera, w, p if behind < 1.6 else -1)  # any nearer, and the head would fill the frame
    _set_reach(scene, w)
    set_sky(scene.sky, camera, w)
    _light_figures(scene, w)
    distance, (x, y, z), _, victim = crosshair(w, p)
    scene.aimed = place_of(camera, x, y, z) if distance != MISS and victim < 0 else -1
    digging = person.progress > 0 and person.digging[0] == x and person.digging[1] == y and person.digging[2] == z
    scene.crack = min(int(person.progress * 10), 9) if digging else -1
    scene.ripple = w.tick // 4 % 16 / 16
    here, above = state_at(camera, cells(w), camera.place), state_at(camera, cells(w), camera.place + UP)
    under = FLUID[here] and (BASE[above] == BASE[here] or camera.within[1] < OUTLINE[here, 4])
    scene.here, scene.fluid = here, BASE[here] if under else AIR
    scene.light = lights(w)[pool_index(camera, camera.place)] if in_world(camera.place) else OPEN_SKY
    murk = (215.0, 70.0, 8.0) if scene.fluid == LAVA else tinted((24.0, 58.0, 150.0), shine(scene.sky, scene.light, 0))
    for c in range(3):
        scene.murk[c] = murk[c]

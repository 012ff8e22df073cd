"""The `visible` mode: what each pixel shows and how far off it is, and the masks that follow from that."""

from typing import Annotated, Any, TypeAlias

import numba
import numpy as np

from hewer._jit.compiler import Bytes, Shorts, Singles, entry, inline, kernel
from hewer.core import blocks
from hewer.core.blocks import AIR, BASE, FIRST_ENTITY, FLUID, UNKNOWN, WATER
from hewer.core.geometry import MISS, Vec
from hewer.core.observation import DEPTH_STEPS, GRID_SIZE, SIDEWAYS, VERTICAL
from hewer.world.chunks.grid import cells
from hewer.world.render import camera as rays
from hewer.world.render.camera import (
    CAMERA,
    FAN,
    STRIP,
    UP,
    Camera,
    Keys,
    Ray,
    cross,
    distance_of,
    key_of,
    pool_index,
    state_at,
)
from hewer.world.render.entities import CROWD, candidates, gather, touch
from hewer.world.sensors.state_kernels import CROSSHAIR, ENTITIES, SIDE, SINGLES, Span, read_entities
from hewer.world.state import MAX_ENTITIES, VIEW, Body, WorldArray

SCRATCH = np.dtype(
    [
        ("camera", CAMERA),
        ("fan", FAN),
        ("crowd", CROWD),
        ("seen", "u1", (GRID_SIZE,)),
        ("shown", "u1", (MAX_ENTITIES,)),
    ],
    align=True,
)
Scratch: TypeAlias = Annotated[Any, numba.from_dtype(SCRATCH)[::1]]

_WALL = blocks.OPAQUE | blocks.LEAVES
_CLEAR = blocks.any_of("glass", "ice", "fence", "oak_fence_gate", "ladder")
_HIDES = (blocks.SOLID & ~_CLEAR) | blocks.any_of("lava")
"""What stops a ray that meets its outline."""
_IS_WATER = BASE == WATER


@inline
def _past(key: int, stride: int, crossings: int) -> int:
    """The key after some more crossings, or one at the end of the view."""
    return key + stride * crossings if distance_of(key) + distance_of(stride) * crossings < VIEW else key_of(VIEW)


@inline
def _grid_exit(camera: Camera, ray: Vec, keys: Keys, strides: Keys) -> int:
    """The key of the crossing that takes a ray out of the `blocks` grid."""
    layers = VERTICAL - camera.rise if ray[1] >= 0 else VERTICAL + camera.rise
    sideways = min(_past(keys[0], strides[0], SIDEWAYS), _past(keys[2], strides[2], SIDEWAYS))
    return min(sideways, _past(keys[1], strides[1], layers))


@inline
def _look(camera: Camera, pool: Bytes, seen: Bytes, ray: Ray, furthest: float, dived: bool) -> tuple[int, float, bool]:
    """Mark the cells along a ray. Returns the first state it shows, how far off, and whether something stopped it."""
    direction, inverse, keys, strides, limit = ray
    marking = _grid_exit(camera, direction, keys, strides) - 1
    limit = max(marking, limit)
    if furthest != MISS:
        marking, limit = min(marking, key_of(furthest)), key_of(furthest)
    key, place, shown, depth = 0, camera.place, AIR, MISS
    while key <= limit:
        state = medium = state_at(camera, pool, place)
        if _WALL[state]:
            return (state, distance_of(key), True) if shown == AIR else (shown, depth, True)
        if state != AIR and (_HIDES[state] or (shown == AIR and not (dived and _IS_WATER[state]))):
            brimming = FLUID[state] and BASE[state_at(camera, pool, place + UP)] == BASE[state]
            distance = rays.enter_outline(camera, place, state, inverse, brimming)[0]
            if 0 <= distance <= furthest:
                if shown == AIR:
                    shown, depth = state, distance
                if _HIDES[state]:
                    return shown, depth, True
            else:
                medium = AIR
        while True:
            key, after = cross(keys, strides)
            if key > marking:
                if shown != AIR and furthest == MISS:
                    return shown, depth, False
                key, place, keys = rays.walk(camera, pool, place, keys, strides, medium, limit)
                break
            place, keys = place + key, after
            seen[np.uint64(rays.grid_index(place))] = 1
            if pool[np.uint64(pool_index(camera, place))] != medium:
                break
    return shown, depth, False


@inline
def _grid_at(x: int, y: int, z: int) -> int:
    return ((y + VERTICAL) * SIDE + z + SIDEWAYS) * SIDE + x + SIDEWAYS


@kernel
def _feel(body: Body, rise: int, aimed: Singles, seen: Bytes) -> None:
    """Mark what a player knows without looking: its own cells, what it stands on, and what it aims at."""
    seen[_grid_at(0, 0, 0)] = seen[_grid_at(0, 1, 0)] = seen[_grid_at(0, rise, 0)] = 1
    if aimed[0] == 1:
        seen[_grid_at(int(aimed[2]), int(aimed[3]), int(aimed[4]))] = 1
    if body.on_ground:
        x, y, z, half = body.x % 1, -1 if body.y % 1 < 0.01 else 0, body.z % 1, body.width / 2 - 1e-6
        for dz in range(-1 if z < half else 0, 2 if z > 1 - half else 1):
            for dx in range(-1 if x < half else 0, 2 if x > 1 - half else 1):
                seen[_grid_at(dx, y, dz)] = 1


@entry
def perceive(
    worlds: WorldArray,
    span: Span,
    size: tuple[int, int],
    scratch: Scratch,
    singles: Singles,
    grid: Shorts,
    ids: Shorts,
    depths: Bytes,
) -> None:
    """After `sense`: draw `ids` and `depth`, mask `blocks`, and list the entities that show."""
    (players, first, last, base), (height, width) = span, size
    camera, crowd, seen, shown = scratch[0].camera, scratch[0].crowd, scratch[0].seen[:], scratch[0].shown[:]
    for viewer in range(first, last):
        w, p, at = worlds[viewer // players], viewer % players, viewer - base
        pool = cells(w)
        rays.aim(camera, w, p, height, width, 0.0)
        gather(crowd, camera, w, p)
        for n in range(GRID_SIZE):
            seen[n] = 0
        for n in range(MAX_ENTITIES):
            shown[n] = 0
        here = state_at(camera, pool, camera.place)
        covered = _IS_WATER[state_at(camera, pool, camera.place + UP)]
        dived = _IS_WATER[here] and (covered or camera.within[1] < blocks.OUTLINE[here, 4])
        for row in range(height):
            for column in range(width):
                if column % STRIP == 0:
                    rays.fan_out(scratch[0].fan, camera, row, column)
                ray, bits = rays.strip_ray(scratch[0].fan, column % STRIP), candidates(crowd, row, column)
                nearest, figure = MISS, 0
                if bits:
                    nearest, figure, _, _, _, _ = touch(crowd, bits, ray[0], camera.rows[:0])
                state, distance, stopped = _look(camera, pool, seen, ray, nearest, dived)
                # An entity shows through the plants and water in front of it.
                if nearest != MISS and not stopped:
                    state, distance = FIRST_ENTITY + crowd.figures[figure].kind, nearest
                    shown[crowd.figures[figure].body] = 1
                pixel = np.uint64((at * height + row) * width + column)
                ids[pixel] = state
                depths[pixel] = 255 if state == AIR else min(int(distance * DEPTH_STEPS + 0.5), 254)
        _feel(w.bodies[p], camera.rise, singles[at * SINGLES + CROSSHAIR :], seen)
        mine = grid[at * GRID_SIZE :]
        for n in range(GRID_SIZE):
            mine[n] = mine[n] if seen[n] else UNKNOWN
        read_entities(w, p, singles[at * SINGLES + ENTITIES :], shown)

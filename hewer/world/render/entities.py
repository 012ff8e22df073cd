"""The entities in front of a camera, posed once a frame as *figures*."""

import math
from typing import Annotated, Any, TypeAlias

import numba
import numpy as np

from hewer._jit.compiler import inline, kernel
from hewer.core.geometry import Vec
from hewer.world.mechanics.entities import alive
from hewer.world.render.camera import Camera
from hewer.world.render.models import EXTENT, FLAT_ITEM, MOST_SWING, SHORN_SHEEP
from hewer.world.render.tiles import AS_CUBE, ICONS
from hewer.world.state import FALLING_BLOCK, ITEM, MAX_ENTITIES, PLAYER, SHEEP, VIEW, ZOMBIE, Body, World

_BANDS = 64
BITS = 31

FIGURE = np.dtype(
    [
        ("eye", "f4", (3,)),  # the camera, in the model's own axes
        *((name, "f4") for name in ("cos", "sin", "stretch", "stride")),
        ("near", "f4"),  # no part of it is nearer
        *((name, "i4") for name in ("tint", "glow")),  # its light and its flash, which only a colour frame sets
        *((name, "i4") for name in ("model", "body", "kind", "tile")),
    ],
    align=True,
)
CROWD = np.dtype(
    [
        ("count", "i4"),
        # For each band of the frame's rows, and of its columns: bit n % BITS is set if figure n may reach into it.
        ("rows", "i4", (_BANDS,)),
        ("columns", "i4", (_BANDS,)),
        ("shift", "i4"),
        ("figures", FIGURE, (MAX_ENTITIES,)),
    ],
    align=True,
)
Crowd: TypeAlias = Annotated[Any, numba.from_dtype(CROWD)]
Figure: TypeAlias = Annotated[Any, numba.from_dtype(FIGURE)]
Axis: TypeAlias = Annotated[Any, numba.float32[::1]]


@kernel
def _span(axis: Axis, centre: Vec, radius: float, half: float) -> tuple[float, float]:
    """The least and most of an upright cylinder along a unit axis."""
    middle = axis[0] * centre[0] + axis[1] * centre[1] + axis[2] * centre[2]
    extent = radius * math.sqrt(axis[0] ** 2 + axis[2] ** 2) + half * abs(axis[1])
    return middle - extent, middle + extent


@kernel
def _pixels(low: float, high: float, near: float, far: float, pixel: float, count: int) -> tuple[int, int]:
    first, last = low / (near if low < 0 else far) / pixel, high / (near if high > 0 else far) / pixel
    return max(math.floor(count / 2 + first), 0), min(math.floor(count / 2 + last), count - 1)


@kernel
def _model_of(body: Body) -> int:
    if body.kind == ITEM and AS_CUBE[body.stack.item] == 0:
        return FLAT_ITEM
    return SHORN_SHEEP if body.kind == SHEEP and body.shorn > 0 else body.kind


@kernel
def _pose(figure: Figure, body: Body, model: int, offset: Vec, stretch: float, tick: int) -> None:
    x, y, z = offset
    turn = math.radians(body.yaw)
    figure.model, figure.kind, figure.stretch, figure.tile = model, body.kind, 1 / stretch, 0
    if model == FLAT_ITEM:
        turn, figure.tile = math.atan2(x, -z), ICONS + body.stack.item
    elif body.kind == ITEM:
        turn, figure.tile = 0.05 * body.age + body.id, 4 * AS_CUBE[body.stack.item]
    elif body.kind == FALLING_BLOCK:
        figure.tile = 4 * body.stack.item
    figure.cos, figure.sin = math.cos(turn), math.sin(turn)
    figure.eye[0], figure.eye[2] = -x * figure.cos - z * figure.sin, x * figure.sin - z * figure.cos
    figure.eye[1] = -y / stretch
    figure.stride = min(9 * math.sqrt(body.vx**2 + body.vz**2), MOST_SWING) * math.sin(0.6 * tick + body.id)


@kernel
def gather(crowd: Crowd, camera: Camera, w: World, p: int) -> None:
    """Pose every entity but body `p` that may be in the frame."""
    crowd.count = 0
    crowd.shift = 2  # a band is at least as wide as a tile
    while (max(camera.height, camera.width) - 1) >> crowd.shift >= _BANDS:
        crowd.shift += 1
    for band in range(_BANDS):
        crowd.rows[band] = crowd.columns[band] = 0
    for n in range(w.bodies_used):
        body = w.bodies[n]
        x, y, z = body.x - camera.origin[0], body.y - camera.origin[1], body.z - camera.origin[2]
        if n == p or not (alive(body) or PLAYER < body.kind < ZOMBIE) or x * x + y * y + z * z > VIEW * VIEW:
            continue
        if body.kind == ITEM:
            y += 0.05 + 0.05 * math.sin(0.1 * body.age + body.id)
        model, stretch = _model_of(body), body.height / 1.94 if body.kind == PLAYER else 1.0
        radius, half = EXTENT[model, 0], EXTENT[model, 1] * stretch / 2
        near, far = _span(camera.forward[:], (x, y + half, z), radius, half)
        if far < 0.01:
            continue
        left, right = _span(camera.right[:], (x, y + half, z), radius, half)
        below, above = _span(camera.up[:], (x, y + half, z), radius, half)
        first_column, last_column = _pixels(left, right, max(near, 0.001), far, camera.pixel, camera.width)
        first_row, last_row = _pixels(-above, -below, max(near, 0.001), far, camera.pixel, camera.height)
        if first_column > last_column or first_row > last_row:
            continue
        for band in range(first_row >> crowd.shift, (last_row >> crowd.shift) + 1):
            crowd.rows[band] |= 1 << crowd.count % BITS
        for band in range(first_column >> crowd.shift, (last_column >> crowd.shift) + 1):
            crowd.columns[band] |= 1 << crowd.count % BITS
        crowd.figures[crowd.count].body = n
        crowd.figures[crowd.count].near = near
        _pose(crowd.figures[crowd.count], body, model, (x, y, z), stretch, w.tick)
        crowd.count += 1


@inline
def candidates(crowd: Crowd, row: int, column: int) -> int:
    """The bits of the figures that a pixel, and the rest of its tile, may show."""
    return crowd.rows[np.uint32(row >> crowd.shift)] & crowd.columns[np.uint32(column >> crowd.shift)]

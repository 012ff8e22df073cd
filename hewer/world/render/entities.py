"""The entities in front of a camera: posed once a frame, then met by each pixel's ray."""

import math
from typing import Annotated, Any, TypeAlias

import numba
import numpy as np

from hewer._jit.compiler import Words, inline, kernel
from hewer.core.geometry import MISS, Vec, reciprocal
from hewer.world.mechanics.entities import alive
from hewer.world.render.camera import Camera, enter_box
from hewer.world.render.models import EXTENT, FIRST_PART, FLAT_ITEM, MOST_SWING, PART_SHAPE, PART_TILE, SHORN_SHEEP
from hewer.world.render.tiles import AS_CUBE, BOTTOM, FRONT, ICONS, SIDE, TOP, texel
from hewer.world.state import FALLING_BLOCK, ITEM, MAX_ENTITIES, PLAYER, SHEEP, VIEW, ZOMBIE, Body, World

_BANDS = 64
_BITS = 62

FIGURE = np.dtype(
    [
        ("eye", "f8", (3,)),  # the camera, in the model's own axes
        *((name, "f8") for name in ("cos", "sin", "stretch", "stride")),
        ("tint", "f8", (3,)),  # its light and its flash, which only a colour frame sets
        ("glow", "f8", (3,)),
        *((name, "i8") for name in ("model", "body", "kind", "tile")),
    ],
    align=True,
)
CROWD = np.dtype(
    [
        ("count", "i8"),
        # For each band of the frame's rows, and of its columns: bit n % 62 is set if figure n may reach into it.
        ("rows", "i8", (_BANDS,)),
        ("columns", "i8", (_BANDS,)),
        ("shift", "i8"),
        ("figures", FIGURE, (MAX_ENTITIES,)),
    ],
    align=True,
)
Crowd: TypeAlias = Annotated[Any, numba.from_dtype(CROWD)]
Figure: TypeAlias = Annotated[Any, numba.from_dtype(FIGURE)]
Axis: TypeAlias = Annotated[Any, numba.float64[::1]]
Touch = tuple[float, int, int, float, float, int]
"""Where a ray meets a figure: the distance (or MISS), the figure, the tile, u, v, and the face."""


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
    crowd.count = crowd.shift = 0
    while (max(camera.height, camera.width) - 1) >> crowd.shift >= _BANDS:
        crowd.shift += 1
    for band in range(_BANDS):
        crowd.rows[band] = crowd.columns[band] = 0
    for n in range(w.bodies_used):
        body = w.bodies[n]
        x, y, z = body.x - camera.west - camera.eye[0], body.y - camera.eye[1], body.z - camera.north - camera.eye[2]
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
            crowd.rows[band] |= 1 << crowd.count % _BITS
        for band in range(first_column >> crowd.shift, (last_column >> crowd.shift) + 1):
            crowd.columns[band] |= 1 << crowd.count % _BITS
        crowd.figures[crowd.count].body = n
        _pose(crowd.figures[crowd.count], body, model, (x, y, z), stretch, w.tick)
        crowd.count += 1


@inline
def candidates(crowd: Crowd, row: int, column: int) -> int:
    """The bits of the figures that a pixel may show."""
    return crowd.rows[np.uint64(row >> crowd.shift)] & crowd.columns[np.uint64(column >> crowd.shift)]


@inline
def crowded(crowd: Crowd, top: int, bottom: int, left: int, right: int) -> bool:
    """Whether any pixel of a rectangle, edges included, has candidates."""
    rows = columns = 0
    for band in range(top >> crowd.shift, (bottom >> crowd.shift) + 1 if crowd.count else 0):
        rows |= crowd.rows[np.uint64(band)]
    for band in range(left >> crowd.shift, (right >> crowd.shift) + 1 if rows else 0):
        columns |= crowd.columns[np.uint64(band)]
    return rows & columns != 0


@inline
def _touch_figure(crowd: Crowd, n: int, ray: Vec, atlas: Words, best: Touch) -> Touch:
    figure = crowd.figures[n]
    dx, dy = ray[0] * figure.cos + ray[2] * figure.sin, ray[1] * figure.stretch
    dz = ray[2] * figure.cos - ray[0] * figure.sin
    straight = reciprocal((dx, dy, dz))
    for part in range(FIRST_PART[figure.model], FIRST_PART[figure.model + 1]):
        low = (PART_SHAPE[part, 0], PART_SHAPE[part, 1], PART_SHAPE[part, 2])
        high = (PART_SHAPE[part, 3], PART_SHAPE[part, 4], PART_SHAPE[part, 5])
        swing, droop, fan = PART_SHAPE[part, 6] * figure.stride, PART_SHAPE[part, 7], PART_SHAPE[part, 8]
        x, y, z, d, inverse = figure.eye[0], figure.eye[1], figure.eye[2], (dx, dy, dz), straight
        if swing != 0 or droop != 0:
            # A limb is sheared, not turned: shearing the ray the other way leaves a plain box.
            y, z = y + droop * x, z + swing * (y - high[1]) - fan * x
            d = (dx, dy + droop * dx, dz + swing * dy - fan * dx)
            inverse = reciprocal(d)
        distance, axis = enter_box((x, y, z), inverse, low, high)
        if not 0 <= distance < best[0]:
            continue
        across = (x + d[0] * distance - low[0]) / (high[0] - low[0])
        down = (high[1] - y - d[1] * distance) / (high[1] - low[1])
        along = (z + d[2] * distance - low[2]) / (high[2] - low[2] + 1e-9)
        u, v = along if axis == 0 else across, along if axis == 1 else down
        face = (TOP if d[1] < 0 else BOTTOM) if axis == 1 else FRONT if axis == 2 and d[2] < 0 else SIDE
        tile = face + (PART_TILE[part] if PART_TILE[part] >= 0 else figure.tile)
        if figure.model == FLAT_ITEM:
            tile = figure.tile
            if len(atlas) > 0 and texel(atlas, tile, u, v, 0 if distance < 4 else 1)[1] < 0.2:
                continue
        best = (distance, n, tile, u, v, face)
    return best


@kernel
def touch(crowd: Crowd, bits: int, ray: Vec, atlas: Words) -> Touch:
    """The nearest of some `candidates` along a ray. With an empty atlas, an icon fills its whole square."""
    best, bit = (MISS, 0, 0, 0.0, 0.0, 0), 0
    while bits >> bit:
        if bits >> bit & 1:
            for n in range(bit, crowd.count, _BITS):
                best = _touch_figure(crowd, n, ray, atlas, best)
        bit += 1
    return best

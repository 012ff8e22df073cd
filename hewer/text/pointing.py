"""Finds what a pixel of the latest frame shows, from the blocks and entities that the observations have given."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from hewer.core.blocks import AIR, BASE, OUTLINE, UNKNOWN, WATER
from hewer.core.errors import HewerError, whole
from hewer.core.geometry import Cell, Vec, cell_of, first_crossings, look_vector, next_cell, ray_box, reciprocal
from hewer.core.observation import FOV
from hewer.core.percept import Percept, VisibleEntity
from hewer.core.rules import EYE, SIZES
from hewer.text.memory import Memory

F = TypeVar("F", bound=Callable[..., Any])
_FURTHEST = 32.0


def _in_python(kernel: F) -> F:
    """A kernel's own arithmetic as plain Python, so that nothing has to be compiled."""
    return cast(F, cast(Any, kernel).py_func)


_look_vector = _in_python(look_vector)
_reciprocal = _in_python(reciprocal)
_ray_box = _in_python(ray_box)
_first_crossings = _in_python(first_crossings)
_next_cell = _in_python(next_cell)
_cell_of = _in_python(cell_of)


class Pointed(NamedTuple):
    """What a pixel shows: an entity, or else a block."""

    cell: Cell
    """The block's cell, or the one that holds the entity's feet."""
    front: Cell
    """The cell before the block's face, where a block that was placed against it would go."""
    entity: VisibleEntity | None = None


def direction(now: Percept, column: object, row: object) -> Vec:
    """The ray through the middle of a pixel. Columns count from the left, and rows from the top.

    Raises:
        HewerError: If there is no image, or the pixel is outside it.
    """
    image = now.obs.get("pov", now.obs.get("ids"))
    if image is None:
        raise HewerError("there is no image to point at; give x, y and z")
    height, width = image.shape[:2]
    pixel = 2 * math.tan(math.radians(FOV / 2)) / height
    across = (whole("the pixel's column", column, 0, width - 1) + 0.5 - width / 2) * pixel
    above = (height / 2 - whole("the pixel's row", row, 0, height - 1) - 0.5) * pixel
    axes = [_look_vector(now.yaw, now.pitch), _look_vector(now.yaw + 90, 0.0), _look_vector(now.yaw, now.pitch - 90)]
    ray = np.array([1, across, above]) @ axes
    x, y, z = (ray / np.linalg.norm(ray)).tolist()
    return x, y, z


def _first_entity(now: Percept, eye: Vec, inverse: Vec) -> tuple[float, VisibleEntity | None]:
    nearest = _FURTHEST
    found = None
    for entity in now.entities:
        x, y, z = entity.pos
        width, height = SIZES[entity.kind]
        half = width / 2
        distance, _ = _ray_box(eye, inverse, (x - half, y, z - half), (x + half, y + height, z + half))
        if distance < nearest:
            nearest = distance
            found = entity
    return nearest, found


def pointed_at(memory: Memory, column: object, row: object) -> Pointed:
    """The first block or entity along a pixel's ray.

    Raises:
        HewerError: If the ray meets nothing that the observations have shown.
    """
    now = memory.now
    inverse = _reciprocal(direction(now, column, row))
    if "blocks" not in now.obs:
        raise HewerError("these observations give no depth, so a pixel names only a direction, which look takes")
    eye = (now.x, now.y + EYE, now.z)
    limit, entity = _first_entity(now, eye, inverse)
    cell = _cell_of(eye)
    submerged = BASE[memory.blocks.at(*cell)] == WATER
    crossings = _first_crossings(eye, inverse)
    while True:
        front = cell
        cell, crossings, distance = _next_cell(cell, crossings, inverse)
        state = memory.blocks.at(*cell)
        if distance > limit or (state == UNKNOWN and entity is None):
            break
        if state in (AIR, UNKNOWN) or (submerged and BASE[state] == WATER):
            continue
        low, high = (OUTLINE[state].reshape(2, 3) + cell).tolist()
        if _ray_box(eye, inverse, low, high)[0] < limit:
            return Pointed(cell, front)
    if entity is None:
        raise HewerError(f"pixel ({column}, {row}) shows the sky, or something too far off to name; go nearer")
    return Pointed(_cell_of(entity.pos), _cell_of(entity.pos), entity)

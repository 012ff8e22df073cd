"""Ray arithmetic shared by the world, its renderer and the controllers' maps."""

import math

from hewer._jit.compiler import inline

Vec = tuple[float, float, float]
Cell = tuple[int, int, int]
MISS = 1e30


@inline
def look_vector(yaw: float, pitch: float) -> Vec:
    """The game's convention: yaw 0 faces +z, yaw 90 faces -x, and a positive pitch looks down."""
    flat = math.cos(math.radians(pitch))
    return -math.sin(math.radians(yaw)) * flat, -math.sin(math.radians(pitch)), math.cos(math.radians(yaw)) * flat


@inline
def reciprocal(d: Vec) -> Vec:
    """One over each part of a direction, with MISS in place of infinity."""
    return (1 / d[0] if d[0] else MISS), (1 / d[1] if d[1] else MISS), (1 / d[2] if d[2] else MISS)


@inline
def ray_box(origin: Vec, inverse: Vec, low: Vec, high: Vec) -> tuple[float, int]:
    """Where a ray enters a box (0 from inside it, MISS if never), and the axis of the face it enters by."""
    near, far, face = -MISS, MISS, 0
    for axis in range(3):
        a, b = (low[axis] - origin[axis]) * inverse[axis], (high[axis] - origin[axis]) * inverse[axis]
        if min(a, b) > near:
            near, face = min(a, b), axis
        far = min(far, max(a, b))
    return (max(near, 0.0) if near <= far and far > 0 else MISS), face


@inline
def first_crossings(origin: Vec, inverse: Vec) -> Vec:
    """The distance along a ray to the first cell boundary on each axis."""
    return (
        (math.floor(origin[0]) + (inverse[0] > 0) - origin[0]) * inverse[0],
        (math.floor(origin[1]) + (inverse[1] > 0) - origin[1]) * inverse[1],
        (math.floor(origin[2]) + (inverse[2] > 0) - origin[2]) * inverse[2],
    )


@inline
def next_cell(cell: Cell, crossings: Vec, inverse: Vec) -> tuple[Cell, Vec, float]:
    """One step of a ray through the grid: the cell entered, its crossings, and the distance to it."""
    (x, y, z), (tx, ty, tz) = cell, crossings
    if tx <= ty and tx <= tz:
        return (x + (1 if inverse[0] > 0 else -1), y, z), (tx + abs(inverse[0]), ty, tz), tx
    if ty <= tz:
        return (x, y + (1 if inverse[1] > 0 else -1), z), (tx, ty + abs(inverse[1]), tz), ty
    return (x, y, z + (1 if inverse[2] > 0 else -1)), (tx, ty, tz + abs(inverse[2])), tz


@inline
def cell_of(point: Vec) -> Cell:
    """The cell that holds a point."""
    return math.floor(point[0]), math.floor(point[1]), math.floor(point[2])

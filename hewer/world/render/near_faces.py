"""Finds the first stop of the rays that end near the eye, without walking them.

Most rays end within a few blocks, on a hundred or so faces between them, and a CPU fills those faces' pixels much
sooner than it steps so many rays. Each face in a box of cells around the eye writes a *tag* over the pixels that it
covers. A tag begins with how many steps its cell is from the eye's, so a pixel's least tag is of the first cell that
its ray enters. As in `rays.walk`, every cell that is not air counts as a full cube.
"""

import math
from typing import Annotated, Any, TypeAlias

import numba
import numpy as np

from hewer._jit.compiler import Bytes, Singles, Words, inline, kernel
from hewer._jit.intrinsics import trailing_zeros
from hewer._jit.simd import (
    LANES,
    Real,
    Reals,
    Whole,
    anywhere,
    first_lane,
    lane_numbers,
    last_lane,
    load,
    nonzero_bits,
    store,
    where,
)
from hewer.core.blocks import AIR
from hewer.core.geometry import Cell
from hewer.core.rules import HEIGHT
from hewer.world.render.camera import EAST, SOUTH, STILL, UP, Camera, cell_at, chunk_of, in_world, index_in_chunk
from hewer.world.render.rays import Stop, axes_of, key_of, through_pixel
from hewer.world.render.tiling import TILE, square

NO_TAG = 2**31 - 1
_DEPTH = 8
"""The box holds the view as far as this. Past it there are more faces than rays."""
_MOST = 15
"""Cells from the eye's to a side of the box, so that an offset fits five bits."""
_HALF = 0.5001
"""Half a face's side, and a little, so that no ray slips between two faces."""
_TURNS = np.array([1, 3, 2])
"""By axis: how far its two ways are from STILL."""

NEAR = np.dtype(
    [
        *((name, "i4", (3,)) for name in ("low", "high")),  # the box's first and last cells, from the eye's
        *((name, "f4", (3,)) for name in ("back", "onward")),  # and its sides, from the eye
        ("filled", "i8", (2 * _MOST + 1, 2 * _MOST + 1)),  # by y and z in the box: a bit for each x that is not air
        ("sides", "f4", (4, 4)),  # the view's four sides: an inward normal, and how far a cell reaches along it
        ("rays", "f4", (3, LANES)),  # by axis: `through_pixel` for the first tile
        *((name, "f4", (3,)) for name in ("across", "down")),  # and what they grow by from tile to tile
        # The frame is cut into 16 bands of rows, and 16 of columns. These five have a row for each.
        ("tiles", "i4", (2,)),  # in the frame
        ("band", "i4", (2,)),  # tiles in a band
        ("slopes", "f4", (2, LANES)),  # of the plane through the eye and a band's middle
        ("reaches", "f4", (2, 3, LANES)),  # how far toward that plane a face reaches, by the axis that it faces
        ("widths", "f4", (2,)),  # half a band's, at a depth of one block
        ("centre", "f4", (3,)),  # of the face in hand, from the eye
    ],
    align=True,
)
Near: TypeAlias = Annotated[Any, numba.from_dtype(NEAR)]
Single: TypeAlias = Annotated[Any, numba.float32]


@kernel
def _set_box(near: Near, camera: Camera) -> None:
    half_width = camera.pixel * camera.width / 2
    half_height = camera.pixel * camera.height / 2
    level = cell_at(camera.place)[1]
    for axis in range(3):
        spread = abs(camera.right[axis]) * half_width + abs(camera.up[axis]) * half_height
        low = min(max(round(_DEPTH * (camera.forward[axis] - spread)), -_MOST), 0)
        high = max(min(round(_DEPTH * (camera.forward[axis] + spread)), _MOST), 0)
        near.low[axis] = max(low, -level) if axis == 1 else low
        near.high[axis] = min(high, HEIGHT - 1 - level) if axis == 1 else high
        near.back[axis] = near.low[axis] - camera.within[axis]
        near.onward[axis] = near.high[axis] + 1 - camera.within[axis]
    for side in range(4):
        near.sides[side, 3] = 0
        for axis in range(3):
            outward = camera.right[axis] / half_width if side & 2 else camera.up[axis] / half_height
            near.sides[side, axis] = camera.forward[axis] + (outward if side & 1 else -outward) + 1e-9
            near.sides[side, 3] += _HALF * abs(near.sides[side, axis])


@kernel
def _set_bands(near: Near, camera: Camera) -> None:
    rows, columns = square(0, 0, 1)
    x, y, z = through_pixel(camera, rows, columns)
    store(near.rays[0], 0, x)
    store(near.rays[1], 0, y)
    store(near.rays[2], 0, z)
    for axis in range(3):
        near.across[axis] = TILE * camera.pixel * camera.right[axis]
        near.down[axis] = -TILE * camera.pixel * camera.up[axis]
    for sideways in range(2):
        near.band[sideways] = (near.tiles[sideways] - 1) // LANES + 1
        pixels = near.band[sideways] * TILE
        middle = camera.middle_column if sideways else camera.middle_row
        slope = (lane_numbers() * pixels + ((pixels - 1) / 2 - middle)) * camera.pixel
        store(near.slopes[sideways], 0, slope)
        near.widths[sideways] = (pixels - 0.98) / 2 * camera.pixel
        total = 0 * slope
        for axis in range(3):
            along = camera.right[axis] if sideways else -camera.up[axis]
            reach = abs(along - slope * camera.forward[axis]) + near.widths[sideways] * abs(camera.forward[axis])
            store(near.reaches[sideways, axis], 0, reach)
            total += reach
        for axis in range(3):
            store(near.reaches[sideways, axis], 0, _HALF * (total - load(near.reaches[sideways, axis], 0)))


@kernel
def _read_rows(near: Near, camera: Camera, pool: Bytes) -> None:
    skip = (camera.place + near.low[0]) & 15
    for k in range(near.high[2] - near.low[2] + 1):
        first = camera.place + (near.low[0] - skip) * EAST + near.low[1] * UP + (near.low[2] + k) * SOUTH
        for j in range(near.high[1] - near.low[1] + 1):
            near.filled[j, k] = 0
        for x in range(0, skip + near.high[0] - near.low[0] + 1, 16):
            start = camera.starts[chunk_of(first + x)] + index_in_chunk(first)
            for j in range(near.high[1] - near.low[1] + 1):
                near.filled[j, k] |= nonzero_bits(pool, start + 256 * j) << x >> skip


@inline
def _in_view(near: Near, camera: Camera, j: int, k: int) -> int:
    """The bits of a row's cells that reach into the view."""
    low = 0.0
    high = float(near.high[0] - near.low[0])
    y = j + 0.5 - camera.within[1]
    z = k + 0.5 - camera.within[2]
    for side in range(4):
        plane = near.sides[side]
        x = -(plane[1] * y + plane[2] * z + plane[3]) / plane[0] - 0.5 - near.back[0]
        low = max(low, x if plane[0] > 0 else 0.0)
        high = min(high, high if plane[0] > 0 else x)
    return (2 << int(high)) - (1 << math.ceil(low)) if low <= high else 0


@inline
def _tiles(near: Near, sideways: int, axis: int, offset: Single, depth: Single) -> tuple[int, int]:
    """The range of rows or columns of tiles that a face may reach into. Its centre is `offset` from the view's."""
    apart = abs(offset - load(near.slopes[sideways], 0) * depth)
    bands = apart < load(near.reaches[sideways, np.uint64(axis)], 0) + near.widths[sideways] * depth
    if not anywhere(bands):
        return 0, 0
    band = near.band[sideways]
    return first_lane(bands) * band, min((last_lane(bands) + 1) * band, near.tiles[sideways])


@inline
def _dot(a: Singles, b: Singles) -> Single:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def _linear(near: Near, axis: int, scale: Single) -> Reals:
    """A multiple of one part of the first tile's rays, and what it grows by for each tile across and down."""
    a = np.uint64(axis)
    return load(near.rays[a], 0) * scale, near.across[a] * scale, near.down[a] * scale


@inline
def _along(near: Near, axis: int, other: int, w: Reals) -> Reals:
    """Where rays meet a face's plane, counted from its centre along another axis, times `w`."""
    out = _linear(near, other, abs(near.centre[np.uint64(axis)]))
    centre = near.centre[np.uint64(other)]
    return out[0] - w[0] * centre, out[1] - w[1] * centre, out[2] - w[2] * centre


@inline
def _fill(near: Near, camera: Camera, pool: Bytes, tags: Words, cell: Cell, axis: int) -> None:
    """Write the tag of a cell's face that is turned to the eye."""
    i, j, k = cell
    sign = 1 if (i if axis == 0 else j if axis == 1 else k) > 0 else -1
    for n in range(3):
        near.centre[n] = np.float32(2 * cell[n] + 1 - (sign if n == axis else 0)) * np.float32(0.5) - camera.within[n]
    depth = _dot(near.centre[:], camera.forward[:])
    top, bottom = _tiles(near, 0, axis, -_dot(near.centre[:], camera.up[:]), depth)
    left, right = _tiles(near, 1, axis, _dot(near.centre[:], camera.right[:]), depth)
    place = camera.place + i * EAST + j * UP + k * SOUTH
    state = pool[np.uint64(camera.starts[chunk_of(place)] | index_in_chunk(place))]
    steps = abs(i) + abs(j) + abs(k)
    way = STILL + sign * _TURNS[np.uint64(axis)]
    tag = steps - 32 << 26 | way << 23 | state << 15 | k + 16 << 10 | j + 16 << 5 | i + 16
    # A ray meets the face's plane at (u, v) / w from its centre, and each of those is linear across the frame.
    w = _linear(near, axis, sign)
    u = _along(near, axis, 2 if axis == 0 else 0, w)
    v = _along(near, axis, 2 if axis == 1 else 1, w)
    for row in range(top, bottom if left < right else 0):
        u_row = u[0] + u[2] * row
        v_row = v[0] + v[2] * row
        w_row = (w[0] + w[2] * row) * _HALF + 4e-6
        at = (row * near.tiles[1] + left) * LANES
        # Counted in a float, so that LLVM does not unroll a loop that seldom runs more than three times.
        column = np.float32(left)
        while column < np.float32(right):
            covered = max(abs(u_row + u[1] * column), abs(v_row + v[1] * column)) < w_row + w[1] * _HALF * column
            store(tags, at, min(load(tags, at), where(covered, tag, NO_TAG)))
            at += LANES
            column += np.float32(1)


@kernel
def tag_faces(near: Near, camera: Camera, pool: Bytes, tags: Words, wanted: bool) -> None:
    """Write a frame's tags. Unless they are `wanted`, and the eye is in air, the box is left empty."""
    near.tiles[0] = (camera.height - 1) // TILE + 1
    near.tiles[1] = (camera.width - 1) // TILE + 1
    for at in range(0, len(tags), LANES):
        store(tags, at, NO_TAG)
    if not (wanted and camera.state == AIR and in_world(camera.place)):
        for axis in range(3):
            near.back[axis] = near.onward[axis] = 0
        return
    _set_box(near, camera)
    _set_bands(near, camera)
    _read_rows(near, camera, pool)
    east = -2 << -near.low[0]
    west = (1 << -near.low[0]) - 1
    for j in range(near.low[1], near.high[1] + 1):
        y = np.uint64(j - near.low[1])
        toward_y = np.uint64(j - near.low[1] - np.sign(j))
        for k in range(near.low[2], near.high[2] + 1):
            z = np.uint64(k - near.low[2])
            row = near.filled[y, z]
            # A face shows if the next cell toward the eye is air.
            on_x = row & (~(row << 1) & east | ~(row >> 1) & west)
            on_y = row & ~near.filled[toward_y, z]
            on_z = row & ~near.filled[y, np.uint64(k - near.low[2] - np.sign(k))]
            if on_x | on_y | on_z:
                seen = _in_view(near, camera, j, k)
                for axis in range(3):
                    faces = (on_x if axis == 0 else on_y if axis == 1 else on_z) & seen
                    while faces:
                        _fill(near, camera, pool, tags, (near.low[0] + trailing_zeros(faces), j, k), axis)
                        faces &= faces - 1


@inline
def tagged_stop(camera: Camera, tags: Whole, inverse: Reals) -> Stop:
    """Where the rays stand that have a tag."""
    i = (tags & 31) - 16
    j = (tags >> 5 & 31) - 16
    k = (tags >> 10 & 31) - 16
    way = tags >> 23 & 7
    on_x, on_y = axes_of(way)
    plane = where(on_x, i, where(on_y, j, k)) + (way < STILL)
    plane -= where(on_x, camera.within[0], where(on_y, camera.within[1], camera.within[2]))
    distance = abs(plane * where(on_x, inverse[0], where(on_y, inverse[1], inverse[2])))
    return key_of(distance) | way, camera.place + i + (j << 8) + (k << 20), tags >> 15 & 255


@inline
def box_exit(near: Near, inverse: Reals) -> Real:
    """How far the rays that have no tag are sure to cross only air."""
    x = max(near.back[0] * inverse[0], near.onward[0] * inverse[0])
    y = max(near.back[1] * inverse[1], near.onward[1] * inverse[1])
    z = max(near.back[2] * inverse[2], near.onward[2] * inverse[2])
    return 0.999 * min(min(x, y), z)

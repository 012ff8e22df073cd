"""Finds where rays need not walk, because there is only open air or open sea.

Each chunk in view gets a box that holds its *land*. Outside the boxes, every cell is water below sea level and air
above it. A tile of rays is tested against the boxes as one beam.
"""

import math
from typing import Annotated, Any, TypeAlias

import numba
import numpy as np

from hewer._jit.compiler import inline, kernel
from hewer._jit.simd import Mask, Real, Whole, anywhere, only, where
from hewer.core.blocks import OUTLINE, WATER
from hewer.core.geometry import MISS
from hewer.world.chunks.grid import cells
from hewer.world.render.camera import Camera
from hewer.world.render.rays import Rays, Stop, distance_of, place_along, through_pixel
from hewer.world.state import CHUNK, VIEW, WINDOW, World
from hewer.world.terrain.climate import SEA

MARGIN = 0.02
"""Blocks by which a box is too large, so that no rounding puts a crossing on its border outside it."""
WATER_SIGHT = 20.0
"""So far into water, all is murk."""
_HALF_DIAGONAL = 8 * math.sqrt(2)
_SURFACE = SEA - 1 + OUTLINE[WATER, 4]

_BOX = np.dtype([(name, "f4") for name in ("west", "east", "north", "south", "top")])
LAND = np.dtype(
    [
        # All of these count from the eye.
        ("boxes", _BOX, (WINDOW * WINDOW,)),
        ("count", "i4"),
        ("close", "?"),  # whether any of it is close to the eye
        *((name, "f4") for name in ("floor", "ceiling")),  # the heights between which all the blocks lie
        *(
            (name, "f4") for name in ("sea_low", "surface", "sea_high")
        ),  # the sea's top layer of cells, and the water in it
    ],
    align=True,
)
Land: TypeAlias = Annotated[Any, numba.from_dtype(LAND)]
Stretch = tuple[float, float]
"""The least and the most depth, along the camera's axis, at which a tile's rays may be among land."""


@kernel
def _sea_bed(w: World, start: int, deepest: int) -> int:
    """The level above which a chunk is all water up to sea level. It looks only so many layers down."""
    for y in range(SEA, SEA - deepest, -1):
        layer = cells(w)[start + 256 * (y - 1) :]
        other = np.uint8(0)
        for at in range(256):
            other = np.uint8(other | layer[at] ^ WATER)
        if other:
            return y
    return SEA - deepest


@inline
def _depth_seen(height: float, away: float) -> int:
    """How many layers of sea so far away show from a height above it. Far water is seen only at a glancing angle."""
    return int(min(3 + WATER_SIGHT * abs(height) / max(away - WATER_SIGHT, 1.0), 14.0))


@kernel
def survey(land: Land, camera: Camera, w: World) -> None:
    """Make the boxes of the chunks that may be in view."""
    level = camera.eye[1]
    land.count = 0
    land.close = False
    land.floor = -level
    land.sea_low = SEA - 1 - MARGIN - level
    land.surface = _SURFACE - level
    land.ceiling = land.sea_high = SEA + MARGIN - level
    # The camera never rolls, so unless it looks steeply up or down, its view is a wedge of the map.
    ahead = abs(camera.up[1]) - abs(camera.forward[1]) * camera.pixel * camera.height / 2
    side = camera.pixel * camera.width / 2
    slack = _HALF_DIAGONAL * math.sqrt(ahead * ahead + side * side)
    for n in range(WINDOW * WINDOW):
        column = n % WINDOW + 1
        row = n // WINDOW + 1
        x = 16 * column + 8 - camera.eye[0]
        z = 16 * row + 8 - camera.eye[2]
        near = math.sqrt(max(abs(x) - 8, 0.0) ** 2 + max(abs(z) - 8, 0.0) ** 2)
        across = abs(x * camera.right[0] + z * camera.right[2])
        onward = (x * camera.right[2] - z * camera.right[0]) * math.copysign(1, camera.up[1])
        if near > VIEW or (ahead > 0 and across * ahead - onward * side > slack):
            continue
        start = camera.starts[8 * row + column]
        top = max(w.chunks[start // CHUNK].top, SEA)
        if w.chunks[start // CHUNK].top == SEA:
            top = _sea_bed(w, start, _depth_seen(level - _SURFACE, near))
        box = land.boxes[land.count]
        box.west = x - 8 - MARGIN
        box.east = x + 8 + MARGIN
        box.north = z - 8 - MARGIN
        box.south = z + 8 + MARGIN
        box.top = top + MARGIN - level
        land.ceiling = max(land.ceiling, box.top)
        land.close |= near < 4 and box.top > -4
        land.count += 1


@inline
def _reaching(inverse: Real, bound: float, near: Real, far: Real) -> tuple[Real, Real]:
    """Narrow a range of depths to those at which the depth over `inverse` is at least `bound`."""
    depth = bound * inverse
    return max(near, only(inverse > 0, depth)), min(far, where(inverse > 0, MISS, depth))


@kernel
def stretches(land: Land, camera: Camera, row: Whole, column: Whole, side: int) -> tuple[Real, Real]:
    """The `Stretch` of squares of so many pixels a side, from their top left pixels. Without land it is (MISS, 0)."""
    half = (side - 1) / 2
    x, y, z = through_pixel(camera, row + half, column + half)
    # A beam lies between its least and its most slope along each axis.
    spread_x = (abs(camera.right[0]) + abs(camera.up[0])) * camera.pixel * half
    spread_y = abs(camera.up[1]) * camera.pixel * half
    spread_z = (abs(camera.right[2]) + abs(camera.up[2])) * camera.pixel * half
    eastmost = 1 / (spread_x + x + 1e-20)
    westmost = 1 / (spread_x - x + 1e-20)
    southmost = 1 / (spread_z + z + 1e-20)
    northmost = 1 / (spread_z - z + 1e-20)
    lowest = 1 / (spread_y - y + 1e-20)
    last = 0 * x
    first = last + MISS
    for n in range(land.count):
        box = land.boxes[n]
        near, far = _reaching(eastmost, box.west, 0.0, VIEW)
        near, far = _reaching(westmost, -box.east, near, far)
        near, far = _reaching(southmost, box.north, near, far)
        near, far = _reaching(northmost, -box.south, near, far)
        near, far = _reaching(lowest, -box.top, near, far)
        first = min(first, where(near < far, near, MISS))
        last = max(last, only(near < far, far))
    return first, last


@inline
def all_sky(land: Land, rays: Rays, stretch: Stretch) -> bool:
    """Whether a tile's rays all rise through open air."""
    return stretch[1] == 0 and land.sea_high < 0 and not anywhere(rays[0][1] < 0)


@inline
def land_from(rays: Rays, stretch: Stretch) -> Real:
    """The distance before which rays meet no land."""
    return stretch[0] * rays[2]


@inline
def open_air(land: Land, rays: Rays, stretch: Stretch) -> Real:
    """How far rays go from the eye before they may meet land, or the sea's surface."""
    rise = rays[1][1]
    return only(land.sea_high < 0, min(land_from(rays, stretch), where(rise > 0, MISS, land.surface * rise)))


@inline
def cross_open_water(camera: Camera, rays: Rays, stop: Stop, clear: Whole, wet: Mask) -> Stop:
    """Move the rays that are `wet`, and sinking through open sea, on to the key at which land may begin."""
    key, place, state = stop
    moved = wet & (rays[1][1] < 0) & (clear > key)
    if not anywhere(moved):
        return stop
    return where(moved, clear, key), where(moved, place_along(camera, rays[0], distance_of(clear)), place), state


@inline
def reach_of(land: Land, rays: Rays, stretch: Stretch) -> Real:
    """The distance past which rays meet nothing but more of the air or the sea that they are in."""
    rise = rays[1][1]
    reach = max(stretch[1] * rays[2], max(land.sea_low * rise, land.sea_high * rise))
    return max(min(reach, max(land.ceiling * rise, land.floor * rise)), 0.0)

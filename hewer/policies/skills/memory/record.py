"""The layout of one episode's memory, and what reads it."""

import math
from typing import Annotated, Any, TypeAlias

import numba
import numpy as np

from hewer._jit.compiler import Bytes, inline, kernel
from hewer.core.geometry import Vec
from hewer.policies.skills.frame_grid import PIXEL, PIXELS, SIDE, bearing, wrapped

Maps: TypeAlias = Annotated[Any, numba.types.float32[:, ::1]]
VOXELS = 32 * 32 * 16
"""A window of cells that wraps round as the player moves."""
SOLID, WATER, HAZARD, NATURAL, DOOR, FENCE, PLANT, FREE = range(8)
"""A voxel has a byte for the chance of each. The first seven are in the order of the maps' channels."""
TARGET, ITEM, MONSTER, TIMBER = range(4)
"""What there are sightings of."""
DIRECTIONS = 24
LONG_AGO = 10_000.0


def _numbers(names: str) -> list[tuple[str, str]]:
    return [(name, "f8") for name in names.split()]


TOLD = np.dtype(
    _numbers(
        "x y z vx vy vz yaw pitch on_ground in_water charge health lost air burning keys "
        "dug dug_x dug_y dug_z placed placed_x placed_y placed_z "  # `placed` is 1 plus SOLID or PLANT
        "has_block has_pickaxe has_axe has_shovel has_weapon renewed "
        "verb habitat pointed px py pz within level digs builds holds_solid"
    )
)
"""The HUD, the policy's own last keys, and the goal."""
SIGHTING = np.dtype(_numbers("x y z known in_view chance pixels age"))
"""Where something was last seen. `age` counts from then, or from when it was first sought."""
MEMORY = np.dtype(
    [
        ("told", TOLD),
        *_numbers("eye footing keys_before trail_x trail_z hurt_age swinging"),
        *((name, "i8") for name in ("ticks", "level", "centre_x", "centre_y", "centre_z")),
        ("axes", "f8", (3, 3)),  # the camera's right, up and ahead
        ("sightings", SIGHTING, (4,)),
        ("unlooked", "f8", (DIRECTIONS,)),  # the ticks since the player faced each way
        ("visits", "f4", (32 * 32,)),  # the fading count of ticks spent in and beside each column
        ("points", "f4", (3, PIXELS)),  # each pixel's surface, from the eyes
        ("voxels", "u1", (VOXELS * 8,)),
        ("hits", "f4", (13 * 13 * 11, 8)),  # scratch
    ],
    align=True,
)
Memory: TypeAlias = Annotated[Any, numba.from_dtype(MEMORY)]
Memories: TypeAlias = Annotated[Any, numba.from_dtype(MEMORY)[::1]]
Sighting: TypeAlias = Annotated[Any, numba.from_dtype(SIGHTING)]


@inline
def voxel_at(x: int, y: int, z: int) -> int:
    return (x & 31) << 9 | (z & 31) << 4 | y & 15


@inline
def in_window(m: Memory, x: int, y: int, z: int) -> bool:
    return abs(x - m.centre_x) < 16 and abs(y - m.centre_y) < 8 and abs(z - m.centre_z) < 16


@kernel
def scroll(cells: Bytes, old: tuple[int, int, int], new: tuple[int, int, int]) -> None:
    """Zero the parts of a window that now stand for other cells."""
    size = len(cells) // VOXELS
    for axis in range(3):
        half = 8 if axis == 1 else 16
        way = 1 if new[axis] > old[axis] else -1
        for step in range(min(abs(new[axis] - old[axis]), 2 * half)):
            edge = new[axis] + way * (half - 1 - step)
            for a in range(32):
                for b in range(32 if axis == 1 else 16):
                    at = (voxel_at(edge, b, a), voxel_at(a, edge, b), voxel_at(a, b, edge))[axis]
                    for n in range(size):
                        cells[at * size + n] = 0


@inline
def chance_of(m: Memory, x: int, y: int, z: int, what: int) -> float:
    return m.voxels[8 * voxel_at(x, y, z) + what] / 255 if in_window(m, x, y, z) else 0.0


@inline
def solidity(m: Memory, x: int, y: int, z: int) -> float:
    """1 for a block, -1 for open space, and 0 for what has not been seen."""
    return chance_of(m, x, y, z, SOLID) - chance_of(m, x, y, z, FREE)


@inline
def visit_at(x: int, z: int) -> int:
    return (x & 31) << 5 | z & 31


@inline
def wear(m: Memory, x: float, z: float) -> float:
    """How trodden a place is. Walking through it once gives under 1, and each second spent in it gives 2."""
    return 0.1 * m.visits[visit_at(math.floor(x), math.floor(z))]


@inline
def has_bumped_its_head(m: Memory) -> bool:
    """Whether a jump has just been stopped by a block overhead."""
    return not m.told.on_ground and abs(m.told.y - m.level - 0.2) < 1e-3


@kernel
def lingering(m: Memory) -> float:
    """About how many of the last 300 ticks were spent near here."""
    total = 0.0
    for x in range(m.centre_x - 4, m.centre_x + 5):
        for z in range(m.centre_z - 4, m.centre_z + 5):
            total += m.visits[visit_at(x, z)]
    return total / 4.2


@kernel
def longest_unlooked(m: Memory) -> float:
    longest = 0.0
    for n in range(DIRECTIONS):
        longest = max(longest, m.unlooked[n])
    return longest


@inline
def pixel_of(m: Memory, dx: float, dy: float, dz: float, margin: int) -> int:
    """The pixel that shows a direction from the eyes, or -1 if that is not `margin` pixels inside the frame."""
    axes = m.axes
    ahead = axes[2, 0] * dx + axes[2, 1] * dy + axes[2, 2] * dz
    if ahead < 0.05:
        return -1
    scale = 1 / (ahead * PIXEL)
    column = SIDE / 2 + (axes[0, 0] * dx + axes[0, 2] * dz) * scale
    row = SIDE / 2 - (axes[1, 0] * dx + axes[1, 1] * dy + axes[1, 2] * dz) * scale
    if min(row, column) < margin or max(row, column) >= SIDE - margin:
        return -1
    return int(row) * SIDE + int(column)


@kernel
def turn_to(m: Memory, point: Vec) -> tuple[float, float]:
    """The degrees down and right that would face a point."""
    dx, dz = point[0] - m.told.x, point[2] - m.told.z
    flat = math.hypot(dx, dz)
    right = wrapped(bearing(dx, dz) - m.told.yaw) if flat > 0.12 else 0.0
    return math.degrees(math.atan2(m.eye - point[1], flat)) - m.told.pitch, right


@inline
def flat_to(m: Memory, point: Vec) -> float:
    return math.hypot(point[0] - m.told.x, point[2] - m.told.z)


@inline
def eye_to(m: Memory, point: Vec) -> float:
    return math.sqrt((point[0] - m.told.x) ** 2 + (point[1] - m.eye) ** 2 + (point[2] - m.told.z) ** 2)


@inline
def place_of(seen: Sighting) -> Vec:
    return seen.x, seen.y, seen.z


@inline
def pointer_of(m: Memory) -> Vec:
    return m.told.px, (m.told.py if m.told.level else m.told.y), m.told.pz

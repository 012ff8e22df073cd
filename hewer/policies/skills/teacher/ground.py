"""What the teacher knows of the cells around it, and where it could walk and aim."""

import math
from typing import Annotated, Any, TypeAlias

import numba
import numpy as np

from hewer._jit.compiler import Shorts, inline, kernel
from hewer.core import blocks
from hewer.core.blocks import AIR, BASE, FLUID, OUTLINE, REPLACEABLE, SIDES, STONE, UNKNOWN, WATER
from hewer.core.geometry import Cell, Vec, cell_of, first_crossings, next_cell, ray_box, reciprocal
from hewer.core.observation import GRID, SIDEWAYS, VERTICAL
from hewer.policies.scripted.navigation.move_costs import DIGGABLE, HARMFUL, LADDER, OPENS
from hewer.policies.skills.memory.record import VOXELS, Memory, has_bumped_its_head, scroll, voxel_at

MIND = np.dtype(
    [
        ("cells", "u1", (VOXELS,)),  # UNKNOWN less the state, so that 0 is what has not been seen
        ("wanted", "u1", (256,)),
        *((name, "i8") for name in ("x", "y", "z")),  # the middle of `cells`
        *((name, "i8") for name in ("aims_at", "aim_state", "aim_x", "aim_y", "aim_z", "put_x", "put_y", "put_z")),
        ("aim_distance", "f8"),
        # What it has decided. `way` is the turn to the direction that it means to walk in, if it does.
        *((name, "i8") for name in ("click", "ahead", "aside", "jump", "pace", "hand", "gives_up", "doing")),
        *((name, "f8") for name in ("down", "right", "way")),
    ],
    align=True,
)
Mind: TypeAlias = Annotated[Any, numba.from_dtype(MIND)]
Minds: TypeAlias = Annotated[Any, numba.from_dtype(MIND)[::1]]
A_BLOCK, A_MOB = 1, 2
"""What `aims_at` may be."""
DOINGS = ("waiting", "walking", "looking round", "aiming", "digging", "bridging", "pillaring", "placing", "fighting")
WAITING, WALKING, LOOKING, AIMING, DIGGING, BRIDGING, PILLARING, PLACING, FIGHTING = range(len(DOINGS))
WALL, DEADLY, DOUBTFUL = -1, -2, -3
"""What `landing` gives for a column that cannot be walked into, or that drops out of sight."""

BLOCKS = blocks.SOLID & ~OPENS & ~LADDER
"""What stops a walker. Doors are opened when they are met."""
_TOO_HIGH = blocks.any_of("fence")
_REMEMBERED = 9
_FARTHEST_FALL = 3


@inline
def at(t: Mind, x: int, y: int, z: int) -> int:
    if abs(x - t.x) < 16 and abs(y - t.y) < 8 and abs(z - t.z) < 16:
        return UNKNOWN - t.cells[voxel_at(x, y, z)]
    return UNKNOWN


@kernel
def remember(t: Mind, m: Memory, grid: Shorts) -> None:
    """Take in the cells that the frame shows."""
    told = m.told
    x, y, z = math.floor(told.x), math.floor(told.y), math.floor(told.z)
    scroll(t.cells[:], (t.x, t.y, t.z), (x, y, z))
    t.x, t.y, t.z = x, y, z
    if told.dug:
        t.cells[voxel_at(int(told.dug_x), int(told.dug_y), int(told.dug_z))] = UNKNOWN - AIR
    if has_bumped_its_head(m) and at(t, x, y + 2, z) == UNKNOWN:
        t.cells[voxel_at(x, y + 2, z)] = UNKNOWN - STONE
    for j in range(1 - VERTICAL, VERTICAL):
        for k in range(-_REMEMBERED, _REMEMBERED + 1):
            row = ((j + VERTICAL) * GRID[1] + k + SIDEWAYS) * GRID[2] + SIDEWAYS
            for i in range(-_REMEMBERED, _REMEMBERED + 1):
                if grid[row + i] != UNKNOWN:
                    t.cells[voxel_at(x + i, y + j, z + k)] = UNKNOWN - grid[row + i]


@kernel
def landing(t: Mind, x: int, level: int, z: int) -> int:
    """The level at which a walker who enters a column comes to rest, or why it should not."""
    feet, head = at(t, x, level, z), at(t, x, level + 1, z)
    if HARMFUL[feet] or HARMFUL[head]:
        return DEADLY
    if BLOCKS[head] or _TOO_HIGH[feet]:
        return WALL
    if BLOCKS[feet]:
        return WALL if BLOCKS[at(t, x, level + 2, z)] else level + 1
    for y in range(level, level - _FARTHEST_FALL - 1, -1):
        below = at(t, x, y - 1, z)
        if BASE[at(t, x, y, z)] == WATER:
            return y
        if HARMFUL[below]:
            return DEADLY
        if BLOCKS[below]:
            return y
        if below == UNKNOWN:
            return y if y == level else DOUBTFUL
    return DEADLY


@kernel
def may_dig(t: Mind, m: Memory, x: int, y: int, z: int) -> bool:
    """Whether a cell that is in the way may be broken. One that has not been seen is worth a look."""
    state = at(t, x, y, z)
    if not m.told.digs or not (DIGGABLE[state] or state == UNKNOWN) or FLUID[at(t, x, y + 1, z)]:
        return False
    for dx, dz in SIDES:  # noqa: SIM110
        if FLUID[at(t, x + dx, y, z + dz)] and not m.told.in_water:
            return False
    return True


@kernel
def first_in_the_way(t: Mind, eye: Vec, point: Vec, target: Cell) -> Cell:
    """The first known block on the line to a point, or else `target`. Grass is no matter, as it breaks at a touch."""
    inverse = reciprocal((point[0] - eye[0], point[1] - eye[1], point[2] - eye[2]))
    cell, crossings, travelled = cell_of(eye), first_crossings(eye, inverse), 0.0
    while travelled < 0.99:
        x, y, z = cell
        state = at(t, x, y, z)
        if cell != target and state != UNKNOWN and not REPLACEABLE[state]:
            low = (x + OUTLINE[state, 0], y + OUTLINE[state, 1], z + OUTLINE[state, 2])
            high = (x + OUTLINE[state, 3], y + OUTLINE[state, 4], z + OUTLINE[state, 5])
            if ray_box(eye, inverse, low, high)[0] < 0.99:
                return cell
        cell, crossings, travelled = next_cell(cell, crossings, inverse)
    return target


@kernel
def aim_point(t: Mind, eye: Vec, cell: Cell) -> tuple[Vec, Cell]:
    """A point of a block to aim at, and the first block on the line to it: its middle, or else its top or an edge."""
    x, y, z = cell
    state = at(t, x, y, z)
    box = OUTLINE[1 if state in (UNKNOWN, AIR) else state]
    middle = (x + (box[0] + box[3]) / 2, y + (box[1] + box[4]) / 2, z + (box[2] + box[5]) / 2)
    for i, j, k in ((0, 0, 0), (0, 1, 0), (0, -1, 0), (1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1)):
        point = (
            middle[0] + 0.42 * i * (box[3] - box[0]),
            middle[1] + 0.48 * j * (box[4] - box[1]),
            middle[2] + 0.42 * k * (box[5] - box[2]),
        )
        # The crosshair strays a little, so the lines on each side must be clear too.
        clear = True
        for stray in (-0.1, 0.1):
            clear &= first_in_the_way(t, (eye[0] + stray, eye[1], eye[2] + stray), point, cell) == cell
            clear &= first_in_the_way(t, (eye[0] + stray, eye[1], eye[2] - stray), point, cell) == cell
        if clear:
            return point, cell
    blocker = first_in_the_way(t, eye, middle, cell)
    return middle, blocker


@kernel
def standing_on(t: Mind, m: Memory) -> tuple[int, int]:
    """The column that bears the player, which is not its own if it leans over an edge."""
    if m.told.on_ground and not BLOCKS[at(t, m.centre_x, m.level - 1, m.centre_z)]:
        for dx, dz in (
            (0.3, 0.0),
            (-0.3, 0.0),
            (0.0, 0.3),
            (0.0, -0.3),
            (0.3, 0.3),
            (0.3, -0.3),
            (-0.3, 0.3),
            (-0.3, -0.3),
        ):
            x, z = math.floor(m.told.x + dx), math.floor(m.told.z + dz)
            if BLOCKS[at(t, x, m.level - 1, z)]:
                return x, z
    return m.centre_x, m.centre_z

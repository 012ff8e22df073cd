"""A player's camera, and the names that it gives to the cells around it.

A *place* is a cell packed into one integer, so that a step is one addition. From the low bits up it holds x, y plus
256, and z. x and z count from four chunks west and north of the eye's. A *way* is the direction of a step.
"""

import math
from typing import Annotated, Any, TypeAlias

import numba
import numpy as np

from hewer._jit.compiler import inline, kernel
from hewer.core import blocks
from hewer.core.blocks import AIR, BASE, FLUID, OUTLINE
from hewer.core.geometry import Cell, look_vector
from hewer.core.observation import FOV
from hewer.core.rules import HEIGHT
from hewer.world.chunks.grid import OPEN_SKY, cells, lights, slot_of
from hewer.world.mechanics.entities import eyes
from hewer.world.state import CHUNK, World

EAST = 1
UP = 1 << 8
SOUTH = 1 << 20
CHUNK_BITS = 0x70 * EAST | 0x380 * UP | 0x70 * SOUTH
"""Two places that agree in these bits are in one chunk, or are both above or below it."""
GOING_DOWN, GOING_NORTH, GOING_WEST, STILL, GOING_EAST, GOING_SOUTH, GOING_UP = range(1, 8)
"""The ways. Of two crossings at one distance, a ray takes the one with the lower number first."""
_STEPS = np.array([0, -UP, -SOUTH, -EAST, 0, EAST, SOUTH, UP])
_WALLS = np.packbits(blocks.OPAQUE | blocks.LEAVES, bitorder="little").view("<i4")
_OFF_PLANE = 2.0**-11
"""The eye keeps this far from the sides of its cell, so that no face is seen exactly edge on."""
_SPREAD = 2 * math.tan(math.radians(FOV / 2))

CAMERA = np.dtype(
    [
        ("starts", "i4", (64,)),  # by chunk, along z and then x: where its cells start in the pool
        # Two constant tables, which are here so that `pick` can read them.
        ("steps", "i4", (8,)),  # by way: what it adds to a place
        ("walls", "i4", (8,)),  # a bit for each state that fills its cell and hides all behind it
        ("origin", "f8", (3,)),  # the eye, in the world
        ("eye", "f4", (3,)),  # and as places count
        ("within", "f4", (3,)),  # and in its own cell
        *((name, "f4", (3,)) for name in ("forward", "right", "up")),
        ("pixel", "f4"),  # a pixel's width at a distance of one block
        *((name, "f4") for name in ("middle_row", "middle_column")),
        *((name, "i4") for name in ("height", "width", "west", "north", "place")),
        *((name, "i4") for name in ("state", "light")),  # of the eye's cell
        ("fluid", "i4"),  # what the eye is in: air, water or lava
    ],
    align=True,
)
Camera: TypeAlias = Annotated[Any, numba.from_dtype(CAMERA)]


@inline
def place_at(x: int, y: int, z: int) -> int:
    """From a cell in the coordinates of `camera.eye`."""
    return x + (y + 256 << 8) + (z << 20)


@inline
def cell_at(place: int) -> Cell:
    """The reverse of `place_at`."""
    return place & 127, (place >> 8 & 1023) - 256, place >> 20


@inline
def in_world(place: int) -> bool:
    """Whether a place is neither above the world nor below it."""
    return place & 0x380 * UP == 256 * UP


@inline
def chunk_of(place: int) -> int:
    """A place's index in `camera.starts`."""
    return place >> 4 & 7 | place >> 21 & 0x38


@inline
def index_in_chunk(place: int) -> int:
    """Above and below the world, the height wraps round."""
    return place & (15 * EAST | (HEIGHT - 1) * UP) | place >> 16 & 0xF0


@kernel
def _read_eye(camera: Camera, w: World) -> None:
    camera.state = camera.fluid = AIR
    camera.light = OPEN_SKY
    if in_world(camera.place):
        index = camera.starts[chunk_of(camera.place)] | index_in_chunk(camera.place)
        state = cells(w)[index]
        camera.state = state
        camera.light = lights(w)[index]
        covered = in_world(camera.place + UP) and BASE[cells(w)[index + 256]] == BASE[state]
        if FLUID[state] and (covered or camera.within[1] < OUTLINE[state, 4]):
            camera.fluid = BASE[state]


@kernel
def aim(camera: Camera, w: World, p: int, height: int, width: int, behind: float) -> None:
    """From a player's eyes, or from so many blocks behind them."""
    body = w.bodies[p]
    camera.height = height
    camera.width = width
    camera.middle_row = (height - 1) / 2
    camera.middle_column = (width - 1) / 2
    camera.pixel = _SPREAD / height
    forward = look_vector(body.yaw, body.pitch)
    up = look_vector(body.yaw, body.pitch - 90)
    right = look_vector(body.yaw + 90, 0.0)
    for axis in range(3):
        camera.forward[axis] = forward[axis]
        camera.right[axis] = right[axis]
        camera.up[axis] = up[axis]
        camera.origin[axis] = eyes(body)[axis] - behind * forward[axis]
        camera.within[axis] = min(max(camera.origin[axis] % 1, _OFF_PLANE), 1 - _OFF_PLANE)
    x = math.floor(camera.origin[0])
    z = math.floor(camera.origin[2])
    camera.west = (x & ~15) - 64
    camera.north = (z & ~15) - 64
    cell = x - camera.west, min(max(math.floor(camera.origin[1]), -200), 700), z - camera.north
    camera.place = place_at(cell[0], cell[1], cell[2])
    for axis in range(3):
        camera.eye[axis] = cell[axis] + camera.within[axis]
    for n in range(8):
        camera.steps[n] = _STEPS[n]
        camera.walls[n] = _WALLS[n]
    for chunk in range(64):
        slot = slot_of(w, (camera.west >> 4) + (chunk & 7), (camera.north >> 4) + (chunk >> 3))
        camera.starts[chunk] = max(slot, 0) * CHUNK
    _read_eye(camera, w)

"""Putting the held block into the world."""

from hewer._jit.compiler import kernel
from hewer.core import blocks, items
from hewer.core.blocks import BLOCK, DOOR, DOOR_TOP, DOOR_TURNED, REPLACEABLE, SIDES, WITH_VARIANT
from hewer.core.geometry import Cell, look_vector
from hewer.world.chunks.grid import block, index_of, set_block
from hewer.world.mechanics.entities import alive
from hewer.world.mechanics.events import note_covering, note_placing
from hewer.world.mechanics.inventory import hand, shrink
from hewer.world.mechanics.physics import bounds, overlaps
from hewer.world.mechanics.support import supported
from hewer.world.state import World

_TORCH = BLOCK["torch"]
_WALL_TORCH = BLOCK["wall_torch"]
_LADDER = BLOCK["ladder"]
_BED = BLOCK["white_bed"]


@kernel
def crowded(w: World, x: int, y: int, z: int, state: int) -> bool:
    """Whether a block here would cut into something alive."""
    for n in range(w.bodies_used):
        if alive(w.bodies[n]):
            low, high = bounds(w.bodies[n], 0.0, 0.0, 0.0)
            if overlaps(low, high, x, y, z, state):
                return True
    return False


@kernel
def fits(w: World, x: int, y: int, z: int, state: int) -> bool:
    """Whether a block may be placed in a cell."""
    there = block(w, x, y, z)
    if index_of(w, x, y, z) < 0 or not REPLACEABLE[there] or there == state:
        return False
    if blocks.FLUID[there] and not blocks.SOLID[state]:
        return False
    return supported(w, x, y, z, state) and not crowded(w, x, y, z, state)


@kernel
def place(w: World, p: int, cell: Cell, normal: Cell) -> bool:
    """Place against a face of the block in `cell`, or over that block if it is only grass or snow."""
    person = w.people[p]
    state = items.PLACES[hand(person).item]
    x, y, z = cell
    if REPLACEABLE[block(w, x, y, z)]:
        normal = (0, 1, 0)
    else:
        x, y, z = x + normal[0], y + normal[1], z + normal[2]
    dx, _, dz = look_vector(w.bodies[p].yaw, 0.0)
    facing = int(dx < 0) if abs(dx) > abs(dz) else 2 + (dz < 0)
    i, j, k, second = x, y, z, 0
    if state == _LADDER or (state == _TORCH and normal[1] == 0):
        wall = facing if normal[1] != 0 else int(normal[0] > 0) if normal[0] != 0 else 2 + (normal[2] > 0)
        state = WITH_VARIANT[_LADDER if state == _LADDER else _WALL_TORCH, wall]
    elif DOOR[state]:
        turned = DOOR_TURNED * (facing < 2)
        j, second, state = y + 1, WITH_VARIANT[state, turned + DOOR_TOP], WITH_VARIANT[state, turned]
    elif state == _BED:
        i, k, second = x + SIDES[facing][0], z + SIDES[facing][1], WITH_VARIANT[state, 1]
    if state == 0 or not fits(w, x, y, z, state) or (second != 0 and not fits(w, i, j, k, second)):
        return False
    covered = block(w, x, y, z)
    if not set_block(w, x, y, z, state):
        return False
    note_covering(w, (x, y, z), covered)
    if second != 0:
        note_covering(w, (i, j, k), block(w, i, j, k))
        set_block(w, i, j, k, second)
    note_placing(w, p, (x, y, z), (i, j, k), state, hand(person).item)
    shrink(hand(person), 1)
    return True

"""What a ray meets first: the crosshair, lines of sight and arrows."""

import math

from hewer._jit.compiler import kernel
from hewer.core.blocks import AIR, FLUID, OUTLINE, SOLID, VARIANT
from hewer.core.geometry import MISS, Cell, Vec, cell_of, first_crossings, look_vector, next_cell, ray_box, reciprocal
from hewer.core.rules import ATTACK_REACH, REACH
from hewer.world.chunks.grid import block
from hewer.world.mechanics.entities import alive, eyes
from hewer.world.mechanics.physics import bounds
from hewer.world.state import World

ANY_BLOCK, SOLID_BLOCKS, WITH_SOURCES = range(3)


@kernel
def cast(w: World, origin: Vec, direction: Vec, limit: float, stops: int) -> tuple[float, Cell, int]:
    """The distance to the first block within `limit` (or MISS), its cell, and the axis of the face that is hit."""
    inverse = reciprocal(direction)
    cell, crossings, travelled = cell_of(origin), first_crossings(origin, inverse), 0.0
    while travelled <= limit:
        x, y, z = cell
        state = block(w, x, y, z)
        if FLUID[state]:
            stopping = stops == WITH_SOURCES and VARIANT[state] == 0
        else:
            stopping = SOLID[state] if stops == SOLID_BLOCKS else state != AIR
        if stopping:
            low = (x + OUTLINE[state, 0], y + OUTLINE[state, 1], z + OUTLINE[state, 2])
            high = (x + OUTLINE[state, 3], y + OUTLINE[state, 4], z + OUTLINE[state, 5])
            distance, axis = ray_box(origin, inverse, low, high)
            if distance <= limit:
                return distance, cell, axis
        cell, crossings, travelled = next_cell(cell, crossings, inverse)
    return MISS, cell, 0


@kernel
def cast_at_bodies(w: World, origin: Vec, direction: Vec, limit: float, skip: int, pad: float) -> tuple[float, int]:
    """The distance to the first living body within `limit`, other than the one with id `skip`, and its index or -1."""
    inverse, hit = reciprocal(direction), -1
    for n in range(w.bodies_used):
        body = w.bodies[n]
        if alive(body) and body.id != skip and abs(body.x - origin[0]) + abs(body.z - origin[2]) < 2 * limit + 3:
            (x0, y0, z0), (x1, y1, z1) = bounds(body, 0.0, 0.0, 0.0)
            distance = ray_box(origin, inverse, (x0 - pad, y0 - pad, z0 - pad), (x1 + pad, y1 + pad, z1 + pad))[0]
            if distance <= limit:
                limit, hit = distance, n
    return limit, hit


@kernel
def in_sight(w: World, a: Vec, b: Vec) -> bool:
    dx, dy, dz = b[0] - a[0], b[1] - a[1], b[2] - a[2]
    length = max(math.sqrt(dx * dx + dy * dy + dz * dz), 1e-9)
    return cast(w, a, (dx / length, dy / length, dz / length), length, SOLID_BLOCKS)[0] == MISS


@kernel
def crosshair(w: World, p: int) -> tuple[float, Cell, Cell, int]:
    """What a player aims at: the distance (or MISS), the block's cell, its face's normal, and a body's index or -1."""
    body = w.bodies[p]
    origin, direction = eyes(body), look_vector(body.yaw, body.pitch)
    distance, cell, axis = cast(w, origin, direction, REACH, ANY_BLOCK)
    nearer, hit = cast_at_bodies(w, origin, direction, min(distance, ATTACK_REACH), body.id, 0.0)
    sign = -1 if direction[axis] > 0 else 1
    return (nearer if hit >= 0 else distance), cell, (sign * (axis == 0), sign * (axis == 1), sign * (axis == 2)), hit

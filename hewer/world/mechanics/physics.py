"""Boxes that move through blocks: collision, steps, edges and fluids."""

import math

from hewer._jit.compiler import inline, kernel
from hewer.core.blocks import BASE, COLLISION, FALLING, FLUID, LAVA, OUTLINE, SIDES, SOLID, VARIANT, WATER
from hewer.core.geometry import Vec
from hewer.world.chunks.grid import block, block_in, column_of
from hewer.world.state import Body, World

STEP = 0.6
_SKIN = 1e-7


@inline
def bounds(body: Body, dx: float, dy: float, dz: float) -> tuple[Vec, Vec]:
    x, y, z, half = body.x + dx, body.y + dy, body.z + dz, body.width / 2
    return (x - half, y, z - half), (x + half, y + body.height, z + half)


@inline
def _in_line(low: float, high: float, cell: int, state: int, axis: int) -> bool:
    """Whether a block's shape overlaps a box's extent along an axis."""
    return (high - _SKIN > cell + COLLISION[state, axis]) & (low + _SKIN < cell + COLLISION[state, axis + 3])


@inline
def _cells_crossed(low: float, high: float, distance: float) -> tuple[int, int]:
    """The range of cells, along the axis of a move, that may hold something in its way."""
    if distance > 0:
        return math.floor(high - _SKIN), math.floor(high + distance) + 1
    return math.floor(low + distance), math.floor(low + _SKIN) + 1


@inline
def _stopped(low: float, high: float, cell: int, state: int, axis: int, ahead: bool, distance: float) -> float:
    """What is left of a move along an axis, if a block that is in line with it is in its way."""
    if ahead:
        gap = cell + COLLISION[state, axis] - high
        return min(distance, gap if gap > _SKIN else 0.0) if gap > -_SKIN else distance
    gap = cell + COLLISION[state, axis + 3] - low
    return max(distance, gap if gap < -_SKIN else 0.0) if gap < _SKIN else distance


@kernel
def _sweep_up(w: World, body: Body, offset: Vec, distance: float) -> float:
    """How far of `distance` a body, shifted by `offset`, can rise or fall."""
    if distance == 0:
        return 0.0
    low, high = bounds(body, offset[0], offset[1], offset[2])
    ahead = distance > 0
    first, end = _cells_crossed(low[1], high[1], distance)
    if not ahead:  # a fence stands half a block above its cell, so look that much further down
        first = math.floor(low[1] + distance - 0.5)
    for z in range(math.floor(low[2]), math.floor(high[2]) + 1):
        for x in range(math.floor(low[0]), math.floor(high[0]) + 1):
            column = column_of(w, x, z)
            for y in range(first, end):
                state = block_in(w, column, y)
                if SOLID[state] and _in_line(low[0], high[0], x, state, 0) & _in_line(low[2], high[2], z, state, 2):
                    distance = _stopped(low[1], high[1], y, state, 1, ahead, distance)
    return distance


@kernel
def _sweep(w: World, body: Body, offset: Vec, axis: int, distance: float) -> float:
    """How far of `distance` a body, shifted by `offset`, can go along x (axis 0) or z (axis 2)."""
    if distance == 0:
        return 0.0
    low, high = bounds(body, offset[0], offset[1], offset[2])
    back, front, left, right = (low[0], high[0], low[2], high[2]) if axis == 0 else (low[2], high[2], low[0], high[0])
    ahead = distance > 0
    first, end = _cells_crossed(back, front, distance)
    for along in range(first, end):
        for across in range(math.floor(left), math.floor(right) + 1):
            column = column_of(w, along if axis == 0 else across, across if axis == 0 else along)
            for y in range(math.floor(low[1] - 0.5), math.floor(high[1]) + 1):
                state = block_in(w, column, y)
                if not SOLID[state] or not _in_line(low[1], high[1], y, state, 1):
                    continue
                if _in_line(left, right, across, state, 2 - axis):
                    distance = _stopped(back, front, along, state, axis, ahead, distance)
    return distance


@inline
def overlaps(low: Vec, high: Vec, x: int, y: int, z: int, state: int) -> bool:
    """Whether a box cuts into a block's collision shape."""
    if not SOLID[state] or not _in_line(low[1], high[1], y, state, 1):
        return False
    return _in_line(low[0], high[0], x, state, 0) & _in_line(low[2], high[2], z, state, 2)


@kernel
def obstructed(w: World, body: Body, dx: float, dy: float, dz: float, by_fluid: bool) -> bool:
    low, high = bounds(body, dx, dy, dz)
    for z in range(math.floor(low[2]), math.ceil(high[2])):
        for x in range(math.floor(low[0]), math.ceil(high[0])):
            column = column_of(w, x, z)
            for y in range(math.floor(low[1] - 0.5), math.ceil(high[1])):
                state = block_in(w, column, y)
                if overlaps(low, high, x, y, z, state) or (by_fluid and FLUID[state] and y + 1 > low[1]):
                    return True
    return False


@kernel
def _slide(w: World, body: Body, dx: float, up: float, dz: float) -> tuple[float, float]:
    """The sideways part of a move, the longer axis first."""
    if abs(dx) < abs(dz):
        dz = _sweep(w, body, (0.0, up, 0.0), 2, dz)
        return _sweep(w, body, (0.0, up, dz), 0, dx), dz
    dx = _sweep(w, body, (0.0, up, 0.0), 0, dx)
    return dx, _sweep(w, body, (dx, up, 0.0), 2, dz)


@inline
def _shorter(distance: float) -> float:
    return 0.0 if abs(distance) <= 0.05 else distance - math.copysign(0.05, distance)


@kernel
def move(w: World, body: Body, steps_up: bool, keep_footing: bool) -> None:
    """Move a body by its velocity, as far as the blocks allow."""
    want_x, want_y, want_z = body.vx, body.vy, body.vz
    if keep_footing and body.on_ground:
        while want_x != 0 and not obstructed(w, body, want_x, -STEP, 0.0, False):
            want_x = _shorter(want_x)
        while want_z != 0 and not obstructed(w, body, 0.0, -STEP, want_z, False):
            want_z = _shorter(want_z)
        while want_x != 0 and want_z != 0 and not obstructed(w, body, want_x, -STEP, want_z, False):
            want_x, want_z = _shorter(want_x), _shorter(want_z)
    dy = _sweep_up(w, body, (0.0, 0.0, 0.0), want_y)
    dx, dz = _slide(w, body, want_x, dy, want_z)
    landed = want_y < 0 and dy != want_y
    if steps_up and (landed or body.on_ground) and (dx != want_x or dz != want_z):
        lift = _sweep_up(w, body, (0.0, 0.0, 0.0), STEP)
        over_x, over_z = _slide(w, body, want_x, lift, want_z)
        if over_x**2 + over_z**2 > dx**2 + dz**2:
            dx, dz = over_x, over_z
            dy = lift + _sweep_up(w, body, (dx, lift, dz), want_y - lift)
    body.x += dx
    body.y += dy
    body.z += dz
    if dy != want_y:
        # Blocks end on sixteenths; rounding error must not leave the feet a hair below a floor.
        rounded = math.floor(body.y * 16 + 0.5) / 16
        if abs(body.y - rounded) < 1e-6:
            body.y = rounded
        body.vy = 0.0
    body.on_ground = want_y < 0 and dy != want_y
    body.bumped = dx != want_x or dz != want_z
    if dx != want_x:
        body.vx = 0.0
    if dz != want_z:
        body.vz = 0.0
    if dy < 0 and not body.on_ground:
        body.fallen -= dy


@kernel
def fluid_top(w: World, x: int, y: int, z: int, state: int) -> float:
    return y + (1.0 if BASE[block(w, x, y + 1, z)] == BASE[state] else OUTLINE[state, 4])


@kernel
def submerged(w: World, x: float, y: float, z: float) -> bool:
    i, j, k = math.floor(x), math.floor(y), math.floor(z)
    state = block(w, i, j, k)
    return BASE[state] == WATER and y < fluid_top(w, i, j, k, state)


@kernel
def feel_fluids(w: World, body: Body) -> None:
    """Note how deep a body stands in water or lava, and let running water push it."""
    low, high = bounds(body, 0.0, 0.0, 0.0)
    body.wet, body.in_lava = 0.0, False
    push_x = push_z = 0.0
    for y in range(math.floor(low[1] + 0.001), math.ceil(high[1] - 0.001)):
        for z in range(math.floor(low[2] + 0.001), math.ceil(high[2] - 0.001)):
            for x in range(math.floor(low[0] + 0.001), math.ceil(high[0] - 0.001)):
                state = block(w, x, y, z)
                depth = fluid_top(w, x, y, z, state) - low[1] - 0.001 if FLUID[state] else 0.0
                if depth <= 0:
                    continue
                if BASE[state] == LAVA:
                    body.in_lava = True
                    continue
                body.wet = max(body.wet, depth)
                if 0 < VARIANT[state] < FALLING:
                    for dx, dz in SIDES:
                        other = block(w, x + dx, y, z + dz)
                        if BASE[other] == WATER:
                            push_x += dx * (OUTLINE[state, 4] - OUTLINE[other, 4])
                            push_z += dz * (OUTLINE[state, 4] - OUTLINE[other, 4])
    if body.wet > 0:
        body.fallen, body.burning = 0.0, 0
    strength = math.hypot(push_x, push_z) if push_x != 0 or push_z != 0 else 0.0
    if strength > 1e-9:
        scale = 0.014 * (body.wet if body.wet < 0.4 else 1.0) / strength
        body.vx += push_x * scale
        body.vz += push_z * scale

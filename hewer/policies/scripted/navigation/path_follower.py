"""Carrying out a path, one step at a time, checking each against the map as it now is."""

import math
from collections.abc import Callable

from hewer.core import action as keys
from hewer.core import blocks
from hewer.core.action import Action
from hewer.core.blocks import DOOR, DOOR_OPEN, DOOR_TURNED, FLUID, SIDES, UNKNOWN, VARIANT
from hewer.core.geometry import Cell
from hewer.policies.scripted import hands
from hewer.policies.scripted.body import Body, Routine, Stuck, bearing
from hewer.policies.scripted.navigation.move_costs import FLOOR, GATE, LADDER, NEVER, OPEN, OPENS, check_step

_LOOKAHEAD = 4
_DOWN_THE_WALL = 83
"""The pitch at which a player who touches a wall aims at it just below the feet."""


def passage(a: Cell, b: Cell) -> list[Cell]:
    """The cells that must be open for a step, in the order in which to clear them."""
    x, y, z = a
    i, j, k = b
    if (i, k) == (x, z):
        return [(x, y + 2, z)] if j > y else [b]
    if j > y:
        return [(x, y + 2, z), (i, j + 1, k), b]
    return [(i, level, k) for level in range(y + 1, j - 1, -1)]


def _is_plain(body: Body, a: Cell, b: Cell) -> bool:
    """Whether a step is only a matter of walking."""
    at = body.map.at
    firm = FLOOR[at(b[0], b[1] - 1, b[2])] or FLUID[at(*b)]
    cells = passage(a, b)
    if b[1] > a[1]:
        del cells[0]  # the room overhead
    return bool(firm and a[::2] != b[::2] and all(OPEN[at(*cell)] for cell in cells))


def _open_door(body: Body, a: Cell, b: Cell, door: Cell) -> Routine[None]:
    """Use a door if it bars the step from a to b."""
    pose = VARIANT[body.map.at(*door)]
    bars_x = bool(pose & DOOR_OPEN) != bool(pose & DOOR_TURNED)
    if bars_x == (a[0] != b[0]):
        yield from hands.use_block(body, door)


def peer(body: Body, a: Cell, b: Cell, cell: Cell) -> Routine[bool]:
    """Get sight of a cell that a step depends on, from the very edge if need be."""
    body.state = "looking"
    if not (yield from body.inspect(cell)):
        yield from body.stand_at(a[0] + 0.5 + 0.3 * (b[0] - a[0]), a[2] + 0.5 + 0.3 * (b[2] - a[2]), 0.12)
    return (yield from body.inspect(cell))


def _prepare(body: Body, a: Cell, b: Cell) -> Routine[bool]:
    """Look, dig and build until a step can be walked. Returns False if it turns out not to be possible."""
    voxel_map = body.map
    floor = (b[0], b[1] - 1, b[2])
    for _ in range(24):
        cost, places = check_step(voxel_map.maps, voxel_map.rules, a, b)
        if cost >= NEVER:
            return False
        cells = passage(a, b)
        todo = [cell for cell in cells if not OPEN[voxel_map.at(*cell)] and not OPENS[voxel_map.at(*cell)]]
        if b[1] > a[1] and a[::2] != b[::2] and todo == cells[:1] and voxel_map.at(*cells[0]) == UNKNOWN:
            todo = todo if voxel_map.policy["tunnel"] else []  # out of doors, take the sky overhead on trust
        if (
            not todo
            and voxel_map.at(*floor) == UNKNOWN
            and not (FLUID[voxel_map.at(*b)] or OPENS[voxel_map.at(*b)] or places)
        ):
            todo = [floor]
        if not todo:
            break
        if voxel_map.at(*todo[0]) == UNKNOWN:
            if not (yield from peer(body, a, b, todo[0])):
                raise Stuck("could not see where a step leads")
            continue
        body.state = "digging a way"
        yield from body.stand_at(a[0] + 0.5, a[2] + 0.5, 0.18 if a[::2] == b[::2] else 0.45)
        yield from hands.dig(body, todo[0])
    for door in (a, b):
        if DOOR[voxel_map.at(*door)]:
            yield from _open_door(body, a, b, door)
    if DOOR[voxel_map.at(*b)]:  # off the middle, a shoulder catches on the edge of the open door
        yield from body.stand_at(a[0] + 0.5, a[2] + 0.5, 0.1)
    if GATE[voxel_map.at(*b)] and not OPEN[voxel_map.at(*b)]:
        yield from body.stand_at(a[0] + 0.5, a[2] + 0.5, 0.45)
        yield from hands.use_block(body, b)
    if places:
        if not (hands.scaffold(body) and voxel_map.policy["blocks"]):
            return False
        if b[1] == a[1]:
            yield from bridge(body, a, b, hands.scaffold(body))
        elif FLUID[voxel_map.at(*a)]:
            yield from _pillar_from_water(body, a)
        else:
            yield from _pillar(body, a)
    return True


def _pillar(body: Body, cell: Cell) -> Routine[None]:
    """Jump, and put a block underfoot."""
    body.state = "pillaring"
    x, y, z = cell
    yield from body.stand_at(x + 0.5, z + 0.5)
    yield from body.hold(hands.scaffold(body))
    while body.pitch < 88:
        yield body.turn(body.yaw, 90)
    yield from hands.click_in_midair(body, lambda: body.now.y >= y + 1)
    body.map.own_blocks.add(cell)


def _pillar_from_water(body: Body, cell: Cell) -> Routine[None]:
    """Nobody can jump in water, but a swimmer who pushes against a wall is thrown clear of it for a moment."""
    body.state = "pillaring"
    x, y, z = cell
    at = body.map.at
    sides = [(dx, dz) for dx, dz in SIDES if FLOOR[at(x + dx, y + 1, z + dz)]]
    for dx, dz in sides:
        if (yield from body.inspect((x + dx, y, z + dz))) and FLOOR[at(x + dx, y, z + dz)]:
            break
    else:
        raise Stuck("there is no wall to climb out of the water by")
    yield from body.stand_at(x + 0.5, z + 0.5)
    yield from body.hold(hands.scaffold(body))
    pitch = 90 if FLOOR[at(x, y - 1, z)] else _DOWN_THE_WALL
    for _ in range(80 + 4 * body.delay):
        if FLOOR[at(*cell)]:
            body.map.own_blocks.add(cell)
            return
        turn = body.turn(bearing(dx, dz), pitch)
        off_line = (x + 0.5 - body.x) * abs(dz), (z + 0.5 - body.z) * abs(dx)
        buttons = keys.JUMP | body.keys_toward(dx + 3 * off_line[0], dz + 3 * off_line[1], turn.yaw)
        clear = body.now.y + body.delay * max(body.now.moved[1], 0) >= y + 1
        if clear and not (turn.yaw or turn.pitch):
            buttons |= keys.USE
        yield turn._replace(buttons=buttons)
    raise Stuck("could not build up out of the water")


def bridge(body: Body, a: Cell, b: Cell, item: str) -> Routine[None]:
    """Sneak out over the edge, and build against the side of the block underfoot."""
    body.state = "bridging"
    dx, dz = b[0] - a[0], b[2] - a[2]
    yield from body.stand_at(a[0] + 0.5, a[2] + 0.5)
    for _ in range(60):
        turn = body.turn(bearing(-dx, -dz), 80)
        beyond = (body.now.x - a[0] - 0.5) * dx + (body.now.z - a[2] - 0.5) * dz
        if beyond > 0.66:
            break
        going = body.keys_toward(b[0] + 0.5 - body.x, b[2] + 0.5 - body.z, turn.yaw)
        yield turn._replace(buttons=keys.SNEAK | going)
    yield from hands.place(body, (b[0], b[1] - 1, b[2]), item, keys.SNEAK)


def _stride(body: Body, path: list[Cell], n: int, run: int, gaze: Cell) -> Action:
    """One tick of the step from path[n] to the next cell. `run` is the last cell of the straight stretch ahead."""
    now = body.now
    a = path[n]
    b = path[n + 1]
    end = path[run]
    dx, dz = body.offset(end[0] + 0.5, end[2] + 0.5)
    if run > n + 1:
        # Aim a little way along the stretch, so that drifting off its line is put right at once.
        ux, uz = b[0] - a[0], b[2] - a[2]
        along = (dx * ux + dz * uz) / (ux * ux + uz * uz)
        dx, dz = dx - ux * max(along - 1, 0), dz - uz * max(along - 1, 0)
    far = math.hypot(gaze[0] + 0.5 - body.x, gaze[2] + 0.5 - body.z)
    yaw = bearing(gaze[0] + 0.5 - body.x, gaze[2] + 0.5 - body.z) if far > 0.9 else body.yaw
    pitch = body.pitch
    if far > 1.5 or not body.map.policy["tunnel"]:
        pitch = min(max(17 + 12 * (a[1] - gaze[1]), 0), 45)
    turn = body.turn(yaw, pitch)
    buttons = body.keys_toward(dx, dz, turn.yaw) if math.hypot(dx, dz) > 0.12 else 0
    if buttons & keys.FORWARD and far > 2.5 and not body.delay:
        buttons |= keys.SPRINT
    close = math.hypot(b[0] + 0.5 - body.x, b[2] + 0.5 - body.z) < 1.45
    straight_up = b == (a[0], a[1] + 1, a[2])
    must_rise = b[1] > now.y + (-0.2 if straight_up else 0.55)
    if must_rise and close and (not body.last.buttons & keys.JUMP or not now.on_ground):
        buttons |= keys.JUMP
    return turn._replace(buttons=buttons)


def follow(body: Body, path: list[Cell], steps: int, until: Callable[[], bool]) -> Routine[None]:
    """Take the first steps of a path. `until`, asked after each, ends it early, and so does any mishap."""
    n = 0
    voxel_map = body.map
    while n < steps:
        a, b = path[n], path[n + 1]
        try:
            if not (yield from _prepare(body, a, b)):
                return
        except Stuck:
            voxel_map.avoid(b)
            return
        body.state = "swimming" if body.now.in_water else "walking"
        run = n + 1
        way = (b[0] - a[0], b[2] - a[2])
        while run < min(n + _LOOKAHEAD, len(path) - 1) and a[1] - b[1] <= 1 and way != (0, 0):
            here = path[run]
            then = path[run + 1]
            if (
                (then[0] - here[0], then[2] - here[2]) != way
                or here[1] - then[1] > 1
                or not _is_plain(body, here, then)
            ):
                break
            run += 1
        gaze = path[min(n + 3, len(path) - 1)] if _is_plain(body, a, b) and not voxel_map.policy["tunnel"] else b
        for _ in range((70 if body.now.in_water else 40) + 4 * body.delay):
            here = body.cell
            ahead = path[n + 1 : run + 1]
            if here in ahead and (body.supported or blocks.FLUID[voxel_map.at(*here)] or LADDER[voxel_map.at(*here)]):
                n += 1 + ahead.index(here)
                break
            if run > n + 1 and here[::2] == b[::2] and 0 <= here[1] - b[1] <= 1 and path[n + 2][1] <= b[1]:
                n += 1  # still in the air, but over the cell, with nothing ahead to jump for
                break
            if abs(here[0] - a[0]) + abs(here[2] - a[2]) > _LOOKAHEAD + 1 or here[1] < min(a[1], b[1]) - 1:
                return
            yield _stride(body, path, n, run, gaze)
        else:
            voxel_map.avoid(b)
            return
        if until():
            return

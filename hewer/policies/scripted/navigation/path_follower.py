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
from hewer.policies.scripted.navigation.move_costs import FLOOR, LADDER, NEVER, OPEN, check_step

_LOOKAHEAD = 4
_DOWN_THE_WALL = 83
"""The pitch at which a player who touches a wall aims at it just below the feet."""


def passage(a: Cell, b: Cell) -> list[Cell]:
    """The cells that must be open for a step, in the order in which to clear them."""
    (x, y, z), (i, j, k) = a, b
    if (i, k) == (x, z):
        return [(x, y + 2, z)] if j > y else [b]
    if j > y:
        return [(x, y + 2, z), (i, j + 1, k), b]
    return [(i, level, k) for level in range(y + 1, j - 1, -1)]


def _is_plain(bot: Body, a: Cell, b: Cell) -> bool:
    """Whether a step is only a matter of walking."""
    at = bot.chart.at
    firm = FLOOR[at(b[0], b[1] - 1, b[2])] or FLUID[at(*b)]
    return bool(firm and a[::2] != b[::2] and all(OPEN[at(*cell)] for cell in passage(a, b)[b[1] > a[1] :]))


def _open_door(bot: Body, a: Cell, b: Cell, door: Cell) -> Routine[None]:
    pose = VARIANT[bot.chart.at(*door)]
    bars_x = bool(pose & DOOR_OPEN) != bool(pose & DOOR_TURNED)
    if bars_x == (a[0] != b[0]):
        yield from hands.use_block(bot, door)


def peer(bot: Body, a: Cell, b: Cell, cell: Cell) -> Routine[bool]:
    """Get sight of a cell that a step depends on, from the very edge if need be."""
    bot.state = "looking"
    if not (yield from bot.inspect(cell)):
        yield from bot.stand_at(a[0] + 0.5 + 0.3 * (b[0] - a[0]), a[2] + 0.5 + 0.3 * (b[2] - a[2]), 0.12)
    return (yield from bot.inspect(cell))


def _prepare(bot: Body, a: Cell, b: Cell) -> Routine[bool]:
    """Look, dig and build until a step can be walked. Returns False if it turns out not to be possible."""
    chart, floor = bot.chart, (b[0], b[1] - 1, b[2])
    for _ in range(24):
        cost, places = check_step(chart.maps, chart.rules, a, b)
        if cost >= NEVER:
            return False
        cells = passage(a, b)
        todo = [cell for cell in cells if not OPEN[chart.at(*cell)] and not DOOR[chart.at(*cell)]]
        if b[1] > a[1] and a[::2] != b[::2] and todo == cells[:1] and chart.at(*cells[0]) == UNKNOWN:
            todo = todo if chart.policy["tunnel"] else []  # out of doors, take the sky overhead on trust
        if not todo and chart.at(*floor) == UNKNOWN and not (FLUID[chart.at(*b)] or DOOR[chart.at(*b)] or places):
            todo = [floor]
        if not todo:
            break
        if chart.at(*todo[0]) == UNKNOWN:
            if not (yield from peer(bot, a, b, todo[0])):
                raise Stuck("could not see where a step leads")
            continue
        bot.state = "digging a way"
        yield from bot.stand_at(a[0] + 0.5, a[2] + 0.5, 0.18 if a[::2] == b[::2] else 0.45)
        yield from hands.dig(bot, todo[0])
    for door in (a, b):
        if DOOR[chart.at(*door)]:
            yield from _open_door(bot, a, b, door)
    if places:
        if not hands.scaffold(bot):
            return False
        if b[1] == a[1]:
            yield from bridge(bot, a, b, hands.scaffold(bot))
        elif FLUID[chart.at(*a)]:
            yield from _pillar_from_water(bot, a)
        else:
            yield from _pillar(bot, a)
    return True


def _pillar(bot: Body, cell: Cell) -> Routine[None]:
    bot.state = "pillaring"
    x, y, z = cell
    yield from bot.stand_at(x + 0.5, z + 0.5)
    yield from bot.hold(hands.scaffold(bot))
    while bot.pitch < 88:
        yield bot.turn(bot.yaw, 90)
    yield from hands.click_in_midair(bot, lambda: bot.now.y >= y + 1)
    bot.chart.mine.add(cell)


def _pillar_from_water(bot: Body, cell: Cell) -> Routine[None]:
    """Nobody can jump in water, but a swimmer who pushes against a wall is thrown clear of it for a moment."""
    bot.state = "pillaring"
    x, y, z = cell
    at = bot.chart.at
    sides = [(dx, dz) for dx, dz in SIDES if FLOOR[at(x + dx, y + 1, z + dz)]]
    for dx, dz in sides:
        if (yield from bot.inspect((x + dx, y, z + dz))) and FLOOR[at(x + dx, y, z + dz)]:
            break
    else:
        raise Stuck("there is no wall to climb out of the water by")
    yield from bot.stand_at(x + 0.5, z + 0.5)
    yield from bot.hold(hands.scaffold(bot))
    pitch = 90 if FLOOR[at(x, y - 1, z)] else _DOWN_THE_WALL
    for _ in range(80 + 4 * bot.delay):
        if FLOOR[at(*cell)]:
            bot.chart.mine.add(cell)
            return
        turn = bot.turn(bearing(dx, dz), pitch)
        off_line = (x + 0.5 - bot.x) * abs(dz), (z + 0.5 - bot.z) * abs(dx)
        buttons = keys.JUMP | bot.keys_toward(dx + 3 * off_line[0], dz + 3 * off_line[1], turn.yaw)
        clear = bot.now.y + bot.delay * max(bot.now.moved[1], 0) >= y + 1
        if clear and not (turn.yaw or turn.pitch):
            buttons |= keys.USE
        yield turn._replace(buttons=buttons)
    raise Stuck("could not build up out of the water")


def bridge(bot: Body, a: Cell, b: Cell, item: str) -> Routine[None]:
    """Sneak out over the edge, and build against the side of the block underfoot."""
    bot.state = "bridging"
    dx, dz = b[0] - a[0], b[2] - a[2]
    yield from bot.stand_at(a[0] + 0.5, a[2] + 0.5)
    for _ in range(60):
        turn = bot.turn(bearing(-dx, -dz), 80)
        beyond = (bot.now.x - a[0] - 0.5) * dx + (bot.now.z - a[2] - 0.5) * dz
        if beyond > 0.66:
            break
        going = bot.keys_toward(b[0] + 0.5 - bot.x, b[2] + 0.5 - bot.z, turn.yaw)
        yield turn._replace(buttons=keys.SNEAK | going)
    yield from hands.place(bot, (b[0], b[1] - 1, b[2]), item, keys.SNEAK)


def _stride(bot: Body, path: list[Cell], n: int, run: int, gaze: Cell) -> Action:
    """One tick of the step from path[n] to the next cell. `run` is the last cell of the straight stretch ahead."""
    now, a, b, end = bot.now, path[n], path[n + 1], path[run]
    dx, dz = bot.offset(end[0] + 0.5, end[2] + 0.5)
    if run > n + 1:
        # Aim a little way along the stretch, so that drifting off its line is put right at once.
        ux, uz = b[0] - a[0], b[2] - a[2]
        along = (dx * ux + dz * uz) / (ux * ux + uz * uz)
        dx, dz = dx - ux * max(along - 1, 0), dz - uz * max(along - 1, 0)
    far = math.hypot(gaze[0] + 0.5 - bot.x, gaze[2] + 0.5 - bot.z)
    yaw = bearing(gaze[0] + 0.5 - bot.x, gaze[2] + 0.5 - bot.z) if far > 0.9 else bot.yaw
    turn = bot.turn(
        yaw, min(max(17 + 12 * (a[1] - gaze[1]), 0), 45) if far > 1.5 or not bot.chart.policy["tunnel"] else bot.pitch
    )
    buttons = bot.keys_toward(dx, dz, turn.yaw) if math.hypot(dx, dz) > 0.12 else 0
    if buttons & keys.FORWARD and far > 2.5 and not bot.delay:
        buttons |= keys.SPRINT
    close = math.hypot(b[0] + 0.5 - bot.x, b[2] + 0.5 - bot.z) < 1.45
    if (
        b[1] > now.y + (-0.2 if b == (a[0], a[1] + 1, a[2]) else 0.55)
        and close
        and (not bot.last.buttons & keys.JUMP or not now.on_ground)
    ):
        buttons |= keys.JUMP
    return turn._replace(buttons=buttons)


def follow(bot: Body, path: list[Cell], steps: int, until: Callable[[], bool]) -> Routine[None]:
    """Take the first steps of a path. `until`, asked after each, ends it early, and so does any mishap."""
    n, chart = 0, bot.chart
    while n < steps:
        a, b = path[n], path[n + 1]
        try:
            if not (yield from _prepare(bot, a, b)):
                return
        except Stuck:
            chart.avoid(b)
            return
        bot.state = "swimming" if bot.now.in_water else "walking"
        run, way = n + 1, (b[0] - a[0], b[2] - a[2])
        while run < min(n + _LOOKAHEAD, len(path) - 1) and a[1] - b[1] <= 1 and way != (0, 0):
            here, then = path[run], path[run + 1]
            if (then[0] - here[0], then[2] - here[2]) != way or here[1] - then[1] > 1 or not _is_plain(bot, here, then):
                break
            run += 1
        gaze = path[min(n + 3, len(path) - 1)] if _is_plain(bot, a, b) and not chart.policy["tunnel"] else b
        for _ in range((70 if bot.now.in_water else 40) + 4 * bot.delay):
            here = bot.cell
            ahead = path[n + 1 : run + 1]
            if here in ahead and (bot.supported or blocks.FLUID[chart.at(*here)] or LADDER[chart.at(*here)]):
                n += 1 + ahead.index(here)
                break
            if run > n + 1 and here[::2] == b[::2] and 0 <= here[1] - b[1] <= 1 and path[n + 2][1] <= b[1]:
                n += 1  # still in the air, but over the cell, with nothing ahead to jump for
                break
            if abs(here[0] - a[0]) + abs(here[2] - a[2]) > _LOOKAHEAD + 1 or here[1] < min(a[1], b[1]) - 1:
                return
            yield _stride(bot, path, n, run, gaze)
        else:
            chart.avoid(b)
            return
        if until():
            return

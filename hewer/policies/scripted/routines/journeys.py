"""Long journeys: exploring, going underground and back up, and the way home."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from hewer.core import action as keys
from hewer.core.action import NOOP, Action
from hewer.core.blocks import AIR, LOG, OPAQUE, UNKNOWN, any_of
from hewer.core.geometry import Vec
from hewer.core.observation import DEPTH_STEPS, FOV
from hewer.core.options import Explore, GoTo, OptionFailed, ReturnHome
from hewer.core.percept import flat_distance
from hewer.policies.scripted.body import Body, Routine, Stuck, bearing, wrap
from hewer.policies.scripted.controller import ScriptedController
from hewer.policies.scripted.navigation import astar, avoid_players
from hewer.policies.scripted.navigation.limits import FREE
from hewer.policies.scripted.navigation.travel import Destination, at_cell, travel

Until = Callable[[], bool] | None
_EARTH = OPAQUE & ~LOG
_BEDROCK = any_of("bedrock")
_ABOVE_THE_BOTTOM = 32
_ARENA_TICKS = 200
_SEA = 63
_LEG = 28
"""Blocks in one leg of exploring."""
_TETHER = 140
"""Blocks beyond the protected ground at which a player who must come home stops going outward."""
_WALKED_FOR_ONE_DUG = 8
_HILL = 8
"""How thick a roof is taken to be, where the player did not dig in from above."""


class NoneHere(OptionFailed):
    """An arena has been searched in vain."""


def ahead(origin: Vec, yaw: float, distance: float) -> Vec:
    """The point some distance from another along a yaw, at the same height."""
    return (
        origin[0] - distance * math.sin(math.radians(yaw)),
        origin[1],
        origin[2] + distance * math.cos(math.radians(yaw)),
    )


def go_underground(body: Body) -> None:
    """Note the level of the surface, to climb back to."""
    if body.surface is None:
        body.surface = body.cell[1]


def _roofed(body: Body) -> bool:
    x, y, z = body.cell
    return any(_EARTH[body.map.at(x, y + dy, z)] for dy in range(2, 10))


def _nearer_by_tunnel(body: Body, point: Vec, flat: bool) -> bool:
    """From underground, whether there is less to dig straight to a point than up to the surface and down again."""
    if body.surface is None and body.now.y >= _SEA - 4 and not _roofed(body):
        return False
    if in_open_air(body):
        return False
    level = max(_SEA, body.now.y + _HILL) if body.surface is None else body.surface
    across = flat_distance(point, body.now.pos)
    up = level - body.now.y
    if flat:
        return across < up
    return across + abs(point[1] - body.now.y) < up + abs(level - point[1]) + across / _WALKED_FOR_ONE_DUG


def climb_out(body: Body) -> Routine[None]:
    """If the player is underground, get back under the open sky."""
    level = body.surface
    if level is None and body.now.y < _SEA - 4 and _roofed(body):
        level = _SEA  # it has strayed down a cave
    while level is not None and not in_open_air(body):
        yield from body.inspect((body.cell[0], body.cell[1] + 3, body.cell[2]))
        if body.cell[1] >= level - 1 and not _roofed(body):
            break
        body.state = "climbing out"
        level = max(level, body.cell[1] + 3) if _roofed(body) else level
        # Ground that has sunk since the way in is as good as the level that was left.
        yield from travel(
            body,
            Destination(astar.SKY, [(0, level - 1, 0)], tunnel=True, greed=16, patience=1500),
            lambda: in_open_air(body),
        )
    body.surface = None


def in_open_air(body: Body) -> bool:
    """Whether the player is above sea level, with no roof and few walls around."""
    x, y, z = body.cell
    around = body.map.box((x - 2, y + 1, z - 2), 5, 8)
    return y >= _SEA - 1 and not _roofed(body) and _EARTH[around].sum() < 6 and (around == AIR).sum() > 30


def wander(body: Body, until: Until = None) -> Routine[None]:
    """One leg of exploring. The heading holds from leg to leg, and turns only when the way is shut."""
    yield from climb_out(body)
    now = body.now
    home = body.mission.home
    if body.heading is None:
        body.heading = now.yaw
    outward = bearing(now.x - home[0], now.z - home[2])
    inward = body.map.is_protected(ahead(now.pos, body.heading, _LEG), 4) and abs(wrap(body.heading - outward)) > 75
    if inward and flat_distance(now.pos, home) > 20:
        body.heading = outward + body.random.uniform(-60, 60)
    elif body.mission.target == home and flat_distance(now.pos, home) > body.map.protected + _TETHER:
        # There is a trip home to pay for, so circle rather than go further out.
        body.heading = outward + math.copysign(max(abs(wrap(body.heading - outward)), 85), wrap(body.heading - outward))
    body.state = "exploring"
    try:
        yield from travel(
            body, Destination(astar.FLAT, [ahead(now.pos, body.heading, _LEG)], 8, greed=8, patience=300), until
        )
    except Stuck as stuck:
        body.heading += body.random.choice((-1, 1)) * body.random.uniform(50, 110)
        if "there is no path" in str(stuck):
            yield from travel(body, Destination(astar.AWAY, [body.now.pos], 12))


def get_ashore(body: Body) -> Routine[None]:
    """Walk until out of the water."""
    while body.now.in_water:
        yield from wander(body, lambda: bool(body.now.on_ground and not body.now.in_water))


def leave_protected_ground(body: Body, unless: Callable[[], bool] = lambda: False) -> Routine[None]:
    """Walk until digging is allowed, or until `unless` says that there is no need."""

    def out() -> bool:
        return not body.map.is_protected(body.now.pos, 3) or unless()

    while not out():
        yield from wander(body, out)


def spread_out(body: Body) -> Routine[None]:
    """Before breaking ground, leave any other player, so that each digs a pit of its own."""

    def alone() -> bool:
        near = avoid_players.crowded(avoid_players.others(body), body.now.pos, 2 * avoid_players.ELBOW_ROOM)
        return not (near or body.map.is_protected(body.now.pos, 3))

    if avoid_players.crowded(avoid_players.others(body), body.now.pos, 2 * avoid_players.ELBOW_ROOM):
        body.heading = (body.heading or 0) + body.random.uniform(-90, 90)
        yield from wander(body, alone)


def glimpse(body: Body, wanted: np.ndarray) -> Vec | None:
    """Under `visible`, the nearest point beyond the map's edge at which the frame shows a wanted block."""
    now = body.now
    if not now.masked:
        return None
    depth = now.obs["depth"][..., 0]
    depth = np.where(wanted[now.obs["ids"][..., 0]] & (depth > 17 * DEPTH_STEPS), depth, 255)
    row, column = np.unravel_index(depth.argmin(), depth.shape)
    if depth[row, column] == 255:
        return None
    across = (column + 0.5 - depth.shape[1] / 2) * 2 * math.tan(math.radians(FOV / 2)) / depth.shape[0]
    point = ahead(now.pos, now.yaw + math.degrees(math.atan(across)), float(depth[row, column]) / DEPTH_STEPS)
    return None if body.map.is_protected(point, 2) else point


def in_an_arena(body: Body) -> bool:
    """Whether bedrock is known to be near, at about the height of home. The floor of a mine is no sign of that."""
    x, _, z = body.cell
    level = int(body.mission.home[1])
    return level > _ABOVE_THE_BOTTOM and bool(body.map.nearest(_BEDROCK, (x, level, z)))


def _search_the_arena(body: Body, found: Callable[[], bool]) -> Routine[None]:
    """There is little ground to cover and no other beyond it, so the planner soon hears that it is no use."""
    ends = body.now.tick + _ARENA_TICKS

    def over() -> bool:
        return body.now.tick >= ends or found()

    with body.map.limited_to(FREE):
        while not over():
            yield from body.look_around(20)
            with suppress(Stuck):
                yield from wander(body, over)
            yield NOOP
    if not found():
        raise NoneHere("found no source of it inside these walls")


def scout(body: Body, wanted: np.ndarray, found: Callable[[], bool]) -> Routine[None]:
    """Look all round for something; if it is not near, go a leg toward any sign of it, or else onward.

    Raises:
        NoneHere: If this is an arena, and it has been searched.
    """
    if in_an_arena(body):
        return (yield from _search_the_arena(body, found))
    yield from climb_out(body)
    signs: list[Vec] = []
    for _ in range(30 if body.now.masked else 0):
        body.state = "looking"
        yield body.turn(body.yaw + 10, 5)
        if body.now.tick % 5 == 0:
            if found():
                return
            if sign := glimpse(body, wanted):
                signs.append(sign)
    signs = [sign for sign in signs if all(flat_distance(sign, seen) > 14 for seen in body.scouted)]
    if signs:
        sign = min(signs, key=lambda point: flat_distance(point, body.now.pos))
        body.scouted.append(sign)
        body.heading = bearing(sign[0] - body.x, sign[2] - body.z)
    yield from wander(body, found)


def lies_buried(body: Body, point: Vec) -> bool:
    """Whether a point is near and under the ground, so that no walk would bring it into view."""
    down = body.now.y - point[1]
    state = body.map.at(*map(math.floor, point))
    return flat_distance(point, body.now.pos) < 16 and (down > 8 or (down > 2 and (state == UNKNOWN or _EARTH[state])))


def _close_in(body: Body, point: Vec, flat: bool, within: float) -> Routine[None]:
    """Travel to a point, and go on toward it until the option's own test is met."""
    goal = Destination(astar.FLAT if flat else astar.NEAR, [point], max(within - 0.8, 0.72))
    buried = not flat and lies_buried(body, point)
    if buried or _nearer_by_tunnel(body, point, flat):
        # With less greed, any walk would look better than the digging that has to be done.
        goal = replace(goal, tunnel=True, greed=30, hope=0 if buried else goal.hope)
    elif body.map.limits.builds:
        yield from climb_out(body)
    try:
        yield from travel(body, goal)
    except Stuck:
        # No cell is well inside the range, but one may be just inside it.
        yield from travel(body, replace(goal, radius=max(within, 0.72), patience=100))
    x, _, z = at_cell(body.cell)
    yield from body.stand_at(min(max(point[0], x - 0.3), x + 0.3), min(max(point[2], z - 0.3), z + 0.3), 0.11)
    for _ in range(10):
        yield Action(keys.SNEAK if body.now.on_ground else 0)
    raise Stuck("unreachable: there is nowhere nearer to stand")


@ScriptedController.routine(GoTo)
def go_to(body: Body, option: GoTo) -> Routine[None]:
    """Travel to the option's point."""
    yield from _close_in(body, (option.x, option.y or 0.0, option.z), option.y is None, option.within)


@ScriptedController.routine(Explore)
def explore(body: Body, option: Explore) -> Routine[None]:
    """Walk leg after leg."""
    if option.heading is not None:
        body.heading = option.heading
    while True:
        yield from wander(body)


@ScriptedController.routine(ReturnHome)
def return_home(body: Body, _: ReturnHome) -> Routine[None]:
    """Head for the earliest part of the trail that is near, again and again, and at last for home itself."""
    trail = body.trail
    home = body.mission.home
    if body.map.limits.builds and not _nearer_by_tunnel(body, home, False):
        yield from climb_out(body)
    before = len(trail.cells)
    while flat_distance(body.now.pos, home) > _LEG and (index := trail.waypoint(body.cell, 40, before)):
        before = index
        with suppress(Stuck):
            yield from travel(body, Destination(astar.NEAR, [at_cell(trail.cells[index])], 4, greed=7, patience=400))
    yield from _close_in(body, home, False, body.mission.within)

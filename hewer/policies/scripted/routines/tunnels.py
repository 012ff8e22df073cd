"""Going into the ground: the first steps down, and strip mining."""

import math
from collections.abc import Callable

from hewer.core import action as keys
from hewer.core import blocks
from hewer.core.action import NOOP
from hewer.core.blocks import FLUID, SIDES, SOLID, UNKNOWN
from hewer.core.geometry import Cell
from hewer.core.options.shelter import walls_of
from hewer.policies.scripted.body import Body, Routine, Stuck
from hewer.policies.scripted.navigation import astar
from hewer.policies.scripted.navigation.move_costs import NEVER, check_step
from hewer.policies.scripted.navigation.path_follower import follow
from hewer.policies.scripted.navigation.travel import Destination, at_cell, set_up_search, travel
from hewer.policies.scripted.routines import journeys

_STRIP = 10
_DEPTH = 3
"""Deep enough for the roof to hang on the ground around it."""


def gaps(body: Body, cell: Cell, unseen: bool) -> int:
    """How many of a cell's walls are open, counting those not yet seen as open or not."""
    return sum(unseen if (state := body.map.at(*wall)) == UNKNOWN else not SOLID[state] for wall in walls_of(cell))


def burrow(body: Body) -> Routine[None]:
    """Go straight down where the ground is known to be firm, and otherwise cut stairs, until earth is all around."""
    voxel_map = body.map
    top = body.cell[1]
    way = (0, 0)
    journeys.go_underground(body)
    for _ in range(10):
        x, y, z = here = body.cell
        deep = y <= top - _DEPTH
        if gaps(body, here, unseen=not deep) <= 2 and (deep or SOLID[voxel_map.at(x, y + 2, z)]):
            return
        set_up_search(body, Destination(astar.BELOW, [body.now.pos], tunnel=True, wary=False))
        choices = []
        for dx, dz in ((0, 0), *SIDES):
            step = (x + dx, y - 1, z + dz)
            cost = check_step(voxel_map.maps, voxel_map.rules, here, step)[0]
            if cost < NEVER and not FLUID[voxel_map.at(*step)]:
                onward = (dx, dz) == way or (way == (0, 0) and body.keys_toward(dx, dz) == keys.FORWARD)
                inward = voxel_map.is_protected((x + 4 * dx, y, z + 4 * dz), 1)
                score = cost / 4 + 15 * gaps(body, step, unseen=False)
                if onward:
                    score -= 40
                if inward:
                    score += 200
                choices.append((score, step))
        if not choices:
            break
        step = min(choices)[1]
        way = (step[0] - x, step[2] - z)
        yield from follow(body, [here, step], 1, lambda: False)
        yield NOOP
    raise Stuck("found no ground to dig into")


def _break_ground(body: Body, found: Callable[[], bool]) -> Routine[None]:
    """Start a mine away from water, which would flood it; on an islet, as far away as it allows."""

    def dry(within: int) -> bool:
        x, y, z = body.cell
        return not FLUID[body.map.box((x - within, y - 3, z - within), 2 * within + 1, 5)].any()

    for within in (4, 4, 3, 2):
        if dry(within):
            break
        yield from journeys.wander(body, lambda within=within: found() or dry(within))  # type: ignore[misc]
        if found():
            return
    try:
        yield from burrow(body)
    except Stuck:
        if journeys.in_open_air(body):
            yield from journeys.wander(body, found)


def _turn_if_pacing(body: Body) -> None:
    """A stretch that ends where an earlier one did has found no new rock, and another like it would find none."""
    if sum(math.dist(body.cell, end) < 3 for end in body.strips) >= 2:
        body.heading = (body.heading or 0) + body.random.choice((90, -90))
        body.strips.clear()
    body.strips.append(body.cell)


def prospect(body: Body, level: int, found: Callable[[], bool]) -> Routine[None]:
    """Strip mining: go down to a level, then tunnel along it in a straight line."""
    if journeys.in_open_air(body):
        body.surface = None
    if body.surface is None:
        yield from _break_ground(body, found)
        return
    if body.now.in_water:
        body.state = "leaving a flood"
        body.heading = (body.heading or 0) + 90
        yield from travel(body, Destination(astar.AWAY, [body.now.pos], 12, greed=12), lambda: not body.now.in_water)
    level = max(min(level, body.surface - 7), body.deepest)
    body.heading = round((body.now.yaw if body.heading is None else body.heading) / 90) * 90
    x, y, z = at_cell(body.cell)
    if body.map.is_protected(journeys.ahead((x, y, z), body.heading, _STRIP)):
        body.heading += 90
    # A stretch may end a block high, as on a bridge. The nearest way down from there is back along the mine.
    if y > level + 1:
        body.state = "digging down"
        goal = Destination(astar.BELOW, [(x, max(level, y - 8), z)], tunnel=True, greed=30, patience=900)
    else:
        body.state = "strip mining"
        goal = Destination(
            astar.NEAR, [journeys.ahead((x, level, z), body.heading, _STRIP)], 1.2, tunnel=True, greed=45
        )
    try:
        if (yield from travel(body, goal, lambda: found() or body.now.in_water)):
            _turn_if_pacing(body)
    except Stuck:
        if y > level and body.map.at(body.cell[0], body.cell[1] - 1, body.cell[2]) == blocks.BLOCK["bedrock"]:
            body.deepest = body.cell[1]
        body.heading += body.random.choice((90, -90))
        yield from travel(body, Destination(astar.AWAY, [body.now.pos], 8, tunnel=True, greed=30), found)

"""Going into the ground: the first steps down, and strip mining."""

import math
from collections.abc import Callable

from hewer.core import action as keys
from hewer.core import blocks
from hewer.core.action import NOOP
from hewer.core.blocks import FLUID, SIDES, SOLID, UNKNOWN
from hewer.core.geometry import Cell
from hewer.core.options.interaction import walls_of
from hewer.policies.scripted.body import Body, Routine, Stuck
from hewer.policies.scripted.navigation import astar
from hewer.policies.scripted.navigation.move_costs import NEVER, check_step
from hewer.policies.scripted.navigation.path_follower import follow
from hewer.policies.scripted.navigation.travel import Destination, at_cell, brief, travel
from hewer.policies.scripted.routines import journeys

_STRIP = 10
_DEPTH = 3
"""Deep enough for the roof to hang on the ground around it."""


def gaps(bot: Body, cell: Cell, unseen: bool) -> int:
    """How many of a cell's walls are open, counting those not yet seen as open or not."""
    return sum(unseen if (state := bot.chart.at(*wall)) == UNKNOWN else not SOLID[state] for wall in walls_of(cell))


def burrow(bot: Body) -> Routine[None]:
    """Go straight down where the ground is known to be firm, and otherwise cut stairs, until earth is all around."""
    chart, top, way = bot.chart, bot.cell[1], (0, 0)
    journeys.go_underground(bot)
    for _ in range(10):
        x, y, z = here = bot.cell
        deep = y <= top - _DEPTH
        if gaps(bot, here, unseen=not deep) <= 2 and (deep or SOLID[chart.at(x, y + 2, z)]):
            return
        brief(bot, Destination(astar.BELOW, [bot.now.pos], tunnel=True, wary=False))
        choices = []
        for dx, dz in ((0, 0), *SIDES):
            step = (x + dx, y - 1, z + dz)
            cost = check_step(chart.maps, chart.rules, here, step)[0]
            if cost < NEVER and not FLUID[chart.at(*step)]:
                onward = (dx, dz) == way or (way == (0, 0) and bot.keys_toward(dx, dz) == keys.FORWARD)
                inward = chart.is_protected((x + 4 * dx, y, z + 4 * dz), 1)
                choices.append((cost / 4 + 15 * gaps(bot, step, unseen=False) - 40 * onward + 200 * inward, step))
        if not choices:
            break
        step = min(choices)[1]
        way = (step[0] - x, step[2] - z)
        yield from follow(bot, [here, step], 1, lambda: False)
        yield NOOP
    raise Stuck("found no ground to dig into")


def _break_ground(bot: Body, found: Callable[[], bool]) -> Routine[None]:
    """Start a mine away from water, which would flood it; on an islet, as far away as it allows."""

    def dry(within: int) -> bool:
        x, y, z = bot.cell
        return not FLUID[bot.chart.box((x - within, y - 3, z - within), 2 * within + 1, 5)].any()

    for within in (4, 4, 3, 2):
        if dry(within):
            break
        yield from journeys.wander(bot, lambda within=within: found() or dry(within))  # type: ignore[misc]
        if found():
            return
    try:
        yield from burrow(bot)
    except Stuck:
        if journeys.in_open_air(bot):
            yield from journeys.wander(bot, found)


def _turn_if_pacing(bot: Body) -> None:
    """A stretch that ends where an earlier one did has found no new rock, and another like it would find none."""
    if sum(math.dist(bot.cell, end) < 3 for end in bot.strips) >= 2:
        bot.heading = (bot.heading or 0) + bot.random.choice((90, -90))
        bot.strips.clear()
    bot.strips.append(bot.cell)


def prospect(bot: Body, level: int, found: Callable[[], bool]) -> Routine[None]:
    """Strip mining: go down to a level, then tunnel along it in a straight line."""
    if journeys.in_open_air(bot):
        bot.surface = None
    if bot.surface is None:
        yield from _break_ground(bot, found)
        return
    if bot.now.in_water:
        bot.state, bot.heading = "leaving a flood", (bot.heading or 0) + 90
        yield from travel(bot, Destination(astar.AWAY, [bot.now.pos], 12, greed=12), lambda: not bot.now.in_water)
    level = max(min(level, bot.surface - 7), bot.deepest)
    bot.heading = round((bot.now.yaw if bot.heading is None else bot.heading) / 90) * 90
    x, y, z = at_cell(bot.cell)
    if bot.chart.is_protected(journeys.ahead((x, y, z), bot.heading, _STRIP)):
        bot.heading += 90
    # A stretch may end a block high, as on a bridge. The nearest way down from there is back along the mine.
    if y > level + 1:
        bot.state = "digging down"
        goal = Destination(astar.BELOW, [(x, max(level, y - 8), z)], tunnel=True, greed=30, patience=900)
    else:
        bot.state = "strip mining"
        goal = Destination(astar.NEAR, [journeys.ahead((x, level, z), bot.heading, _STRIP)], 1.2, tunnel=True, greed=45)
    try:
        if (yield from travel(bot, goal, lambda: found() or bot.now.in_water)):
            _turn_if_pacing(bot)
    except Stuck:
        if y > level and bot.chart.at(bot.cell[0], bot.cell[1] - 1, bot.cell[2]) == blocks.BLOCK["bedrock"]:
            bot.deepest = bot.cell[1]
        bot.heading += bot.random.choice((90, -90))
        yield from travel(bot, Destination(astar.AWAY, [bot.now.pos], 8, tunnel=True, greed=30), found)

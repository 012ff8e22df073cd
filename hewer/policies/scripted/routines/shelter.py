"""`shelter`: dig into the ground, and close the way in."""

from contextlib import suppress

from hewer.core import action as keys
from hewer.core import blueprints
from hewer.core.action import NOOP
from hewer.core.blocks import SIDES, SOLID, UNKNOWN
from hewer.core.options import OptionFailed, Shelter
from hewer.core.options.interaction import walls_of
from hewer.core.rules import members
from hewer.policies.scripted import hands
from hewer.policies.scripted.body import Body, Routine, Stuck, centre
from hewer.policies.scripted.navigation import astar
from hewer.policies.scripted.navigation.travel import Destination, at_cell, travel
from hewer.policies.scripted.routines import journeys
from hewer.policies.scripted.routines.build import masonry
from hewer.policies.scripted.routines.tunnels import burrow, gaps


def _stopgap(bot: Body) -> Routine[str]:
    """Anything that will close a gap and not fall: masonry, sandstone made on the spot, or at worst a log."""
    for _ in range(12):
        if not any(map(bot.now.count, blueprints.MASONRY)):
            yield NOOP  # the last block dug may not have been picked up yet
    if not any(map(bot.now.count, blueprints.MASONRY)) and bot.now.count("sand") >= 4:
        yield from bot.command(keys.CRAFT, "sandstone")
    return masonry(bot, *members("log"), "crafting_table")


def _wall_in(bot: Body) -> Routine[None]:
    here = bot.cell
    yield from bot.stand_at(*at_cell(here)[::2], 0.15)
    bot.state = "walling in"
    for wall in walls_of(here):
        # The contract goes by what has been seen from this very cell, so look at each wall, known or not.
        for _ in range(30):
            if bot.now.block(*wall) != UNKNOWN:
                break
            yield bot.face(centre(wall))
        if not SOLID[bot.chart.at(*wall)]:
            eaves = [(wall[0] + dx, wall[1], wall[2] + dz) for dx, dz in SIDES]
            if wall[1] == here[1] + 2 and not any(SOLID[bot.chart.at(*eave)] for eave in eaves):
                yield from hands.place(bot, eaves[0], (yield from _stopgap(bot)))  # a roof needs something to hang on
            yield from hands.place(bot, wall, (yield from _stopgap(bot)))


def shelter(bot: Body, _: Shelter) -> Routine[None]:
    """Where digging is forbidden it moves on first, since walls built there could not be taken down again."""
    reason = ""
    for _attempt in range(5):
        try:
            if gaps(bot, bot.cell, unseen=True):
                yield from journeys.leave_protected_ground(bot)
                while bot.now.in_water:
                    yield from journeys.wander(bot, lambda: bot.now.y >= 64)
                yield from burrow(bot)
            yield from _wall_in(bot)
            here, walls = bot.cell, walls_of(bot.cell)
            bot.state = "sheltering"
            while bot.now.cell == here and (bot.now.tick % 20 or all(SOLID[bot.chart.at(*wall)] for wall in walls)):
                yield NOOP
        except Stuck as stuck:
            reason = str(stuck)
            with suppress(Stuck):
                yield from travel(bot, Destination(astar.AWAY, [bot.now.pos], 6, patience=200))
        yield NOOP
    raise OptionFailed(f"could not close a shelter: {reason}")

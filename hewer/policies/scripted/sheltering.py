"""`shelter`: dig into the ground, and close the way in."""

from contextlib import suppress

from hewer.core import action as keys
from hewer.core import blueprints
from hewer.core.action import NOOP
from hewer.core.blocks import FLUID, SIDES, SOLID, UNKNOWN
from hewer.core.geometry import Cell
from hewer.core.options import OptionFailed, Shelter
from hewer.core.options.deeds import walls_of
from hewer.core.rules import members
from hewer.policies.scripted import hands, roaming, search
from hewer.policies.scripted.bot import Bot, Routine, Stuck, centre
from hewer.policies.scripted.building import masonry
from hewer.policies.scripted.moves import NEVER, check_step
from hewer.policies.scripted.steps import follow
from hewer.policies.scripted.travel import Goal, at_cell, brief, travel

_DEPTH = 3
"""Deep enough for the roof to hang on the ground around it."""


def _stopgap(bot: Bot) -> Routine[str]:
    """Anything that will close a gap and not fall: masonry, sandstone made on the spot, or at worst a log."""
    for _ in range(12):
        if not any(map(bot.now.count, blueprints.MASONRY)):
            yield NOOP  # the last block dug may not have been picked up yet
    if not any(map(bot.now.count, blueprints.MASONRY)) and bot.now.count("sand") >= 4:
        yield from bot.command(keys.CRAFT, "sandstone")
    return masonry(bot, *members("log"), "crafting_table")


def _wall_in(bot: Bot) -> Routine[None]:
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


def _gaps(bot: Bot, cell: Cell, unseen: bool) -> int:
    """How many of a cell's walls are open, counting those not yet seen as open or not."""
    return sum(unseen if (state := bot.chart.at(*wall)) == UNKNOWN else not SOLID[state] for wall in walls_of(cell))


def _burrow(bot: Bot) -> Routine[None]:
    """Go straight down where the ground is known to be firm, and otherwise cut stairs, until earth is all around."""
    chart, top, way = bot.chart, bot.cell[1], (0, 0)
    roaming.go_underground(bot)
    for _ in range(10):
        x, y, z = here = bot.cell
        deep = y <= top - _DEPTH
        if _gaps(bot, here, unseen=not deep) <= 2 and (deep or SOLID[chart.at(x, y + 2, z)]):
            return
        brief(bot, Goal(search.BELOW, [bot.now.pos], tunnel=True, wary=False))
        choices = []
        for dx, dz in ((0, 0), *SIDES):
            step = (x + dx, y - 1, z + dz)
            cost = check_step(chart.maps, chart.rules, here, step)[0]
            if cost < NEVER and not FLUID[chart.at(*step)]:
                onward = (dx, dz) == way or (way == (0, 0) and bot.keys_toward(dx, dz) == keys.FORWARD)
                inward = chart.is_protected((x + 4 * dx, y, z + 4 * dz), 1)
                choices.append((cost / 4 + 15 * _gaps(bot, step, unseen=False) - 40 * onward + 200 * inward, step))
        if not choices:
            break
        step = min(choices)[1]
        way = (step[0] - x, step[2] - z)
        yield from follow(bot, [here, step], 1, lambda: False)
        yield NOOP
    raise Stuck("found no ground to dig into")


def shelter(bot: Bot, _: Shelter) -> Routine[None]:
    """Where digging is forbidden it moves on first, since walls built there could not be taken down again."""
    reason = ""
    for _attempt in range(5):
        try:
            if _gaps(bot, bot.cell, unseen=True):
                yield from roaming.leave_protected_ground(bot)
                while bot.now.in_water:
                    yield from roaming.wander(bot, lambda: bot.now.y >= 64)
                yield from _burrow(bot)
            yield from _wall_in(bot)
            here, walls = bot.cell, walls_of(bot.cell)
            bot.state = "sheltering"
            while bot.now.cell == here and (bot.now.tick % 20 or all(SOLID[bot.chart.at(*wall)] for wall in walls)):
                yield NOOP
        except Stuck as stuck:
            reason = str(stuck)
            with suppress(Stuck):
                yield from travel(bot, Goal(search.AWAY, [bot.now.pos], 6, patience=200))
        yield NOOP
    raise OptionFailed(f"could not close a shelter: {reason}")

"""Putting up walls: a shelter for the night, or a building from a blueprint."""

import math
from contextlib import suppress

from hewer.core import action as keys
from hewer.core import blueprints
from hewer.core.action import NOOP
from hewer.core.blocks import AIR, OPAQUE, SIDES, SOLID, UNKNOWN
from hewer.core.geometry import Cell
from hewer.core.options import Build, OptionFailed, Shelter
from hewer.core.options.deeds import walls_of
from hewer.core.rules import members
from hewer.policies.scripted import hands, roaming, search
from hewer.policies.scripted.bot import Bot, Routine, Stuck, centre
from hewer.policies.scripted.drops import Gleaner
from hewer.policies.scripted.travel import Goal, at_cell, travel


def _masonry(bot: Bot, *or_else: str) -> str:
    item = next((item for item in (*blueprints.MASONRY, *or_else) if bot.now.count(item)), None)
    if item is None:
        raise Stuck("no blocks to build with")
    return item


def _stopgap(bot: Bot) -> Routine[str]:
    """Anything that will close a gap and not fall: masonry, sandstone made on the spot, or at worst a log."""
    for _ in range(12):
        if not any(map(bot.now.count, blueprints.MASONRY)):
            yield NOOP  # the last block dug may not have been picked up yet
    if not any(map(bot.now.count, blueprints.MASONRY)) and bot.now.count("sand") >= 4:
        yield from bot.command(keys.CRAFT, "sandstone")
    return _masonry(bot, *members("log"), "crafting_table")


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


def _gaps(bot: Bot) -> int:
    return sum(not SOLID[state := bot.chart.at(*wall)] and state != UNKNOWN for wall in walls_of(bot.cell))


def shelter(bot: Bot, _: Shelter) -> Routine[None]:
    """Dig into the ground and close the way in; where digging is forbidden, build walls or else move on."""
    reason = ""
    for _attempt in range(5):
        try:
            blocks = sum(map(bot.now.count, blueprints.MASONRY))
            protected = bot.chart.is_protected(bot.now.pos, 3)
            if _gaps(bot) > (min(blocks, 4) if not protected else 0) or bot.now.in_water:
                yield from roaming.leave_protected_ground(bot)
                while bot.now.in_water:
                    yield from roaming.wander(bot, lambda: bot.now.y >= 64)
                roaming.go_underground(bot)
                x, y, z = bot.now.pos
                with suppress(Stuck):
                    yield from travel(bot, Goal(search.BURIED, [(x, y - 3, z)], tunnel=True, greed=12, patience=500))
            roaming.go_underground(bot)
            yield from _wall_in(bot)
            here, walls = bot.cell, walls_of(bot.cell)
            bot.state = "sheltering"
            while bot.now.cell == here and (bot.now.tick % 20 or all(SOLID[bot.chart.at(*wall)] for wall in walls)):
                yield NOOP
        except Stuck as stuck:
            reason = str(stuck)
            yield from Gleaner(bot, blueprints.MASONRY).glean()
            with suppress(Stuck):
                yield from travel(bot, Goal(search.AWAY, [bot.now.pos], 3, tunnel=True))
        yield NOOP
    raise OptionFailed(f"could not close a shelter: {reason}")


def _build_part(bot: Bot, cell: Cell, part: str) -> Routine[None]:
    if part in ("wall", "floor"):
        yield from hands.place(bot, cell, _masonry(bot))
    elif part != "air":
        item = max(members(part), key=bot.now.count)
        yield from hands.place(bot, cell, item, on_floor=True)
        if part == "door":
            bot.chart.mine.add((cell[0], cell[1] + 1, cell[2]))


def build(bot: Bot, option: Build) -> Routine[None]:
    """From the middle of the site: clear it, lay the floor, then raise walls and roof from the outside in."""
    middle = option.cell or bot.cell
    plan, chart = blueprints.site(option.blueprint, middle), bot.chart

    def wrong(cell: Cell) -> bool:
        return not blueprints.SATISFIES[plan[cell]][chart.at(*cell)]

    def out(cell: Cell) -> float:
        return math.dist(cell[::2], middle[::2])

    fittings = ("door", "torch")
    order = sorted(
        plan, key=lambda cell: (plan[cell] in fittings, cell[1], out(cell) * (1 if plan[cell] == "floor" else -1))
    )
    reason = "it does not match the blueprint"
    for _ in range(4):
        yield from travel(bot, Goal(search.NEAR, [at_cell(middle)], 0.1))
        yield from bot.stand_at(*at_cell(middle)[::2], 0.12)
        bot.state = "clearing the site"
        for cell in sorted(plan, key=lambda cell: (out(cell), -cell[1])):
            yield from bot.inspect(cell) if plan[cell] != "floor" else ()
            state = chart.at(*cell)
            weed = not SOLID[state] and plan[cell] != "torch"
            if state not in (AIR, UNKNOWN) and (weed or wrong(cell)):
                with suppress(Stuck):
                    yield from hands.dig(bot, cell)
        for cell in order:
            bot.state = "building"
            try:
                if (
                    (yield from bot.inspect(cell))
                    and wrong(cell)
                    and not (plan[cell] == "floor" and OPAQUE[chart.at(cell[0], cell[1] + 1, cell[2])])
                ):
                    yield from _build_part(bot, cell, plan[cell])
            except Stuck as stuck:
                reason = str(stuck)
        for pitch in (40, -40):
            yield from bot.look_around(pitch)
        yield NOOP
    raise OptionFailed(f"could not finish the {option.blueprint}: {reason}")

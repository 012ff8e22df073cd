"""`build`: a building from a blueprint."""

import math
from contextlib import suppress

from hewer.core import blueprints
from hewer.core.action import NOOP
from hewer.core.blocks import AIR, OPAQUE, SOLID, UNKNOWN
from hewer.core.geometry import Cell
from hewer.core.options import Build, OptionFailed
from hewer.core.rules import members
from hewer.policies.scripted import hands, search
from hewer.policies.scripted.bot import Bot, Routine, Stuck
from hewer.policies.scripted.travel import Goal, at_cell, travel


def masonry(bot: Bot, *or_else: str) -> str:
    item = next((item for item in (*blueprints.MASONRY, *or_else) if bot.now.count(item)), None)
    if item is None:
        raise Stuck("no blocks to build with")
    return item


def _build_part(bot: Bot, cell: Cell, part: str) -> Routine[None]:
    if part in ("wall", "floor"):
        yield from hands.place(bot, cell, masonry(bot))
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

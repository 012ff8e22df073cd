"""Growing a crop: till, sow, wait and reap."""

from contextlib import suppress

from hewer.core import blocks
from hewer.core.action import NOOP
from hewer.core.blocks import AIR, BLOCK, RIPE, VARIANT
from hewer.core.geometry import Cell
from hewer.core.options import OptionFailed
from hewer.core.sources import SEEDS
from hewer.policies.scripted import hands
from hewer.policies.scripted.body import Body, Routine, Stuck
from hewer.policies.scripted.navigation import astar
from hewer.policies.scripted.navigation.travel import Destination, at_cell, travel
from hewer.policies.scripted.routines import journeys, place
from hewer.policies.scripted.routines.drops import Gleaner

_TILLABLE, _WATER = blocks.any_of("grass_block", "dirt", "farmland"), blocks.any_of("water")
_LEGS_TO_WATER = 8


def approach(bot: Body, cell: Cell) -> Routine[None]:
    """Get to where a block is in reach and in plain view."""
    if bot.chart.aim(bot.eye, cell)[0] or not bot.supported:
        yield from travel(bot, Destination(astar.BESIDE, [at_cell(cell)], 2, patience=400))


def till(bot: Body, soil: Cell, hoe: str) -> Routine[None]:
    """A hoe works on any face, and seeds on the top alone, so till only from where the top shows."""
    chart, above = bot.chart, (soil[0], soil[1] + 1, soil[2])
    yield from approach(bot, soil)
    if not (yield from bot.inspect(above)) or chart.at(*above) != AIR:
        yield from hands.dig(bot, above)
    if not hands.click_points(bot, above, bot.eye, on_floor=True):
        yield from place.take_position(bot, above, set(), on_floor=True)
    if not hands.click_points(bot, above, bot.eye, on_floor=True):
        raise Stuck(f"nothing could be sown at {above}")
    yield from bot.hold(hoe)
    chart.mine.add(soil)
    yield from hands.use_block(bot, soil)


def _sow(bot: Body, soil: Cell, seed: str, hoe: str) -> Routine[None]:
    if bot.chart.at(*soil) != BLOCK["farmland"]:
        yield from till(bot, soil, hoe)
    yield from place.put(bot, (soil[0], soil[1] + 1, soil[2]), seed, on_floor=True)


def farm(bot: Body, crop: str, gleaner: Gleaner) -> Routine[None]:
    chart, seed, growing = bot.chart, SEEDS[crop], blocks.any_of(crop)
    yield from journeys.leave_protected_ground(bot)
    for _ in range(_LEGS_TO_WATER if bot.now.count(seed) and not bot.now.count("bone_meal") else 0):
        if not chart.nearest(growing | _WATER, bot.cell):
            yield from journeys.scout(bot, _WATER, lambda: bool(chart.nearest(_WATER, bot.cell)))
    while True:
        plants = chart.nearest(growing, bot.cell)
        hoe = next((item for item in bot.now.inventory if item.endswith("_hoe")), None)
        ripe = [cell for cell in plants if VARIANT[chart.at(*cell)] == RIPE]
        with suppress(Stuck):
            if ripe:
                bot.state = "reaping"
                chart.mine.add(ripe[0])
                yield from approach(bot, ripe[0])
                yield from hands.dig(bot, ripe[0])
                yield from gleaner.glean()
            elif plants and bot.now.count("bone_meal"):
                yield from approach(bot, plants[0])
                yield from bot.hold("bone_meal")
                yield from hands.use_block(bot, plants[0])
            elif hoe and bot.now.count(seed) and (soil := _best_soil(bot)):
                bot.state = "sowing"
                try:
                    yield from _sow(bot, soil, seed, hoe)
                finally:
                    chart.ban(soil)
            elif plants:
                bot.state = "waiting for the crop"
                for _ in range(100):
                    yield bot.face(at_cell(plants[bot.now.tick // 100 % len(plants)]))
            elif hoe and bot.now.count(seed):
                yield from journeys.scout(bot, _TILLABLE, lambda: bool(_best_soil(bot)))
            else:
                raise OptionFailed(f"no {crop} grows near, and sowing it needs {seed} and a hoe")
        yield NOOP


def _best_soil(bot: Body) -> Cell | None:
    """Open soil, beside water if any is near, since a watered crop grows twice as fast."""
    chart = bot.chart
    shores = [((x, y, z), 0) for x, y, z in chart.nearest(_WATER, bot.cell)[::8]]
    for near, climb in (*shores, (bot.cell, 1)):
        for x, y, z in chart.nearest(_TILLABLE, near, 4, climb):
            if blocks.REPLACEABLE[state := chart.at(x, y + 1, z)] and not blocks.FLUID[state]:
                return x, y, z
    return None

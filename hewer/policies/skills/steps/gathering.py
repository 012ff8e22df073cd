"""`collect`."""

import itertools
import math

from hewer.core import blocks
from hewer.core.geometry import Cell
from hewer.core.options import Collect, OptionFailed
from hewer.core.percept import flat_distance
from hewer.core.sources import SEEDS, Source, can_harvest, sources_of
from hewer.policies.skills import goals
from hewer.policies.skills.steps.leaving import set_out
from hewer.policies.skills.steps.script import Script, Steps

_CLEAR = 16
"""Blocks beyond a protected radius at which work may begin."""
_OWN_WITHIN = 48
_SOWN = 6
_GROWING = 600


def _get_to_open_ground(script: Script, underground: bool, clear: float = _CLEAR) -> Steps[None]:
    yield from set_out(script)
    now = script.now
    if script.surface and now.y >= script.surface[1] - 2:
        script.surface = None
    script.sinks = underground
    if not underground and (surface := script.surface):
        script.surface = None
        goal = script.goal("go", pointer=(now.x, surface[1], now.z), within=1)
        yield from script.pursue(goal, lambda: script.now.y >= surface[1] - 1 and script.now.on_ground)
    while script.is_protected():
        goal = script.goal("leave", pointer=script.mission.home, level=False)
        yield from script.pursue(goal, lambda: not script.is_protected(clear))


def _mine(script: Script, sources: tuple[str, ...], tool: str | None) -> Steps[None]:
    def must_stop() -> bool:
        if tool and not script.now.count(tool):
            raise OptionFailed(f"the {tool} have worn out")
        if not (tool or any(can_harvest(script.now.inventory, block) for block in sources)):
            raise OptionFailed(f"no pickaxe that can harvest {sources[0]}")
        return script.is_protected()

    underground = goals.ROCK <= goals.habitat_of(sources) <= goals.DEEP_ORE
    for times in itertools.count(1):  # further each time, or what it has seen inside would draw it back again
        yield from _get_to_open_ground(script, underground, times * _CLEAR)
        if not (yield from script.pursue(script.goal("gather", sources, item=tool), must_stop)):
            raise OptionFailed(f"found no {sources[0]}")


def _pick_up_all(script: Script, ticks: int) -> Steps[None]:
    while (yield from script.pick_up(None, ticks)):
        pass


def _hunt(script: Script, kinds: tuple[str, ...]) -> Steps[None]:
    yield from _get_to_open_ground(script, False)
    while True:
        if not (yield from script.until_a_kill(script.goal("attack", kinds))):
            raise OptionFailed(f"found no {kinds[0]}")
        yield from _pick_up_all(script, 100)


def _use_on(script: Script, target: tuple[str, ...], item: str) -> Steps[bool]:
    def state() -> tuple[int, int]:
        return script.now.count(item), script.now.wear(item)

    before = state()
    return bool(before[0]) and (
        yield from script.pursue(script.goal("use", target, item=item), lambda: state() != before)
    )


def _farm(script: Script, crop: str) -> Steps[None]:
    """Reap what is ripe, and otherwise feed, sow or wait."""
    yield from _get_to_open_ground(script, False)
    seed = SEEDS[crop]
    while True:
        yield from script.pursue(script.goal("gather", (f"ripe_{crop}",), digs=False))
        if field := script.own(crop, math.inf):
            yield from script.go(goals.middle_of(field), 3, level=False)
        for _ in range(0 if field else min(script.now.count(seed), _SOWN)):
            hoe = next((item for item in script.now.inventory if item.endswith("_hoe")), None)
            if hoe:
                yield from _use_on(script, ("grass_block", "dirt"), hoe)
            if not (yield from _use_on(script, ("farmland",), seed)):
                break
        if not script.own(crop, math.inf):
            raise OptionFailed(f"no {crop} grows near, and sowing it needs {seed} and a hoe")
        fed = False
        while (yield from _use_on(script, (crop,), "bone_meal")):
            fed = True
        if not fed:
            yield from script.pursue(script.goal("wait"), script.for_ticks(_GROWING))


def _take_back(script: Script, item: str) -> Steps[None]:
    """Break the blocks of a kind that this player has put down, and then pick up whatever is lying near."""
    breakable = item in blocks.BLOCK and can_harvest(script.now.inventory, item)
    while breakable and (cell := script.own(item, _OWN_WITHIN)) and not _is_protected(script, cell):
        if (yield from script.break_cell(cell)):
            yield from script.pick_up(cell, 120)
    yield from _pick_up_all(script, 200)
    if not breakable and script.own(item, _OWN_WITHIN):
        raise OptionFailed(f"no pickaxe that can harvest {item}")
    raise OptionFailed(f"no {item} of this player's own is near that may be broken, and none is lying about")


def _is_protected(script: Script, cell: Cell) -> bool:
    return flat_distance(goals.middle_of(cell), script.mission.home) < script.mission.protect_radius


def _is_equipped(script: Script, way: Source) -> bool:
    if "shears" in way.tools:
        return script.now.count("shears") > 0
    return way.how != "mine" or can_harvest(script.now.inventory, way.what)


def collect(script: Script, option: Collect) -> Steps[None]:
    script.reserved[option.item] = script.now.count(option.item) + option.n
    ways = sorted(sources_of(option.item, "mine", "hunt", "farm"), key=lambda way: way.ticks / way.gives)
    if not ways:
        return (yield from _take_back(script, option.item))
    if not any(_is_equipped(script, way) for way in ways):  # the option has begun, so some must be lying about
        yield from _pick_up_all(script, 200)
        raise OptionFailed(f"no more {option.item} is lying about, and it has no tool that can harvest {ways[0].what}")
    ways = [way for way in ways if _is_equipped(script, way)]
    shears = "shears" in ways[0].tools
    alike = (way for way in ways if way.how == ways[0].how and ("shears" in way.tools) == shears)
    sources = tuple(dict.fromkeys(way.what for way in alike))
    crop = next((crop for crop, seed in SEEDS.items() if seed == option.item and ways[0].how == "hunt"), None)
    if crop and (script.now.count(option.item) or not script.mission.mobs):  # a carrot is its own seed
        yield from _farm(script, crop)
    elif ways[0].how == "hunt":
        yield from _hunt(script, sources)
    elif ways[0].how == "farm":
        yield from _farm(script, sources[0])
    else:
        yield from _mine(script, sources, "shears" if shears else None)

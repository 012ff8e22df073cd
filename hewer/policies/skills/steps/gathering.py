"""`collect`."""

import itertools
import math

from hewer.core import blocks
from hewer.core.options import Collect, OptionFailed
from hewer.core.sources import SEEDS, can_harvest, sources_of
from hewer.policies.skills import goals
from hewer.policies.skills.steps.script import Script, Steps

_CLEAR = 16
"""Blocks beyond a protected radius at which work may begin."""
_OWN_WITHIN = 48
_SOWN = 6
_GROWING = 600


def _get_to_open_ground(script: Script, underground: bool, clear: float = _CLEAR) -> Steps[None]:
    now = script.now
    if script.surface and now.y >= script.surface[1] - 2:
        script.surface = None
    if underground:
        script.surface = script.surface or now.pos
    elif surface := script.surface:
        script.surface = None
        goal = script.goal("go", pointer=(now.x, surface[1], now.z), within=1)
        yield from script.pursue(goal, lambda: script.now.y >= surface[1] - 1 and script.now.on_ground)
    while script.is_protected():
        goal = script.goal("leave", pointer=script.mission.home, level=False)
        yield from script.pursue(goal, lambda: not script.is_protected(clear))


def _mine(script: Script, sources: tuple[str, ...], tool: str | None) -> Steps[None]:
    def must_stop() -> bool:
        if not (tool or any(can_harvest(script.now.inventory, block) for block in sources)):
            raise OptionFailed(f"no pickaxe that can harvest {sources[0]}")
        return script.is_protected()

    underground = goals.ROCK <= goals.habitat_of(sources) <= goals.DEEP_ORE
    for times in itertools.count(1):  # further each time, or what it has seen inside would draw it back again
        yield from _get_to_open_ground(script, underground, times * _CLEAR)
        if not (yield from script.pursue(script.goal("gather", sources, item=tool), must_stop)):
            raise OptionFailed(f"found no {sources[0]}")


def _hunt(script: Script, kinds: tuple[str, ...]) -> Steps[None]:
    yield from _get_to_open_ground(script, False)
    while True:
        before = script.now.last_kill
        if not (yield from script.pursue(script.goal("attack", kinds), lambda: script.now.last_kill != before)):  # noqa: B023
            raise OptionFailed(f"found no {kinds[0]}")
        while (yield from script.pick_up(None, 100)):
            pass


def _use_on(script: Script, target: tuple[str, ...], item: str) -> Steps[bool]:
    def state() -> tuple[int, int]:
        return script.now.count(item), script.now.wear(item)

    before = state()
    return script.pursue(script.goal("use", target, item=item), lambda: state() != before)


def _farm(script: Script, crop: str) -> Steps[None]:
    """Reap what is ripe, and otherwise feed, sow or wait."""
    yield from _get_to_open_ground(script, False)
    seed = SEEDS[crop]
    while True:
        yield from script.pursue(script.goal("gather", (f"ripe_{crop}",), digs=False))
        if field := script.own(crop, math.inf):
            yield from script.go(goals.middle_of(field), 3, level=False)
        hoe = next((item for item in script.now.inventory if item.endswith("_hoe")), None)
        fed = False
        while script.now.count("bone_meal") and not fed:
            fed = not (yield from _use_on(script, (crop,), "bone_meal"))
        for _ in range(0 if field else min(script.now.count(seed), _SOWN)):
            if hoe and (yield from _use_on(script, ("grass_block", "dirt"), hoe)):
                yield from _use_on(script, ("farmland",), seed)
        if not script.own(crop, math.inf):
            raise OptionFailed(f"no {crop} grows near, and sowing it needs {seed} and a hoe")
        if not script.now.count("bone_meal"):
            yield from script.pursue(script.goal("wait"), script.for_ticks(_GROWING))


def _take_back(script: Script, item: str) -> Steps[None]:
    """Break the blocks of a kind that this player has put down, and then pick up whatever is lying near."""
    while item in blocks.BLOCK and (cell := script.own(item, _OWN_WITHIN)) and not script.is_protected(0):
        if (yield from script.break_cell(cell)):
            yield from script.pick_up(cell, 120)
    while (yield from script.pick_up(None, 200)):
        pass
    raise OptionFailed(f"no {item} of this player's own is near, and none is lying about")


def collect(script: Script, option: Collect) -> Steps[None]:
    script.reserved[option.item] = script.now.count(option.item) + option.n
    ways = sorted(sources_of(option.item, "mine", "hunt", "farm"), key=lambda way: way.ticks / way.gives)
    if not ways:
        return (yield from _take_back(script, option.item))
    sources = tuple(dict.fromkeys(way.what for way in ways if way.how == ways[0].how))
    if crop := next((crop for crop, seed in SEEDS.items() if seed == option.item and ways[0].how == "hunt"), None):
        if not script.mission.mobs or script.now.count(option.item):
            yield from _farm(script, crop)
    if ways[0].how == "hunt":
        yield from _hunt(script, sources)
    elif ways[0].how == "farm":
        yield from _farm(script, sources[0])
    else:
        yield from _mine(script, sources, "shears" if "shears" in ways[0].tools else None)

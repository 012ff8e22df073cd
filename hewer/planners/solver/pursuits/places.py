"""Pursuits of conditions on where the player is."""

import math
from collections.abc import Sequence

from hewer.planners.solver.attempt import Attempt, Stuck, Work, names_in
from hewer.planners.solver.pursuits.base import Condition, pursues
from hewer.planners.solver.pursuits.search import MOST_LEGS, nearest_block, nearest_mob, search
from hewer.planners.solver.supplies import obtain

_TALL = 16


def _go_to(attempt: Attempt, place: Sequence[float | None], within: float) -> Work:
    yield from attempt.run({"option": "go_to", **dict(zip("xyz", place, strict=True)), "within": max(within, 0.5)})


@pursues("at")
def _at(attempt: Attempt, arguments: Condition) -> Work:
    x, y, z = attempt.mission.home if arguments["pos"] == "home" else arguments["pos"]
    yield from _go_to(attempt, (x, None if arguments.get("flat") else y, z), 0.9 * arguments.get("within", 2))


@pursues("inside")
def _inside(attempt: Attempt, arguments: Condition) -> Work:
    x, y, z = (sorted(ends) for ends in zip(arguments["from"], arguments["to"], strict=True))
    now = attempt.now
    nearest_x = min(max(now.x, x[0] + 0.5), x[1] + 0.5)
    nearest_z = min(max(now.z, z[0] + 0.5), z[1] + 0.5)
    spans_the_surface = y[0] < now.y - _TALL and y[1] > now.y + _TALL
    yield from _go_to(attempt, (nearest_x, None if spans_the_surface else min(max(now.y, y[0]), y[1]), nearest_z), 0.5)


@pursues("away")
def _away(attempt: Attempt, arguments: Condition) -> Work:
    centre = attempt.mission.home if arguments.get("pos") in (None, "home") else arguments["pos"]
    distance = arguments["beyond"] + math.dist(attempt.now.pos, centre) + 1
    yield from attempt.run({"option": "explore", "distance": distance})


@pursues("height")
def _height(attempt: Attempt, arguments: Condition) -> Work:
    now = attempt.now
    highest = arguments.get("at_most")
    y = highest - 1 if highest is not None and now.y > highest else max(arguments.get("n") or 0, now.y)
    if y < now.y - 3:
        yield from obtain(attempt, {"stone_pickaxe": 2})
    elif y > now.y:
        y += 1  # since a jump would reach the height itself
        yield from obtain(attempt, {"dirt": math.ceil(y - now.y) + 2})
    yield from _go_to(attempt, (now.x, y, now.z), 0.9)


@pursues("biome")
def _biome(attempt: Attempt, arguments: Condition) -> Work:
    for leg in range(10 * MOST_LEGS):
        if attempt.now.biome in names_in(arguments["name"]):
            return
        yield attempt.option({"option": "explore", "distance": 32, "heading": 90 * (math.isqrt(leg // 2) % 4) - 90})
    raise Stuck(f"found no {arguments['name']}")


@pursues("near")
def _near(attempt: Attempt, arguments: Condition) -> Work:
    if blocks := names_in(arguments.get("block")):
        cell = yield from search(attempt, lambda: nearest_block(attempt, blocks), blocks[0])
        yield from _go_to(attempt, [axis + 0.5 for axis in cell], arguments["within"] - 0.5)
    else:
        mobs = names_in(arguments["mob"])
        mob = yield from search(attempt, lambda: nearest_mob(attempt, mobs), mobs[0])
        yield from _go_to(attempt, mob.pos, arguments["within"] / 2)

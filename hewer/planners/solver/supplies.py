"""How the solver comes to hold things: from the task's chests, and otherwise by the game's recipes."""

import math
from collections import Counter
from collections.abc import Mapping

from hewer.core import rules
from hewer.core.options import Collect, Explore, Option
from hewer.core.roles import GiveUp
from hewer.planners.llm.state_text import STATIONS
from hewer.planners.recipes import Plan
from hewer.planners.solver.attempt import Attempt, Stuck, Work

_MOST_STEPS = 80
_MOST_FAILURES = 6


def _stations_near(attempt: Attempt) -> list[str]:
    return [name for name in ("crafting_table", "furnace") if attempt.now.shows(STATIONS[name], 6)]


def _steps(inventory: Mapping[str, int], stations: list[str], wanted: Mapping[str, int]) -> list[Option]:
    plan = Plan(inventory, stations)
    try:
        for item, n in wanted.items():
            plan.need(item, n)
    except GiveUp as reason:
        raise Stuck(str(reason)) from None
    return plan.steps


def _fetch_what_helps(attempt: Attempt, wanted: Mapping[str, int]) -> Work:
    """Take from the chests whatever the plan would be longer without."""
    stations = _stations_near(attempt)
    stored = sum(attempt.chests.values(), Counter[str]())

    def steps_with(extra: Counter[str]) -> list[Option] | None:
        try:
            return _steps(extra + Counter(attempt.now.inventory), stations, wanted)
        except Stuck:
            return None

    best = steps_with(stored)
    for item in list(stored):
        while stored[item] and steps_with(stored - Counter({item: 1})) == best:
            stored[item] -= 1
    for cell in sorted(attempt.chests, key=lambda cell: math.dist(cell, attempt.now.pos)):
        for item, n in (attempt.chests[cell] & stored).items():
            yield from attempt.run({"option": "withdraw", "item": item, "n": n, **dict(zip("xyz", cell, strict=True))})
            stored[item] -= n


def obtain(attempt: Attempt, wanted: Mapping[str, int]) -> Work:
    """Come to hold so many of each item or group, all at once.

    Raises:
        Stuck: If there is no way, or the way keeps failing.
    """
    if all(rules.count(attempt.now.inventory, item) >= n for item, n in wanted.items()):
        return
    yield from _fetch_what_helps(attempt, wanted)
    failures = 0
    for _ in range(_MOST_STEPS):
        steps = _steps(attempt.now.inventory, _stations_near(attempt) if failures % 2 == 0 else [], wanted)
        if not steps:
            return
        try:
            yield from attempt.run(steps[0], tries=1)
        except Stuck:
            failures += 1
            if failures == _MOST_FAILURES:
                raise
            if isinstance(steps[0], Collect) and failures % 2 == 0:
                yield attempt.option(Explore(12))  # try from somewhere else
    raise Stuck(f"still lacks some of {', '.join(wanted)} after {_MOST_STEPS} steps")

"""Pursuits of conditions on items."""

from hewer.planners.llm.state_text import STATIONS
from hewer.planners.solver.attempt import Attempt, Work
from hewer.planners.solver.pursuits.base import Condition, cells_of, most_held, pursues, subject, xyz
from hewer.planners.solver.supplies import obtain


@pursues("holds", "picked_up")
def _holds(attempt: Attempt, arguments: Condition) -> Work:
    yield from obtain(attempt, {subject(arguments, "item", "dirt"): arguments.get("n", 1)})


@pursues("crafted", "smelted")
def _made(attempt: Attempt, arguments: Condition) -> Work:
    item = subject(arguments, "item", "stick")
    yield from obtain(attempt, {item: attempt.now.count(item) + arguments.get("n", 1)})


@pursues("wears", "in_hand")
def _wears(attempt: Attempt, arguments: Condition) -> Work:
    item = subject(arguments, "item", "")
    yield from obtain(attempt, {item: 1})
    yield from attempt.run({"option": "equip", "item": most_held(attempt, [item])})


@pursues("ate")
def _ate(attempt: Attempt, arguments: Condition) -> Work:
    item = subject(arguments, "item", "beef")
    yield from obtain(attempt, {item: arguments.get("n", 1)})
    for _ in range(arguments.get("n", 1)):
        yield from attempt.run({"option": "eat", "item": item})


@pursues("dropped")
def _dropped(attempt: Attempt, arguments: Condition) -> Work:
    item, n = subject(arguments, "item", "dirt"), arguments.get("n", 1)
    yield from obtain(attempt, {item: n})
    yield from attempt.run({"option": "drop", "item": item, "n": n})


@pursues("chest", "deposited")
def _chest(attempt: Attempt, arguments: Condition) -> Work:
    item, n = subject(arguments, "item", "dirt"), arguments.get("n", 1)
    cell = next(cells_of(arguments), None)
    has_chest = cell or attempt.chests or attempt.now.shows(STATIONS["chest"], 16)
    chests, attempt.chests = attempt.chests, {}  # to move it from one chest to another would gain nothing
    try:
        yield from obtain(attempt, {item: n} if has_chest else {"chest": 1, item: n})
    finally:
        attempt.chests = chests
    yield from attempt.run({"option": "deposit", "item": item, "n": n, **xyz(cell)})


@pursues("withdrew")
def _withdrew(attempt: Attempt, arguments: Condition) -> Work:
    request = {"option": "withdraw", "item": subject(arguments, "item", "dirt"), "n": arguments.get("n", 1)}
    yield from attempt.run(request | xyz(next(cells_of(arguments), None)))

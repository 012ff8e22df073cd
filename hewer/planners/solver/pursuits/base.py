"""Finds the pursuit of a condition, and reads the arguments that conditions share."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any

from hewer.core import rules
from hewer.core.geometry import Cell
from hewer.planners.solver.attempt import Attempt, Stuck, Work, names_in

Condition = Mapping[str, Any]
Pursuit = Callable[[Attempt, Any], Work]
_PURSUITS: dict[str, Pursuit] = {}
_LONGEST_WAIT = 1200


def pursues(*kinds: str) -> Callable[[Pursuit], Pursuit]:
    """Decorates the function that brings some kinds of condition about."""

    def register(pursuit: Pursuit) -> Pursuit:
        _PURSUITS.update(dict.fromkeys(kinds, pursuit))
        return pursuit

    return register


def pursue(attempt: Attempt, step: Condition) -> Work:
    """Run an option, or bring a condition about. A ceiling or a prohibition takes no work.

    Raises:
        Stuck: If it cannot be done.
    """
    if "option" in step:
        request = {key: value for key, value in step.items() if key != "may_fail"}
        try:
            yield from attempt.run(request, tries=1) if step.get("may_fail") else attempt.run(request)
        except Stuck:
            if not step.get("may_fail"):
                raise
        return
    ((kind, arguments),) = step.items()
    only_a_ceiling = isinstance(arguments, Mapping) and arguments.get("n") == 0 and kind != "height"
    if kind in _PURSUITS and not only_a_ceiling:
        yield from _PURSUITS[kind](attempt, arguments)


def xyz(place: Sequence[float] | None) -> dict[str, float]:
    """A place as an option's arguments."""
    return dict(zip("xyz", place, strict=True)) if place else {}


def subject(arguments: Condition, key: str, otherwise: str) -> str:
    """The first of the names that a condition gives under a key."""
    return next(iter(names_in(arguments.get(key))), otherwise)


def cells_of(arguments: Condition) -> Iterator[Cell]:
    """The cell or the box that a condition names, from the bottom up."""
    if arguments.get("pos"):
        yield tuple(arguments["pos"])
    elif arguments.get("from"):
        xs, ys, zs = (range(min(a, b), max(a, b) + 1) for a, b in zip(arguments["from"], arguments["to"], strict=True))
        yield from ((x, y, z) for y, x, z in product(ys, xs, zs))


def most_held(attempt: Attempt, names: Sequence[str]) -> str:
    """The item, among some names and groups, of which most is held."""
    return max((item for name in names for item in rules.members(name)), key=attempt.now.count)


def wait(attempt: Attempt, ticks: int) -> Work:
    """Let some ticks pass."""
    until = attempt.now.tick + ticks
    while attempt.now.tick < until:
        yield attempt.option({"option": "wait", "ticks": min(until - attempt.now.tick, _LONGEST_WAIT)})

"""Pursuits of logic and time."""

from collections.abc import Mapping, Sequence
from typing import Any

from hewer.core import rules
from hewer.planners.solver.attempt import Attempt, Stuck, Work
from hewer.planners.solver.pursuits.base import Condition, pursue, pursues, subject, wait
from hewer.planners.solver.supplies import obtain

_LAST = ("holds", "wears", "in_hand", "near", "biome", "height", "away", "inside", "at", "enclosed", "for", "at_end")
"""Other work would undo these, so under `all` they come last, in this order."""


@pursues("in_order")
def _in_order(attempt: Attempt, parts: Sequence[Condition]) -> Work:
    for part in parts:
        yield from pursue(attempt, part)


@pursues("all")
def _all(attempt: Attempt, parts: Sequence[Condition]) -> Work:
    held = {subject(part["holds"], "item", ""): part["holds"].get("n", 1) for part in parts if "holds" in part}
    for part in sorted(parts, key=lambda part: next((n for n, kind in enumerate(_LAST) if kind in part), -1)):
        yield from obtain(attempt, held) if "holds" in part else pursue(attempt, part)


@pursues("any", "some")
def _some(attempt: Attempt, arguments: Any) -> Work:
    parts, wanted = (arguments["of"], arguments["n"]) if isinstance(arguments, Mapping) else (arguments, 1)
    reasons = []
    for part in parts:
        try:
            yield from pursue(attempt, part)
            wanted -= 1
        except Stuck as reason:
            reasons.append(str(reason))
        if not wanted:
            return
    raise Stuck("; ".join(reasons))


pursues("ever")(pursue)


@pursues("by", "for", "after")
def _timed(attempt: Attempt, arguments: Condition) -> Work:
    """Any wait is left to the planner, which waits when it has nothing else to do."""
    if arguments.get("is"):
        yield from pursue(attempt, arguments["is"])
    yield from wait(attempt, arguments.get("ticks", 0))


@pursues("at_end")
def _at_end(attempt: Attempt, condition: Condition) -> Work:
    yield from pursue(attempt, condition)
    yield from wait(attempt, (attempt.mission.max_ticks or 0) - attempt.now.tick)


@pursues("daytime")
def await_daytime(attempt: Attempt, arguments: Condition) -> Work:
    if (attempt.now.time - arguments["from"]) % rules.DAY > (arguments["to"] - arguments["from"]) % rules.DAY:
        yield from wait(attempt, (arguments["from"] - attempt.now.time) % rules.DAY)

"""What the solver knows during an episode, and how it runs one option to its end."""

from collections import Counter
from collections.abc import Generator, Iterator, Mapping
from typing import Any

from hewer.core import blocks, rules
from hewer.core.geometry import Cell
from hewer.core.mission import Mission
from hewer.core.options import OPTIONS, Option, Outcome, make_option
from hewer.core.percept import Percept
from hewer.core.state_names import STATES_NAMED

Work = Generator[Option, Outcome, None]
"""Yields options, and is sent how each one ended."""
TRIES = 3
_MOST_INTERRUPTIONS = 20


class Stuck(Exception):
    """A step cannot be done. The message says why."""


def names_in(value: Any) -> list[str]:
    """A condition's name, or its list of names, as a list."""
    if value is None:
        return []
    return [value] if isinstance(value, str) else list(value)


def _forbidden_blocks(condition: Any) -> Iterator[str]:
    """The kinds of block that a `never` forbids breaking anywhere."""
    for kind, arguments in (condition or {}).items():
        if kind == "any":
            for part in arguments:
                yield from _forbidden_blocks(part)
        elif kind == "mined" and arguments.get("n", 1) == 1 and not any(map(arguments.get, ("pos", "from", "using"))):
            states = [state for name in names_in(arguments.get("block")) for state in sorted(STATES_NAMED[name])]
            yield from [blocks.NAMES[state] for state in states] or ["all"]


class Attempt:
    """One episode, as the solver sees it.

    Args:
        mission: The episode's mission.
        definition: The task's definition, in canonical form.
        facts: What its generator knows. `spare` lists blocks that must not be broken on the way.
    """

    now: Percept
    """The latest observation."""

    def __init__(self, mission: Mission, definition: Mapping[str, Any], facts: Mapping[str, Any]) -> None:
        self.mission = mission
        start = definition.get("start") or {}
        boxes = [*(start.get("scene") or ()), *(start.get("blocks") or ())]
        self.chests: dict[Cell, Counter[str]] = {
            tuple(box.get("pos") or box["from"]): Counter(box["items"]) for box in boxes if box.get("items")
        }
        """What is in the chests that the task began with, as far as the solver has not taken it."""
        self.spared = list(dict.fromkeys([*facts.get("spare", ()), *_forbidden_blocks(definition.get("never"))]))

    def option(self, request: Mapping[str, Any] | Option) -> Option:
        """An option that breaks nothing which the task forbids."""
        request = request.to_dict() if isinstance(request, Option) else request
        if self.spared and "spare" in OPTIONS[request["option"]].arguments() and not request.get("spare"):
            request = {**request, "spare": "all" if "all" in self.spared else self.spared}
        return make_option(request)

    def run(self, request: Mapping[str, Any] | Option, tries: int = TRIES) -> Work:
        """Run an option until it succeeds, going on from wherever a failure or an interruption has left it.

        Raises:
            Stuck: If it has failed so many times.
        """
        option = self.option(request)
        for _ in range(tries + _MOST_INTERRUPTIONS):
            start = self.now
            outcome = yield option
            if outcome.status == "succeeded":
                self._note(option.to_dict())
                return
            if outcome.status != "interrupted":
                tries -= 1
            if not tries:
                break
            option = option.remainder(start, self.now)
        raise Stuck(f"{option} {outcome.status.replace('_', ' ')}: {outcome.reason}")

    def _note(self, request: Mapping[str, Any]) -> None:
        stock = self.chests.get((request.get("x", 0), request.get("y", -1), request.get("z", 0)))
        if stock is None or request["option"] != "withdraw":
            return
        taken = request["n"]
        for item in rules.members(request["item"]):
            share = min(taken, stock[item])
            stock[item] -= share
            taken -= share

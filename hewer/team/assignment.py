"""One bot's share of the task that its team was given, and the next step of it by rule."""

from collections.abc import Callable, Mapping
from typing import Any

from hewer.core.mission import Mission
from hewer.core.options import Option, Outcome
from hewer.core.percept import Percept
from hewer.core.roles import GiveUp
from hewer.lifelong import facts
from hewer.lifelong.conditions import Condition, items_used, parts_of
from hewer.planners.solver.planner import Solver
from hewer.team.roles import Role, held

ASSIST = "the rules are told the task's definition"
_PAUSE = 2400
"""Ticks for which a bot goes back to its duties, once it has done all that it can."""
_OPTION_FOR = {
    "killed": "attack",
    "died": "attack",
    "hit": "attack",
    "placed": "place",
    "count": "place",
    "block": "build",
    "matches": "build",
    "lit": "build",
    "mined": "dig",
    "used": "use",
    "slept": "use",
    "crafted": "craft",
    "smelted": "smelt",
}


def share_of(condition: Condition, role: Role) -> Condition | None:
    """A condition without the parts that a role has no option for, or None if that leaves nothing."""
    ((kind, arguments),) = condition.items()
    if kind in ("all", "in_order", "any"):
        parts = [share for part in arguments if (share := share_of(part, role))]
        return {kind: parts} if parts else None
    if kind == "by":
        return share_of(arguments["is"], role)
    needed = {_OPTION_FOR[part] for part, _ in parts_of(condition) if part in _OPTION_FOR}
    return condition if needed <= set(role.allowed) else None


class Assignment:
    """Goes through a bot's share of the task: first the items that it takes, and then the solver's steps.

    Args:
        definition: The task in canonical form, with absolute places. With None, the task is words that only a model
            can follow, and the rules have no step for it.
        role: The bot's role.
        mission: The bot's mission, whose text is the task's words.
        cannot: Why the controller cannot do an option, if it cannot.
    """

    def __init__(
        self, definition: Mapping[str, Any] | None, role: Role, mission: Mission, cannot: Callable[[Option], str | None]
    ) -> None:
        self.text = mission.text
        self._mission = mission
        self.is_only_words = definition is None
        share = definition and share_of(definition["success"], role)
        self._share = share or {"all": []}
        self._solver = Solver()
        self._solver.briefing = {"definition": {**(definition or {}), "success": self._share}, "facts": {"eats": False}}
        self._solver.bind_controller(cannot)
        self._begin(0 if share or self.is_only_words else None)

    def _begin(self, tick: int | None) -> None:
        self._due = tick
        self._solver.reset(self._mission)
        self._to_get = {item: n for item, n in items_used(self._share).items() if facts.fact(item)}
        self._step: Option | None = None
        self._last: Outcome | None = None

    def is_due(self, now: Percept) -> bool:
        """Whether the bot has any of the task to work on now."""
        return self._due is not None and now.tick >= self._due

    def lacking(self, now: Percept) -> dict[str, int]:
        """The items still to get. Each is got once, since the task may use it up."""
        self._to_get = {item: n for item, n in self._to_get.items() if held(now, item) < n}
        return self._to_get

    def step(self, now: Percept) -> Option | None:
        """The rules' next option. It stays the same until `ended` is told how it went."""
        if self._step is None:
            try:
                self._step = self._solver.decide(now, self._last)
            except GiveUp:
                self._step = None
            if self._step is None:
                self._begin(now.tick + _PAUSE)
        return self._step

    def ended(self, outcome: Outcome) -> None:
        """Hear how a choice ended, which may have been that option."""
        if outcome.option is self._step:
            self._step = None
            self._last = outcome

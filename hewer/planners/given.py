"""The planner for a task that is one option."""

import json

from hewer.core.errors import HewerError
from hewer.core.mission import Mission
from hewer.core.options import Option, Outcome, make_option
from hewer.core.percept import Percept
from hewer.core.roles import GiveUp, Planner


class GivenPlanner(Planner):
    """Asks for the option that is the mission of `hewer/Option-v0`, and asks again for what is left if it fails."""

    name = "given"
    may_block = False

    def reset(self, mission: Mission) -> None:
        self._text = mission.text
        self._start: Percept | None = None

    def planned_options(self, now: Percept) -> list[Option]:
        try:
            return [make_option(json.loads(self._text))]
        except (HewerError, json.JSONDecodeError):
            return []

    def decide(self, now: Percept, last: Outcome | None) -> Option | None:
        given = self.planned_options(now)
        if not given:
            raise GiveUp("the given planner needs a mission that is one option, as in hewer/Option-v0")
        if self._start is None:
            self._start = now
            return given[0]
        return given[0].remainder(self._start, now)

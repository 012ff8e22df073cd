"""The random planner: the floor that any other planner must beat."""

import random
from collections.abc import Collection
from typing import Any

from hewer.core.errors import whole
from hewer.core.mission import Mission
from hewer.core.options import OPTIONS, Option, Outcome
from hewer.core.percept import Percept
from hewer.core.roles import GiveUp, Planner
from hewer.planners.candidates import offers
from hewer.planners.llm.state_text import StateText


def feasible_options(now: Percept, mission: Mission) -> list[Option]:
    """A spread of the options that can start now. It depends on the state alone, never on the goal."""
    return [option for offer in offers(now, StateText(mission)) for option in offer.samples()]


class RandomPlanner(Planner):
    """Chooses among the options that a model would be offered: first a kind, then its words, then a round number."""

    name = "random"

    def __init__(self, decisions: int | None = None, offer: Collection[str] = tuple(OPTIONS)) -> None:
        self.decisions, self.offer = None if decisions is None else whole("decisions", decisions, 1, 10**9), offer

    def reset(self, mission: Mission) -> None:
        self.mission, self._random = mission, random.Random(mission.seed)
        self.briefing, self._made = StateText(mission), 0

    def decide(self, now: Percept, last: Outcome | None) -> Option:
        self.briefing.update(now, last)
        if self._made == self.decisions:
            raise GiveUp(f"the budget of {self.decisions} decisions is spent")
        self._made += 1
        menu = [offer for offer in offers(now, self.briefing, self.offer, self.cannot) if offer.samples()]
        if not menu:
            raise GiveUp("no option can start")
        kind = self._random.choice(list(dict.fromkeys(offer.option for offer in menu)))
        return self._random.choice(self._random.choice([offer for offer in menu if offer.option == kind]).samples())

    def log_fields(self) -> dict[str, Any]:
        return {"by": "random"}

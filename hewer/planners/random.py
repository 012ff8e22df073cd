"""The random planner: the floor that any other planner must beat."""

import random
from typing import Annotated, Any

from hewer.core.mission import Mission
from hewer.core.options import STANDARD_OPTIONS, Option, OptionNames, Outcome
from hewer.core.percept import Percept
from hewer.core.roles import GiveUp, Planner
from hewer.core.settings import between, checked
from hewer.planners.candidates import offers
from hewer.planners.llm.state_text import StateText


class RandomPlanner(Planner):
    """Chooses among the options that a model would be offered: first a kind, then its words, then a round number.

    Args:
        decisions: How many decisions it makes before it gives up. By default there is no limit.
        offer: The options that it chooses among. `standard` stands for all of Hewer's own.
    """

    name = "random"
    may_block = False

    @checked
    def __init__(
        self, decisions: Annotated[int, between(1, 10**9)] | None = None, offer: OptionNames = STANDARD_OPTIONS
    ) -> None:
        self.decisions = decisions
        self.offer = offer

    def reset(self, mission: Mission) -> None:
        self.mission = mission
        self.briefing = StateText(mission)
        self._random = random.Random(mission.seed)
        self._made = 0

    def decide(self, now: Percept, last: Outcome | None) -> Option:
        self.briefing.update(now, last)
        if self._made == self.decisions:
            raise GiveUp(f"the budget of {self.decisions} decisions is spent")
        self._made += 1
        menu = [offer for offer in offers(now, self.briefing, self.offer, self.cannot) if offer.samples()]
        if not menu:
            raise GiveUp("no option can start")
        name = self._random.choice(list(dict.fromkeys(offer.option for offer in menu)))
        chosen = self._random.choice([offer for offer in menu if offer.option == name])
        return self._random.choice(chosen.samples())

    def log_fields(self) -> dict[str, Any]:
        return {"by": "random"}

"""A planner of your own: it gathers what the mission asks for, then goes where the mission says.

From this folder:
    hewer run sandbox --set env.id=hewer/Treechop-v0 --set env.logs=4 --set agent.planner=my_planner:Forager
"""

import math
import random
from typing import Annotated

from hewer import GiveUp, Mission, Outcome, Percept, Planner
from hewer.core.options import Collect, Explore, GoTo
from hewer.core.roles import Decision
from hewer.core.settings import between


class Forager(Planner):
    """Collects the mission's items, and tries somewhere else whenever an option fails."""

    required_options = ("collect", "explore", "go_to")

    # `patience` is a setting that a config can give. `offer` is filled in with the names of the options on offer.
    def __init__(self, patience: Annotated[int, between(0, 100)] = 3, offer: tuple[str, ...] = ()) -> None:
        self.patience = patience
        self.offer = offer

    def reset(self, mission: Mission) -> None:  # all that belongs to one episode starts here
        self.mission = mission
        self.random = random.Random(mission.seed)
        self.failures = 0

    def decide(self, now: Percept, last: Outcome | None) -> Decision:
        if last and last.status in ("failed", "timed_out"):
            self.failures += 1
            if self.failures > self.patience:
                raise GiveUp(f"{last.option} failed: {last.reason}")
            return Explore(distance=16, heading=self.random.uniform(-180, 180))

        if last is None and "light_up" in self.offer and now.count("torch") >= 2:
            return {"option": "light_up"}  # the option of my_option.py, to mark the start

        for item, wanted in self.mission.items.items():
            if now.count(item) < wanted:
                return Collect(item, wanted - now.count(item))

        target = self.mission.target
        if target and math.dist(now.pos, target) > self.mission.within:
            return GoTo(*target, within=self.mission.within)
        return None  # the mission is complete

    def metrics(self) -> dict[str, float]:
        return {"failures": self.failures}

"""The random planner: the floor that any other planner must beat."""

import random

from hewer.core import options
from hewer.core.mission import Mission
from hewer.core.options import Option, Outcome
from hewer.core.percept import Percept
from hewer.core.roles import Planner
from hewer.core.rules import RECIPES, SMELTING

_GATHERED = ("log", "dirt", "sand", "cobblestone", "coal", "iron_ore", "diamond", "beef")


def feasible_options(now: Percept, mission: Mission) -> list[Option]:
    """A spread of the options that can start now. It depends on the state alone, never on the goal."""
    candidates: list[Option] = [options.Explore(), options.ReturnHome(), options.Eat(), options.Shelter(200)]
    candidates += [options.Collect(item, n) for item in _GATHERED for n in (1, 8)]
    candidates += [options.Craft(item) for item in dict.fromkeys(recipe.result for recipe in RECIPES)]
    candidates += [options.Smelt(item) for item in now.inventory if item in SMELTING]
    candidates += [options.Place(item) for item in ("crafting_table", "furnace", "torch")]
    candidates += [options.Attack(), options.Flee()] if now.hostiles else []
    return [option for option in candidates if option.obstacle(now, mission) is None]


class RandomPlanner(Planner):
    name = "random"

    def reset(self, mission: Mission) -> None:
        self.mission, self._random = mission, random.Random(mission.seed)

    def decide(self, now: Percept, last: Outcome | None) -> Option:
        return self._random.choice(feasible_options(now, self.mission))

"""The next sub-goal, worked out from the inventory and the mission's items."""

import math
from collections.abc import Collection

from hewer.core.mission import Mission
from hewer.core.options import GoTo, ReturnHome
from hewer.core.percept import Percept
from hewer.planners.llm.phrases import phrase_of
from hewer.planners.recipes import Plan


def next_subgoal(now: Percept, mission: Mission, stations: Collection[str]) -> str | None:
    """The phrase of the step that the recipes call for next; None if the mission names neither items nor a place."""
    plan = Plan(now.inventory, stations)
    for item, n in mission.items.items():
        plan.need(item, n)
    if plan.steps:
        return phrase_of(plan.steps[0])
    if mission.target and math.dist(now.pos, mission.target) > mission.within:
        return phrase_of(ReturnHome() if mission.target == mission.home else GoTo(*mission.target))
    return phrase_of(None) if mission.items or mission.target else None

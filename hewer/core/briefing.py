"""The one way in which a planner is told more than its observations and its mission."""

from collections.abc import Mapping
from typing import Any

from hewer.core.roles import Planner

BRIEFING_ASSIST = "the task's definition and hidden facts"


class BriefedPlanner(Planner):
    """A planner that the episode runner hands the task's definition. Every result names that as an assist."""

    assists = (BRIEFING_ASSIST,)
    briefing: Mapping[str, Any] | None = None
    """The task's `definition` and its generator's `facts`, set before `reset`. A task written in Python has none."""

"""The `solver` planner."""

from typing import Any

from hewer.core.briefing import BriefedPlanner
from hewer.core.mission import Mission
from hewer.core.options import Eat, Option, Outcome
from hewer.core.percept import Percept
from hewer.core.roles import GiveUp
from hewer.planners.solver.attempt import Attempt, Stuck, Work
from hewer.planners.solver.pursuits import pursue, wait
from hewer.planners.upkeep import hungry

_ROUNDS = 3
"""How many times it goes through its work, if that has not won."""
_SETTLING = 40


class Solver(BriefedPlanner):
    """The reference planner. It is told the task's definition and its generator's hidden facts, which is an assist.

    It follows the generator's plan if there is one, and otherwise works through the conditions of success. It acts
    through options alone, and goes on from wherever one has failed.
    """

    name = "solver"
    may_block = False

    def reset(self, mission: Mission) -> None:
        briefing = self.briefing or {"definition": _as_definition(mission), "facts": {}}
        self._definition = briefing["definition"]
        self._plan = briefing["facts"].get("plan")
        self._eats = briefing["facts"].get("eats", True)
        self._attempt = Attempt(mission, self._definition, briefing["facts"])
        self._work = self._solve()
        self._answer: Any = None
        """How the work's latest option ended, until the work has been told."""
        self._eating = False

    def decide(self, now: Percept, last: Outcome | None) -> Option | None:
        self._attempt.now = now
        if not self._eating:
            self._answer = last
        # One meal between two steps, so that a meal which cannot be eaten does not hold the work up.
        self._eating = self._eats and not self._eating and hungry(now) and not self.cannot(Eat())
        if self._eating:
            return Eat()
        try:
            return self._work.send(self._answer)
        except StopIteration:
            return None

    def log_fields(self) -> dict[str, Any]:
        return {"by": "solver"}

    def _solve(self) -> Work:
        attempt = self._attempt
        if self._definition.get("impossible"):
            yield attempt.option({"option": "impossible"})
            yield from wait(attempt, _SETTLING)
            return
        reasons = []
        for steps in ([self._plan] if self._plan else []) + [[self._definition["success"]]] * _ROUNDS:
            try:
                for step in steps:
                    yield from pursue(attempt, step)
            except Stuck as reason:
                reasons.append(str(reason))
            if not self.cannot(attempt.option({"option": "wait", "ticks": _SETTLING})):
                yield from wait(attempt, _SETTLING)
        if reasons:
            raise GiveUp(reasons[0])
        yield from wait(attempt, (attempt.mission.max_ticks or 0) - attempt.now.tick)  # perhaps only time is wanting


def _as_definition(mission: Mission) -> dict[str, Any]:
    """A task that is written in Python has no definition, so its mission stands for one."""
    parts: list[dict[str, Any]] = [{"holds": {"item": item, "n": n}} for item, n in mission.items.items()]
    if mission.target:
        parts.append({"at": {"pos": mission.target, "within": mission.within}})
    return {"success": {"all": parts}}

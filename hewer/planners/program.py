"""Follows a program, as a planner: each option that the program asks for is the next decision."""

from dataclasses import replace
from typing import Any

from hewer.core.mission import Mission
from hewer.core.options import Collect, Explore, Option, Outcome
from hewer.core.percept import Percept
from hewer.core.roles import Planner
from hewer.planners.upkeep import ASSIST, Upkeep
from hewer.programs.sandbox import Execution


class ProgramPlanner(Planner):
    """Give it an `execution` after each reset. Upkeep comes between a program's options, or breaks into a long one.

    Args:
        upkeep: Whether rules see to meals and night shelter. Results name that as an assist.
    """

    name = "program"
    may_block = False

    def __init__(self, upkeep: bool = True) -> None:
        self._keeps_up = upkeep
        self.assists = [ASSIST] if upkeep else []

    def reset(self, mission: Mission) -> None:
        self._mission = mission
        self.execution: Execution | None = None
        self._upkeep = Upkeep(mission, self.cannot) if self._keeps_up else None
        self._work: Option | None = None
        """What is left of the program's latest option."""
        self._start: Percept | None = None
        self._spent = 0
        """Ticks that the program's latest option has taken, over all its stretches."""
        self._in_upkeep = False
        """Whether the running option is upkeep."""
        self._suspended = False
        """Whether the program's option was interrupted for upkeep, and is to go on afterwards."""

    def on_tick(self, now: Percept) -> None:
        if self.execution:
            self.execution.memory.observe(now)

    def decide(self, now: Percept, last: Outcome | None) -> Option | None:
        execution = self.execution
        start = self._start
        if execution is None:
            return None
        if last and self._in_upkeep and self._upkeep:
            self._upkeep.ended(last, now)
        elif last and start and self._work:
            self._spent += now.tick - start.tick
            rest = self._work.remainder(start, now)
            # The controller stops when a pickaxe breaks, in case the planner knows better. A program has not asked.
            worn = last.reason.endswith("wore out") and not rest.failed_precondition(now, self._mission)
            if worn or (self._suspended and last.status == "interrupted"):
                self._work = rest
            else:
                self._work = execution.step(now, replace(last, ticks=self._spent))
                self._spent = 0
        else:
            self._work = execution.step(now)
        need = self._upkeep.need(now, self._work) if self._upkeep and self._work else None
        self._start = now
        self._in_upkeep = need is not None
        self._suspended = False
        return need or self._work

    def interrupt_reason(self, now: Percept, running: Option) -> str | None:
        if self._in_upkeep or self.execution is None or self._start is None:
            return None
        if late := self.execution.overdue(self._spent + now.tick - self._start.tick):
            return late
        if self._upkeep and isinstance(running, Collect | Explore) and (need := self._upkeep.need(now, running)):
            self._suspended = True
            return f"it is time to {need.name}"
        return None

    def log_fields(self) -> dict[str, Any]:
        return {"by": "upkeep" if self._in_upkeep else "program"} if self._work else {}

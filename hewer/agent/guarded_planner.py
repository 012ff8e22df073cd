"""Calls a planner behind a watchdog, and turns each way that a call can go wrong into a reason to stop."""

import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from hewer.agent.watchdog import Hang, watchdog_for
from hewer.core.errors import HewerError
from hewer.core.mission import Mission
from hewer.core.options import Option, Outcome, make_option
from hewer.core.percept import Percept
from hewer.core.roles import GiveUp, Planner
from hewer.runtime import stopwatch
from hewer.runtime.faults import raise_if_setup_fault

T = TypeVar("T")


@dataclass(frozen=True)
class PlannerAnswer:
    """What came of asking a planner for a decision."""

    option: Option | None
    stop_reason: str
    """Why the agent is to stop, if there is no option."""
    seconds: float
    log_fields: Mapping[str, Any] = field(default_factory=dict)


def option_from(decision: object) -> Option | None:
    """The option that a planner's decision stands for.

    Raises:
        HewerError: If it stands for none.
    """
    if decision is None or isinstance(decision, Option):
        return decision
    if not isinstance(decision, Mapping):
        example = "{'option': 'collect', 'item': 'log'}"
        raise HewerError(f"decide must return an Option, a mapping such as {example}, or None, not {decision!r:.60}")
    return make_option(decision)


class GuardedPlanner:
    """A planner whose calls always come back, with an answer or with a reason to stop.

    Args:
        planner: The planner.
        seconds: The longest that one call may take.
        debug: Set no limit, and let exceptions through.
    """

    def __init__(self, planner: Planner, seconds: float, debug: bool = False) -> None:
        self._planner = planner
        self._watchdog = watchdog_for(planner, seconds, debug)
        self._debug = debug
        self.traceback: str | None = None
        """Where the planner threw or hung in this episode, if it did."""

    def reset(self, mission: Mission) -> None:
        self.traceback = None
        self._planner.reset(mission)

    def decide(self, now: Percept, last: Outcome | None) -> PlannerAnswer:
        """Ask for a decision. Under a real-time clock this runs off the control thread, so it stops nothing itself."""
        started = stopwatch.now()
        option, stop_reason = self._call(self._next_option, now, last)
        log_fields = dict(self._planner.log_fields())
        # A planner that plays back recorded replies gives the latency that they first had.
        seconds = log_fields.get("latency", stopwatch.now() - started)
        return PlannerAnswer(option, stop_reason or "finished", seconds, log_fields)

    def check_in(self, now: Percept, running: Option) -> tuple[str | None, str | None]:
        """The planner's reason to interrupt an option, and the reason to stop if it could not answer."""
        return self._call(self._planner.interrupt_reason, now, running)

    def _next_option(self, now: Percept, last: Outcome | None) -> Option | None:
        decision = self._planner.decide(now, last)
        return option_from(decision)

    def _call(self, method: Callable[..., T], *args: Any) -> tuple[T | None, str | None]:
        """The method's result, or else the reason to stop."""
        try:
            return self._watchdog.call(method, *args), None
        except GiveUp as reason:
            return None, f"gave up: {reason}"
        except Hang:
            self.traceback = traceback.format_exc()
            return None, f"watchdog: the planner hung for {self._watchdog.seconds:g} s"
        except Exception as error:
            if self._debug:
                raise
            raise_if_setup_fault(error)
            self.traceback = traceback.format_exc()
            return None, f"watchdog: the planner threw {type(error).__name__}: {error}"

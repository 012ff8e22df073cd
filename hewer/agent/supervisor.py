"""Runs one option at a time on a controller: under a lease, against the option's contract, behind a watchdog."""

import traceback
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from hewer.agent.watchdog import Hang, Watchdog
from hewer.core.action import NOOP, Action
from hewer.core.mission import Mission
from hewer.core.options import Option, OptionFailed, Outcome
from hewer.core.options.base import Status as Ending
from hewer.core.options.base import Test
from hewer.core.percept import Percept
from hewer.core.roles import Controller
from hewer.runtime.faults import raise_if_setup_fault

_REMEMBERED = 4096


@dataclass(frozen=True)
class Command:
    """Sending the same id again changes nothing, so a command can be repeated over a link that loses some."""

    id: str
    option: Option
    source: str = "planner"


@dataclass(frozen=True)
class Status:
    id: str
    option: Option
    state: Literal["running"] | Ending
    reason: str
    ticks: int
    lease_left: int = 0
    activity: str = ""


@dataclass
class RunningOption:
    command: Command
    start: Percept
    test: Test
    deadline: int
    lease_ends: int


class Supervisor:
    def __init__(self, controller: Controller, watchdog: Watchdog, lease_ticks: int, debug: bool = False) -> None:
        self.debug = debug
        self.controller, self.watchdog, self.lease_ticks = controller, watchdog, lease_ticks
        self.run: RunningOption | None = None

    def reset(self, mission: Mission) -> None:
        self.mission, self.run = mission, None
        self.outcomes: list[Outcome] = []
        self.fault: str | None = None
        """Why the controller can no longer be trusted, once it has hung or thrown."""
        self.traceback: str | None = None
        self._ended: OrderedDict[str, Status] = OrderedDict()
        self.controller.reset(mission)

    def status(self, command_id: str, now: Percept) -> Status | None:
        run = self.run
        if run is None or run.command.id != command_id:
            return self._ended.get(command_id)
        ticks, lease = now.tick - run.start.tick, run.lease_ends - now.tick
        return Status(
            command_id, run.command.option, "running", "", ticks, lease, getattr(self.controller, "state", "")
        )

    def submit(self, command: Command, now: Percept) -> Status:
        """Start a command, interrupting any other. One that has been seen before only reports its status."""
        if self.status(command.id, now) is None:
            self.interrupt(now, f"replaced by {command.option}")
            option, mission = command.option, self.mission
            deadline = now.tick + option.budget(now, mission)
            self.run = RunningOption(
                command, now, option.success_test(now, mission), deadline, now.tick + self.lease_ticks
            )
            unsupported = option.name not in getattr(self.controller, "options", (option.name,))
            obstacle = (
                f"the controller cannot {option.name}"
                if unsupported
                else self.fault or option.failed_precondition(now, mission)
            )
            obstacle = f"this backend has no way to {option.name}" if option.name in mission.lacks else obstacle
            if obstacle:
                self._end(now, "failed", obstacle)
            else:
                self._guarded(now, self.controller.start, option)
        status = self.status(command.id, now)
        assert status is not None
        return status

    def renew(self, now: Percept) -> None:
        if self.run:
            self.run.lease_ends = now.tick + self.lease_ticks

    def interrupt(self, now: Percept, reason: str) -> None:
        if self.run:
            self._end(now, "interrupted", reason)

    def judge(self, now: Percept) -> None:
        """End the running option if its contract is met, or its budget or lease has run out."""
        run = self.run
        if run is None:
            return
        if run.test(now):
            self._end(now, "succeeded", "")
        elif now.tick >= run.deadline:
            self._end(now, "timed_out", f"not done after {now.tick - run.start.tick} ticks")
        elif now.tick >= run.lease_ends:
            self._end(now, "interrupted", "the lease expired")

    def drive(self, now: Percept) -> Action:
        """The controller's keys for this tick; no keys if no option is running or if this tick ends it."""
        return (self._guarded(now, self.controller.act, now) if self.run else None) or NOOP

    def _guarded(self, now: Percept, method: Callable[[Any], Any], argument: Any) -> Action | None:
        try:
            action: Action | None = self.watchdog.call(method, argument)
            if action is not None and not isinstance(action, Action):
                raise TypeError(f"act must return an Action, not {type(action).__name__}")
            return action
        except OptionFailed as failure:
            self._end(now, "failed", str(failure))
            return None
        except Hang:
            self.traceback = traceback.format_exc()
            self.fault = f"the controller hung for {self.watchdog.seconds:g} s"
        except Exception as error:
            if self.debug:
                raise
            raise_if_setup_fault(error)
            self.traceback = traceback.format_exc()
            self.fault = f"the controller threw {type(error).__name__}: {error}"
        self._end(now, "failed", self.fault)
        return None

    def _end(self, now: Percept, state: Ending, reason: str) -> None:
        run, self.run = self.run, None
        assert run is not None
        command, ticks = run.command, now.tick - run.start.tick
        claim = command.option.claim(run.start, self.mission)
        self.outcomes.append(Outcome(command.option, state, reason, run.start.tick, ticks, command.source, claim))
        self._ended[command.id] = Status(command.id, command.option, state, reason, ticks)
        if len(self._ended) > _REMEMBERED:
            self._ended.popitem(last=False)

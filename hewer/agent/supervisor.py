"""Runs one option at a time on a controller: under a lease, against the option's contract, behind a watchdog."""

import traceback
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from hewer.agent.watchdog import Hang, watchdog_for
from hewer.core.action import NOOP, Action
from hewer.core.mission import Mission
from hewer.core.options import Option, OptionFailed, Outcome
from hewer.core.options.base import Status as Ending
from hewer.core.options.base import Test
from hewer.core.percept import Percept
from hewer.core.roles import Controller
from hewer.runtime.faults import raise_if_setup_fault

_REMEMBERED = 4096
"""How many ended commands can still be asked about."""


@dataclass(frozen=True)
class Command:
    """Sending the same id again changes nothing, so a command can be repeated over a link that loses some."""

    id: str
    option: Option
    source: str = "planner"


@dataclass(frozen=True)
class Status:
    """How a command stands."""

    id: str
    option: Option
    state: Literal["running"] | Ending
    reason: str
    """Why it ended, unless it succeeded or is still running."""
    ticks: int
    lease_left: int = 0
    """The ticks until it is interrupted, unless the lease is renewed."""
    activity: str = ""
    """The controller's `state`."""


@dataclass
class RunningOption:
    """A command under way. `deadline` and `lease_ends` are ticks."""

    command: Command
    start: Percept
    test: Test
    deadline: int
    lease_ends: int


class Supervisor:
    """Starts and ends options. Only an option's own test can make it a success, whatever the controller does.

    Args:
        controller: Carries the options out.
        watchdog_seconds: The longest that one call to the controller may take.
        lease_ticks: How long an option runs without a call to `renew`.
        debug: Set no limit on a call, and let the controller's exceptions through.
    """

    def __init__(self, controller: Controller, watchdog_seconds: float, lease_ticks: int, debug: bool = False) -> None:
        self.controller = controller
        self.watchdog = watchdog_for(controller, watchdog_seconds, debug)
        self.lease_ticks = lease_ticks
        self.run: RunningOption | None = None
        self.traceback: str | None = None
        """Where the controller threw or hung in this episode, if it did."""
        self._debug = debug

    def reset(self, mission: Mission) -> None:
        """Begin an episode, and reset the controller."""
        self.mission = mission
        self.run = None
        self.outcomes: list[Outcome] = []
        """The options that have ended, for the caller to take."""
        self.fault: str | None = None
        """Why the controller can no longer be trusted, once it has hung or thrown."""
        self.traceback = None
        self._ended: OrderedDict[str, Status] = OrderedDict()
        self.controller.reset(mission)

    def status(self, command_id: str, now: Percept) -> Status | None:
        """How a command stands, or None if it is unknown or ended long ago."""
        run = self.run
        if run is None or run.command.id != command_id:
            return self._ended.get(command_id)
        ticks = now.tick - run.start.tick
        lease_left = run.lease_ends - now.tick
        return Status(command_id, run.command.option, "running", "", ticks, lease_left, self.controller.state)

    def submit(self, command: Command, now: Percept) -> Status:
        """Start a command, interrupting any other. One that has been seen before only reports its status."""
        if self.status(command.id, now) is None:
            self.interrupt(now, f"replaced by {command.option}")
            option = command.option
            deadline = now.tick + option.budget(now, self.mission)
            test = option.success_test(now, self.mission)
            self.run = RunningOption(command, now, test, deadline, now.tick + self.lease_ticks)
            if refusal := self._refusal(option, now):
                self._end(now, "failed", refusal)
            else:
                self._guarded(now, self.controller.start, option)
        status = self.status(command.id, now)
        assert status is not None
        return status

    def _refusal(self, option: Option, now: Percept) -> str | None:
        """Why an option cannot start, if it cannot."""
        if option.name in self.mission.lacks:
            return f"this backend has no way to {option.name}"
        if option.name not in self.controller.options:
            return f"the controller cannot {option.name}"
        return self.fault or option.failed_precondition(now, self.mission)

    def renew(self, now: Percept) -> None:
        """Let the running option go on for another `lease_ticks`."""
        if self.run:
            self.run.lease_ends = now.tick + self.lease_ticks

    def interrupt(self, now: Percept, reason: str) -> None:
        """End the running option, if there is one."""
        if self.run:
            self._end(now, "interrupted", reason)

    def close(self, now: Percept) -> None:
        """End the running option with the episode. That is a success for one that was meant to end it."""
        if self.run and self.run.command.option.ends_episode and now.tick > self.run.start.tick:
            self._end(now, "succeeded", "")
        self.interrupt(now, "the episode ended")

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
        if self.run is None:
            return NOOP
        return self._guarded(now, self.controller.act, now) or NOOP

    def _guarded(self, now: Percept, method: Callable[[Any], Any], argument: Any) -> Action | None:
        """Call the controller. If it gives up, throws or hangs, the option fails."""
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
            if self._debug:
                raise
            raise_if_setup_fault(error)
            self.traceback = traceback.format_exc()
            self.fault = f"the controller threw {type(error).__name__}: {error}"
        self._end(now, "failed", self.fault)
        return None

    def _end(self, now: Percept, state: Ending, reason: str) -> None:
        run = self.run
        assert run is not None
        self.run = None
        command = run.command
        ticks = now.tick - run.start.tick
        claim = command.option.claim(run.start, self.mission)
        self.outcomes.append(Outcome(command.option, state, reason, run.start.tick, ticks, command.source, claim))
        self._ended[command.id] = Status(command.id, command.option, state, reason, ticks)
        if len(self._ended) > _REMEMBERED:
            self._ended.popitem(last=False)

"""A planner joined to a controller, with the safety layer around both."""

import traceback
from collections import Counter
from dataclasses import asdict
from functools import partial
from typing import Any

from hewer.agent.cadence import Cadence
from hewer.agent.clock import Clock, Thought
from hewer.agent.reflexes import Reflexes
from hewer.agent.safety import Alarm, Monitor, Safety
from hewer.agent.supervisor import Command, Status, Supervisor
from hewer.agent.swimming import Swimmer
from hewer.agent.watchdog import Hang, watchdog_for
from hewer.core import action as keys
from hewer.core.action import NOOP, Action
from hewer.core.codecs import Codec
from hewer.core.errors import HewerError, SetupError
from hewer.core.mission import Mission
from hewer.core.observation import Observation
from hewer.core.options import Option, Outcome, make_option
from hewer.core.percept import Percept
from hewer.core.roles import Controller, GiveUp, Planner, parts_of, summed  # noqa: F401
from hewer.runtime import stopwatch
from hewer.runtime.faults import raise_if_setup_fault

_CHECK_IN = 20
"""Ticks between asking the planner whether the running option should go on."""


def _last_word(stop: str, tick: int) -> dict[str, Any]:
    """The log's line for a decision that ends the episode in place of starting an option."""
    word = "done" if stop == "finished" else "none"
    ending = {"status": "ended", "reason": stop, "start_tick": tick, "ticks": 0, "source": "planner", "claim": None}
    return {"option": word, **ending, "request": {"option": word}}


class Agent:
    """Call `reset` with each episode's mission, then `act` once a tick until `done`."""

    def __init__(
        self,
        planner: Planner,
        controller: Controller,
        mode: str,
        codec: Codec,
        safety: Safety,
        clock: Clock | None = None,
        *,
        debug: bool = False,
    ) -> None:
        self.debug = debug
        self.clock = clock or Clock()
        self.clock.threaded = not debug
        planner.bind_controller(self.cannot)
        self.planner, self.controller, self.mode, self.codec, self.safety = planner, controller, mode, codec, safety
        self.monitor = Monitor(safety)
        self.supervisor = Supervisor(
            controller, watchdog_for(controller, safety.watchdog_seconds, debug), safety.lease_ticks, debug
        )
        self._planner_watchdog = watchdog_for(planner, safety.planner_seconds, debug)
        self._mission: Mission | None = None
        self.stop_reason: str | None = None
        self.decisions: list[dict[str, Any]] = []

    def reset(self, mission: Mission) -> None:
        if not isinstance(mission, Mission):
            raise HewerError(f"reset takes info['mission'] from the env's reset, not {mission!r:.60}")
        self._mission, self.stop_reason, self.decisions = mission, None, []
        self.caption = ""
        self._traceback: str | None = None
        self.alarms: list[tuple[int, Alarm]] = []
        """Each alarm that drew a response, with its tick."""
        self._now: Percept | None = None
        self._last: Outcome | None = None
        self._suspended: Option | None = None
        self._reflexes = Reflexes(self.safety.response, can_fight="attack" not in mission.lacks)
        self._swimmer = Swimmer(self.safety.delay)
        self._counts: Counter[str] = Counter()
        self._menu_closed = -100
        self._account: dict[str, Any] = {}
        self.cadence = Cadence(self.safety.delay)
        self.clock.reset()
        self.supervisor.reset(mission)
        self.planner.reset(mission)

    @property
    def done(self) -> bool:
        return self.stop_reason is not None

    @property
    def traceback(self) -> str | None:
        """Where the planner or the controller threw or hung, if that is why the agent stopped."""
        return self._traceback or self.supervisor.traceback

    @property
    def idle(self) -> bool:
        """Whether it is for the planner to say what comes next."""
        return self.supervisor.run is None and self._suspended is None

    @property
    def last_outcome(self) -> Outcome | None:
        """How the planner's latest option ended."""
        return self._last

    def log_fields(self) -> dict[str, Any]:
        """How the running option came to be chosen."""
        return self._account

    @property
    def status(self) -> Status | None:
        """The running option's status."""
        run = self.supervisor.run
        return self.supervisor.status(run.command.id, self._now) if run and self._now else None

    def act(self, obs: Observation) -> Any:
        self.look(obs)
        return self.move()

    def look(self, obs: Observation) -> Percept:
        """The first half of `act`: take in a tick, and end the running option if that tick ends it."""
        if self._mission is None:
            raise HewerError("call agent.reset(info['mission']) before agent.act")
        self._now = now = Percept(obs, self._now)
        if now.tick == 0:
            self._check_fit(now)
        self.supervisor.judge(now)
        self._take_outcomes(now)
        return now

    def _check_fit(self, now: Percept) -> None:
        for option in self.planner.planned_options(now) if hasattr(self.planner, "planned_options") else ():
            if reason := self.cannot(option):
                raise SetupError(f"this mission needs {option}, and the controller cannot do that: {reason}")

    def cannot(self, option: Option) -> str | None:
        """Why an option can never be done, by this controller or in this game."""
        if self._mission and option.name in self._mission.lacks:
            return f"this backend has no way to {option.name}"
        return self.controller.cannot(option) if hasattr(self.controller, "cannot") else None

    def move(self) -> Any:
        """The second half of `act`: the action for the tick last looked at."""
        action = NOOP
        if self._now is not None and not self.done:
            action = self._tick(self._now)
            if self.safety.response != "off" and not self.done:
                action = self._swimmer.guard(self._now, action, driven=self.supervisor.run is not None)
        self.clock.pace()
        return self.codec.encode(action)

    def _tick(self, now: Percept) -> Action:
        supervisor = self.supervisor
        alarms = self.monitor.alarms(now) if self.safety.response != "off" else []
        if alarms and (override := self._respond(alarms, now)):
            return override
        if supervisor.run is None:
            self._next_option(now)
        elif now.tick % min(_CHECK_IN, self.safety.lease_ticks - 1) == 0:
            self._check_in(now)
        driving, started = supervisor.run is not None, stopwatch.now()
        action = supervisor.drive(now)
        if driving:
            looked, latency = getattr(self.controller, "looked", None), getattr(self.controller, "latency", None)
            self.cadence.note(now.tick, now.tick if looked is None else looked, latency or stopwatch.now() - started)
        self._take_outcomes(now)
        if self.safety.brake and self.safety.response != "off" and self.monitor.must_brake(now, action):
            self._counts["brakes"] += 1
            # A crouching player cannot walk off an edge, and releasing the keys lets friction do the rest.
            action = action._replace(buttons=action.buttons & ~(keys.MOVES | keys.SPRINT | keys.JUMP) | keys.SNEAK)
        return action

    def _respond(self, alarms: list[Alarm], now: Percept) -> Action | None:
        """Stop, or start the option that answers an alarm. Returns keys that take the controller's place, if any."""
        first, run = alarms[0], self.supervisor.run
        if self.safety.response == "stop" or first.kind == "invalid_movement":
            self.alarms.append((now.tick, first))
            self._stop(now, f"safety stop: {first.text}")
            return NOOP
        if first.kind == "menu_open":
            self.supervisor.renew(now)
            if now.tick - self._menu_closed <= self.safety.delay + 1:
                return NOOP
            self._menu_closed = now.tick
            self.alarms.append((now.tick, first))
            return Action(keys.INVENTORY)
        if run and run.command.source == "safety":
            return None
        if answer := self._reflexes.answer(alarms, now, run.command.option if run else None):
            option, alarm = answer
            self.alarms.append((now.tick, alarm))
            if run:
                self._suspended = run.command.option.remainder(run.start, now)
                self.supervisor.interrupt(now, alarm.text)
            self._submit(option, "safety", now)
        return None

    def _next_option(self, now: Percept) -> None:
        if self._suspended:
            option, self._suspended = self._suspended, None
            self._submit(option, "planner", now)
            return
        if hasattr(self.planner, "ready") and not self.clock.thinking and not self.planner.ready(now, self._last):
            self.caption = "waiting"
            return
        if not self.clock.thinking:
            self._counts["planner_calls"] += 1
            self.clock.ask(partial(self._think, now, self._last), now.tick)
        answer = self.clock.answer(now.tick)
        if answer is None:
            self.caption = "thinking"
            return
        thought, waited = answer
        account = {**thought.account, "waited": waited}
        # Where no model was asked and time costs nothing, leaving the wall clock out keeps equal runs' logs equal.
        if self.clock.kind != "paused" or "latency" in account:
            account["latency"] = round(thought.seconds, 4)
        if thought.option is not None:
            self._submit(thought.option, "planner", now, account)
            return
        if thought.account or waited:
            self.decisions.append(_last_word(thought.stop, now.tick) | account)
        self._stop(now, thought.stop)

    def _think(self, now: Percept, last: Outcome | None) -> Thought:
        """Under a real-time clock this runs off the control thread, so it leaves the stopping to that thread."""
        started = stopwatch.now()
        option, stop = self._ask(self._decide, now, last)
        account = dict(getattr(self.planner, "log_fields", dict)())
        # A planner that plays back recorded replies gives the latency that they first had.
        seconds = account.get("latency", stopwatch.now() - started)
        return Thought(option, stop or "finished", seconds, account)

    def _decide(self, now: Percept, last: Outcome | None) -> Option | None:
        choice = self.planner.decide(now, last)
        return choice if choice is None or isinstance(choice, Option) else make_option(choice)

    def _check_in(self, now: Percept) -> None:
        """The lease is renewed only while the planner still answers."""
        run = self.supervisor.run
        assert run is not None
        if run.command.source == "planner" and hasattr(self.planner, "interrupt_reason"):
            reason, stop = self._ask(self.planner.interrupt_reason, now, run.command.option)
            if stop:
                self._stop(now, stop)
            elif reason:
                self.supervisor.interrupt(now, reason)
        self.supervisor.renew(now)

    def _ask(self, question: Any, *args: Any) -> tuple[Any, str | None]:
        """The planner's answer, or else the reason to stop."""
        try:
            return self._planner_watchdog.call(question, *args), None
        except GiveUp as reason:
            return None, f"gave up: {reason}"
        except Hang:
            self._traceback = traceback.format_exc()
            return None, f"watchdog: the planner hung for {self.safety.planner_seconds:g} s"
        except Exception as error:
            if self.debug:
                raise
            raise_if_setup_fault(error)
            self._traceback = traceback.format_exc()
            return None, f"watchdog: the planner threw {type(error).__name__}: {error}"

    def _submit(self, option: Option, source: str, now: Percept, account: dict[str, Any] | None = None) -> None:
        self._take_outcomes(now)
        self._counts["commands"] += 1
        self._account = account or {}
        self.caption = str(option) if source == "planner" else f"safety: {option}"
        self.supervisor.submit(Command(str(self._counts["commands"]), option, source), now)
        self.supervisor.judge(now)

    def _take_outcomes(self, now: Percept) -> None:
        while self.supervisor.outcomes:
            outcome = self.supervisor.outcomes.pop(0)
            self.decisions.append(outcome.to_dict() | self._account | getattr(self.controller, "log_fields", dict)())
            self._account = {}
            if outcome.source == "safety":
                self._reflexes.ended(outcome, now)
            else:
                self._last = outcome
        if self.supervisor.fault and not self.done:
            self.stop_reason = f"watchdog: {self.supervisor.fault}"

    def _stop(self, now: Percept, reason: str) -> None:
        self.stop_reason = reason
        self.supervisor.interrupt(now, reason)
        self._take_outcomes(now)

    def close(self, obs: Observation | None = None) -> None:
        """End the running option, judging it first on the episode's last observation if that is given."""
        if self._now is not None:
            if obs is not None:
                self._now = Percept(obs, self._now)
                self.supervisor.judge(self._now)
            self.supervisor.interrupt(self._now, "the episode ended")
            self._take_outcomes(self._now)

    def describe(self) -> dict[str, Any]:
        parts = (self.planner, self.controller)
        planner, controller = (getattr(part, "name", type(part).__name__) for part in parts)
        assists = [assist for part in parts for assist in getattr(part, "assists", ())]
        return {"planner": planner, "controller": controller, "observations": self.mode, "assists": assists} | {
            "clock": str(self.clock),
            "safety": asdict(self.safety),
        }

    def metrics(self) -> dict[str, float]:
        kinds = Counter(f"alarms_{alarm.kind}" for _, alarm in self.alarms)
        counts = {name: self._counts[name] for name in ("planner_calls", "brakes")}
        counts |= {name: self._swimmer.counts[name] for name in ("afloat_ticks", "swims_for_air")}
        if self.clock.kind != "paused":
            counts |= {"waited_ticks": self.clock.waited, "late_ticks": self.clock.late}
        return {**counts, "interventions": len(self.alarms), **kinds, **summed((self.planner, self.controller))}

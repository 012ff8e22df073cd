"""A planner joined to a controller, with the safety layer around both."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

from hewer.agent.cadence import Cadence
from hewer.agent.clock import Clock
from hewer.agent.guarded_planner import GuardedPlanner
from hewer.agent.protocol import BaseAgent
from hewer.agent.reflexes import Reflexes
from hewer.agent.safety import Alarm, Monitor, Safety
from hewer.agent.supervisor import Command, Status, Supervisor
from hewer.agent.swimming import Swimmer
from hewer.core import action as keys
from hewer.core.action import NOOP, Action
from hewer.core.codecs import Codec
from hewer.core.errors import HewerError, SetupError
from hewer.core.mission import Mission
from hewer.core.observation import Observation
from hewer.core.options import Option, Outcome
from hewer.core.percept import Percept
from hewer.core.roles import Controller, Planner, summed
from hewer.runtime import stopwatch

_CHECK_IN = 20
"""Ticks between asking the planner whether the running option should go on."""


class MissingOption(SetupError):
    """The planner knows on the first tick that it needs an option which the controller cannot do."""


class Agent(BaseAgent):
    """Call `reset` with each episode's mission, then `act` once a tick until `done`. `make_agent` builds one.

    Args:
        planner: Chooses the options.
        controller: Carries them out.
        mode: The env's observation mode.
        codec: The env's action format.
        safety: The settings of the safety layer.
        clock: What the world does while the planner thinks. By default it is paused.
        debug: Call both parts in this thread, with no time limit, and let their exceptions through.
    """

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
        self.planner = planner
        self.controller = controller
        self.mode = mode
        self.codec = codec
        self.safety = safety
        self.clock = clock or Clock()
        self.clock.threaded = not debug
        self.debug = debug
        self.monitor = Monitor(safety)
        self.supervisor = Supervisor(controller, safety.watchdog_seconds, safety.lease_ticks, debug)
        self.decisions: list[dict[str, Any]] = []
        self._guarded_planner = GuardedPlanner(planner, safety.planner_seconds, debug)
        self._mission: Mission | None = None
        planner.bind_controller(self.cannot)

    def reset(self, mission: Mission) -> None:
        """Begin an episode, with `info["mission"]` from the env's `reset`."""
        if not isinstance(mission, Mission):
            raise HewerError(f"reset takes info['mission'] from the env's reset, not {mission!r:.60}")
        self.stop_reason = None
        self.decisions = []
        self.caption = ""
        self.alarms: list[tuple[int, Alarm]] = []
        """Each alarm that drew a response, with its tick."""
        self.cadence = Cadence(self.safety.delay)
        self._mission = mission
        self._now: Percept | None = None
        self._last: Outcome | None = None
        self._suspended: Option | None = None
        """What is left of the planner's option, while the safety layer runs one of its own."""
        self._reflexes = Reflexes(self.safety.response, can_fight="attack" not in mission.lacks)
        self._swimmer = Swimmer(self.safety.delay)
        self._counts: Counter[str] = Counter()
        self._menu_closed_at = -100
        self._log_fields: dict[str, Any] = {}
        self.clock.reset()
        self.supervisor.reset(mission)
        self._guarded_planner.reset(mission)

    @property
    def traceback(self) -> str | None:
        """Where the planner or the controller threw or hung, if that is why the agent stopped."""
        return self._guarded_planner.traceback or self.supervisor.traceback

    @property
    def realtime(self) -> bool:
        return self.clock.kind == "realtime"

    @property
    def idle(self) -> bool:
        """Whether it is for the planner to say what comes next."""
        return self.supervisor.run is None and self._suspended is None

    @property
    def last_outcome(self) -> Outcome | None:
        """How the planner's latest option ended."""
        return self._last

    @property
    def status(self) -> Status | None:
        """The running option's status, or None if there is none."""
        run = self.supervisor.run
        return self.supervisor.status(run.command.id, self._now) if run and self._now else None

    def log_fields(self) -> dict[str, Any]:
        """How the running option came to be chosen."""
        return self._log_fields

    def cannot(self, option: Option) -> str | None:
        """Why an option can never be done, by this controller or in this game; or None."""
        if self._mission and option.name in self._mission.lacks:
            return f"this backend has no way to {option.name}"
        reason = self.controller.cannot(option)
        if reason is None and option.name not in self.controller.options:
            return f"the {self.controller.name} controller cannot do {option.name}"
        return reason

    def act(self, obs: Observation) -> Any:
        """One tick's action, in the env's format. Once the agent is done, it presses nothing."""
        self.look(obs)
        return self.move()

    def look(self, obs: Observation) -> Percept:
        """The first half of `act`: take in a tick, and end the running option if that tick ends it.

        Raises:
            MissingOption: On the first tick, if the planner knows that it needs an option that cannot be done.
        """
        if self._mission is None:
            raise HewerError("call agent.reset(info['mission']) before agent.act")
        now = Percept(obs, self._now)
        self._now = now
        if now.tick == 0:
            for option in self.planner.planned_options(now):
                if reason := self.cannot(option):
                    raise MissingOption(f"this mission needs {option}, and the controller cannot do that: {reason}")
        self.planner.on_tick(now)
        self.supervisor.judge(now)
        self._take_outcomes(now)
        return now

    def move(self) -> Any:
        """The second half of `act`: the action for the tick last looked at."""
        action = NOOP
        if self._now is not None and not self.done:
            action = self._tick(self._now)
            if self.safety.enabled and not self.done:
                action = self._swimmer.guard(self._now, action, driven=self.supervisor.run is not None)
        self.clock.pace()
        return self.codec.encode(action)

    def close(self, obs: Observation | None = None) -> None:
        """End the running option, judging it first on the episode's last observation if that is given."""
        if self._now is None:
            return
        if obs is not None:
            self._now = Percept(obs, self._now)
            self.supervisor.judge(self._now)
        self.supervisor.close(self._now)
        self._take_outcomes(self._now)

    def describe(self) -> dict[str, Any]:
        """The labels that go with a result: the parts' names and assists, the observations, the clock and safety."""
        return {
            "planner": self.planner.name,
            "controller": self.controller.name,
            "observations": self.mode,
            "assists": [*self.planner.assists, *self.controller.assists],
            "clock": str(self.clock),
            "safety": asdict(self.safety),
        }

    def metrics(self) -> dict[str, float]:
        """The episode's counts: the agent's own, the safety layer's, and those of the planner and the controller."""
        counts: dict[str, float] = {
            "planner_calls": self._counts["planner_calls"],
            "brakes": self._counts["brakes"],
            "afloat_ticks": self._swimmer.counts["afloat_ticks"],
            "swims_for_air": self._swimmer.counts["swims_for_air"],
        }
        if self.clock.kind != "paused":
            counts["waited_ticks"] = self.clock.waited
            counts["late_ticks"] = self.clock.late
        counts["interventions"] = len(self.alarms)
        counts.update(Counter(f"alarms_{alarm.kind}" for _, alarm in self.alarms))
        return counts | summed((self.planner, self.controller))

    def timing_metrics(self) -> dict[str, float]:
        """How often, and how late, the controller acted on a new observation."""
        return self.cadence.metrics()

    def _tick(self, now: Percept) -> Action:
        alarms = self.monitor.alarms(now) if self.safety.enabled else []
        # Where thinking takes no time the planner speaks first, since it may have its own plan for a monster.
        asked = self.idle and self.clock.kind == "paused" and self._reflexes.may_defer(alarms)
        if asked:
            self._next_option(now)
        if alarms and not self.done and (override := self._respond(alarms, now)):
            return override
        if self.supervisor.run is None and not asked:
            self._next_option(now)
        elif self.supervisor.run and not asked and now.tick % min(_CHECK_IN, self.safety.lease_ticks - 1) == 0:
            self._check_in(now)
        action = self._drive(now)
        self._take_outcomes(now)
        if self.safety.enabled and self.safety.brake and self.monitor.must_brake(now, action):
            self._counts["brakes"] += 1
            # A crouching player cannot walk off an edge, and releasing the keys lets friction do the rest.
            action = action._replace(buttons=action.buttons & ~(keys.MOVES | keys.SPRINT | keys.JUMP) | keys.SNEAK)
        return action

    def _drive(self, now: Percept) -> Action:
        """The controller's action, with a note of how long it took and of which observation it follows from."""
        if self.supervisor.run is None:
            return NOOP
        started = stopwatch.now()
        action = self.supervisor.drive(now)
        seconds = self.controller.latency or stopwatch.now() - started
        looked = self.controller.looked
        self.cadence.note(now.tick, now.tick if looked is None else looked, seconds)
        return action

    def _respond(self, alarms: list[Alarm], now: Percept) -> Action | None:
        """Stop, or start the option that answers an alarm. Returns keys that take the controller's place, if any."""
        gravest = alarms[0]
        if self.safety.response == "stop" or gravest.kind == "invalid_movement":
            self.alarms.append((now.tick, gravest))
            self._stop(now, f"safety stop: {gravest.text}")
            return NOOP
        if gravest.kind == "menu_open":
            self.supervisor.renew(now)
            if now.tick - self._menu_closed_at <= self.safety.delay + 1:
                return NOOP  # the key is on its way, and a second press would open the menu again
            self._menu_closed_at = now.tick
            self.alarms.append((now.tick, gravest))
            return Action(keys.INVENTORY)
        run = self.supervisor.run
        if run and run.command.source == "safety":
            return None
        if answer := self._reflexes.answer(alarms, now, run.command.option if run else None, self._suspended):
            option, alarm = answer
            self.alarms.append((now.tick, alarm))
            if run:
                self._suspended = run.command.option.remainder(run.start, now)
                self.supervisor.interrupt(now, alarm.text)
            self._submit(option, "safety", now)
        return None

    def _next_option(self, now: Percept) -> None:
        """Resume a suspended option, or ask the planner, or take its answer once the clock says that it is due."""
        if option := self._suspended:
            self._suspended = None
            self._submit(option, "planner", now)
            return
        if not self.clock.thinking:
            if not self.planner.ready(now, self._last):
                self.caption = "waiting"
                return
            self._counts["planner_calls"] += 1
            self.clock.ask(partial(self._guarded_planner.decide, now, self._last), now.tick)
        due = self.clock.answer(now.tick)
        if due is None:
            self.caption = "thinking"
            return
        answer, waited = due
        log_fields = {**answer.log_fields, "waited": waited}
        # Where no model was asked and time costs nothing, leaving the wall clock out keeps equal runs' logs equal.
        if self.clock.kind != "paused" or "latency" in log_fields:
            log_fields["latency"] = round(answer.seconds, 4)
        if answer.option is not None:
            self._submit(answer.option, "planner", now, log_fields)
            return
        if answer.log_fields or waited:
            self.decisions.append(_final_decision(answer.stop_reason, now.tick) | log_fields)
        self._stop(now, answer.stop_reason)

    def _check_in(self, now: Percept) -> None:
        """The lease is renewed only while the planner still answers."""
        run = self.supervisor.run
        assert run is not None
        if run.command.source == "planner":
            interrupt_reason, stop_reason = self._guarded_planner.check_in(now, run.command.option)
            if stop_reason:
                self._stop(now, stop_reason)
            elif interrupt_reason:
                self.supervisor.interrupt(now, interrupt_reason)
        self.supervisor.renew(now)

    def _submit(self, option: Option, source: str, now: Percept, log_fields: Mapping[str, Any] | None = None) -> None:
        self._take_outcomes(now)
        self._counts["commands"] += 1
        self._log_fields = dict(log_fields or {})
        self.caption = str(option) if source == "planner" else f"safety: {option}"
        self.supervisor.submit(Command(str(self._counts["commands"]), option, source), now)
        self.supervisor.judge(now)

    def _take_outcomes(self, now: Percept) -> None:
        """Log the options that have ended, and tell whoever asked for each."""
        while self.supervisor.outcomes:
            outcome = self.supervisor.outcomes.pop(0)
            self.decisions.append(outcome.to_dict() | self._log_fields | self.controller.log_fields())
            self._log_fields = {}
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


def _final_decision(stop_reason: str, tick: int) -> dict[str, Any]:
    """The log's line for a decision that ends the episode in place of starting an option."""
    word = "done" if stop_reason == "finished" else "none"
    return {
        "option": word,
        "status": "ended",
        "reason": stop_reason,
        "start_tick": tick,
        "ticks": 0,
        "source": "planner",
        "claim": None,
        "request": {"option": word},
    }

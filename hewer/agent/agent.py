"""A planner joined to a controller, with the safety layer around both."""

import logging
from collections import Counter
from dataclasses import asdict
from typing import Any

from hewer.agent.reflexes import Reflexes
from hewer.agent.safety import Alarm, Monitor, Safety
from hewer.agent.supervisor import Command, Status, Supervisor
from hewer.agent.watchdog import Hang, InlineWatchdog, ThreadWatchdog, Watchdog
from hewer.core import action as keys
from hewer.core.action import NOOP, Action
from hewer.core.codecs import Codec
from hewer.core.errors import HewerError
from hewer.core.mission import Mission
from hewer.core.observation import Observation
from hewer.core.options import Option, Outcome, make_option
from hewer.core.percept import Percept
from hewer.core.roles import Controller, GiveUp, Planner

log = logging.getLogger("hewer")
_CHECK_IN = 20
"""Ticks between asking the planner whether the running option should go on."""


def _watchdog(part: object, seconds: float) -> Watchdog:
    return (InlineWatchdog if type(part).__module__.startswith("hewer.") else ThreadWatchdog)(seconds)


class Agent:
    """Call `reset` with each episode's mission, then `act` once a tick until `done`."""

    def __init__(self, planner: Planner, controller: Controller, mode: str, codec: Codec, safety: Safety) -> None:
        self.planner, self.controller, self.mode, self.codec, self.safety = planner, controller, mode, codec, safety
        self.monitor = Monitor(safety)
        self.supervisor = Supervisor(controller, _watchdog(controller, safety.watchdog_seconds), safety.lease_ticks)
        self._planner_watchdog = _watchdog(planner, safety.planner_seconds)
        self._mission: Mission | None = None
        self.stop_reason: str | None = None
        self.decisions: list[dict[str, Any]] = []

    def reset(self, mission: Mission) -> None:
        if not isinstance(mission, Mission):
            raise HewerError(f"reset takes info['mission'] from the env's reset, not {mission!r:.60}")
        self._mission, self.stop_reason, self.decisions = mission, None, []
        self.caption = ""
        self.alarms: list[tuple[int, Alarm]] = []
        """Each alarm that drew a response, with its tick."""
        self._now: Percept | None = None
        self._last: Outcome | None = None
        self._suspended: Option | None = None
        self._reflexes = Reflexes(self.safety.response)
        self._counts: Counter[str] = Counter()
        self._menu_closed = -100
        self.supervisor.reset(mission)
        self.planner.reset(mission)

    @property
    def done(self) -> bool:
        return self.stop_reason is not None

    @property
    def status(self) -> Status | None:
        """The running option's status."""
        run = self.supervisor.run
        return self.supervisor.status(run.command.id, self._now) if run and self._now else None

    def act(self, obs: Observation) -> Any:
        if self._mission is None:
            raise HewerError("call agent.reset(info['mission']) before agent.act")
        self._now = now = Percept(obs, self._now)
        return self.codec.encode(NOOP if self.done else self._tick(now))

    def _tick(self, now: Percept) -> Action:
        supervisor = self.supervisor
        supervisor.judge(now)
        self._take_outcomes(now)
        alarms = self.monitor.alarms(now) if self.safety.response != "off" else []
        if alarms and (override := self._respond(alarms, now)):
            return override
        if supervisor.run is None:
            self._next_option(now)
        elif now.tick % min(_CHECK_IN, self.safety.lease_ticks - 1) == 0:
            self._check_in(now)
        action = supervisor.drive(now)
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
        option, self._suspended = self._suspended, None
        if option is None:
            self._counts["planner_calls"] += 1
            option = self._ask(now, self._decide, now, self._last)
        if option is not None:
            self._submit(option, "planner", now)
        elif not self.done:
            self._stop(now, "finished")

    def _decide(self, now: Percept, last: Outcome | None) -> Option | None:
        choice = self.planner.decide(now, last)
        return choice if choice is None or isinstance(choice, Option) else make_option(choice)

    def _check_in(self, now: Percept) -> None:
        """The lease is renewed only while the planner still answers."""
        run = self.supervisor.run
        assert run is not None
        asks = run.command.source == "planner" and hasattr(self.planner, "objection")
        if asks and (reason := self._ask(now, self.planner.objection, now, run.command.option)):
            self.supervisor.interrupt(now, reason)
        self.supervisor.renew(now)

    def _ask(self, now: Percept, question: Any, *args: Any) -> Any:
        try:
            return self._planner_watchdog.call(question, *args)
        except GiveUp as reason:
            self._stop(now, f"gave up: {reason}")
        except Hang:
            self._stop(now, f"watchdog: the planner hung for {self.safety.planner_seconds:g} s")
        except Exception as error:
            log.debug("the planner threw", exc_info=True)
            self._stop(now, f"watchdog: the planner threw {type(error).__name__}: {error}")
        return None

    def _submit(self, option: Option, source: str, now: Percept) -> None:
        self._counts["commands"] += 1
        self.caption = str(option) if source == "planner" else f"safety: {option}"
        self.supervisor.submit(Command(str(self._counts["commands"]), option, source), now)
        self.supervisor.judge(now)

    def _take_outcomes(self, now: Percept) -> None:
        while self.supervisor.outcomes:
            outcome = self.supervisor.outcomes.pop(0)
            self.decisions.append(outcome.to_dict())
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
            "safety": asdict(self.safety)
        }

    def metrics(self) -> dict[str, float]:
        kinds = Counter(f"alarms_{alarm.kind}" for _, alarm in self.alarms)
        counts = {name: self._counts[name] for name in ("planner_calls", "brakes")}
        own: dict[str, float] = getattr(self.controller, "metrics", dict)()
        return {**counts, "interventions": len(self.alarms), **kinds, **own}

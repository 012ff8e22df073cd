"""Shows one agent's episode to a watcher, as a team of one."""

import statistics
from typing import TYPE_CHECKING, Any

import gymnasium as gym

from hewer.agent.clock import Clock
from hewer.core.roles import parts_of
from hewer.envs.checklist import Checklist
from hewer.envs.env import base_of
from hewer.eval.reports.watcher import Ending, Show, Stopped, Watcher, card, model_delay
from hewer.eval.reports.wording import ending_in_words
from hewer.llm.client import UsesModel
from hewer.llm.formats import field_in
from hewer.team.moderation import screen

if TYPE_CHECKING:
    from hewer.eval.runner import Result

NAME = "Agent"
_VOICE = ("en_US-ljspeech-medium", 1.0)


class Shown(gym.Wrapper):
    """Holds an env to real time, and leaves the agent's own clock as it is, so that watching changes no result."""

    def __init__(self, env: gym.Env, agent: Any, labels: dict[str, Any], watcher: Watcher, title: str) -> None:
        super().__init__(env)
        self._base = base_of(env)
        self._agent = agent
        self._labels = labels
        self._watcher = watcher
        self._title = title
        self._clock = Clock("realtime", paced=agent.clock.kind != "realtime")
        parts = (agent.planner, *parts_of(agent.controller))
        self._model_users = [part for part in parts if isinstance(part, UsesModel)]
        seats = {NAME: (self._base.worlds, 0)}
        self._show = Show(seats, self._status, voices={NAME: _VOICE}, rested=self._rested, delay=self._delay)

    def _rested(self) -> None:
        self._clock.rested()
        self._agent.clock.rested()

    def _failing(self) -> str:
        return next(filter(None, (part.client.waiter.failing for part in self._model_users)), "")

    def _delay(self) -> str:
        return model_delay(self._failing()) if self._model_users else ""

    def _task(self) -> dict[str, Any]:
        mission = self._base.episode.mission
        readings, progress = self._checklist.read(self._info)
        lines = [
            line._asdict() | {"holds": reading.holds, "note": reading.note}
            for line, reading in zip(self._checklist.lines, readings, strict=True)
        ]
        time = {"ticks": self._base.truth.tick - self._first_tick, "limit": mission.max_ticks}
        return {"title": self._title, "goal": mission.text, "progress": progress, "lines": lines, **time}

    def _status(self) -> dict[str, Any]:
        agent = self._agent
        mission = self._base.episode.mission
        account = agent.log_fields()
        latencies = [one["latency"] for one in (*agent.decisions, account) if "replies" in one and "latency" in one]
        thought = screen(field_in(account.get("replies", [{}])[-1].get("text", ""), "thought") or mission.text) or ""
        bot = card(NAME, self._base.worlds, 0, role=mission.task, option=agent.caption, thought=thought)
        model: dict[str, Any] | None = None
        if latencies or self._model_users:
            model = {"latency": statistics.median(latencies or [0]), "calls": len(latencies)}
            model["failing"] = self._failing()
        status = {"tick": self._base.truth.tick, "home": mission.home, "bots": [bot], "labels": self._labels}
        status |= {"team": False, "task": self._task(), "model": model}
        return status | {"chat": [], "stash": {}, "skills": [], "transfers": 0, "late": [0, 0]}

    def reset(self, **arguments: Any) -> Any:
        obs, self._info = self.env.reset(**arguments)
        self._checklist = Checklist(self._base.episode)
        self._first_tick = self._base.truth.tick
        return obs, self._info

    def step(self, action: Any) -> Any:
        if not self._watcher.tick(self._show):
            raise Stopped
        self._clock.pace()
        result = self.env.step(action)
        self._info = result[4]
        if self._info.get("protected_removed"):
            self._checklist.read(self._info)  # only this tick tells which block it was
        return result

    def end(self, result: "Result") -> None:
        """Show how the episode has ended."""
        words = ending_in_words(result.stop_reason)
        if result.stop_reason.startswith("agent: "):  # which may quote a model
            words = screen(words) or "stopped"
        won = None if self._info.get("judged_as", True) is None else result.success
        self._watcher.end_episode(self._show, Ending(self._title, won, words, result.ticks))

"""Shows one agent's episode to a watcher, as a team of one."""

import statistics
from typing import Any

import gymnasium as gym

from hewer.agent.clock import Clock
from hewer.core.roles import parts_of
from hewer.envs.env import base_of
from hewer.eval.reports.watcher import Show, Stopped, Watcher, card
from hewer.llm.client import UsesModel
from hewer.llm.formats import field_in
from hewer.team.moderation import screen

NAME = "Agent"
_VOICE = ("en_US-ljspeech-medium", 1.0)


class Shown(gym.Wrapper):
    """Holds an env to real time, and leaves the agent's own clock as it is, so that watching changes no result."""

    def __init__(self, env: gym.Env, agent: Any, labels: dict[str, Any], watcher: Watcher) -> None:
        super().__init__(env)
        self._base, self._agent, self._labels, self._watcher = base_of(env), agent, labels, watcher
        self._clock = Clock("realtime", paced=agent.clock.kind != "realtime")
        self._show = Show({NAME: (self._base.worlds, 0)}, self._status, voices={NAME: _VOICE}, rested=self._rested)

    def _rested(self) -> None:
        self._clock.rested()
        self._agent.clock.rested()

    def _status(self) -> dict[str, Any]:
        agent, mission = self._agent, self._base.episode.mission
        account = agent.log_fields()
        latencies = [one["latency"] for one in (*agent.decisions, account) if "replies" in one and "latency" in one]
        thought = screen(field_in(account.get("replies", [{}])[-1].get("text", ""), "thought") or mission.text) or ""
        bot = card(NAME, self._base.worlds, 0, role=mission.task, option=agent.caption, thought=thought)
        model = {"latency": statistics.median(latencies), "calls": len(latencies)} if latencies else None
        parts = (agent.planner, *parts_of(agent.controller))
        waiters = [part.client.waiter for part in parts if isinstance(part, UsesModel)]
        if failing := next((waiter.failing for waiter in waiters if waiter.failing), ""):
            model = {"latency": 0, **(model or {}), "failing": failing}
        status = {"tick": self._base.truth.tick, "home": mission.home, "bots": [bot], "labels": self._labels}
        return status | {"model": model, "chat": [], "stash": {}, "skills": [], "transfers": 0, "late": [0, 0]}

    def step(self, action: Any) -> Any:
        if not self._watcher.tick(self._show):
            raise Stopped
        self._clock.pace()
        return self.env.step(action)

"""The env behind a `hewer/...` id when its backend is a real game."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from hewer.core.action import DECLARE, DISCRETE, Action, held
from hewer.core.codecs import as_action
from hewer.core.errors import HewerError, SetupError
from hewer.core.observation import PRIVILEGED, frame_size, mode_of
from hewer.envs.backends.base import Ended, make_game
from hewer.envs.backends.frames import fitted
from hewer.envs.env import HewerEnv, Obs
from hewer.envs.episode import DECLARED, given_options
from hewer.envs.tasks import Task, TaskSpec
from hewer.runtime import stopwatch
from hewer.world.sensors.sensor import Sensor
from hewer.world.setup import Setup
from hewer.world.worlds import Worlds

_MOST_MISSED = 5.0
"""Seconds for which a live world may run on while the setup holds the agent up."""


class GameEnv(HewerEnv):
    """`HewerEnv` in a real game. It takes the same arguments, and `backend`.

    A game that crashes, hangs or is lost truncates the episode with the cause, and the next reset starts it anew.
    That, and whatever else makes an episode no fair test of its agent, is named in `info["setup_fault"]`.
    """

    def __init__(self, task: TaskSpec, *, backend: Any, start: Mapping[str, Any] | None = None, **others: Any) -> None:
        self.game = make_game(backend)
        self.backend = self.game.name
        self.about = self.game.about or self.game.name
        self.live = self.game.live
        super().__init__(task, start=start, **others)
        if self.codec.name == "discrete":
            raise self._no_discrete()
        if self.episode.look_setting.settings():
            raise HewerError(f"look is for the simulator's frames; leave it out on the {self.backend} backend")
        self._given = given_options(start)
        self._lost = False
        self._fault: str | None = None
        self._excused = 0.0
        self._state = Sensor(self.worlds, "state")
        self._check(self.episode.task, self._given)
        for sensor in (self._sensor, self._state):
            sensor.observe()  # so that no tick of a running game waits for a kernel

    def _make_worlds(self, players: int) -> Worlds:
        if players > 1:
            raise HewerError("this task needs a second player, which only the simulator can add")
        self._require(self.mode)
        self.game.mode = self.mode
        return self.game.mirror.worlds

    def _require(self, mode: str) -> None:
        if mode not in self.game.modes:
            served = " or ".join(map(repr, self.game.modes))
            raise HewerError(f"the {self.backend} backend serves obs={served}, not {mode!r}: {self.game.why_not}")

    def _check(self, task: Task, given: dict[str, Any]) -> None:
        """Refuse a task that the game could not set up, or that could not be judged from what the game reports."""
        task.fit_to(self.game.events)
        if missing := task.events_needed - self.game.events:
            raise HewerError(
                f"{task.name} cannot be judged on the {self.backend} backend, "
                f"which does not report these events: {', '.join(sorted(missing))}"
            )
        own = given_options(task.options())
        if Setup.parse(own | given).wear:
            raise HewerError(f"the {self.backend} backend cannot start with a worn tool; leave out uses_left")
        # A backend may play a task without the items or the time that it starts with, and says so in `info`.
        self.game.check(task, {key: own[key] for key in own.keys() - {"inventory", "time"}} | given)

    def _begin(self, seed: int, options: Mapping[str, Any] | None) -> None:
        episode = self.episode
        given = self._given | given_options(options)
        if "snapshot" in given:
            raise self._no_snapshots()
        task = episode.new_task()
        episode.seed = None
        start = given_options(task.options()) | given
        self._check(task, given)
        self.game.begin(seed, task, start)
        episode.begin(task, seed)
        episode.mission = replace(episode.mission, lacks=self.game.lacks)
        self._lost = False
        self._fault = None
        self._excused = stopwatch.lost()
        probe = deepcopy(task)
        probe.judge(self.truth)
        if probe.success:
            raise SetupError("the player has already done this task; empty its inventory, or give another username")

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        episode = self._started()
        checked = as_action(self.codec, action)
        if checked.verb == DISCRETE:
            raise self._no_discrete()
        ended_before = episode.stop_reason
        reward = 0.0
        for _ in range(self.repeat):
            # A real game takes no steps once it has gone, or once its player is dead.
            if self._lost or self.truth.health <= 0 or episode.stop_reason != ended_before:
                break
            reward += self._play(checked)
            checked = held(checked)
        reason = episode.stop_reason or ""
        terminated = reason in ("success", DECLARED) or reason.startswith("death")
        return self.observe(), reward, terminated, bool(reason) and not terminated, self._info()

    def _play(self, action: Action) -> float:
        episode = self.episode
        person = self.game.mirror.person
        health = self.truth.health
        over = episode.stop_reason
        reward = 0.0
        self.game.mirror.begin_tick()
        # The game knows nothing of declaring; that is between the player and the judge.
        declared = person["declared"] = action.verb == DECLARE
        try:
            self.game.advance(Action(*action[:3]) if declared else action)
            if self.truth.health < health:
                self.game.mirror.note_damage(health - self.truth.health)
            reward = episode.judge()
            self._fault = None if over else self.game.fault or self._missed()
        except Ended as cause:
            self.game.close()
            self._lost = True
            episode.stop_reason = over or str(cause)
            self._fault = None if over else str(cause)
        if self.truth.health <= 0 and not over:
            episode.stop_reason = f"death: {self.game.cause_of_death}"
        return reward

    def _missed(self) -> str | None:
        seconds = stopwatch.lost() - self._excused
        if not self.live or seconds < _MOST_MISSED:
            return None
        self._excused += seconds
        return f"the server's world ran on for {seconds:.0f} s while Hewer was suspended or waiting out a fault"

    def _info(self) -> dict[str, Any]:
        return self.episode.info() | self.game.info() | ({"setup_fault": self._fault} if self._fault else {})

    def _sense(self, sensor: Sensor) -> Obs:
        mode = self.mode if sensor is self._sensor else mode_of(sensor.space)
        self._require(mode)
        if mode not in ("pixels", "both") or (picture := self.game.picture()) is None:
            return self.episode.observe(sensor)
        obs = self.episode.observe(self._state) | {"pov": fitted(picture, sensor.size, self.game.fov)}
        return {key: value for key, value in obs.items() if mode == "both" or key not in PRIVILEGED}

    def frame(self, size: Any) -> np.ndarray:
        self._started()
        picture = self.game.picture()
        return super().frame(size) if picture is None else fitted(picture, frame_size(size), self.game.fov)

    def _no_discrete(self) -> HewerError:
        return HewerError(f"discrete actions need the simulator; the {self.backend} backend takes keys")

    def _no_snapshots(self) -> HewerError:
        return HewerError(f"the {self.backend} backend cannot take or restore a snapshot; only the simulator can")

    def snapshot(self) -> bytes:
        raise self._no_snapshots()

    def restore(self, snapshot: bytes) -> None:
        raise self._no_snapshots()

    def close(self) -> None:
        self.game.close()

"""The env behind a `hewer/...` id when its backend is a real game."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np

from hewer.core.action import DECLARE, Action
from hewer.core.codecs import as_action
from hewer.core.errors import HewerError, SetupError
from hewer.core.observation import PRIVILEGED, frame_size, mode_of
from hewer.envs.backends.base import Ended, make_game
from hewer.envs.backends.frames import fitted
from hewer.envs.env import HewerEnv, Obs
from hewer.envs.episode import DECLARED, given_options
from hewer.runtime import stopwatch
from hewer.world.sensors.sensor import Sensor
from hewer.world.setup import Setup
from hewer.world.worlds import Worlds

_MOST_MISSED = 5.0
"""Seconds for which a live world may run on while the setup holds the agent up."""


class GameEnv(HewerEnv):
    """A game that crashes, hangs or is lost truncates the episode with the cause, and the next reset starts it anew.

    That, and whatever else makes an episode no fair test of its agent, is named in `info["setup_fault"]`.
    """

    def _make_worlds(self, backend: Any) -> Worlds:
        game = self.game = make_game(backend)
        self.backend, self.about, self.live = game.name, game.about, game.live
        self._require(self.mode)
        game.mode = self.mode
        return game.mirror.worlds

    def __init__(self, *args: Any, start: Mapping[str, Any] | None = None, **settings: Any) -> None:
        super().__init__(*args, start=start, **settings)
        self._given, self._lost = given_options(start), False
        self._fault: str | None = None
        self._state = Sensor(self.worlds, "state")
        self.game.check(self.episode.task, self._given)
        for sensor in (self._sensor, self._state):
            sensor.observe()  # so that no tick of a running game waits for a kernel

    def _require(self, mode: str) -> None:
        if mode not in self.game.modes:
            served = " or ".join(map(repr, self.game.modes))
            raise HewerError(f"the {self.backend} backend serves obs={served}, not {mode!r}: {self.game.why_not}")

    def _begin(self, seed: int, options: Mapping[str, Any] | None) -> None:
        episode, given = self.episode, self._given | given_options(options)
        if "snapshot" in given:
            self.restore(b"")
        task, episode.seed = episode.new_task(), None
        start = given_options(task.options()) | given
        Setup.parse(start)
        self.game.check(task, given)
        self.game.begin(seed, task, start)
        episode.begin(task, seed)
        episode.mission, self._lost = replace(episode.mission, lacks=self.game.lacks), False
        self._fault, self._excused = None, stopwatch.lost()
        (probe := deepcopy(task)).judge(self.truth)
        if probe.success:
            raise SetupError("the player has already done this task; empty its inventory, or give another username")

    def step(self, action: Any) -> tuple[Obs, float, bool, bool, dict[str, Any]]:
        episode, reward, checked = self._started(), 0.0, as_action(self.codec, action)
        # A real game takes no steps once it has gone, or once its player is dead.
        if not self._lost and self.truth.health > 0:
            health, over = self.truth.health, episode.stop_reason
            self.game.mirror.person["removed"] = self.game.mirror.person["placed"] = 0
            try:
                # The game knows nothing of declaring; that is between the player and the judge.
                declared = self.game.mirror.person["declared"] = checked.verb == DECLARE
                self.game.advance(Action(*checked[:3]) if declared else checked)
                self.game.mirror.person["damage_taken"] += max(health - self.truth.health, 0)
                reward = episode.judge()
                self._fault = None if over else self.game.fault or self._missed()
            except Ended as cause:
                self.game.close()
                self._lost, episode.stop_reason = True, over or str(cause)
                self._fault = None if over else str(cause)
            if self.truth.health <= 0 and not over:
                episode.stop_reason = f"death: {self.game.cause_of_death}"
        reason = episode.stop_reason or ""
        terminated = reason in ("success", DECLARED) or reason.startswith("death")
        return self.observe(), reward, terminated, bool(reason) and not terminated, self._info()

    def _missed(self) -> str | None:
        seconds = stopwatch.lost() - self._excused
        if not self.live or seconds < _MOST_MISSED:
            return None
        self._excused += seconds
        return f"the server's world ran on for {seconds:.0f} s while Hewer was suspended or waiting out a fault"

    def _info(self) -> dict[str, Any]:
        return self.episode.info() | self.game.info() | ({"setup_fault": self._fault} if self._fault else {})

    def observe(self, sensor: Sensor | None = None) -> Obs:
        sensor = sensor or self._sensor
        self._require(mode := mode_of(sensor.space) if sensor is not self._sensor else self.mode)
        if mode not in ("pixels", "both") or (picture := self.game.picture()) is None:
            return self.episode.observe(sensor)
        obs = self.episode.observe(self._state) | {"pov": fitted(picture, sensor.size, self.game.fov)}
        return {key: value for key, value in obs.items() if mode == "both" or key not in PRIVILEGED}

    def frame(self, size: Any) -> np.ndarray:
        self._started()
        picture = self.game.picture()
        return super().frame(size) if picture is None else fitted(picture, frame_size(size), self.game.fov)

    def snapshot(self) -> bytes:
        raise HewerError(f"the {self.backend} backend cannot take or restore a snapshot; only the simulator can")

    def restore(self, snapshot: bytes) -> None:
        self.snapshot()

    def close(self) -> None:
        if hasattr(self, "game"):
            self.game.close()
        gym.Env.close(self)

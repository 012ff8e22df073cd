"""`hewer/Option-v0`: the envs in which a controller is trained on an option. Their observations say which."""

import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from hewer.core.action_space_note import note_env
from hewer.core.errors import HewerError
from hewer.core.percept import Percept
from hewer.core.views.option import OptionInput, space_with_option, with_option
from hewer.envs.backends.base import SIM, backend_name
from hewer.envs.env import HewerEnv, Obs
from hewer.envs.episode import Episode
from hewer.envs.step_limit import given_to_make
from hewer.envs.tasks import TaskSpec
from hewer.envs.tasks.factory import make_task
from hewer.envs.tasks.option_task import OptionTask
from hewer.envs.vector import HewerVectorEnv
from hewer.world.sensors.sensor import Sensor


def _option_task(task: Any) -> OptionTask:
    if not isinstance(task, OptionTask):
        raise HewerError(f"hewer/Option-v0 takes a subclass of OptionTask, not {task.name}")
    return task


class _OptionInputs:
    """Keeps one world's `OptionInput`, and makes a new one for each episode."""

    def __init__(self) -> None:
        self._task: object = None

    def features(self, episode: Episode, obs: Obs) -> np.ndarray:
        task = _option_task(episode.task)
        now = Percept(obs)
        now.tick = episode.truth.tick
        if task is not self._task:
            assert task.running is not None
            self._task = task
            self._input = OptionInput(task.running, task.first, episode.mission)
        return self._input.at(now)


class ControllerEnv(HewerEnv):
    """One world, in which each episode is one option. It takes the arguments of `HewerEnv` and of `OptionTask`."""

    def __init__(self, task: TaskSpec = "Option", **arguments: Any) -> None:
        super().__init__(task, **arguments)
        self.observation_space = space_with_option(self.observation_space)
        note_env(self.action_space, options=_option_task(self.episode.task).names)
        self._inputs = _OptionInputs()

    def observe(self, sensor: Sensor | None = None) -> Any:
        if sensor is not None:
            return super().observe(sensor)
        obs = super().observe(self._sensor)
        return with_option(self._view.of(obs) if self._view else obs, self._inputs.features(self.episode, obs))


class ControllerVectorEnv(HewerVectorEnv):
    """A batch of `ControllerEnv`s."""

    def __init__(self, num_envs: int = 1, task: TaskSpec = "Option", **arguments: Any) -> None:
        self._inputs: list[_OptionInputs] = []
        super().__init__(num_envs, task, **arguments)
        self.single_observation_space = space_with_option(self.single_observation_space)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        note_env(self.single_action_space, options=_option_task(self.episodes[0].task).names)
        self._inputs = [_OptionInputs() for _ in range(self.num_envs)]

    def _observe_after(
        self, job: Callable[[int, int], None], slow: Sequence[int] = (), sensor: Sensor | None = None
    ) -> Any:
        batch = super()._observe_after(job, slow, sensor or self._sensor)
        if sensor is not None:
            return batch
        features = []
        for i, inputs in enumerate(self._inputs):
            features.append(inputs.features(self.episodes[i], {key: part[i] for key, part in batch.items()}))
        return with_option(self._view.of_batch(batch) if self._view else batch, np.stack(features))

    def _final_observation(self, i: int) -> Any:
        if not self._inputs:  # the kernels are being loaded
            return super()._final_observation(i)
        obs = self.episodes[i].observe(self._sensor)
        features = self._inputs[i].features(self.episodes[i], obs)
        return with_option(self._view.of(obs) if self._view else obs, features)


def make_env(task: TaskSpec = "Option", *, backend: Any = SIM, **arguments: Any) -> ControllerEnv:
    """What `gym.make` calls."""
    if backend_name(backend) != SIM:
        raise HewerError("hewer/Option-v0 lays out its own starts, which only the simulator can")
    arguments.setdefault("max_episode_steps", given_to_make(sys._getframe(1)))
    return ControllerEnv(task, **arguments)


make_env.metadata = HewerEnv.metadata  # type: ignore[attr-defined]


def make_batch(num_envs: int = 1, task: TaskSpec = "Option", **arguments: Any) -> gym.vector.VectorEnv:
    """What `gym.make_vec` calls. A native batch has one player a world, so `give` is played in single envs."""
    options: Mapping[str, Any] = {"option": arguments["option"]} if "option" in arguments else {}
    if make_task(task, options).players == 1:
        return ControllerVectorEnv(num_envs, task, **arguments)
    mode = arguments.pop("autoreset_mode", AutoresetMode.NEXT_STEP)
    arguments.pop("threads", None)
    return gym.vector.SyncVectorEnv([lambda: ControllerEnv(task, **arguments)] * num_envs, autoreset_mode=mode)

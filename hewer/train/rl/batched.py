"""The learners that give each step's action themselves, in a batch of worlds: PPO, and random play."""

import math
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.policies import ActorCriticPolicy

from hewer.core.action_space_note import env_of
from hewer.core.errors import HewerError
from hewer.envs.sb3 import HewerVecEnv
from hewer.eval.achievements.log import EpisodeLog
from hewer.policies import plain
from hewer.runtime.device import best_device
from hewer.train.rl.learner import Arrays, Learner
from hewer.train.rl.settings import RLSettings
from hewer.train.rl.tensor_frames import TensorRollouts, TensorVecEnv
from hewer.world import gpu


class BatchLearner(Learner):
    """Every round begins from snapshots of the worlds, so that a resumed run is the same as one that never stopped."""

    def __init__(self, settings: RLSettings, log: EpisodeLog, on_gpu: bool = False) -> None:
        super().__init__(settings, log)
        if settings.env.actions == "minerl":
            raise HewerError("Stable-Baselines3 cannot give a dict of actions; set env.actions to discrete or flat")
        arguments = {"threads": settings.threads} | settings.env.arguments()
        if on_gpu:
            arguments.setdefault("device", "cuda")
        kind = TensorVecEnv if on_gpu else HewerVecEnv
        self.envs = kind(settings.env.gym_id(), settings.worlds, wrap=log.wrap, **arguments)
        self._snapshots: Arrays = {}

    def _prepare_reset(self) -> None:
        if self._snapshots:
            worlds = range(self.envs.num_envs)
            self.envs.set_options([{"snapshot": self._snapshots[f"world_{i}"].tobytes()} for i in worlds])

    def _take_snapshots(self) -> None:
        taken = self.envs.env_method("snapshot")
        self._snapshots = {f"world_{i}": np.frombuffer(data, np.uint8) for i, data in enumerate(taken)}

    def dump_episodes(self) -> Arrays:
        return self._snapshots

    def load_episodes(self, arrays: Arrays) -> None:
        self._snapshots = arrays
        self._prepare_reset()
        self.envs.reset()  # a run that has finished plays no round, and its log still reads the worlds as it closes

    def close(self) -> None:
        self.envs.close()


class RandomLearner(BatchLearner):
    """Draws each action uniformly."""

    def play(self, until: int, seed: int) -> dict[str, float]:
        self._prepare_reset()
        self.envs.seed(seed)
        self.envs.reset()
        batch = self.envs.envs
        space: gym.Space[Any] = batch.action_space
        space.seed(seed)
        while self.log.ticks < until:
            batch.step(space.sample())
        self._take_snapshots()
        return {}


class PPOLearner(BatchLearner):
    """Stable-Baselines3's PPO, as it comes."""

    result = "plain"

    def __init__(self, settings: RLSettings, log: EpisodeLog) -> None:
        on_gpu = settings.env.obs in ("pixels", "both") and best_device().type == "cuda" and gpu.usable()
        super().__init__(settings, log, on_gpu)
        arguments = self.ppo_arguments()
        if on_gpu:
            arguments["rollout_buffer_class"] = TensorRollouts
        network = plain.architecture(self.envs.observation_space, settings.width)
        self.model = PPO(ActorCriticPolicy, self.envs, policy_kwargs=network, **arguments)
        self.model.set_logger(Logger(None, []))
        self.network = self.model.policy
        self.optimizer = self.model.policy.optimizer

    def play(self, until: int, seed: int) -> dict[str, float]:
        (repeat,) = self.envs.get_attr("repeat", 0)
        self._prepare_reset()
        self.model.set_random_seed(seed)
        self.model.learn(math.ceil((until - self.log.ticks) / repeat))
        self._take_snapshots()
        return {"entropy": -float(self.model.logger.name_to_value["train/entropy_loss"])}

    def save(self, path: Path, card: dict[str, Any]) -> None:
        # The note has the options of `hewer/Option-v0`, which a controller must know.
        env = card["env"] | env_of(self.envs.action_space)
        plain.save_plain(path, self.model.policy, card | {"env": env})

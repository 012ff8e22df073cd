"""An env and a rollout buffer with which Stable-Baselines3's PPO learns from frames that never leave the GPU."""

from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.common.buffers import DictRolloutBuffer
from stable_baselines3.common.type_aliases import DictRolloutBufferSamples
from stable_baselines3.common.vec_env import VecTransposeImage

from hewer.envs.sb3 import HewerVecEnv


class TensorVecEnv(HewerVecEnv):
    """Gives `pov` as a tensor where it was drawn. Its channels come first, or PPO would turn it round in NumPy."""

    observation_space: Any

    def __init__(self, env_id: str, num_envs: int = 1, **kwargs: Any) -> None:
        super().__init__(env_id, num_envs, **kwargs)
        pov = VecTransposeImage.transpose_space(self.observation_space["pov"])
        self.observation_space = gym.spaces.Dict({**self.observation_space, "pov": pov})

    def _handed_over(self, obs: Mapping[str, Any]) -> dict[str, Any]:
        return {**obs, "pov": torch.as_tensor(obs["pov"]).permute(0, 3, 1, 2)}


class TensorRollouts(DictRolloutBuffer):
    """Keeps `pov` in one tensor on the learner's device, and the small observations in NumPy."""

    def __init__(self, buffer_size: int, space: Any, action_space: gym.Space, **kwargs: Any) -> None:
        rest = gym.spaces.Dict({key: part for key, part in space.items() if key != "pov"})
        super().__init__(buffer_size, rest, action_space, **kwargs)
        # World by world, which is how the samples are numbered.
        shape = (self.n_envs, buffer_size, *space["pov"].shape)
        self._frames = torch.empty(shape, dtype=torch.uint8, device=self.device)

    def add(self, obs: dict[str, Any], *args: Any, **kwargs: Any) -> None:  # type: ignore[override]
        self._frames[:, self.pos] = obs["pov"]
        super().add(obs, *args, **kwargs)

    def _get_samples(self, batch_inds: np.ndarray, env: Any = None) -> DictRolloutBufferSamples:  # type: ignore[override]
        samples = super()._get_samples(batch_inds, env)
        samples.observations["pov"] = self._frames.flatten(0, 1)[self.to_torch(batch_inds)]
        return samples

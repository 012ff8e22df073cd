"""Stable-Baselines3's PPO learns to follow the compass in Navigate. Needs the `train` extra.

python examples/ppo.py [steps]
"""

import sys

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecMonitor

from hewer.envs.sb3 import HewerVecEnv


class Bearing(BaseFeaturesExtractor):
    """Where the target lies as the player faces: ahead or behind, and right or left."""

    def __init__(self, observation_space: gym.Space) -> None:
        super().__init__(observation_space, features_dim=2)

    def forward(self, obs: dict[str, torch.Tensor]) -> torch.Tensor:
        angle = torch.atan2(-obs["compass"][:, 0], obs["compass"][:, 2]) - torch.deg2rad(obs["look"][:, 0])
        return torch.stack([angle.cos(), angle.sin()], dim=1)


steps = int(sys.argv[1]) if len(sys.argv) > 1 else 24_000
torch.set_num_threads(1)  # the network is tiny; the cores are better spent on the worlds
field = {"scene": [{"from": [-80, 63, -80], "to": [80, 63, 80], "block": "grass_block"}]}
envs = VecMonitor(HewerVecEnv("hewer/Navigate-v0", 16, size=(36, 36), dense=True, max_ticks=250, start=field))
model = PPO(
    "MultiInputPolicy",
    envs,
    n_steps=64,
    batch_size=256,
    n_epochs=4,
    gamma=0.9,
    learning_rate=3e-3,
    policy_kwargs={"features_extractor_class": Bearing},
    seed=1_000_000,
)


def progress() -> float:
    return float(np.mean(evaluate_policy(model, envs, 16, deterministic=False, return_episode_rewards=True)[0]))


before = progress()
model.learn(steps)
print(f"blocks gained toward the target in an episode: {before:.1f} before, {progress():.1f} after {steps:,} steps")

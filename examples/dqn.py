"""Stable-Baselines3's DQN, with its stock MlpPolicy, learns to chop trees from the compact state. Needs `train`.

python examples/dqn.py [steps]
"""

import sys

import numpy as np
import torch
from stable_baselines3 import DQN

from hewer.envs.sb3 import HewerVecEnv
from hewer.eval.achievements import EpisodeLog

WORLDS = 16
steps = int(sys.argv[1]) if len(sys.argv) > 1 else 40_000
torch.set_num_threads(1)  # the network is tiny
log = EpisodeLog()
envs = HewerVecEnv(
    "hewer/Treechop-v0", WORLDS, obs="compact", actions="discrete", repeat=4, max_ticks=600, wrap=log.wrap
)
model = DQN(
    "MlpPolicy",
    envs,
    buffer_size=100_000,
    learning_starts=2400,
    batch_size=128,
    train_freq=1,
    n_steps=5,
    target_update_interval=1000,
    exploration_fraction=0.5,
    gamma=0.95,
    learning_rate=1e-3,
    seed=1_000_000,
)
model.learn(steps)
logs = [row["reward"] for row in log.rows]
print(f"logs an episode: {np.mean(logs[:WORLDS]):.1f} before, {np.mean(logs[-2 * WORLDS :]):.1f} after {steps:,} steps")

"""Stable-Baselines3's PPO, with its stock CnnPolicy, learns to chop trees from pixels. Needs `train` and `plots`.

python examples/ppo.py [steps]

It writes the model to chop.zip, and its learning curve to chop.png.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
from stable_baselines3 import PPO

from hewer.envs.sb3 import HewerVecEnv
from hewer.eval.achievements import EpisodeLog

WORLDS = 16
steps = int(sys.argv[1]) if len(sys.argv) > 1 else 150_000
log = EpisodeLog()
envs = HewerVecEnv("hewer/Treechop-v0", WORLDS, obs="image", actions="discrete", repeat=4, max_ticks=600, wrap=log.wrap)
model = PPO("CnnPolicy", envs, n_steps=32, batch_size=128, n_epochs=2, gamma=0.95, learning_rate=2.5e-4, seed=1_000_000)

while model.num_timesteps < steps:
    model.learn(min(steps, 10_000), reset_num_timesteps=False)
    latest = [row["reward"] for row in log.rows[-4 * WORLDS :]]
    print(f"{model.num_timesteps:>9,} steps: {np.mean(latest):.1f} logs an episode", flush=True)
model.save("chop.zip")

ticks = [row["ticks"] for row in log.rows]
logs = [row["reward"] for row in log.rows]
ends = sorted(set(ticks))
plt.plot(ticks, logs, ".", alpha=0.15, label="an episode")
plt.plot(ends, [np.mean(logs, where=np.equal(ticks, end)) for end in ends], label="the mean over the worlds")
plt.gca().set(xlabel="ticks of training", ylabel="logs in 600 ticks")
plt.legend()
plt.savefig("chop.png")

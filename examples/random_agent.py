"""Random keys in Treechop, from pixels: the smallest use of a Hewer env."""

import gymnasium as gym

import hewer  # noqa: F401  (registers the ids)

env = gym.make("hewer/Treechop-v0", obs="pixels", actions="vpt", max_ticks=1000)
obs, info = env.reset(seed=0)
env.action_space.seed(0)
print(info["mission"].text)

logs, done = 0.0, False
while not done:
    obs, reward, terminated, truncated, info = env.step(env.action_space.sample())
    logs += float(reward)
    done = terminated or truncated
print(f"{logs:.0f} logs from frames of {obs['pov'].shape}; ended by {info['stop_reason']}")

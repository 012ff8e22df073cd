"""Trains a planner to make a wooden pickaxe. One step is one option, and the scripted controller carries it out."""

import gymnasium as gym
import torch
from sb3_contrib import MaskablePPO

from hewer.agent import OptionEnv
from hewer.core.options import Collect, Craft

CRAFTS = ("crafting_table", "stick", "chest", "bowl", "wooden_sword", "wooden_shovel", "wooden_pickaxe")
OPTIONS = [Collect("log", 4), Collect("dirt"), Craft("planks", 12), *map(Craft, CRAFTS)]


def make_env() -> OptionEnv:
    # Leave `options` out for the full list, which takes far longer to learn.
    return OptionEnv(gym.make("hewer/Obtain-v0", item="wooden_pickaxe", obs="state"), OPTIONS, max_decisions=10)


def successes(model: MaskablePPO, worlds: int = 20) -> int:
    env, won = make_env(), 0
    for seed in range(worlds):
        obs, info = env.reset(seed=seed)
        terminated = truncated = False
        while not (terminated or truncated):
            action, _ = model.predict(obs, action_masks=env.action_masks())
            obs, _, terminated, truncated, info = env.step(int(action))
        won += info["success"]
    return won


if __name__ == "__main__":
    torch.set_num_threads(1)
    model = MaskablePPO("MultiInputPolicy", make_env(), n_steps=128, gamma=0.9, learning_rate=3e-3, seed=1_000_000)
    before = successes(model)
    model.learn(1024)
    print(f"wooden pickaxes in 20 worlds: {before} before, {successes(model)} after")

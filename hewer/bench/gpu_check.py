"""Compares a GPU's frames with the CPU's."""

from typing import Any

import gymnasium as gym
import numpy as np

from hewer.core.action import ATTACK, FORWARD, JUMP, SPRINT, Action
from hewer.core.codecs import CODECS

TOLERANCE = 3
"""Of 255. The GPU works in other precision, which may also move an edge by a pixel."""


def share_unlike(worlds: int, size: Any, steps: int, skip: int = 1, **options: Any) -> float:
    """The share of pixels that differ, in the worst of some frames `skip` ticks apart, while players run and dig."""
    pair: list[Any] = [
        gym.make_vec("hewer/Sandbox-v0", worlds, size=size, device=device, threads=1) for device in ("cpu", "cuda")
    ]
    frames = [envs.reset(seed=1_000_000, options=options)[0]["pov"] for envs in pair]
    worst = 0.0
    for step in range(steps + 1):
        apart = np.abs(frames[0].astype(int) - frames[1].cpu().numpy()).max(axis=3)
        worst = max(worst, float((apart > TOLERANCE).mean()))
        if step == steps:
            break
        action = Action(ATTACK, 0.6, 0) if step * skip % 200 >= 100 else Action(FORWARD | JUMP | SPRINT)
        actions = np.stack([CODECS["flat"].encode(action)] * worlds)
        for n, envs in enumerate(pair):
            envs.codec.decode(actions, envs.worlds.actions)
            for _ in range(skip - 1):
                envs.worlds.step()
            frames[n] = envs.step(actions)[0]["pov"]
    return worst

"""A `TextEnv` on a small meadow."""

import gymnasium as gym

import hewer  # noqa: F401
from hewer.agent import TextEnv
from tests.stage import meadow


def text_env(scene=(), obs="state", start=None, size=(64, 64), **settings):
    start = {"scene": [*meadow(), *scene], "pos": [0.5, 64, 0.5], **(start or {})}
    env = TextEnv(gym.make("hewer/Sandbox-v0", obs=obs, start=start, size=size), **settings)
    env.reset(seed=1_000_000)
    return env


def call(env, option, **arguments):
    """The reply to one call, without the state."""
    (reply,) = env.step({"option": option, **arguments})[4]["replies"]
    return reply["text"]


def corners(a, b):
    return dict(zip(("x1", "y1", "z1", "x2", "y2", "z2"), (*a, *b), strict=True))

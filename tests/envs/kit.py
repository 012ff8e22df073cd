"""Small scenes and key sequences for the tests of envs and of all that is built on them."""

import gymnasium as gym
import numpy as np

import hewer  # noqa: F401
from hewer.core.action import ATTACK, FORWARD, JUMP, NOOP, USE, Action, parse_command


def box(a, b, block):
    return {"from": list(a), "to": list(b), "block": block}


def at(cell, block):
    return box(cell, cell, block)


FLOOR = box((-24, 63, -24), (24, 63, 24), "grass_block")


def scene(*boxes, **options):
    """Reset options for standing at the middle of a field, facing +z."""
    return {"scene": [FLOOR, *boxes], "pos": [0.5, 64, 0.5], **options}


def make(task, **settings):
    return gym.make(f"hewer/{task}-v0", **{"obs": "state", **settings})


def busy_actions(count, seed=0):
    random = np.random.default_rng(seed)
    keys = np.repeat(random.choice([FORWARD | JUMP, FORWARD | ATTACK, ATTACK, USE], count // 10 + 1), 10)
    return [Action(int(keys[n]), random.uniform(-4, 5), random.uniform(-8, 8)) for n in range(count)]


def same_obs(a, b):
    return a.keys() == b.keys() and all(np.array_equal(a[key], b[key]) for key in a)


class Player:
    """Plays an env by hand, and keeps the score."""

    def __init__(self, env, options=None, seed=0):
        self.env, self.truth = env, env.unwrapped.truth
        self.obs, self.info = env.reset(seed=seed, options=options)
        self.mission, self.reward, self.last_reward = self.info["mission"], 0.0, 0.0
        self.terminated = self.truncated = False

    def do(self, action=NOOP, ticks=1, until=lambda: False):
        for _ in range(ticks):
            if self.terminated or self.truncated or until():
                break
            self.obs, self.last_reward, self.terminated, self.truncated, self.info = self.env.step(action)
            self.reward += self.last_reward

    def command(self, text):
        self.do(Action(0, 0, 0, *parse_command(text)))

    def face(self, x, y, z):
        dx, dy, dz = np.subtract((x, y - 1.62, z), self.truth.pos)
        yaw, pitch = np.degrees(np.arctan2(-dx, dz)), -np.degrees(np.arctan2(dy, np.hypot(dx, dz)))
        self.do(Action(0, pitch - self.truth.pitch, yaw - self.truth.yaw))

    def walk_to(self, x, z):
        self.face(x, self.truth.pos[1] + 1.62, z)
        self.do(Action(FORWARD), 400, lambda: np.hypot(self.truth.pos[0] - x, self.truth.pos[2] - z) < 0.3)
        self.do(ticks=15)

    def dig(self, x, y, z):
        self.face(x + 0.5, y + 0.5, z + 0.5)
        self.do(Action(ATTACK), 300, lambda: self.truth.block_at(x, y, z) == "air")
        assert self.truth.block_at(x, y, z) == "air"

    def fetch(self, x, y, z):
        """Dig a block and pick up what falls."""
        self.dig(x, y, z)
        self.walk_to(x + 0.5, z + 0.5)

    def place(self, item, x, y, z):
        self.command(f"equip {item}")
        self.face(x + 0.5, y, z + 0.5)
        self.do(Action(USE))
        assert self.truth.block_at(x, y, z) == item

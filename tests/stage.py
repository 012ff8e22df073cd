"""Small scenes, and a way to run chosen options in them."""

from dataclasses import replace

import gymnasium as gym

import hewer
from hewer.core.action import NOOP, USE, Action
from hewer.core.roles import Planner
from hewer.eval.verdicts import verdict
from hewer.wrappers import ActionDelay

MODES = ["state", "visible"]


def box(a, b, block):
    return {"from": list(a), "to": list(b), "block": block}


def at(cell, block):
    return box(cell, cell, block)


def meadow(half=40):
    return [
        box((-half, 40, -half), (half, 40, half), "bedrock"),
        box((-half, 41, -half), (half, 59, half), "stone"),
        box((-half, 60, -half), (half, 62, half), "dirt"),
        box((-half, 63, -half), (half, 63, half), "grass_block"),
    ]


def tree(x, z, height=5, wood="oak"):
    top = 63 + height
    return [
        box((x - 2, top - 2, z - 2), (x + 2, top - 1, z + 2), f"{wood}_leaves"),
        box((x - 1, top, z - 1), (x + 1, top + 1, z + 1), f"{wood}_leaves"),
        box((x, 64, z), (x, top, z), f"{wood}_log"),
    ]


class Listed(Planner):
    """Asks for the given options in turn."""

    def __init__(self, options):
        self.todo = list(options)

    def decide(self, now, last):
        return self.todo.pop(0) if self.todo else None


class Play:
    """Runs options to their end. `mission` overrides fields of the Sandbox's mission; the rest goes to reset."""

    def __init__(
        self, options, scene, obs="state", safety=None, delay=0, mission=None, controller="scripted", seed=0, **setup
    ):
        self.env = gym.make("hewer/Sandbox-v0", obs=obs)
        self.env = ActionDelay(self.env, delay) if delay else self.env
        self.truth = self.env.unwrapped.truth
        self.agent = hewer.make_agent(
            self.env.observation_space,
            self.env.action_space,
            planner=Listed(options) if isinstance(options, list) else options,
            controller=controller,
            safety={"delay": delay, **(safety or {})},
            clock=setup.pop("clock", "paused"),
        )
        self.obs, info = self.env.reset(seed=seed, options={"scene": scene, "pos": [0.5, 64, 0.5], **setup})
        self.agent.reset(replace(info["mission"], **(mission or {})))
        self.removed, self.first_hit, self.checked = [], None, 0

    def step(self):
        self.action = self.agent.act(self.obs)
        for decision in self.agent.decisions[self.checked :]:
            assert decision["status"] != "succeeded" or verdict(decision["claim"], self.truth) is not False, decision
            self.checked += 1
        self.obs, _, dead, _, _ = self.env.step(self.action)
        if self.truth.removed:
            self.removed.append(self.truth.removed)
        if self.first_hit is None and self.truth.damage_taken:
            self.first_hit = self.truth.tick
        return dead

    def pour(self, ticks):
        """Before the agent starts, empty the bucket in hand and let the water run. A scene's own water lies still."""
        for action in (Action(USE), *[NOOP] * ticks):
            self.obs, *_ = self.env.step(self.agent.codec.encode(action))
        assert "bucket" in self.truth.inventory
        return self

    def run(self, ticks=20_000):
        for _ in range(ticks):
            if self.agent.done or self.step():
                break
        return self

    @property
    def endings(self):
        return [(d["status"], d["reason"]) for d in self.agent.decisions if d["source"] == "planner"]

    @property
    def succeeded(self):
        endings = [ending for ending in self.endings if ending[0] != "interrupted"]
        assert self.agent.stop_reason == "finished", (self.agent.stop_reason, self.agent.caption, self.endings)
        assert all(status == "succeeded" for status, _ in endings), self.endings
        return bool(endings)

    @property
    def failure(self):
        status, reason = self.endings[-1]
        assert status == "failed", self.endings
        return reason

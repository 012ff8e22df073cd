"""A player in a task that is written as data, on a small field."""

import gymnasium as gym

from hewer.core.action import USE, Action
from tests.envs.kit import Player, scene

NOT_YET = {"holds": "diamond_boots"}


def make(task, **settings):
    return gym.make("hewer/Task-v0", task=task, obs="state", **settings)


def definition(success, *boxes, inventory=None, start=None, **keys):
    options = scene(*boxes, inventory=inventory or {}) | (start or {})
    return {"goal": "Do it.", "start": options, "success": success, **keys}


class Judged(Player):
    def __init__(self, success, *boxes, **keys):
        super().__init__(make(definition(success, *boxes, **keys)))

    @property
    def won(self):
        return self.info["success"]

    def put(self, item, x, y, z, against=(0, -1, 0)):
        """Place a block against its neighbour on one side."""
        self.command(f"equip {item}")
        self.face(*(at + 0.5 + side / 2 for at, side in zip((x, y, z), against, strict=True)))
        self.do(Action(USE))
        self.do(ticks=4)

    def use(self, x, y, z):
        self.face(x, y, z)
        self.do(Action(USE))
        self.do(ticks=4)


class Watched(Judged):
    """Follows a condition without ending the episode when it holds."""

    def __init__(self, condition, *boxes, **keys):
        super().__init__({"all": [condition, NOT_YET]}, *boxes, **keys)

    @property
    def holds(self):
        return self.info["conditions"][1] == "T"

    @property
    def count(self):
        return self.env.unwrapped.episode.task._judge.definition.success.of[0].value

"""Controllers that a study can name by their import path."""

import os
import time
from pathlib import Path

from hewer.core.action import FORWARD, Action
from hewer.core.roles import Controller


class Walker(Controller):
    name = "walker"

    def __init__(self, turn_at=None, trouble=None, marks=None):
        self.turn_at, self.trouble, self.marks = turn_at, trouble, marks

    def reset(self, mission):
        self.seed = mission.seed

    def act(self, now):
        if now.tick == 3 and self.marks:
            with Path(self.marks).open("a") as file:
                print(self.seed, file=file)
        if now.tick == 3 and self.trouble == "throw":
            raise RuntimeError("<script>alert(1)</script>")
        if now.tick == 3 and self.trouble == "exit":
            os._exit(7)
        if now.tick == 3 and self.trouble == "exit once" and not (died := Path(f"{self.marks}.died")).exists():
            died.touch()
            os._exit(7)
        if now.tick == 3 and self.trouble == "dawdle":
            time.sleep(0.3)
        return Action(FORWARD, 0, 10.0 * (now.tick == self.turn_at))


def walker(**settings):
    return {"agent.controller": {"kind": f"{__name__}:Walker", **settings}}

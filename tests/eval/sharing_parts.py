"""A user's planners that keep nothing outside their objects, so that their episodes may share a process."""

import os
import random
import re
from pathlib import Path

from hewer.core.options import Collect
from hewer.core.roles import Planner
from hewer.planners.llm.planner import LLMPlanner


class Troubled(LLMPlanner):
    """Meets some trouble in one world, once its model has answered."""

    def __init__(self, url, trouble="none", world=-1):
        super().__init__(base_url=url, model="m", budget={"calls": 2})
        self.trouble, self.world = trouble, world

    def reset(self, mission):
        super().reset(mission)
        self.seed = mission.seed
        random.seed(mission.seed)

    def decide(self, now, last):
        option = super().decide(now, last)
        if self.seed == self.world:
            getattr(self, self.trouble)()
        return option

    def die(self):
        os._exit(3)

    def hold_the_gil(self):
        re.fullmatch("(a+)+b", "a" * 80)

    def read(self):
        Path(os.environ["NOTES"]).read_text()

    def metrics(self):
        return super().metrics() | {"process": os.getpid(), "draw": random.random()}


class TroubledChopper(Planner):
    """Meets some trouble in one world, a few seconds into it."""

    def __init__(self, trouble="none", world=-1):
        self.trouble, self.world = trouble, world

    def reset(self, mission):
        self.seed = mission.seed

    def decide(self, now, last):
        return Collect("log", 64)

    def interrupt_reason(self, now, running):
        if self.seed == self.world and now.tick >= 40:
            getattr(self, self.trouble)()

    def throw(self):
        raise ValueError("trouble")

    def spin(self):
        while True:
            pass

    def die(self):
        os._exit(3)

    def metrics(self):
        return {"process": os.getpid()}

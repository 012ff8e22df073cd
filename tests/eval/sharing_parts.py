"""A user's planner that keeps nothing outside its objects, so that its episodes may share a process."""

import os
import random
import re
from pathlib import Path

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

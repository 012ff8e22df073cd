"""A task of your own: cut a few logs and bring them home.

From this folder:  hewer run sandbox --set env.id=my_task:FetchLogs --set agent.planner=rules
"""

import math
from dataclasses import dataclass
from typing import Annotated, Any

import hewer
from hewer import Task, Truth, state_field
from hewer.core import rules
from hewer.core.settings import between


@hewer.register_task
@dataclass
class FetchLogs(Task):
    """Cut logs, and be home with them. Each log that is cut pays 1, and success pays 10."""

    # Fields are settings: gym.make("hewer/FetchLogs-v0", logs=3), or env.logs in a config.
    logs: Annotated[int, between(1, 64)] = 2
    max_ticks: int | None = 2_000

    # The judge's memory. It starts afresh in each episode, and snapshots keep it.
    home: tuple[float, float, float] = state_field((0.0, 0.0, 0.0))
    cut: int = state_field(0)

    wooded = True  # start in a forest

    def options(self) -> dict[str, Any]:
        return {"inventory": {"stone_axe": 1}}

    def begin(self, truth: Truth, land: Any, random: Any) -> dict[str, Any]:
        self.home = truth.pos
        # This is all that the agent is told. The rule planner reads `items` and `target`; a model reads `text`.
        return {"text": f"Cut {self.logs} logs and bring them home.", "items": {"log": self.logs}, "target": self.home}

    def judge(self, truth: Truth) -> float:
        reward = 0.0
        if truth.removed and truth.removed[1] in rules.GROUPS["log"] and self.cut < self.logs:
            self.cut += 1
            reward += 1
        holds_them = self.cut >= self.logs and rules.count(truth.inventory, "log") >= self.logs
        self.success = holds_them and math.dist(truth.pos, self.home) <= 2
        return reward + 10 if self.success else reward

    def info(self) -> dict[str, Any]:
        return {"success": self.success, "cut": self.cut}

"""Harvest: fetch logs from far away, touch nothing near home, and come back."""

import math
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from hewer.core import rules
from hewer.core.errors import whole
from hewer.core.geometry import Cell, Vec
from hewer.core.settings import between
from hewer.envs.tasks.base import Reward, Task, TimeLimit, Tolerance, state_field
from hewer.envs.tasks.obtain import most_carried
from hewer.world.chunks.chunk_store import ChunkStore
from hewer.world.truth import Truth

DUSK = 12_000


@dataclass
class Harvest(Task):
    """Be home and alive with more logs, having removed no protected block. Each new log pays 1.

    Args:
        logs: How many new logs to bring, cut from trees outside the radius.
        start_logs: How many logs the player starts with.
        protect_radius: Blocks this near to home are protected. So are those of generated structures, anywhere.
        within: How near to home the player must end.
        success_reward: What success pays.
    """

    max_ticks: TimeLimit = 24_000
    logs: Annotated[int, between(1, most_carried("log"))] = 32
    start_logs: Annotated[int, between(0, most_carried("log") - 1)] = 5
    protect_radius: Annotated[float, between(0, 100_000)] = 128.0
    within: Tolerance = 2.0
    success_reward: Reward = 100.0

    home: Vec = state_field((0.0, 0.0, 0.0))
    held_at_start: int = state_field(0)
    cut: int = state_field(0)
    """Logs cut from trees outside the radius, whether or not they were picked up."""
    new_logs: int = state_field(0)
    most_new: int = state_field(0)
    protected_removed: int = state_field(0)
    placed: dict[str, bool] = state_field({})
    """The cells that hold a block which the player put there."""

    def __post_init__(self) -> None:
        super().__post_init__()
        whole("logs", self.logs, 1, most_carried("log") - self.start_logs)

    def options(self) -> dict[str, Any]:
        time = DUSK if self.mobs and self.time is None else self.time
        return {"time": time, "inventory": {"oak_log": self.start_logs}}

    def begin(self, truth: Truth, land: ChunkStore, random: np.random.Generator) -> dict[str, Any]:
        self.home = truth.pos
        self.held_at_start = rules.count(truth.inventory, "log")
        return {
            "text": f"Cut {self.logs} logs from trees more than {self.protect_radius:g} blocks from home, and bring "
            "them home. Remove no block nearer than that, and leave built structures standing.",
            "items": {"log": self.held_at_start + self.logs},
            "target": self.home,
            "within": self.within,
            "protect_radius": self.protect_radius,
        }

    def judge(self, truth: Truth) -> float:
        if removed := truth.removed:
            self._note_removal(truth, *removed)
        if placed := truth.placed:
            self.placed[str(placed[0])] = True
        gained = rules.count(truth.inventory, "log") - self.held_at_start
        self.new_logs = max(min(gained, self.cut), 0)
        reward = max(min(self.new_logs, self.logs) - self.most_new, 0)
        self.most_new += reward
        only_needs_home = self.new_logs >= self.logs and not self.protected_removed
        self._watch_if(only_needs_home, Harvest)
        self.success = only_needs_home and truth.health > 0 and math.dist(truth.pos, self.home) <= self.within
        return reward + (self.success_reward if self.success else 0.0)

    def _note_removal(self, truth: Truth, cell: Cell, block: str) -> None:
        own = self.placed.pop(str(cell), False)
        apart = math.hypot(cell[0] + 0.5 - self.home[0], cell[2] + 0.5 - self.home[2])
        if 0 < self.protect_radius >= apart or (not own and truth.built_at(*cell) == block):
            self.protected_removed += 1
        elif not own and block in rules.GROUPS["log"]:
            self.cut += 1

    def info(self) -> dict[str, Any]:
        return {
            "success": self.success,
            "acquired": self.most_new >= self.logs,
            "new_logs": self.new_logs,
            "protected_removed": self.protected_removed,
        }

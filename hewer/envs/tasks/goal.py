"""A goal in plain words."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from hewer.core import rules
from hewer.core.errors import HewerError, whole
from hewer.core.geometry import Vec
from hewer.core.names import nearest_item
from hewer.core.sources import needs_monsters, obtainable
from hewer.envs.tasks.base import Task, TimeLimit, state_field
from hewer.envs.tasks.goal_parser import Reading, Stage, read
from hewer.envs.tasks.obtain import Count, most_carried
from hewer.world.chunks.chunk_store import ChunkStore
from hewer.world.truth import Truth

MAX_GOAL = 2000
_WITHIN = 2.0


@dataclass
class Goal(Task):
    """Do what `goal` says, for a reward of 1.

    The judge checks `items` and `return_home`, or else what it can read in the words. If it cannot read them exactly,
    the episode never succeeds, `info["judged_as"]` is None, and the mission's `unread` has the words.

    Args:
        mobs: Whether hostile mobs spawn. By default they do only if an item cannot be had without them.
        goal: The words that the agent is given.
        items: The items to hold and their counts, which the judge checks in place of the words.
        return_home: Whether the player must also end at home.
    """

    max_ticks: TimeLimit = 24_000
    mobs: bool = None  # type: ignore[assignment]
    goal: str = "Make a stone pickaxe, then come home."
    items: Mapping[str, Count] | None = None
    return_home: bool = False

    home: Vec = state_field((0.0, 0.0, 0.0))
    passed: int = state_field(0)
    unread: str = state_field("")

    def __post_init__(self) -> None:
        if not 0 < len(self.goal.strip()) <= MAX_GOAL:
            raise HewerError(f"a goal is 1 to {MAX_GOAL:,} characters of text, not {self.goal!r:.40}")
        self.goal = " ".join(self.goal.split())
        if self.items:
            stated = {"items": {nearest_item(item): n for item, n in self.items.items()}, "home": False}
            reading = Reading([stated], [], "")
        else:
            reading = read(self.goal)
        self._stages, self._wishes, self.unread = reading
        if self.return_home and self._stages:
            self._stages[-1]["home"] = True
        self._wanted: dict[str, int] = {}
        for item, n in (entry for stage in self._stages for entry in stage["items"].items()):
            if obtainable().isdisjoint(rules.members(item)):
                raise HewerError(f"{item} cannot be obtained in survival in this world")
            self._wanted[item] = max(whole(f"the count of {item}", n, 1, most_carried(item)), self._wanted.get(item, 0))
        self.mobs = any(map(needs_monsters, self._wanted)) if self.mobs is None else self.mobs
        self._judged_as = ", then ".join(map(_told, self._stages)) or None
        super().__post_init__()

    def begin(self, truth: Truth, land: ChunkStore, random: np.random.Generator) -> dict[str, Any]:
        self.home = truth.pos
        for wish in self._wishes:
            if wish.spoiled_by(held := rules.count(truth.inventory, wish.item)):
                self.unread = f"{wish.words}, by a player who starts with {held}"
        if self.unread:
            return {"text": self.goal, "within": _WITHIN, "unread": self.unread}
        target = self.home if any(stage["home"] for stage in self._stages) else None
        return {"text": self.goal, "items": dict(self._wanted), "target": target, "within": _WITHIN}

    def judge(self, truth: Truth) -> float:
        self._watch_if(False, Goal)
        inventory = truth.inventory
        if self.unread:
            return 0.0
        for stage in self._stages[self.passed :]:
            if any(rules.count(inventory, item) < n for item, n in stage["items"].items()):
                break
            # What was fetched must still be held on coming home.
            brought = (stage["items"] or self._stages[self.passed - 1]["items"]) if self.passed else {}
            away = math.dist(truth.pos, self.home) > _WITHIN
            if stage["home"] and (away or any(rules.count(inventory, item) < n for item, n in brought.items())):
                self.watching = True
                break
            self.passed += 1
        self.success = 0 < len(self._stages) == self.passed
        return float(self.success and truth.health > 0)

    def info(self) -> dict[str, Any]:
        return {"success": self.success, "judged_as": None if self.unread else self._judged_as}


def _told(stage: Stage) -> str:
    held = " and ".join(f"{n} {item}" for item, n in stage["items"].items())
    if not held:
        return "be at home"
    return f"hold {held} at home" if stage["home"] else f"hold {held}"

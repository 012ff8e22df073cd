"""A goal in plain words."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from hewer.core.errors import HewerError
from hewer.envs.tasks.conditions.base import Scope
from hewer.envs.tasks.data_task import DataTask
from hewer.envs.tasks.definition import Definition
from hewer.envs.tasks.goals.compiler import MAX_GOAL, Reading, read_goal, stated_goal
from hewer.envs.tasks.goals.explanation import shortened, start_reading
from hewer.envs.tasks.judge import Judge
from hewer.envs.tasks.obtain import Count
from hewer.world.chunks.chunk_store import ChunkStore
from hewer.world.truth import Truth


@dataclass
class Goal(DataTask):
    """Do what `goal` says, for a reward of 1.

    The judge checks `items` and `return_home`, or else what it reads in the words. If it cannot read them exactly, or
    they hold at the reset, the episode never succeeds. Then `info["judged_as"]` is None, and the mission's `unread`
    says why.

    Args:
        max_ticks: The time limit, or None for no limit. By default it is 24,000, unless the words set or need another.
        mobs: Whether hostile mobs spawn. By default they do only if the goal needs them.
        time: The time of day at the start, in place of any that the words give.
        goal: The words that the agent is given.
        items: The items to hold and their counts, which the judge checks in place of the words.
        return_home: Whether the player must also end at home.
    """

    task: Any = field(default=None, init=False)
    goal: str = "Make a stone pickaxe, then come home."
    items: Mapping[str, Count] | None = None
    return_home: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.goal, str) or not 0 < len(self.goal.strip()) <= MAX_GOAL:
            raise HewerError(f"a goal is 1 to {MAX_GOAL:,} characters of text, not {self.goal!r:.40}")
        self.goal = " ".join(self.goal.split())
        self._proofs = True
        self.task = {"goal": self.goal, "impossible": True}  # until the words have been read
        super().__post_init__()
        self._adopt(self._read())

    def _read(self, **world: Any) -> Reading:
        if self.items:
            return stated_goal(self.items, self.return_home)
        return read_goal(self.goal, return_home=self.return_home, proofs=self._proofs, **world)

    def _adopt(self, reading: Reading, truth: Truth | None = None, skip: int = 0) -> Reading:
        """Take a reading as the definition. Returns it, or an unread one if it is past the limits of a task."""
        try:
            definition = None if reading.unread else Definition.read(reading.definition(self.goal, skip))
        except HewerError as error:
            definition = None
            reading = Reading(unread=f"{self.goal} ({str(error).rpartition(': ')[2]})")
        definition = definition or Definition(self.goal)
        if truth:  # the world has been made, so its settings stand
            definition = replace(definition, mobs=self.mobs, time=self.time, max_ticks=self.max_ticks)
        self._take(definition)
        told = shortened(definition.reading()) + start_reading(reading.start, truth)
        self._info["judged_as"] = None if reading.unread else told
        return reading

    def fit_to(self, events: frozenset[str]) -> None:
        """A real game does not report crafting, so there an item that is to be made need only be held."""
        self._proofs = events >= {"crafted", "smelted"}
        self._adopt(self._read())

    def begin(self, truth: Truth, land: ChunkStore, random: np.random.Generator) -> dict[str, Any]:
        reading = self._adopt(self._read(held=truth.inventory, level=math.floor(truth.pos[1] + 0.25)), truth)
        super().begin(truth, land, random)
        judge = self._begun()
        if not self.items and (judge.is_won or judge.broken_rule(self.definition)):
            why = "it holds" if judge.is_won else "its rule is broken"
            reading = self._adopt(Reading(unread=f"{self.goal} ({why} at the start)"), truth)
            super().begin(truth, land, random)
        target = truth.pos if reading.home else None
        told = {"items": reading.items, "target": target, "survive": reading.survive, "unread": reading.unread}
        return {"text": self.goal, **told}

    def judge(self, truth: Truth) -> float:
        self._resume_stages()
        reward = super().judge(truth)
        self._watch_if(False, Goal)
        return reward

    def briefing(self) -> dict[str, Any] | None:  # type: ignore[override]
        self._resume_stages()
        return super().briefing() if self.definition.success else None

    def dump_memory(self) -> dict[str, Any]:
        """The definition is kept, so that a snapshot is judged as it was begun, however the grammar grows."""
        self._resume_stages()
        memory = super().dump_memory() | {"judged_as": self._info["judged_as"]}
        return memory | ({"definition": self.definition.to_dict(), "facts": {}} if self.definition.success else {})

    def load_memory(self, memory: dict[str, Any]) -> None:
        self._take(Definition(self.goal))
        super().load_memory(memory)
        self._info["judged_as"] = memory["judged_as"]

    def _resume_stages(self) -> None:
        """The first release stored only `home` and how many stages had been `passed`, and judged only what was held."""
        if "passed" in vars(self):
            home = tuple(vars(self).pop("home"))
            self._proofs = False
            self._adopt(self._read(held={}), skip=vars(self).pop("passed"))
            self._judge = Judge(self.definition, Scope(home, home, {}), None)

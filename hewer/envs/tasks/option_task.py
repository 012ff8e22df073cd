"""A task that is one option, for training a controller: a start is drawn, and the option's own test is the judge."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from random import Random
from typing import Any, Self

import numpy as np

from hewer.core.errors import HewerError
from hewer.core.geometry import Cell
from hewer.core.mission import Mission
from hewer.core.options import OPTIONS, Attack, Give, Option, ReturnHome, make_option, option_names
from hewer.core.options.inventory import InventoryOption
from hewer.core.percept import Percept
from hewer.core.registry import is_path
from hewer.envs.tasks.base import Task, TimeLimit
from hewer.envs.tasks.navigate import standing_point
from hewer.envs.tasks.option_starts import draw_option, start_for
from hewer.world.chunks.chunk_store import ChunkStore
from hewer.world.truth import Truth

_WOKEN_BY_EVENTS = (InventoryOption.success_test, Attack.success_test)
"""The tests that can change only when the player's items do, or it kills something."""


def _plain(entry: Any) -> str | dict[str, Any]:
    """An entry of `option`, checked: a registered name, or an option's mapping."""
    if isinstance(entry, Option):
        entry = entry.to_dict()
    if isinstance(entry, Mapping):
        return make_option(entry).to_dict()
    if isinstance(entry, type) or is_path(entry):
        OPTIONS.register(kind := OPTIONS.class_in(entry))
        return f"{kind.__module__}:{kind.__qualname__}" if is_path(entry) else kind.name
    return OPTIONS.registered_name(entry)


def _name_of(entry: str | Mapping[str, Any]) -> str:
    if isinstance(entry, Mapping):
        return entry["option"]
    return OPTIONS.class_in(entry).name if is_path(entry) else entry


def _shifted(option: Option, origin: Cell) -> Option:
    """The option, with its coordinates counted from a cell."""
    request = option.to_dict()
    for axis, offset in zip("xyz", origin, strict=True):
        if request.get(axis) is not None:
            request[axis] += offset
    if "cells" in request:
        request["cells"] = [[x + origin[0], y + origin[1], z + origin[2], block] for x, y, z, block in request["cells"]]
    return make_option(request)


@dataclass
class OptionTask(Task):
    """Do one option. It pays 1 when the option's test passes and the world bears it out.

    Args:
        option: An option's name, whose arguments are then drawn for each episode; or an option, or its mapping, whose
            coordinates count from the player's start; or a list of these, of which each episode draws one.
    """

    max_ticks: TimeLimit = 600
    option: Any = "collect"

    name = "Option"
    animals = False
    wooded = True

    def __post_init__(self) -> None:
        super().__post_init__()
        entries = self.option if isinstance(self.option, list | tuple) else [self.option]
        if not entries:
            raise HewerError("option is an empty list; name one, such as collect")
        self.option = [_plain(entry) for entry in entries]
        option_names(self.names)
        self.running: Option | None = None
        """The episode's option, once one has been drawn."""
        self._start: dict[str, Any] = {}

    @property
    def names(self) -> list[str]:
        """The names of the options that an episode may draw."""
        return list(dict.fromkeys(map(_name_of, self.option)))

    def draw(self, random: Random) -> tuple[Option, dict[str, Any]]:
        """An episode's option and reset options. Override this to make starts of your own."""
        entry = random.choice(self.option)
        option = make_option(entry) if isinstance(entry, Mapping) else draw_option(_name_of(entry), random)
        return option, start_for(option, random)

    @property
    def varies(self) -> bool:
        return True

    @property
    def players(self) -> int:  # type: ignore[override]
        return 2 if Give.name in self.names else 1

    @property
    def impossible(self) -> bool:  # type: ignore[override]
        return bool(self.running and self.running.ends_episode)

    def for_seed(self, seed: int) -> Self:
        task = self.fresh()
        task.running, task._start = self.draw(Random(f"option {seed}"))
        return task

    def attach(self, observe: Callable[[], dict[str, np.ndarray]]) -> None:
        self._observe = observe

    def options(self) -> dict[str, Any]:
        return {"time": self.time} | self._start

    def begin(self, truth: Truth, land: ChunkStore, random: np.random.Generator) -> dict[str, Any]:
        assert self.running is not None
        x, y, z = map(math.floor, truth.pos)
        option = _shifted(self.running, (x, y, z))
        home = truth.pos
        if isinstance(option, ReturnHome):
            home = standing_point(land, truth.pos, random.uniform(8, 24), random)
        self._take_up(option, self._observe(), home, truth.tick)
        if reason := option.failed_precondition(self.first, self._mission):
            raise HewerError(f"{option} cannot start: {reason}; give the env a start= that has what it needs")
        budget = option.budget(self.first, self._mission)
        self.max_ticks = min(self.max_ticks or budget, budget)
        return {"text": json.dumps(option.to_dict()), "home": home}

    def _take_up(self, option: Option, first: dict[str, np.ndarray], home: Any, tick: int) -> None:
        self.running = option
        self.first = self._latest = Percept(first)
        self._first_tick = tick
        self._mission = Mission(self.name, "", home, mobs=self.mobs)
        self._test = option.success_test(self.first, self._mission)
        self._claim = option.claim(self.first, self._mission)
        self._watch_if(type(option).success_test not in _WOKEN_BY_EVENTS, OptionTask)

    def judge(self, truth: Truth) -> float:
        self._latest = Percept(self._observe(), self._latest)
        self._latest.tick = truth.tick - self._first_tick
        passed = self._test(self._latest) and truth.health > 0
        self.success = passed and (self._claim is None or self._claim.check(truth))
        return float(self.success)

    def dump_memory(self) -> dict[str, Any]:
        """A test is a function, so it is made again from the first observation."""
        assert self.running is not None
        return {
            "option": self.running.to_dict(),
            "first": dict(self.first.obs),
            "home": self._mission.home,
            "tick": self._first_tick,
            "success": self.success,
        }

    def load_memory(self, memory: dict[str, Any]) -> None:
        self._take_up(make_option(memory["option"]), memory["first"], memory["home"], memory["tick"])
        self.success = memory["success"]

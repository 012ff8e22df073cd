"""`check_task` passes the built-in tasks, and names each planted mistake."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np
import pytest

import hewer
from hewer.envs.tasks import Task, state_field
from hewer.testing.tasks import check_task

BUILT_IN = [name for name, path in hewer.core.registry.TASKS.paths().items() if path.startswith("hewer.")]


@pytest.mark.parametrize("task", [*BUILT_IN, {"kind": "Navigate", "dense": True, "max_ticks": 90}], ids=str)
def test_a_built_in_task_passes(task):
    check_task(task)


class Walk(Task):
    def begin(self, truth, land, random):
        self.home = truth.pos
        return {"text": "Walk."}

    def judge(self, truth):
        return math.dist(truth.pos, self.home)


class GlobalChance(Walk):
    def judge(self, truth):
        return np.random.random()


class Asleep(Walk):
    def judge(self, truth):
        self.watching = False
        return super().judge(truth)


class AlreadyWon(Walk):
    def judge(self, truth):
        self.success = truth.health > 0


class MemoryOnTheClass(Walk):
    def begin(self, truth, land, random):
        MemoryOnTheClass.home = truth.pos
        return {"text": "Walk."}


class Unstorable(Walk):
    trail: deque = state_field(deque())


class StateAsSetting(Walk):
    ticks: int = 0

    def judge(self, truth):
        self.ticks += 1


@dataclass
class VagueSetting(Walk):
    corner: object = (1, 2)


@dataclass
class WrongDefault(Walk):
    distance: int = 2.5


class NoSuccess(Walk):
    def info(self):
        return {}


class OddInfo(Walk):
    def info(self):
        return {"success": False, "seen": {1}}


class NotANumber(Walk):
    def judge(self, truth):
        return math.inf


class Typo(Walk):
    def judge(self, truth):
        return truth.position


class NoSuchItem(Task):
    def begin(self, truth, land, random):
        return {"text": "Get it.", "items": {"dimond": 1}}


def test_the_task_that_the_mistakes_are_planted_in_passes():
    check_task(Walk)


@pytest.mark.parametrize(
    ("task", "told"),
    [
        (GlobalChance, "same seed and actions.*`random`"),
        (Asleep, "leave `watching` true"),
        (AlreadyWon, "won without doing anything"),
        (MemoryOnTheClass, "after a restore.*not on the class"),
        (Unstorable, "trail held a deque"),
        (StateAsSetting, "ticks changed.*state_field"),
        (VagueSetting, "corner.*comes back from JSON"),
        (WrongDefault, "distance must"),
        (NoSuccess, "the key 'success'"),
        (OddInfo, "'seen'.*must be JSON"),
        (NotANumber, "finite"),
        (Typo, r"position.*test_check_task.py, line \d+"),
        (NoSuchItem, "did you mean 'diamond'"),
        ("Treechopp", "did you mean 'Treechop'"),
    ],
)
def test_a_mistake_is_named_in_one_line(task, told):
    with pytest.raises(AssertionError, match=told) as caught:
        check_task(task)
    assert "\n" not in str(caught.value)

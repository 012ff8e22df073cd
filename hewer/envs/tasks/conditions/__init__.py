"""The language of conditions in which a task's file says what wins and what loses. Each condition is one class."""

from hewer.envs.tasks.conditions import events, logic, player, position, shapes, timing, world
from hewer.envs.tasks.conditions.base import CONDITIONS, Condition

__all__ = ["CONDITIONS", "Condition", "events", "logic", "player", "position", "shapes", "timing", "world"]

"""Follows one episode of a task that is written as data, and gives the verdict, the progress and the rewards."""

from typing import Any

from hewer.envs.tasks.conditions import Condition
from hewer.envs.tasks.conditions.base import Scope
from hewer.envs.tasks.conditions.ledger import Ledger
from hewer.envs.tasks.conditions.logic import AnyOf
from hewer.envs.tasks.conditions.moment import Moment
from hewer.envs.tasks.definition import Definition
from hewer.world.truth import Truth

ALMOST = 0.99
"""The most progress that an episode has without being won."""
_MEMORY = ("progress", "_first_share", "_best", "_unpaid")


class Judge:
    """The conditions of one episode, with their memory.

    Args:
        definition: The task.
        scope: What its relative places and its names mean in this episode.
        last_tick: The tick on which the time limit falls, if there is one.
    """

    def __init__(self, definition: Definition, scope: Scope, last_tick: int | None) -> None:
        self.definition = definition.resolved(scope)
        self.scope = scope
        self.last_tick = last_tick
        self.progress = 0.0
        """How much has been done of what there was to do at the reset."""
        self._conditions = [condition for _, condition in self.definition.conditions()]
        self._goal = None if definition.impossible else self.definition.success
        self._ledger = Ledger()
        self._first_share = 0.0
        self._best = 0.0
        self._unpaid = list(range(len(definition.milestones)))

    def begin(self, truth: Truth) -> None:
        """Note how things stand at the reset. A milestone that holds already is never paid."""
        self.update(truth)
        self._first_share = self._goal.progress if self._goal else 0.0
        self._unpaid = [n for n in self._unpaid if not self.definition.milestones[n].when.holds]
        self.progress = 0.0

    def update(self, truth: Truth) -> Moment:
        """Test the conditions. Returns the moment, which says when they next need it."""
        now = Moment(truth, self._ledger, truth.tick == self.last_tick)
        now.wake_at(self.last_tick or 0)
        if self.definition.never:
            self.definition.never.update(now)
        for n in self._unpaid:
            self.definition.milestones[n].when.update(now)
        if self._goal:
            self._goal.update(now)
            if self._first_share < 1:
                gained = (self._goal.progress - self._first_share) / (1 - self._first_share)
                self.progress = round(min(max(gained, 0.0), ALMOST), 6)
        return now

    @property
    def is_won(self) -> bool:
        """Whether `success` holds. In an impossible task it never does."""
        return self._goal is not None and self._goal.holds

    def broken_rule(self, as_written: Definition) -> str:
        """The reading of the part of `never` that holds, or nothing."""
        rule = self.definition.never
        written = as_written.never
        if not (rule and written and rule.holds):
            return ""
        return _culprit(rule, written).reading()

    def pay(self, won: bool) -> float:
        """The reward for the latest tick. Only progress beyond the best so far pays, and a milestone pays once."""
        definition = self.definition
        best = 1.0 if won else max(self._best, self.progress)
        reward = (best - self._best) * definition.progress_reward
        self._best = best
        for n in [n for n in self._unpaid if definition.milestones[n].when.holds]:
            reward += definition.milestones[n].reward
            self._unpaid.remove(n)
        return reward + definition.success_reward if won else reward

    def marks(self) -> str:
        """A `T` or an `F` for each condition, in the order of `Definition.conditions`."""
        return "".join(["T" if condition.holds else "F" for condition in self._conditions])

    def state_dict(self) -> dict[str, Any]:
        """All of its memory."""
        return {
            "conditions": [condition.memory() for condition in self._conditions],
            "ledger": self._ledger.state_dict(),
            "totals": [getattr(self, name) for name in _MEMORY],
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Take up what `state_dict` gave."""
        for condition, memory in zip(self._conditions, state["conditions"], strict=True):
            for name in condition.memory():
                setattr(condition, name, memory[name])
        self._ledger.load_state_dict(state["ledger"])
        for name, value in zip(_MEMORY, state["totals"], strict=True):
            setattr(self, name, value)


def _culprit(rule: Condition, written: Condition) -> Condition:
    if not isinstance(rule, AnyOf):
        return written
    return next(_culprit(part, same) for part, same in zip(rule.parts, written.parts, strict=True) if part.holds)

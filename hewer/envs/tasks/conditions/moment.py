"""One tick, as conditions see it."""

import math
from typing import Any

from hewer.core.geometry import Cell, Vec
from hewer.envs.tasks.base import ANYWHERE, NEVER
from hewer.envs.tasks.conditions.ledger import Ledger
from hewer.world.truth import Entity, Truth

STEPS = 10
"""Progress through a distance or a wait moves in this many steps, so that the judge can sleep between them."""
_ROUNDING = 1e-9


class Moment:
    """The world after a tick, read once for all the conditions.

    The judge sleeps until there is an event, a block changes or the player's items do. A condition that can change in
    any other way must say when, with `watch` or a `wake` method, each time that it is tested.

    Args:
        truth: The judged player and its world.
        ledger: The blocks that players have placed. This brings it up to date.
        is_last: Whether the time limit falls on this tick.
    """

    def __init__(self, truth: Truth, ledger: Ledger, is_last: bool) -> None:
        self.truth = truth
        self.tick = truth.tick
        self.is_last = is_last
        self.changed = truth.changed
        self.ledger = ledger
        self.events = ledger.follow(truth, truth.events, self.changed)
        self.due = NEVER
        self.ball = ANYWHERE
        self.watched: dict[str, Any] = {}
        self.pos = truth.pos
        self.slots_key = truth.slots_key
        self._inventory: dict[str, int] | None = None
        self._entities: list[Entity] | None = None

    @property
    def inventory(self) -> dict[str, int]:
        if self._inventory is None:
            self._inventory = self.truth.inventory
        return self._inventory

    def still_stands(self) -> bool:
        """On a later tick: whether every answer is sure to be the same.

        A real game's judge is asked on every tick, and most of those change nothing.
        """
        truth = self.truth
        if truth.is_eventful or truth.tick >= self.due or truth.slots_key != self.slots_key:
            return False
        if any(getattr(truth, name) != value for name, value in self.watched.items()):
            return False
        return self.ball is ANYWHERE or math.dist(self.ball[:3], truth.pos) < self.ball[3]

    def mobs(self, kinds: frozenset[str]) -> list[Entity]:
        """The living mobs of some kinds. Mobs move, so the judge is woken on the next tick."""
        self.wake_at(self.tick + 1)
        if self._entities is None:
            self._entities = self.truth.entities
        return [entity for entity in self._entities if entity.type in kinds and entity.health > 0]

    def touched(self, low: Cell, high: Cell, margin: int = 0) -> bool:
        """Whether a block has changed, on this tick, in a box or within a margin of it."""
        return any(is_within(cell, low, high, margin) for cell in self.changed)

    def watch(self, name: str) -> Any:
        """A member of `Truth` that `Task.wake_for` may name. The judge is woken when it changes."""
        value = self.watched[name] = getattr(self.truth, name)
        return value

    def wake_at(self, tick: int) -> None:
        """Have the judge run on a later tick."""
        if self.tick < tick < self.due:
            self.due = tick

    def wake_outside(self, centre: Vec, radius: float) -> None:
        """Have the judge run as soon as the player leaves a ball that it is now in."""
        if self.ball is not ANYWHERE:  # only one ball is watched, so take one that lies inside both
            radius = min(radius - math.dist(centre, self.pos), self.ball[3] - math.dist(self.ball[:3], self.pos))
            centre = self.pos
        self.ball = (*centre, max(radius - _ROUNDING, 0.0))

    def wake_beyond(self, distance: float) -> None:
        """Have the judge run as soon as the player is this far from where it is now."""
        self.wake_outside(self.pos, distance)

    def share_waited(self, since: int, ticks: int) -> float:
        """How much of a wait has passed, in whole steps. The judge is woken for the next step."""
        steps = min((self.tick - since) * STEPS // ticks, STEPS)
        if steps < STEPS:
            self.wake_at(since + math.ceil((steps + 1) * ticks / STEPS))
        return steps / STEPS


def is_within(cell: Cell, low: Cell, high: Cell, margin: int = 0) -> bool:
    """Whether a cell is in a box, or within a margin of it."""
    return (
        low[0] - margin <= cell[0] <= high[0] + margin
        and low[1] - margin <= cell[1] <= high[1] + margin
        and low[2] - margin <= cell[2] <= high[2] + margin
    )


def cell_of(feet: Vec) -> Cell:
    """The cell that a body is in. Feet on farmland or a chest are a little below that cell's floor."""
    return math.floor(feet[0]), math.floor(feet[1] + 0.25), math.floor(feet[2])

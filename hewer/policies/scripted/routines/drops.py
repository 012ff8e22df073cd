"""Picking up what has fallen."""

from collections.abc import Callable, Collection
from contextlib import suppress

from hewer.core.action import NOOP
from hewer.core.geometry import Cell
from hewer.core.percept import VisibleEntity
from hewer.policies.scripted import hands
from hewer.policies.scripted.body import Body, Routine, Stuck, centre
from hewer.policies.scripted.navigation import astar
from hewer.policies.scripted.navigation.limits import FREE
from hewer.policies.scripted.navigation.travel import Destination, at_cell, travel

FALL_TICKS = 12
"""The ticks for which to look for a drop."""


class DropTracker:
    """Keeps track of the drops of some items, which under `visible` come and go from view.

    Args:
        body: The player.
        wanted: The items' names, or a test of a dropped item.
    """

    def __init__(self, body: Body, wanted: Collection[str] | Callable[[VisibleEntity], bool]) -> None:
        self.body = body
        self._is_wanted = wanted if callable(wanted) else lambda drop: drop.item in wanted
        self._known: dict[int, VisibleEntity] = {}
        self._tries: dict[int, int] = {}

    def note(self) -> bool:
        """Take in the drops now in view. Returns whether any is worth going for."""
        now = self.body.now
        seen = {drop.id: drop for drop in now.entities if self._is_wanted(drop) and drop.distance < 14}
        if now.masked:
            seen = {key: drop for key, drop in self._known.items() if not self._in_reach(drop)} | seen
        self._known = {key: drop for key, drop in seen.items() if self._tries.get(key, 0) < 4}
        return bool(self._known)

    def _in_reach(self, drop: VisibleEntity) -> bool:
        now = self.body.now
        x, y, z = drop.pos
        return max(abs(x - now.x), abs(z - now.z)) < 1.35 and -0.7 < y - now.y < 2.25

    def lying(self) -> int:
        """How many of the wanted items are known to be on the ground."""
        self.note()
        return sum(drop.amount for drop in self._known.values())

    def pick_up(self) -> Routine[None]:
        """Go for each known drop, nearest first, trying each up to four times."""
        body = self.body
        while self.note():
            drop = min(self._known.values(), key=lambda drop: drop.distance)
            self._tries[drop.id] = self._tries.get(drop.id, 0) + 1
            with suppress(Stuck):
                yield from self._fetch(drop)
            body.state = "picking up"

    def _fetch(self, drop: VisibleEntity) -> Routine[None]:
        body = self.body
        for _ in range(14):  # let it fall, and let its pickup delay run out
            yield body.face(drop.pos) if body.now.masked else NOOP
            before = drop
            self._known = {key: other for key, other in self._known.items() if key != drop.id}
            self.note()
            if drop.id not in self._known and self._in_reach(before):
                return
            drop = self._known.get(drop.id, drop)
            if drop.id in self._known and not self._in_reach(drop) and abs(drop.pos[1] - before.pos[1]) < 0.01:
                break
        x, y, z = drop.pos
        perch = (int(x // 1), int(y // 1) - 1, int(z // 1))
        if y > body.now.y + 2.2 and drop.distance < 6:
            yield from hands.dig(body, perch)  # it is caught in the leaves
            return
        yield from travel(body, Destination(astar.PICK_UP, [drop.pos], patience=150, tunnel=body.surface is not None))
        if not self._in_reach(drop):
            x, _, z = at_cell(body.cell)
            yield from body.stand_at(x, z)


def fetch_drops(body: Body, cell: Cell, item: str) -> Routine[None]:
    """Pick up an item that has just fallen from a cell, breaking and placing nothing on the way."""
    drops = DropTracker(body, [item])
    for _ in range(FALL_TICKS):
        if not drops.note():
            yield body.face(centre(cell)) if body.now.masked else NOOP
    with body.map.limited_to(FREE):
        yield from drops.pick_up()

"""What an option did and changed, gathered tick by tick from the observations."""

import math
from collections import Counter

from hewer.core.geometry import Cell
from hewer.core.percept import Percept
from hewer.text import words

_CELLS_LISTED = 4
_KINDS_LISTED = 12


class _Blocks:
    """Blocks that were dug, or placed: how many of each kind, and the first few cells."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._cells: dict[str, list[Cell]] = {}

    def add(self, state: int, cell: Cell) -> None:
        label = words.LABELS[state]
        self.counts[label] += 1
        if self.counts[label] <= _CELLS_LISTED:
            self._cells.setdefault(label, []).append(cell)

    def __str__(self) -> str:
        kinds = [
            f"{n} {label}" if n > _CELLS_LISTED else f"{label} at {' and '.join(map(str, self._cells[label]))}"
            for label, n in self.counts.items()
        ]
        return words.some(kinds, _KINDS_LISTED)


class Changes:
    """All that has happened to the player since one tick."""

    def __init__(self, start: Percept) -> None:
        self._start = start
        self._now = start
        self._dug = _Blocks()
        self._placed = _Blocks()
        self._killed: list[str] = []
        self._hurt = 0.0

    def observe(self, now: Percept) -> None:
        """Take in the next tick."""
        before = self._now
        if now is before:
            return
        self._now = now
        self._hurt += now.lost
        if (dug := now.last_dig) and dug != before.last_dig:
            self._dug.add(dug.state, dug.cell)
        if (placed := now.last_place) and placed != before.last_place:
            self._placed.add(placed.state, placed.cell)
        if (kill := now.last_kill) and kill != before.last_kill:
            self._killed.append(f"{kill.kind} id {kill.id}")

    @property
    def used_container(self) -> bool:
        """Whether a chest or furnace may have been opened, or its contents have changed."""
        used = self._now.last_use
        opened = used is not None and used != self._start.last_use and used.target in ("chest", "furnace")
        return opened or self._now.container != self._start.container

    def _left_lying(self) -> list[str]:
        """The drops that have come since the start, if the player has dug or killed, and have not been picked up."""
        if not (self._dug.counts or self._killed):
            return []
        old = {entity.id for entity in self._start.entities}
        drops = [entity for entity in self._now.entities if entity.kind == "item" and entity.id not in old]
        return [f"{drop.amount} {drop.item} at {words.cell_of(drop)}" for drop in drops]

    def sentences(self) -> list[str]:
        """One for each kind of change that there has been."""
        start = self._start
        now = self._now
        gained = Counter(now.inventory) - Counter(start.inventory)
        lost = Counter(start.inventory) - Counter(now.inventory)
        moved = math.dist(start.pos, now.pos)
        lying = self._left_lying()
        told = [
            (moved >= 1, f"Moved from {words.feet(start)} to {words.feet(now)}."),
            (self._dug.counts, f"Dug {self._dug}."),
            (self._placed.counts, f"Placed {self._placed}."),
            (self._killed, f"Killed {words.some(self._killed, _KINDS_LISTED)}."),
            (gained, f"Gained {words.counted(gained)}."),
            (lost, f"Parted with {words.counted(lost)}."),
            (lying, f"Not picked up: {words.some(lying, _CELLS_LISTED)}."),
            (self._hurt, f"Took {self._hurt:.3g} damage."),
        ]
        return [sentence for happened, sentence in told if happened]

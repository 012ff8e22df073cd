"""The shared chests and their ledger. All that it knows, some bot has seen."""

from collections import Counter
from typing import Any

from hewer.core import blocks, items
from hewer.core.blocks import UNKNOWN
from hewer.core.geometry import Cell
from hewer.core.percept import Percept
from hewer.core.rules import FOOD, ITEM
from hewer.team.roles import kinds

CATEGORIES = ("building", "metals", "food", "tools", "overflow")
CHEST = blocks.any_of("chest")
_METALS = ("coal", "ore", "ingot", "nugget", "diamond", "emerald", "redstone", "lazuli")


def category_of(item: str) -> str:
    if item in FOOD or item.startswith("wheat") or item.endswith("sapling"):
        return "food"
    if items.TOOL[ITEM[item]] or items.WORN_IN[ITEM[item]] >= 0 or item in ("bow", "arrow", "bucket", "torch"):
        return "tools"
    if item.endswith(_METALS):
        return "metals"
    return "building" if items.PLACES[ITEM[item]] or item == "stick" else "overflow"


class Stash:
    """A ledger of the team's chests, one for each category.

    Args:
        stored: What `stored` returned, to resume from.
    """

    def __init__(self, stored: list[Any] | None = None) -> None:
        self.cells: dict[str, Cell] = {category: tuple(cell) for category, cell, _ in stored or ()}
        self._slots: dict[Cell, list[tuple[str, int]]] = {
            tuple(cell): [(item, n) for item, n in slots] for _, cell, slots in stored or ()
        }
        self._claims: dict[str, tuple[Cell, str, int]] = {}
        self._in_use: dict[str, Cell] = {}

    def stored(self) -> list[Any]:
        return [[category, cell, self._slots[cell]] for category, cell in self.cells.items()]

    @property
    def missing(self) -> list[str]:
        """The categories that have no chest yet."""
        return [category for category in CATEGORIES if category not in self.cells]

    def add_chest(self, cell: Cell) -> None:
        if cell not in self._slots and self.missing:
            self.cells[self.missing[0]] = cell
            self._slots[cell] = []

    def contents(self, cell: Cell | None = None) -> dict[str, int]:
        """What one chest holds, or all of them together."""
        totals: Counter[str] = Counter()
        for slots in self._slots.values() if cell is None else [self._slots.get(cell, [])]:
            for item, n in slots:
                totals[item] += n
        return dict(totals)

    def count(self, name: str) -> int:
        return sum(n for slots in self._slots.values() for item, n in slots if item in kinds(name))

    def free(self, name: str) -> list[tuple[Cell, str, int]]:
        """What nobody has claimed of an item or kind, by chest, the most first."""
        found = [
            (cell, item, n - sum(taken for at, what, taken in self._claims.values() if (at, what) == (cell, item)))
            for cell in self._slots
            for item, n in self.contents(cell).items()
            if item in kinds(name)
        ]
        return sorted((stack for stack in found if stack[2] > 0), key=lambda stack: -stack[2])

    def claim(self, bot: str, name: str, n: int) -> tuple[Cell, str, int] | None:
        """Set up to n aside, so that two bots never set out for the same stack."""
        self.release(bot)
        for cell, item, most in self.free(name)[:1]:
            self._claims[bot] = (cell, item, min(n, most))
        return self._claims.get(bot)

    def release(self, bot: str) -> None:
        self._claims.pop(bot, None)

    def room_for(self, item: str, n: int) -> Cell | None:
        """The chest in which some items belong and fit, if there is one."""
        stacks = -(-n // int(items.STACK[ITEM[item]]))
        chests = (self.cells[name] for name in (category_of(item), "overflow") if name in self.cells)
        return next((cell for cell in chests if len(self._slots[cell]) + stacks <= items.CHEST_SLOTS), None)

    def clicked(self, bot: str, cell: Cell) -> None:
        """An observation shows a chest's slots but not which chest it is; the click that opened it does."""
        self._in_use[bot] = cell

    def observe(self, bot: str, now: Percept) -> None:
        """Copy down the chest that a bot has open, and forget any that it sees has gone."""
        if bot in self._in_use:
            kind, slots = now.container
            if kind == "chest" and self._in_use[bot] in self._slots:
                self._slots[self._in_use[bot]] = [slot for slot in slots if slot[1]]
            else:
                del self._in_use[bot]
        for category, cell in [*self.cells.items()]:
            if (state := now.block(*cell)) != UNKNOWN and not CHEST[state]:
                del self.cells[category], self._slots[cell]

    def left(self, bot: str) -> None:
        """Note that a bot has finished with the stash."""
        self._in_use.pop(bot, None)
        self.release(bot)

"""The way back: where the player has walked, with the loops cut out."""

import math

from hewer.core.geometry import Cell

_SPACING = 3


class Trail:
    """The cells that the player has passed, one for each patch of 3 by 3 by 3, from the start onward."""

    def __init__(self) -> None:
        self.cells: list[Cell] = []
        self._index: dict[Cell, int] = {}

    @staticmethod
    def _patch(cell: Cell) -> Cell:
        return cell[0] // _SPACING, cell[1] // _SPACING, cell[2] // _SPACING

    def extend(self, cell: Cell) -> None:
        """Add a cell. Coming back to a patch erases the loop that was walked since."""
        patch = self._patch(cell)
        if patch not in self._index:
            self._index[patch] = len(self.cells)
            self.cells.append(cell)
        while len(self.cells) > self._index[patch] + 1:
            del self._index[self._patch(self.cells.pop())]

    def waypoint(self, here: Cell, within: float, before: int) -> int | None:
        """The index of the earliest cell, among the first `before`, that is near enough to head straight for."""
        for index, cell in enumerate(self.cells[:before]):
            if math.dist(cell, here) + 2 * abs(cell[1] - here[1]) <= within:
                return index
        return None

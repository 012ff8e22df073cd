"""What a way may cost the world: which blocks may be broken, and which may be built with."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hewer.core import blocks, items
from hewer.core.options.arguments import ALL
from hewer.core.rules import ITEM, ITEMS

SCAFFOLD = ("dirt", "andesite", "diorite", "granite", "cobblestone", "sandstone")
"""What bridges and pillars are made of, the least useful first."""
NO_BLOCK = blocks.any_of()
EVERY_BLOCK = blocks.table(lambda *_: True, np.bool_)
_UNFIT = blocks.FALLS | blocks.any_of("crafting_table", "furnace", "chest", "leaves", "ice", "packed_ice", "bedrock")


def _will_serve(item: str) -> bool:
    state = items.PLACES[ITEM[item]]
    precious = blocks.MIN_TIER[state] > 0 or item.endswith("_ore")
    return bool(blocks.CUBE[state] and not _UNFIT[state] and not precious and item not in SCAFFOLD)


MAKESHIFT = tuple(sorted(filter(_will_serve, ITEMS), key=lambda item: (item.endswith("_log"), item == "glass")))
"""What else will bear a player, for a way to a place that the planner has named."""


class Limits(NamedTuple):
    """The states that must not be broken on a way, and whether blocks may be placed on it."""

    spared: np.ndarray = NO_BLOCK
    builds: bool = True

    @classmethod
    def sparing(cls, names: Iterable[str]) -> "Limits":
        """The limits that an option's `spare` stands for."""
        names = tuple(names)
        if ALL in names:
            return FREE
        return cls(blocks.any_of(*names, *(["wall_torch"] if "torch" in names else [])))

    def same_as(self, other: "Limits") -> bool:
        return self.builds == other.builds and np.array_equal(self.spared, other.spared)


FREE = Limits(EVERY_BLOCK, builds=False)
"""A way on which nothing is broken or placed."""

"""The latest things that a player has done, as its HUD and the world's truth both tell them.

Each carries `number`, which counts from 1 through the episode. It tells a new event from the one before, however late
or seldom one looks.
"""

from collections.abc import Sequence
from typing import NamedTuple

from hewer.core.blocks import FIRST_ENTITY, NAMES
from hewer.core.geometry import Cell
from hewer.core.rules import ENTITIES, ITEMS


class Kill(NamedTuple):
    """A mob or player that died of this player's blow or arrow."""

    number: int
    kind: str
    id: int

    @classmethod
    def from_row(cls, row: Sequence[int]) -> "Kill | None":
        number, kind, id_ = row
        return cls(number, ENTITIES[kind], id_) if number else None


class BlockChange(NamedTuple):
    """A block that the player dug or placed."""

    number: int
    block: str
    state: int
    cell: Cell

    @classmethod
    def from_row(cls, row: Sequence[int]) -> "BlockChange | None":
        number, state, x, y, z = row
        return cls(number, NAMES[state], state, (x, y, z)) if number else None


class UseEvent(NamedTuple):
    """A press of `use` that had an effect on a block or a mob. Placing a block and eating are not among them."""

    number: int
    target: str
    """The block, as it was before, or the kind of mob."""
    item: str
    """What was in the hand, or `air`."""

    @classmethod
    def from_row(cls, row: Sequence[int]) -> "UseEvent | None":
        number, target, item = row
        name = ENTITIES[target - FIRST_ENTITY] if target >= FIRST_ENTITY else NAMES[target]
        return cls(number, name, ITEMS[item]) if number else None

"""Which blocks players have placed, so that mining one again earns nothing."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from hewer.core import blocks
from hewer.core.geometry import Cell
from hewer.world.truth import Event, Truth

TAKEN_BACK = "taken_back"
"""The kind of event that stands in for `mined` or `broke` when a player had placed the block."""
_SAPLING = blocks.any_of("sapling")
_FARMLAND = blocks.BLOCK["farmland"]
_CROP = blocks.any_of(*blocks.CROPS)


class Placing(NamedTuple):
    """A block that a player placed."""

    player: int
    tick: int
    state: int
    """What it is now, except that a tree keeps the state of its sapling."""
    grown: bool = False
    """Whether it has become a tree or a ripe crop, and so is a harvest to whoever mines it."""


class Ledger:
    """The blocks that any player has placed since the reset, and that still stand or are falling."""

    def __init__(self) -> None:
        self.standing: dict[Cell, Placing] = {}
        self._falling: dict[int, Placing] = {}

    def follow(self, truth: Truth, events: Sequence[Event], changed: Sequence[Cell]) -> list[Event]:
        """Take in a tick. Returns its events, in which the loss of a placed block has the kind `TAKEN_BACK`."""
        told = [self._note(event, truth) for event in events]
        for cell in changed:
            if cell in self.standing:
                self._look_again(cell, truth.state_at(*cell))
        return told

    def _note(self, event: Event, truth: Truth) -> Event:
        cell = event.cell
        if cell is None:
            return event
        if event.kind == "placed":
            self.standing[cell] = Placing(event.player, truth.tick, event.state)
        elif event.kind == "slipped" and cell in self.standing:
            self._falling[event.id] = self.standing.pop(cell)
        elif event.kind == "fell" and event.id in self._falling:
            self.standing[cell] = self._falling.pop(event.id)
        elif event.kind in ("mined", "broke"):
            placing = self._falling.pop(event.id, None) if event.source else self.standing.pop(cell, None)
            if placing and not placing.grown:
                return event._replace(kind=TAKEN_BACK)
        return event

    def _look_again(self, cell: Cell, state: int) -> None:
        placing = self.standing[cell]
        if _SAPLING[placing.state] and blocks.LOG[state]:
            self.standing[cell] = placing._replace(grown=True)
        elif blocks.BASE[state] == blocks.BASE[placing.state] or state == _FARMLAND:
            ripe = bool(_CROP[state] and blocks.VARIANT[state] == blocks.RIPE)
            self.standing[cell] = placing._replace(state=state, grown=ripe)
        else:
            del self.standing[cell]

    def state_dict(self) -> dict[str, Any]:
        """The ledger as plain data."""
        return {
            "standing": [[*cell, *placing] for cell, placing in self.standing.items()],
            "falling": [[entity, *placing] for entity, placing in self._falling.items()],
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Take up what `state_dict` gave."""
        self.standing = {(x, y, z): Placing(*rest) for x, y, z, *rest in state["standing"]}
        self._falling = {entity: Placing(*rest) for entity, *rest in state["falling"]}

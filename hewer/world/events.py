"""What happened on a tick, as judges read it."""

from typing import NamedTuple

from hewer.core.geometry import Cell

KINDS = (
    "mined",
    "broke",
    "placed",
    "slipped",
    "fell",
    "crafted",
    "smelted",
    "ate",
    "used",
    "slept",
    "picked_up",
    "dropped",
    "deposited",
    "withdrew",
    "gave",
    "hit",
    "killed",
    "died",
    "hurt",
)


class Event(NamedTuple):
    """One thing that happened. The docs' page on environments says what each kind fills in."""

    kind: str
    """One of `KINDS`."""
    player: int
    """Who did it, counted from 0, or -1 if no player did. For `hurt` and `died`, the player who suffered it."""
    name: str
    """The block, item or kind of mob; for `hurt`, the cause."""
    n: float = 1
    """How many items; for `hit` and `hurt`, the health lost."""
    cell: Cell | None = None
    """Where it happened."""
    id: int = 0
    """The entity's id, or 0."""
    using: str | None = None
    """The item in hand, which may be `air`; the kind of container; or the cause of a death."""
    source: Cell | None = None
    """Where a falling block began."""
    other_half: Cell | None = None
    """The top of a door or the head of a bed. `cell` is then always its bottom or foot."""
    state: int = 0
    """The block's state, which `hewer.core.state_names.STATES_NAMED` can test."""
    regained: int = 0
    """How many of the items picked up had been dropped or shot by a player, or spilt from a container."""

"""What happened on a tick, as judges read it."""

from typing import Any, NamedTuple

from hewer.core.blocks import FIRST_ENTITY, NAMES
from hewer.core.geometry import Cell
from hewer.core.rules import ENTITIES, ITEMS
from hewer.world import state

KINDS = state.EVENT_KINDS
_CONTAINERS = {state.CHEST: "chest", state.FURNACE: "furnace"}
_USING: dict[int, Any] = {
    state.DIED: state.CAUSES,
    state.SMELTED: _CONTAINERS,
    state.DEPOSITED: _CONTAINERS,
    state.WITHDREW: _CONTAINERS,
}
"""What names an event's `using`, where that is not an item."""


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


def decode(row: tuple[Any, ...]) -> Event:
    """The event that a world's record of one stands for. The row is laid out as `state.EVENT`."""
    n, kind, player, subject, using, regained, id_, x, y, z, *second = row
    block = 0
    if kind >= state.CRAFTED:
        name = ITEMS[subject]
    elif kind == state.HURT:
        name = state.CAUSES[subject]
    elif subject >= FIRST_ENTITY:
        name = ENTITIES[subject - FIRST_ENTITY]
    else:
        name = NAMES[subject]
        block = subject
    second_cell = None if second[1] == state.NO_CELL else (second[0], second[1], second[2])
    return Event(
        kind=KINDS[kind],
        player=player,
        name=name,
        n=n if kind in (state.HIT, state.HURT) else int(n),
        cell=None if y == state.NO_CELL else (x, y, z),
        id=id_,
        using=None if using < 0 else _USING.get(kind, ITEMS)[using],
        # Of blocks, only one that falls has an id.
        source=second_cell if id_ else None,
        other_half=None if id_ else second_cell,
        state=block,
        regained=regained,
    )

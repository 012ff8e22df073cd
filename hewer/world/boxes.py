"""The boxes of blocks that a start lays: those of the `scene` and `blocks` reset options."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from hewer.core.blocks import BLOCK, CROPS, DOOR, NAMES, any_of
from hewer.core.errors import HewerError
from hewer.core.geometry import Vec
from hewer.core.items import CHEST_SLOTS
from hewer.core.places import Place, corners, read_place
from hewer.core.rules import HEIGHT
from hewer.core.state_names import state_to_lay
from hewer.world.chunks.chunk_store import NO_BOXES
from hewer.world.chunks.scene_boxes import holds_more_than
from hewer.world.chunks.scene_fixtures import fit_fixtures
from hewer.world.entries import check_keys, list_of, read_stacks
from hewer.world.state import MAX_CONTAINERS, MAX_TIMERS

MAX_BOXES = 100_000
CHEST = BLOCK["chest"]
_ROOM = (
    ("chests and furnaces", any_of("chest", "furnace"), MAX_CONTAINERS),
    ("crops and saplings", any_of(*CROPS, "sapling"), MAX_TIMERS),
)


class Box(NamedTuple):
    """One entry of `scene` or `blocks`."""

    first: Place
    last: Place | None
    """The opposite corner, or None if the entry gave one `pos`."""
    state: int
    stacks: Sequence[tuple[int, int, int]]
    """What a chest holds."""

    @property
    def is_relative(self) -> bool:
        """Whether it cannot be laid without knowing where the player starts."""
        return any(self.first.relative) or bool(self.last and any(self.last.relative))


def read_boxes(option: str, entries: Any) -> list[Box]:
    """Check the value of `scene` or `blocks`."""
    return [_read_box(f"a box in {option}", entry) for entry in list_of(option, entries, MAX_BOXES)]


def _read_box(what: str, entry: Any) -> Box:
    if isinstance(entry, Mapping) and "pos" in entry and entry.keys() & {"from", "to"}:
        raise HewerError(f"{what} takes either 'pos', or 'from' and 'to'")
    keys = ("pos",) if isinstance(entry, Mapping) and "pos" in entry else ("from", "to")
    check_keys(what, entry, (*keys, "block"), ("items", "pos"))
    first, *others = (read_place(f"a box's {key!r}", entry[key], cells=True) for key in keys)
    last = others[0] if others else None
    state = state_to_lay(entry["block"])
    if entry.get("items") is None:
        return Box(first, last, state, ())
    if state != CHEST:
        raise HewerError(f"only a chest takes 'items', not {NAMES[state]}")
    if last not in (None, first):
        raise HewerError("a chest with 'items' fills one cell; give it a 'pos'")
    return Box(first, last, state, read_stacks("a chest's 'items'", entry["items"], CHEST_SLOTS))


def lay(
    boxes: Sequence[Box],
    home: Vec,
    under: np.ndarray = NO_BOXES,
    ground: Callable[[int, int, int], int] | None = None,
) -> np.ndarray:
    """Rows of (x0, y0, z0, x1, y1, z1, state), in the order that they are laid, cut to the world's height.

    Args:
        boxes: What to lay.
        home: Where the player starts.
        under: The rows of a scene, which come first.
        ground: The state that a cell has without `boxes`, for a ladder or a door to find its wall. By default, air.

    Raises:
        HewerError: If a world has no room for so many containers or plants.
    """
    doors = {box.first.cell(home) for box in boxes if DOOR[box.state]}
    rows = []
    for box in boxes:
        (x, y, z), (x1, y1, z1) = corners(box.first, box.last or box.first, home)
        if DOOR[box.state] and box.last is None and not doors & {(x, y - 1, z), (x, y + 1, z)}:
            y1 += 1
        if y < HEIGHT and y1 >= 0:
            rows.append((x, max(y, 0), z, x1, min(y1, HEIGHT - 1), z1, box.state))
    own = np.array(rows, np.int64).reshape(-1, 7)
    for what, states, most in _ROOM:
        if holds_more_than(np.concatenate([under, own]), states, most):
            raise HewerError(f"a world has room for {most:,} {what}, and this start has more")
    return np.concatenate([under, fit_fixtures(own, ground)])

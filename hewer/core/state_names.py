"""Names for the block states that a task may want to tell apart, such as `ripe_wheat` and `open_oak_door`."""

from collections.abc import Iterable

import numpy as np

from hewer.core.blocks import BLOCK, CROPS, DOOR_OPEN, RIPE, STATES
from hewer.core.errors import choose
from hewer.core.rules import GROUPS


def _own_names(block: str, variant: int) -> list[str]:
    """What a state is called, besides its block's name."""
    if block in CROPS:
        return [f"{block}_age_{variant}", f"ripe_{block}" if variant == RIPE else f"unripe_{block}"]
    if block in (*GROUPS["door"], "oak_fence_gate", "oak_trapdoor"):
        pose = "open" if variant & DOOR_OPEN else "closed"
        return [f"{pose}_{block}", f"{pose}_door"] if block in GROUPS["door"] else [f"{pose}_{block}"]
    if block in ("water", "lava"):
        return [f"flowing_{block}" if variant else f"{block}_source"]
    if block == "white_bed":
        return ["white_bed_head" if variant else "white_bed_foot"]
    if block == "furnace" and variant:
        return ["lit_furnace"]
    return []


def _states_by_name() -> dict[str, frozenset[int]]:
    found: dict[str, set[int]] = {}
    for state, (block, variant) in enumerate(STATES):
        groups = [group for group, members in GROUPS.items() if block in members]
        for name in (block, *groups, *_own_names(block, variant)):
            found.setdefault(name, set()).add(state)
    return {name: frozenset(states) for name, states in found.items()}


STATES_NAMED = _states_by_name()
"""The states that each name covers. A name is a block's, a group's such as `log`, or a state's."""
_LAID_AS = {name: min(states) for name, states in STATES_NAMED.items() if len({STATES[s][0] for s in states}) == 1}
_LAID_AS |= BLOCK


def state_name(name: object) -> str:
    """The key of `STATES_NAMED` that `name` spells. Raises `HewerError`, with the nearest name, if there is none."""
    return choose("block", name, STATES_NAMED)


def states_named(names: Iterable[str]) -> np.ndarray:
    """A table that is true for each block state that some names cover. A torch on a wall is a torch too."""
    table = np.zeros(256, np.bool_)
    for name in names:
        table[list(STATES_NAMED.get(name, ()))] = True
    if table[BLOCK["torch"]]:
        table[list(STATES_NAMED["wall_torch"])] = True
    return table


def state_to_lay(name: object) -> int:
    """The one state that a start lays for the name of a block or a state. A group will not do."""
    return _LAID_AS[choose("block", name, _LAID_AS)]

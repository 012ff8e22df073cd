"""Finding blocks and mobs, from what the observation shows."""

import math
from collections.abc import Callable, Generator, Sequence
from typing import Any

import numpy as np

from hewer.core import rules
from hewer.core.geometry import Cell
from hewer.core.observation import SIDEWAYS, VERTICAL, block_grid
from hewer.core.options import Option, Outcome
from hewer.core.percept import VisibleEntity
from hewer.core.state_names import states_named
from hewer.planners.solver.attempt import Attempt, Stuck

MOST_LEGS = 40


def nearest_block(attempt: Attempt, names: Sequence[str]) -> Cell | None:
    now = attempt.now
    found = np.argwhere(states_named(names)[block_grid(now.obs)]) if "blocks" in now.obs else ()
    x, y, z = now.cell
    cells = [(x + int(i) - SIDEWAYS, y + int(j) - VERTICAL, z + int(k) - SIDEWAYS) for i, j, k in found]
    return min(cells, key=lambda cell: math.dist(cell, now.pos), default=None)


def nearest_mob(attempt: Attempt, names: Sequence[str]) -> VisibleEntity | None:
    kinds = {kind for name in names for kind in {"monster": rules.HOSTILES, "animal": rules.ANIMALS}.get(name, [name])}
    return min((mob for mob in attempt.now.entities if mob.kind in kinds), key=lambda mob: mob.distance, default=None)


def search(attempt: Attempt, find: Callable[[], Any], what: str) -> Generator[Option, Outcome, Any]:
    """Explore until something is in view, and return it."""
    for _ in range(MOST_LEGS):
        if found := find():
            return found
        yield attempt.option({"option": "explore", "distance": 24})
    raise Stuck(f"found no {what}")

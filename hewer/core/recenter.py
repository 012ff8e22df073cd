"""Moves an observation's origin, for whatever believes the player to be somewhere else."""

import math
from collections.abc import Sequence

import numpy as np

from hewer.core.blocks import UNKNOWN
from hewer.core.observation import ENTITY_FIELDS, GRID, Observation


def recentred(blocks: np.ndarray, dx: int, dy: int, dz: int) -> np.ndarray:
    """A copy of `blocks`, centred some cells further on. What comes into range is unknown."""
    moved = np.full(GRID, UNKNOWN, blocks.dtype)
    to = []
    source = []
    for step, side in zip((dy, dz, dx), GRID, strict=True):
        shift = min(max(step, -side), side)
        to.append(slice(max(-shift, 0), side - max(shift, 0)))
        source.append(slice(max(shift, 0), side - max(-shift, 0)))
    moved[tuple(to)] = blocks.reshape(GRID)[tuple(source)]
    return moved.ravel()


def seen_from(obs: Observation, pos: Sequence[float]) -> dict[str, np.ndarray]:
    """A copy in which the player is at `pos`, and every block and entity is still where it was in the world."""
    moved = {key: np.array(value) for key, value in obs.items()}
    offset = pos - obs["pos"]
    cells = [math.floor(a) - math.floor(b) for a, b in zip(pos, obs["pos"], strict=True)]
    moved["pos"][:] = pos
    if moved["compass"].any():
        moved["compass"] -= offset
    if "blocks" in obs:
        if any(cells):
            moved["blocks"] = recentred(obs["blocks"], *cells)
        if moved["crosshair"][0] == 1:
            moved["crosshair"][2:5] -= cells
        rows = entity_rows(moved)
        rows[:, 2:5] -= offset
    return moved


def entity_rows(obs: Observation) -> np.ndarray:
    """A view of the rows of `entities` that are in use."""
    rows = obs["entities"].reshape(-1, len(ENTITY_FIELDS))
    return rows[: np.count_nonzero(rows[:, 0])]


def keep_entities(obs: Observation, kept: np.ndarray) -> None:
    """Drop some rows in place. Those that are left stay first, as readers expect."""
    rows = entity_rows(obs)
    left = rows[kept]
    rows[:] = 0
    rows[: len(left)] = left

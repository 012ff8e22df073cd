"""A scene names blocks without their poses, so its ladders, wall torches and doors take theirs from the walls."""

import numpy as np

from hewer.core import blocks
from hewer.core.blocks import CUBE, DOOR, DOOR_TOP, DOOR_TURNED, SIDES, WITH_VARIANT

_HANGS = blocks.any_of("ladder", "wall_torch")


def _state_at(boxes: np.ndarray, cell: tuple[int, int, int]) -> int:
    covering = np.flatnonzero(np.all((boxes[:, :3] <= cell) & (boxes[:, 3:6] >= cell), axis=1))
    return int(boxes[covering[-1], 6]) if len(covering) else blocks.AIR


def fit_fixtures(boxes: np.ndarray) -> np.ndarray:
    """The same rows of (x0, y0, z0, x1, y1, z1, state), with each fixture turned to fit and each door given a top."""
    rows = []
    for x, y, z, x1, y1, z1, state in boxes.tolist():
        if not (_HANGS[state] or DOOR[state]):
            rows.append((x, y, z, x1, y1, z1, state))
            continue
        walls = [bool(CUBE[_state_at(boxes, (x + dx, y, z + dz))]) for dx, dz in SIDES]
        if _HANGS[state]:
            rows.append((x, y, z, x1, y1, z1, WITH_VARIANT[state, walls.index(max(walls))]))
            continue
        turned = DOOR_TURNED if sum(walls[2:]) > sum(walls[:2]) else 0
        stacked = _state_at(boxes, (x, y - 1, z)) == state
        rows.append((x, y, z, x1, y1, z1, WITH_VARIANT[state, turned + DOOR_TOP]))
        if not stacked:
            rows.append((x, y, z, x1, y, z1, WITH_VARIANT[state, turned]))
    return np.array(rows, np.int64).reshape(-1, 7)

"""A scene names blocks without their poses, so its ladders, wall torches and doors take theirs from the walls."""

from collections.abc import Callable

import numpy as np

from hewer.core import blocks
from hewer.core.blocks import CUBE, DOOR, DOOR_OPEN, DOOR_TOP, DOOR_TURNED, SIDES, VARIANT, WITH_VARIANT
from hewer.world.chunks.scene_boxes import states_at

_HANGS = blocks.any_of("ladder", "wall_torch")
_SIDES_AND_BELOW = np.array([*((dx, 0, dz) for dx, dz in SIDES), (0, -1, 0)])


def fit_fixtures(boxes: np.ndarray, ground: Callable[[int, int, int], int] | None = None) -> np.ndarray:
    """The same rows of (x0, y0, z0, x1, y1, z1, state), with each fixture turned to fit and each door given a top.

    `ground` gives the state of a cell that no box covers. Without it, that is air.
    """
    corners = boxes[(_HANGS | DOOR)[boxes[:, 6]], :3]
    cells = (corners[:, None] + _SIDES_AND_BELOW).reshape(-1, 3)
    around = states_at(boxes, cells, elsewhere=-1)
    bare = around < 0
    around[bare] = [ground(*cell) for cell in cells[bare].tolist()] if ground else blocks.AIR
    neighbours = iter(around.reshape(-1, len(_SIDES_AND_BELOW)).tolist())
    rows = []
    for x, y, z, x1, y1, z1, state in boxes.tolist():
        if not (_HANGS[state] or DOOR[state]):
            rows.append((x, y, z, x1, y1, z1, state))
            continue
        *beside, below = next(neighbours)
        walls = CUBE[beside].tolist()
        if _HANGS[state]:
            rows.append((x, y, z, x1, y1, z1, WITH_VARIANT[state, walls.index(max(walls))]))
            continue
        pose = (DOOR_TURNED if sum(walls[2:]) > sum(walls[:2]) else 0) + (VARIANT[state] & DOOR_OPEN)
        rows.append((x, y, z, x1, y1, z1, WITH_VARIANT[state, pose + DOOR_TOP]))
        if below != state:
            rows.append((x, y, z, x1, y, z1, WITH_VARIANT[state, pose]))
    return np.array(rows, np.int64).reshape(-1, 7)

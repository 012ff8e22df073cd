"""A scene names blocks without their poses, so its ladders, wall torches and doors take theirs from the walls."""

import numpy as np

from hewer.core import blocks
from hewer.core.blocks import CUBE, DOOR, DOOR_TOP, DOOR_TURNED, SIDES, WITH_VARIANT
from hewer.world.chunks.scene_boxes import states_at

_HANGS = blocks.any_of("ladder", "wall_torch")
_SIDES_AND_BELOW = np.array([*((dx, 0, dz) for dx, dz in SIDES), (0, -1, 0)])


def fit_fixtures(boxes: np.ndarray) -> np.ndarray:
    """The same rows of (x0, y0, z0, x1, y1, z1, state), with each fixture turned to fit and each door given a top."""
    corners = boxes[(_HANGS | DOOR)[boxes[:, 6]], :3]
    around = states_at(boxes, (corners[:, None] + _SIDES_AND_BELOW).reshape(-1, 3))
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
        turned = DOOR_TURNED if sum(walls[2:]) > sum(walls[:2]) else 0
        rows.append((x, y, z, x1, y1, z1, WITH_VARIANT[state, turned + DOOR_TOP]))
        if below != state:
            rows.append((x, y, z, x1, y, z1, WITH_VARIANT[state, turned]))
    return np.array(rows, np.int64).reshape(-1, 7)

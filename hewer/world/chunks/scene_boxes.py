"""Questions about a scene's boxes, which are rows of (x0, y0, z0, x1, y1, z1, state). Later boxes win."""

import numpy as np

from hewer.core.blocks import AIR

_MOST_LISTED = 1_000_000


def _column(x: np.ndarray, z: np.ndarray) -> np.ndarray:
    return (x << 32) + z


def states_at(boxes: np.ndarray, cells: np.ndarray, elsewhere: int = AIR) -> np.ndarray:
    """The state in each of some cells. They are sorted by column, so that a box looks only at those near it."""
    order = np.argsort(_column(cells[:, 0], cells[:, 2]))
    cells, states = cells[order], np.full(len(cells), elsewhere)
    columns = _column(cells[:, 0], cells[:, 2])
    firsts = np.searchsorted(columns, _column(boxes[:, 0], boxes[:, 2]))
    ends = np.searchsorted(columns, _column(boxes[:, 3], boxes[:, 5]), "right")
    for n in np.flatnonzero(firsts < ends):
        box = boxes[n]
        near = slice(firsts[n], ends[n])
        inside = ((cells[near] >= box[:3]) & (cells[near] <= box[3:6])).all(1)
        states[order[near][inside]] = box[6]
    return states


def holds_more_than(boxes: np.ndarray, wanted: np.ndarray, most: int) -> bool:
    """Whether over `most` cells have a wanted state. A million or more count as such even if later boxes hide them."""
    own = boxes[wanted[boxes[:, 6]]]
    sides = own[:, 3:6] - own[:, :3] + 1
    volume = sides.prod(1, dtype=np.float64).sum()
    if not most < volume < _MOST_LISTED:
        return bool(volume > most)
    cells = np.concatenate([np.indices(side).reshape(3, -1).T + box[:3] for box, side in zip(own, sides, strict=True)])
    return bool(wanted[states_at(boxes, np.unique(cells, axis=0))].sum() > most)

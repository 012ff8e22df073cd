"""A drawing of a building, and how well the blocks in a box match it."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from hewer.core import blocks
from hewer.core.errors import HewerError
from hewer.envs.tasks.conditions.arguments import Names, states_of

EMPTY = "."
ANYTHING = "?"
MAX_SIDE = 32
_IS_EMPTY = blocks.any_of("air", "grass", "fern", "dead_bush", "snow")
"""What grows or settles by itself is no stray."""


class Fit(NamedTuple):
    """How well a drawing fits at its best place."""

    exact: bool
    share: float
    """The blocks that are right, less the strays, over the blocks that are drawn."""


class Drawing:
    """Layers from the bottom up. A layer's rows run to greater z, and a row's characters to greater x.

    Raises:
        HewerError: If the layers do not make a box, or are too large.
    """

    def __init__(self, layers: Any) -> None:
        if not isinstance(layers, list | tuple) or not 0 < len(layers) <= MAX_SIDE:
            raise HewerError(f"it must be a list of 1 to {MAX_SIDE} layers, the bottom one first")
        self.layers = [_rows(layer) for layer in layers]
        first = self.layers[0]
        for n, rows in enumerate(self.layers, 1):
            if len(rows) != len(first):
                raise HewerError(f"layer {n} has {len(rows)} rows and the first has {len(first)}; fill it with '?'")
            for row in rows:
                if len(row) != len(first[0]):
                    raise HewerError(f"the row {row!r} in layer {n} is not as long as the first row, {first[0]!r}")
        self._marks = np.array([[list(row) for row in rows] for rows in self.layers]).transpose(2, 0, 1)
        """Indexed by x, y and z, as `Truth.blocks_in` is."""
        self.marks_used = sorted(set(self._marks.ravel().tolist()) - {EMPTY, ANYTHING})

    @property
    def shape(self) -> tuple[int, ...]:
        """Its length along x, y and z."""
        return self._marks.shape

    def turns(self, turn: bool) -> list[np.ndarray]:
        """The drawing as it is, and with `turn` after each quarter turn as well."""
        return [np.rot90(self._marks, quarters, axes=(0, 2)) for quarters in range(4 if turn else 1)]


def _rows(layer: Any) -> list[str]:
    rows = layer.split() if isinstance(layer, str) else layer
    if not isinstance(rows, list | tuple) or not all(isinstance(row, str) for row in rows):
        raise HewerError(f"a layer is a list of rows in quotes, such as ['###', '#.#'], not {layer!r:.40}")
    if not 0 < len(rows) <= MAX_SIDE or not all(0 < len(row) <= MAX_SIDE for row in rows):
        raise HewerError(f"a layer has 1 to {MAX_SIDE} rows, of 1 to {MAX_SIDE} characters")
    return list(rows)


def _overlaps(found: np.ndarray, drawn: np.ndarray) -> np.ndarray:
    """For each place of a mask inside a larger one, how many cells are true in both."""
    if found.shape == drawn.shape:
        return np.array([[[np.count_nonzero(found & drawn)]]])
    axes = (0, 1, 2)
    spectrum = np.fft.rfftn(found) * np.fft.rfftn(drawn, found.shape, axes).conj()
    places = tuple(slice(whole - part + 1) for whole, part in zip(found.shape, drawn.shape, strict=True))
    return np.rint(np.fft.irfftn(spectrum, found.shape, axes)[places])


def best_fit(
    marks: np.ndarray, legend: Mapping[str, Names], states: np.ndarray, must_touch: np.ndarray | None = None
) -> Fit:
    """Try one turn of a drawing at every place inside a box.

    Args:
        marks: The drawing's characters.
        legend: The blocks that each character stands for.
        states: The blocks of the box.
        must_touch: If given, a place counts only if one of the drawn blocks is in one of these cells.
    """
    if any(part > whole for part, whole in zip(marks.shape, states.shape, strict=True)):
        return Fit(False, 0.0)
    drawn = (marks != EMPTY) & (marks != ANYTHING)
    score = -_overlaps(~_IS_EMPTY[states], marks == EMPTY)
    for mark, names in legend.items():
        score = score + _overlaps(states_of(names)[states], marks == mark)
    if must_touch is not None:
        score = np.where(_overlaps(must_touch, drawn) > 0, score, -math.inf)
    best = float(score.max())
    wanted = int(drawn.sum())
    return Fit(best == wanted, max(best, 0.0) / wanted)

"""The block that each cell held when it was last seen."""

import math
from collections.abc import Iterator

import numpy as np

from hewer.core.blocks import UNKNOWN
from hewer.core.geometry import Cell
from hewer.core.observation import GRID, SIDEWAYS, VERTICAL
from hewer.core.percept import Percept
from hewer.core.rules import HEIGHT

SIDE = 16
MAX_CHUNKS = 512
"""Columns of 16 by 16 that are kept, in 16 MB. Past that, the furthest is forgotten."""
Chunk = tuple[int, int]
Slices = tuple[slice, slice, slice]


def view_of(now: Percept) -> tuple[Cell, np.ndarray]:
    """The lowest corner of the blocks in an observation, and their states indexed [y, z, x]. `pixels` has none."""
    x, y, z = now.cell
    states = now.obs["blocks"].reshape(GRID) if "blocks" in now.obs else np.empty((0, 0, 0), np.uint8)
    return (x - SIDEWAYS, y - VERTICAL, z - SIDEWAYS), states


def overlap(a: Cell, a_shape: tuple[int, ...], b: Cell, b_shape: tuple[int, ...]) -> tuple[Slices, Slices]:
    """What two boxes share, as an index into each. A box is its lowest corner and its shape as (y, z, x)."""
    in_a = []
    in_b = []
    for axis, a_length, b_length in zip((1, 2, 0), a_shape, b_shape, strict=True):
        start = max(a[axis], b[axis])
        stop = max(min(a[axis] + a_length, b[axis] + b_length), start)
        in_a.append(slice(start - a[axis], stop - a[axis]))
        in_b.append(slice(start - b[axis], stop - b[axis]))
    return (in_a[0], in_a[1], in_a[2]), (in_b[0], in_b[1], in_b[2])


def nearest_in(corner: Cell, wanted: np.ndarray, to: Cell, n: int) -> list[Cell]:
    """The n cells of a box, given as truths indexed [y, z, x], that are true and nearest to a cell."""
    cells = np.argwhere(wanted)[:, (2, 0, 1)] + corner
    order = np.argsort(((cells - to) ** 2).sum(axis=1), kind="stable")[:n]
    return [(x, y, z) for x, y, z in cells[order].tolist()]


def _corner(chunk: Chunk) -> Cell:
    return chunk[0] * SIDE, 0, chunk[1] * SIDE


def _chunks_under(corner: Cell, shape: tuple[int, ...]) -> Iterator[Chunk]:
    x, _, z = corner
    for i in range(x // SIDE, (x + shape[2] - 1) // SIDE + 1):
        for k in range(z // SIDE, (z + shape[1] - 1) // SIDE + 1):
            yield i, k


def _gap(chunk: Chunk, cell: Cell) -> float:
    """No cell of the chunk is nearer to the cell than this."""
    x, _, z = _corner(chunk)
    return math.hypot(max(x - cell[0], cell[0] - x - SIDE + 1, 0), max(z - cell[2], cell[2] - z - SIDE + 1, 0))


class BlockMemory:
    """Block states by cell. A cell that has never been seen holds `UNKNOWN`."""

    def __init__(self) -> None:
        self.chunks: dict[Chunk, np.ndarray] = {}

    def write(self, corner: Cell, states: np.ndarray) -> None:
        """Take in a box of states, indexed [y, z, x]. Its unknown cells change nothing."""
        known = states != UNKNOWN
        for chunk in _chunks_under(corner, states.shape):
            there, here = overlap(_corner(chunk), (HEIGHT, SIDE, SIDE), corner, states.shape)
            if chunk not in self.chunks:
                if not known[here].any():
                    continue
                if len(self.chunks) >= MAX_CHUNKS:
                    del self.chunks[max(self.chunks, key=lambda other: _gap(other, corner))]
                self.chunks[chunk] = np.full((HEIGHT, SIDE, SIDE), UNKNOWN, np.uint8)
            np.copyto(self.chunks[chunk][there], states[here], casting="unsafe", where=known[here])

    def read(self, corner: Cell, shape: tuple[int, ...]) -> np.ndarray:
        """The states in a box, indexed [y, z, x]."""
        states = np.full(shape, UNKNOWN, np.uint8)
        for chunk in _chunks_under(corner, shape):
            if (kept := self.chunks.get(chunk)) is not None:
                there, here = overlap(_corner(chunk), kept.shape, corner, shape)
                states[here] = kept[there]
        return states

    def at(self, x: int, y: int, z: int) -> int:
        """The state in a cell."""
        kept = self.chunks.get((x // SIDE, z // SIDE))
        return UNKNOWN if kept is None or not 0 <= y < HEIGHT else kept.item(y, z % SIDE, x % SIDE)

    def nearest(self, wanted: np.ndarray, to: Cell, n: int) -> list[Cell]:
        """The n cells nearest to a cell that hold a wanted state, given as a truth table over states."""
        found: list[Cell] = []
        for chunk, kept in sorted(self.chunks.items(), key=lambda pair: _gap(pair[0], to)):
            if len(found) == n and _gap(chunk, to) > math.dist(found[-1], to):
                break
            found += nearest_in(_corner(chunk), wanted[kept], to, n)
            found = sorted(found, key=lambda cell: (math.dist(cell, to), cell))[:n]
        return found

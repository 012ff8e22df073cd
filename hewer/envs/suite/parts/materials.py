"""Heaps of blocks to dig."""

from hewer.core.geometry import Cell
from hewer.envs.suite.arena import Arena

_FOOTPRINT = ((0, 0), (1, 0), (0, 1), (1, 1), (-1, 0), (-1, 1))


def heap(arena: Arena, block: str, n: int, near: float = 3) -> list[Cell]:
    """Pile up to 12 blocks, two high, on free ground. Returns their cells in an order in which to dig them."""
    x, y, z = arena.free_cell(near, clear=2)
    cells = [(x + dx, y + dy, z + dz) for dx, dz in _FOOTPRINT for dy in (0, 1)]
    assert n <= len(cells)
    return [arena.put(cell, block) for cell in cells[:n]][::-1]

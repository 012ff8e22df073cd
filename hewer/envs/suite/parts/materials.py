"""Heaps of blocks to dig, and the steps of a plan that gather, move and work materials."""

from typing import Any

from hewer.core.geometry import Cell
from hewer.envs.suite.arena import Arena
from hewer.envs.suite.parts.plan_steps import Step, at_cell

_FOOTPRINT = ((0, 0), (1, 0), (0, 1), (1, 1), (-1, 0), (-1, 1))


def heap(arena: Arena, block: str, n: int, near: float = 3) -> list[Cell]:
    """Pile up to 12 blocks, two high, on free ground. Returns their cells in an order in which to dig them."""
    x, y, z = arena.free_cell(near, clear=2)
    cells = [(x + dx, y + dy, z + dz) for dx, dz in _FOOTPRINT for dy in (0, 1)]
    assert n <= len(cells)
    return [arena.put(cell, block) for cell in cells[:n]][::-1]


def step(option: str, item: str, n: int = 1, chest: Cell | None = None) -> Step:
    """A request to do something with n of an item."""
    return at_cell(option, chest, item=item, n=n) if chest else {"option": option, "item": item, "n": n}


def digs(cells: list[Cell]) -> list[Step]:
    """Requests to dig some cells in turn."""
    return [at_cell("dig", cell) for cell in cells]


def holds(item: str, n: int = 1) -> dict[str, Any]:
    """The condition that the player has n of an item."""
    return {"holds": {"item": item, "n": n}}

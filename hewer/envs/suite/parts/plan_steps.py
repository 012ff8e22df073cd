"""Requests for options, as the steps of a generator's plan."""

from collections.abc import Mapping
from typing import Any

from hewer.core.geometry import Cell
from hewer.envs.suite.arena import middle

Step = dict[str, Any]


def at_cell(option: str, cell: Cell, **arguments: Any) -> Step:
    """An option that is aimed at a cell."""
    return {"option": option, **arguments, **dict(zip("xyz", cell, strict=True))}


def stand_in(cell: Cell) -> Step:
    """Walk into a cell."""
    return {"option": "go_to", **dict(zip("xyz", middle(cell), strict=True)), "within": 0.5}


def build(blocks: Mapping[Cell, str]) -> Step:
    """Put a block in each of some cells."""
    return {"option": "build", "cells": [[*cell, block] for cell, block in blocks.items()]}


def take(chest: Cell, items: Mapping[str, int]) -> list[Step]:
    """Withdraw some items."""
    return [at_cell("withdraw", chest, item=item, n=n) for item, n in items.items()]


def step(option: str, item: str, n: int = 1, chest: Cell | None = None) -> Step:
    """A request to do something with n of an item."""
    return at_cell(option, chest, item=item, n=n) if chest else {"option": option, "item": item, "n": n}


def digs(cells: list[Cell]) -> list[Step]:
    """Requests to dig some cells in turn."""
    return [at_cell("dig", cell) for cell in cells]


def holds(item: str, n: int = 1) -> dict[str, Any]:
    """The condition that the player has n of an item."""
    return {"holds": {"item": item, "n": n}}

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

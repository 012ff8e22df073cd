"""Small structures of blocks: how they are drawn at random, turned, mirrored and judged."""

from collections.abc import Sequence
from itertools import product
from string import ascii_uppercase
from typing import Any

from hewer.core.blocks import SIDES
from hewer.core.geometry import Cell
from hewer.envs.suite.arena import NoRoom
from hewer.envs.suite.draw import Draw

Structure = dict[Cell, str]
"""The block in each cell that has one."""
HEIGHT = 3
"""A player on the ground can build this high."""


def moved(structure: Structure, by: Cell) -> Structure:
    """The same structure, with its origin in another cell."""
    return {(x + by[0], y + by[1], z + by[2]): block for (x, y, z), block in structure.items()}


def turned(structure: Structure, side: int, quarters: int) -> Structure:
    """A structure on a square that begins at the origin, turned clockwise as seen from above."""
    for _ in range(quarters):
        structure = {(side - 1 - z, y, x): block for (x, y, z), block in structure.items()}
    return structure


def mirrored(structure: Structure, side: int) -> Structure:
    """A structure on a square that begins at the origin, with east and west exchanged."""
    return {(side - 1 - x, y, z): block for (x, y, z), block in structure.items()}


def bounds(structure: Structure) -> tuple[Cell, Cell]:
    """The least and the greatest corner of the box around it."""
    xs, ys, zs = zip(*structure, strict=True)
    return (min(xs), min(ys), min(zs)), (max(xs), max(ys), max(zs))


def is_in_plain_view(structure: Structure) -> bool:
    """Whether someone who walks around it sees every block, so that copying it takes no x-ray."""
    low, high = bounds(structure)
    steps = range(1, max(high[0] - low[0], high[2] - low[2]) + 1)
    return all(
        any(all((x + n * dx, y, z + n * dz) not in structure for n in steps) for dx, dz in SIDES)
        for x, y, z in structure
    )


def random_structure(draw: Draw, side: int, size: int, materials: Sequence[str]) -> Structure:
    """Some blocks in columns on a square. It uses every material, and looks different each way that it is turned."""
    columns = draw.sample(list(product(range(side), repeat=2)), (size + 2) // 2)
    heights = dict.fromkeys(columns, 1)
    for column in draw.sample(columns * (HEIGHT - 1), size - len(columns)):
        heights[column] += 1
    cells = [(x, y, z) for (x, z), height in heights.items() for y in range(height)]
    structure = dict(zip(cells, draw.shuffled((list(materials) * size)[:size]), strict=True))
    shapes = {
        frozenset(turned(image, side, quarters))
        for image in (structure, mirrored(structure, side))
        for quarters in range(4)
    }
    if len(shapes) < 8 or not is_in_plain_view(structure):
        raise NoRoom
    return structure


def letters(structure: Structure) -> dict[str, str]:
    """A letter for each of its materials."""
    return dict(zip(sorted(set(structure.values())), ascii_uppercase, strict=False))


def layers(structure: Structure, low: Cell, high: Cell) -> list[list[str]]:
    """The drawing of a box: layers from the bottom, rows from the north, and letters from the west."""
    marks = letters(structure)
    xs, ys, zs = (range(first, last + 1) for first, last in zip(low, high, strict=True))
    return [["".join(marks.get(structure.get((x, y, z), ""), ".") for x in xs) for z in zs] for y in ys]


def stands(structure: Structure, low: Cell, high: Cell) -> dict[str, Any]:
    """The condition that a box holds the structure and nothing else."""
    legend = {letter: block for block, letter in letters(structure).items()}
    return {"matches": {"layers": layers(structure, low, high), "legend": legend, "pos": list(low)}}

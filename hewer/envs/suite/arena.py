"""A walled plot of ground on which a generator lays out blocks, chests and mobs."""

import math
from collections.abc import Mapping
from itertools import product
from typing import Any

from hewer.core.geometry import Cell
from hewer.envs.suite.draw import Draw
from hewer.world.setup import placed_id

LEVEL = 64
"""The y of the cell that a player stands in. The ground is below it."""
HOME: Cell = (0, LEVEL, 0)
_SOIL = 3


def above(cell: Cell, n: int = 1) -> Cell:
    """The cell n blocks higher, or lower if n is negative."""
    return cell[0], cell[1] + n, cell[2]


def middle(cell: Cell) -> list[float]:
    """Where the feet are of someone who stands in the middle of a cell."""
    return [cell[0] + 0.5, cell[1], cell[2] + 0.5]


class Arena:
    """A square of ground around `HOME`, on bedrock and inside a bedrock wall.

    Args:
        draw: The instance's random stream.
        radius: The ground reaches this many blocks from home, along both x and z.
        ground: The block that the player stands on.
        soil: The two layers under that.
        wall: The wall's height.
    """

    def __init__(self, draw: Draw, radius: int, ground: str = "grass_block", soil: str = "dirt", wall: int = 3) -> None:
        self.draw = draw
        self.radius = radius
        self.boxes: list[dict[str, Any]] = []
        self.entities: list[dict[str, Any]] = []
        self.taken = {(HOME[0], HOME[2])}
        """The columns, as (x, z), that `free_cell` keeps clear of."""
        rim = radius + 1
        self._box((-rim, LEVEL - _SOIL - 1, -rim), (rim, LEVEL + wall - 1, rim), "bedrock")
        self._box((-radius, LEVEL, -radius), (radius, LEVEL + wall, radius), "air")
        self._box((-radius, LEVEL - _SOIL, -radius), (radius, LEVEL - 2, radius), soil)
        self._box((-radius, LEVEL - 1, -radius), (radius, LEVEL - 1, radius), ground)

    def _box(self, corner: Cell, opposite: Cell, block: str, **more: Any) -> None:
        self.boxes.append({"from": list(corner), "to": list(opposite), "block": block, **more})

    def reserve(self, corner: Cell, opposite: Cell) -> None:
        """Keep `free_cell` away from the columns of a box."""
        xs, zs = (range(min(corner[axis], opposite[axis]), max(corner[axis], opposite[axis]) + 1) for axis in (0, 2))
        self.taken.update(product(xs, zs))

    def fill(self, corner: Cell, opposite: Cell, block: str) -> None:
        """Fill a box, corners included, over whatever was there."""
        self._box(corner, opposite, block)
        self.reserve(corner, opposite)

    def put(self, cell: Cell, block: str) -> Cell:
        """Set one block, and return its cell."""
        self.fill(cell, cell, block)
        return cell

    def chest(self, cell: Cell, items: Mapping[str, int]) -> Cell:
        """Set a chest that holds some items, and return its cell."""
        self._box(cell, cell, "chest", items=dict(items))
        self.reserve(cell, cell)
        return cell

    def tree(self, cell: Cell, wood: str = "oak", height: int = 4) -> Cell:
        """Grow a tree with its lowest log in a cell, and return that cell."""
        x, y, z = cell
        top = y + height - 1
        self._box((x - 1, top, z - 1), (x + 1, top + 1, z + 1), f"{wood}_leaves")
        self.fill(cell, (x, top, z), f"{wood}_log")
        return cell

    def mob(self, kind: str, cell: Cell, **more: Any) -> int:
        """Stand a mob in a cell, and return its id. `more` may give its `name` and `health`."""
        self.entities.append({"type": kind, "pos": middle(cell), **more})
        self.reserve(cell, cell)
        return placed_id(len(self.entities) - 1)

    def free_cell(self, near: float = 2, far: float = math.inf, clear: int = 1, around: Cell = HOME) -> Cell:
        """A random cell on the ground, which is then reserved.

        Args:
            near: The least distance from `around`.
            far: The greatest.
            clear: Nothing is within this many columns of it, nor is the wall.
            around: What the distances are measured from.
        """
        span = range(clear - self.radius, self.radius - clear + 1)
        ring = [(x, z) for x, z in product(span, span) if near <= math.hypot(x - around[0], z - around[2]) <= far]
        margin = list(product(range(-clear, clear + 1), repeat=2))
        for x, z in self.draw.shuffled(ring):
            if not any((x + dx, z + dz) in self.taken for dx, dz in margin):
                self.taken.update((x + dx, z + dz) for dx, dz in product(range(1 - clear, clear), repeat=2))
                self.taken.add((x, z))
                return x, LEVEL, z
        raise NoRoom

    def start(self, inventory: Mapping[str, Any] | None = None, **more: Any) -> dict[str, Any]:
        """A task's `start`: this arena, with the player at home and facing anywhere. `more` are other reset options."""
        start = {"scene": self.boxes, "entities": self.entities, "pos": middle(HOME), "yaw": self.draw.randrange(360)}
        return start | {"inventory": dict(inventory or {}), **more}


class NoRoom(Exception):
    """A layout has gone wrong by chance. The instance is drawn again, from where its stream has got to."""

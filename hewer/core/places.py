"""Places as people write them: `[x, y, z]` or `home`, where `~3` counts from the cell that the player starts in."""

import math
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from hewer.core.errors import HewerError, number, whole
from hewer.core.geometry import Cell, Vec
from hewer.core.rules import BORDER, HEIGHT

MAX_OFFSET = 100_000
"""How far a relative coordinate may reach."""
_RELATIVE = re.compile(r"\s*~\s*([+-]?(?:\d{1,12}(?:\.\d{0,20})?|\.\d{1,20}))?\s*", re.ASCII)
_MIDDLE_OF_FLOOR = (0.5, 0.0, 0.5)


class Place(NamedTuple):
    """Three coordinates, each either absolute or an offset from home. `home` is where the player starts."""

    coordinates: Vec
    relative: tuple[bool, bool, bool] = (False, False, False)

    def point(self, home: Vec) -> Vec:
        """The exact spot. A relative coordinate counts from the middle of the floor of home's cell."""
        x, y, z = (
            math.floor(start) + middle + value if relative else value
            for value, relative, start, middle in zip(*self, home, _MIDDLE_OF_FLOOR, strict=True)
        )
        return x, y, z

    def cell(self, home: Vec) -> Cell:
        """The cell that holds that spot."""
        x, y, z = self.point(home)
        return math.floor(x), math.floor(y), math.floor(z)


HOME = Place((0.0, 0.0, 0.0), (True, True, True))


def read_place(what: str, value: Any, *, cells: bool = False) -> Place:
    """Check a place. YAML reads a lone `~` as None, so that is `~0`.

    Args:
        what: What an error calls it.
        value: `[x, y, z]` or `home`.
        cells: Whether it must be whole numbers, within the world's height.

    Raises:
        HewerError: If it is not a place.
    """
    if isinstance(value, str) and value.strip().lower() == "home":
        return HOME
    if isinstance(value, (str, bytes, Mapping)) or not hasattr(value, "__len__") or len(value) != 3:
        raise HewerError(f"{what} is [x, y, z] or home, not {value!r:.60}")
    check = whole if cells else number
    heights = (0, HEIGHT - 1) if cells else (-64, 4 * HEIGHT)
    coordinates = []
    relative = []
    for axis, given in zip("xyz", value, strict=True):
        name = f"{axis} of {what}"
        is_offset = given is None or isinstance(given, str)
        if is_offset:
            reach = HEIGHT if axis == "y" else MAX_OFFSET
            coordinates.append(check(f"the offset in {name}", _offset(name, given), -reach, reach))
        else:
            low, high = heights if axis == "y" else (-BORDER, BORDER)
            coordinates.append(check(name, given, low, high))
        relative.append(is_offset)
    x, y, z = coordinates
    return Place((x, y, z), (relative[0], relative[1], relative[2]))


def _offset(what: str, text: str | None) -> float:
    if text is None:
        return 0.0
    if not (match := _RELATIVE.fullmatch(text[:80])):
        raise HewerError(f"{what} must be a number, or an offset from home such as ~3 or ~-2, not {text!r:.40}")
    return float(match[1] or 0)


def corners(a: Place, b: Place, home: Vec) -> tuple[Cell, Cell]:
    """The least and the greatest cell of the box that has two places as opposite corners. Both are inside it."""
    (x0, x1), (y0, y1), (z0, z1) = (sorted(pair) for pair in zip(a.cell(home), b.cell(home), strict=True))
    return (x0, y0, z0), (x1, y1, z1)

"""The inventory as a few levels, each in a place of its own, whichever slots the items are in."""

import math
from typing import Annotated, Any, TypeAlias

import numba
import numpy as np

from hewer._jit.compiler import Singles, kernel
from hewer.core import discrete, items
from hewer.core.rules import ITEM, members

# The keys of a batch's observation are columns of wider arrays.
ShortRow: TypeAlias = Annotated[Any, numba.int16[:]]
ShortRows: TypeAlias = Annotated[Any, numba.int16[:, :]]
SingleRow: TypeAlias = Annotated[Any, numba.float32[:]]
SingleRows: TypeAlias = Annotated[Any, numba.float32[:, :]]

_COUNTED = {
    "log": members("log"),
    "planks": members("planks"),
    "stick": ("stick",),
    "crafting_table": ("crafting_table",),
    "cobblestone": ("cobblestone",),
    "rubble": tuple(name for name in discrete.RUBBLE if name != "cobblestone"),
    "furnace": ("furnace",),
    "coal": members("any_coal"),
    "torch": ("torch",),
    "iron_ore": ("iron_ore",),
    "iron_ingot": ("iron_ingot",),
    "diamond": ("diamond",),
    "sapling": members("sapling"),
    "raw_food": discrete.RAW_FOOD,
    "other_food": tuple(name for name in discrete.FOOD if name not in discrete.RAW_FOOD),
}
_TOOLS = ("pickaxe", "axe", "sword")
STOCK = (*_COUNTED, *_TOOLS)
"""What has a level."""
LEVELS = len(STOCK)
_FIRST_TOOL = len(_COUNTED)
_PLACE = items.table(lambda _: -1)
for _place, _names in enumerate(_COUNTED.values()):
    _PLACE[[ITEM[name] for name in _names]] = _place
for _place, _tool in enumerate(_TOOLS, _FIRST_TOOL):
    _PLACE[items.table(lambda name: name.endswith(f"_{_tool}"), np.bool_)] = _place  # noqa: B023


@kernel
def read_stock(item_ids: ShortRow, counts: ShortRow, out: Singles) -> None:
    """Write the levels, from 0 to 1. A count of n is log2(1 + n) / 5, and a tool is a quarter for each tier."""
    for place in range(LEVELS):
        out[place] = 0
    for slot in range(items.SLOTS):
        item = item_ids[slot]
        place = _PLACE[item] if 0 <= item < len(_PLACE) and counts[slot] > 0 else -1
        if place >= _FIRST_TOOL:
            out[place] = max(out[place], (items.TIER[item] + 1) / 4)
        elif place >= 0:
            out[place] += counts[slot]
    for place in range(_FIRST_TOOL):
        if out[place] > 0:
            out[place] = min(math.log2(1 + out[place]) / 5, 1.0)

"""Item properties as arrays that kernels can index, and what each item does to each block."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hewer.core import blocks
from hewer.core.rules import ARMOUR_SLOTS, DATA, FUEL, ITEM, ITEMS, SMELTING, TOOL_CLASSES, tool_class

SLOTS = 36
HOTBAR = 9
ARMOUR = 36
"""The first of the four armour slots."""
OFFHAND = 40
CHEST_SLOTS = 27
INPUT, FUEL_SLOT, OUTPUT = 0, 1, 2
"""A furnace's slots."""


def table(value: Callable[[str], Any], dtype: Any = np.int32) -> np.ndarray:
    """An array of `value(name)`, with a row for each item's number."""
    return np.array([value(name) for name in ITEMS], dtype)


def _property(section: str, key: str, default: float = 0, dtype: Any = np.int32) -> np.ndarray:
    return table(lambda name: DATA[section].get(name, {}).get(key, default), dtype)


def _tier(name: str, key: str, default: int) -> int:
    tier = DATA["tiers"].get(name.partition("_")[0]) if tool_class(name) != "none" else None
    return tier[key] if tier else default


def _worn_in(name: str) -> int:
    if name in DATA["armor"]:
        return ARMOUR + ARMOUR_SLOTS.index(name.partition("_")[2])
    return OFFHAND if name == "shield" else -1


_PLANTS = {"wheat_seeds": "wheat", "carrot": "carrots", "potato": "potatoes", "wheat": "air"}

STACK = _property("items", "stack")
DURABILITY = _property("items", "durability")
FOOD = _property("items", "food")
SATURATION = _property("items", "saturation", dtype=np.float64)
DAMAGE = _property("attack", "damage", 1, np.float64)
COOLDOWN = 20 / _property("attack", "per_second", 4, np.float64)
ARMOUR_POINTS = _property("armor", "points")
TOUGHNESS = _property("armor", "toughness")
WORN_IN = table(_worn_in)
TOOL = table(lambda name: TOOL_CLASSES.index(tool_class(name)))
TIER = table(lambda name: _tier(name, "level", 0))
PLACES = table(lambda name: blocks.BLOCK.get(_PLANTS.get(name, name), 0))
BURNS = table(lambda name: FUEL.get(name, 0))
SMELTS_TO = table(lambda name: ITEM[SMELTING.get(name, "air")])


def _digging() -> tuple[np.ndarray, np.ndarray]:
    suits = (TOOL[:, None] == blocks.TOOL) & (TOOL[:, None] > 0)
    speed = np.where(suits, table(lambda name: _tier(name, "speed", 1))[:, None], 1.0)
    harvests = (blocks.MIN_TIER < 0) | (suits & (TIER[:, None] >= blocks.MIN_TIER))
    swords = np.equal(TOOL, TOOL_CLASSES.index("sword"))
    shears = ITEM["shears"]
    web = blocks.BLOCK["cobweb"]
    speed[np.ix_(swords, blocks.any_of("leaves", "pumpkin", "melon"))] = 1.5
    speed[swords, web] = speed[shears, web] = speed[shears, blocks.LEAVES] = 15
    speed[shears, blocks.BLOCK["white_wool"]] = 5
    harvests[shears, web] = True
    rate = speed / np.maximum(blocks.HARDNESS, 1e-6) / np.where(harvests, 30, 100)
    rate[:, (blocks.HARDNESS < 0) | blocks.FLUID] = 0
    return rate, harvests


DIG_RATE, HARVESTS = _digging()
"""By [item, state]: the share of a block dug in a tick on dry ground, and whether it then drops anything."""

"""The game's rules as plain Python data: items, tags, recipes, smelting, drops and mobs."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hewer.core.added_blocks import blocks_from_environment
from hewer.core.errors import choose

VERSION = 1
"""Goes up whenever the same seed and actions would give another trajectory."""

DATA: dict[str, Any] = json.loads((Path(__file__).parent / "data/rules.json").read_text("utf-8"))

ITEM_IDS, ENTITY_IDS, BIOME_IDS = 1024, 64, 64
"""The numbers that spaces and stored arrays have room for, so that new content resizes nothing."""

WOODS = ("oak", "spruce", "birch", "jungle", "acacia", "dark_oak")
TOOL_CLASSES = ("none", "pickaxe", "axe", "shovel", "hoe", "sword", "shears")
ARMOUR_SLOTS = ("helmet", "chestplate", "leggings", "boots")

GROUPS: dict[str, tuple[str, ...]] = {
    "log": tuple(DATA["tags"]["#logs"]),
    "planks": tuple(DATA["tags"]["#planks"]),
    "leaves": tuple(DATA["tags"]["#leaves"]),
    "sapling": tuple(DATA["tags"]["#saplings"]),
    "door": tuple(DATA["tags"]["#wooden_doors"]),
    "fence": tuple(DATA["tags"]["#wooden_fences"]),
    "any_coal": tuple(DATA["tags"]["#coals"]),
    "any_sand": tuple(DATA["tags"]["#sand"]),
}
"""Names that stand for any one of several items."""
_GROUP_OF_TAG = {tag: name for name, group in GROUPS.items() for tag, of in DATA["tags"].items() if tuple(of) == group}

ADDED_BLOCKS = blocks_from_environment(DATA, GROUPS)
"""The rows of a user's own blocks, by name."""
DATA["blocks"] |= ADDED_BLOCKS
# A block that the table of states does not list is new, and its row is all that there is of it. It gets an item.
_LISTED = {name for name, _ in DATA["block_states"]}
DATA["items"] |= {name: {"stack": 64} for name in DATA["blocks"] if name not in _LISTED and name not in DATA["items"]}

ITEMS: tuple[str, ...] = ("air", *DATA["items"])
"""Each item's name, by its number."""
ITEM = {name: index for index, name in enumerate(ITEMS)}
_ITEM_NAMES = dict.fromkeys([*ITEMS[1:], *GROUPS])


def item_name(name: object) -> str:
    """The one item that `name` spells. Raises `HewerError`, with the nearest name, if there is none."""
    return choose("item", name, DATA["items"])


def item_or_group(name: object) -> str:
    """The item, or group of items such as `log`, that `name` spells."""
    return choose("item", "log" if name in ("logs", "#logs") else _GROUP_OF_TAG.get(str(name), name), _ITEM_NAMES)


def members(name: str) -> tuple[str, ...]:
    """The items of a group, or just the one item."""
    return GROUPS.get(_GROUP_OF_TAG.get(name, name), (name,))


def count(inventory: Mapping[str, int], name: str) -> int:
    """How many of an item or group an inventory holds."""
    return sum(inventory.get(member, 0) for member in members(name))


def tool_class(item: str) -> str:
    """The kind of tool that an item is, from `TOOL_CLASSES`."""
    kind = item.rpartition("_")[2]
    return kind if kind in TOOL_CLASSES else "none"


@dataclass(frozen=True)
class Recipe:
    """One craft: `count` of `result`, from the items or groups in `needs`. `table` is whether it needs one."""

    result: str
    count: int
    needs: Mapping[str, int]
    table: bool


def _recipe(entry: dict[str, Any]) -> Recipe:
    grid = entry.get("shapeless") or [cell for row in entry["shape"] for cell in row if cell]
    needs = Counter(_GROUP_OF_TAG.get(cell, cell) for cell in grid)
    return Recipe(entry["result"], entry["count"], dict(needs), entry["needs_table"])


RECIPES = tuple(_recipe(entry) for entry in DATA["crafting"])
SMELTING: dict[str, str] = {item: row["result"] for row in DATA["smelting"] for item in members(row["input"])}
SMELT_TICKS = 200
FUEL: dict[str, int] = {item: ticks for name, ticks in DATA["fuel_ticks"].items() for item in members(name)}
FOOD: dict[str, int] = {name: item["food"] for name, item in DATA["items"].items() if "food" in item}

# Observations carry these indices, so new kinds go at the end.
ENTITIES = (
    "none",
    "player",
    "item",
    "arrow",
    "falling_block",
    "zombie",
    "skeleton",
    "creeper",
    "spider",
    "cow",
    "pig",
    "sheep",
    "chicken",
)
ENTITY = {name: index for index, name in enumerate(ENTITIES)}
HOSTILES = ("zombie", "skeleton", "creeper", "spider")
ANIMALS = ("cow", "pig", "sheep", "chicken")
SIZES: dict[str, tuple[float, float]] = {
    "none": (0, 0),
    "player": (0.6, 1.8),
    "item": (0.25, 0.25),
    "arrow": (0.2, 0.2),
    "falling_block": (0.98, 0.98),
    **{name: (mob["width"], mob["height"]) for name, mob in DATA["mobs"].items()},
}
"""Width and height of each kind of entity."""

BIOMES = (
    "plains",
    "forest",
    "birch_forest",
    "taiga",
    "snowy_taiga",
    "desert",
    "mountains",
    "beach",
    "river",
    "ocean",
    "frozen_river",
    "frozen_ocean",
)

HEIGHT = 128
BORDER = 30_000_000
DAY = 24_000
REACH = 4.5
ATTACK_REACH = 3.0
EYE = 1.62


def is_night(time: int) -> bool:
    """Whether monsters can be abroad at this time of day."""
    return 12_542 <= time % DAY < 23_460

"""The real game's blocks, items, mobs and biomes, in Hewer's terms."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from hewer.core import blocks, rules
from hewer.core.blocks import BLOCK, DOOR_OPEN, DOOR_TOP, DOOR_TURNED, FALLING, STATE
from hewer.world.mirror import Stack

STAND_INS = {"solid": BLOCK["bedrock"], "passable": blocks.AIR, "liquid": STATE["water", 1], "harmful": blocks.LAVA}
"""What a block that Hewer does not know is shown as. None of these can be dug, so no such block is ever broken."""
_HARMFUL = (
    "magma_block",
    "campfire",
    "sweet_berry_bush",
    "wither_rose",
    "soul_fire",
    "powder_snow",
    "tnt",
    "nether_portal",
    "end_portal",
    "pointed_dripstone",
)
_LIQUID = ("bubble_column", "kelp", "kelp_plant", "seagrass", "tall_seagrass")
_PASSABLE = (
    "_air",
    "_grass",
    "_fern",
    "_tulip",
    "_sign",
    "_banner",
    "_button",
    "_plate",
    "_torch",
    "_stem",
    "rail",
    "vine",
    "_orchid",
    "allium",
    "_bluet",
    "_daisy",
    "flower",
    "_valley",
    "lilac",
    "rose_bush",
    "peony",
)
"""Endings of names, for a game that gives no shapes."""
_HELD_BY = {"west": 0, "east": 1, "north": 2, "south": 3}
"""By the way that a ladder or torch faces, the side that holds it."""
_MOBS = {
    **{name: name for name in (*rules.HOSTILES, *rules.ANIMALS, "player", "item", "arrow")},
    **dict.fromkeys(("husk", "drowned", "zombie_villager", "slime", "silverfish", "vindicator", "phantom"), "zombie"),
    **dict.fromkeys(("stray", "pillager", "witch", "wither_skeleton"), "skeleton"),
    "cave_spider": "spider",
    "mooshroom": "cow",
}


def bare(name: str) -> str:
    """A name without its `minecraft:` prefix."""
    return name.rpartition(":")[2].lower()


def class_of(name: str, solid: bool | None = None, wet: bool = False) -> str:
    """Which of `STAND_INS` shows a block that Hewer does not know."""
    if name.endswith(_HARMFUL):
        return "harmful"
    if solid is None:
        solid = name == "mushroom_stem" or not (name.endswith(_PASSABLE) or name in _LIQUID)
    if solid:
        return "solid"
    return "liquid" if wet or name in _LIQUID else "passable"


def _variant(name: str, properties: Mapping[str, Any]) -> int:
    def true(key: str) -> bool:
        return properties.get(key) in (True, "true")

    if name in ("water", "lava"):
        return min(int(properties.get("level", 0)), FALLING)
    if name.endswith("_door"):
        flags = {
            DOOR_OPEN: true("open"),
            DOOR_TURNED: properties.get("facing") in ("east", "west"),
            DOOR_TOP: properties.get("half") == "upper",
        }
        return sum(bit for bit, is_set in flags.items() if is_set)
    if name in ("ladder", "wall_torch"):
        return _HELD_BY.get(properties.get("facing", ""), 0)
    return int(properties.get("age", 0)) if name in blocks.CROPS else int(true("lit") or true("open"))


def block_state(name: str, properties: Mapping[str, Any] | None = None, solid: bool | None = None) -> int:
    """Hewer's number for one of the game's block states.

    Args:
        name: The game's name for the block.
        properties: Its state, such as `{"lit": True}`.
        solid: Whether the game gives it a shape to collide with, where that is known.
    """
    name = bare(name)
    properties = properties or {}
    if name not in BLOCK or (name.endswith("_slab") and properties.get("type", "bottom") != "bottom"):
        return STAND_INS[class_of(name, solid, properties.get("waterlogged") in (True, "true"))]
    return STATE.get((name, _variant(name, properties)), BLOCK[name])


@cache
def state_named(name: str) -> int:
    return block_state(name)


def stack_of(name: str | None = None, count: int = 0, wear: int = 0) -> Stack:
    """A slot that holds an item which Hewer does not know is shown as empty."""
    item = rules.ITEM.get(bare(name or "air"), 0)
    return (item, min(int(count), 64), min(int(wear or 0), 2000)) if item and int(count) > 0 else (0, 0, 0)


def mob_kind(name: str | None) -> str | None:
    """A monster that Hewer does not know is shown as the one that is most like it. Other strangers are left out."""
    return _MOBS.get(bare(name or "").replace(" ", "_"))


def biome_number(name: str | None) -> int:
    """The number of Hewer's biome whose name is part of this one's, or else that of plains."""
    like = [biome for biome in rules.BIOMES if biome in bare(name or "")]
    return rules.BIOMES.index(max(like, key=len, default="plains"))

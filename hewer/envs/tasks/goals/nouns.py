"""What the names of items, blocks, mobs and biomes stand for. Each lookup gives names of which any will do."""

import re
from collections.abc import Iterable

from hewer.core import blocks, rules
from hewer.core.names import item_meant
from hewer.core.sources import SOURCES, obtainable
from hewer.envs.tasks.conditions.arguments import Names, members_of

TOOL_KINDS = ("pickaxe", "axe", "shovel", "sword", "hoe")
ARMOUR_KINDS = ("helmet", "chestplate", "leggings", "boots")
KINDS = {kind: tuple(item for item in rules.ITEMS if item.endswith(f"_{kind}")) for kind in TOOL_KINDS + ARMOUR_KINDS}
TOOLS = (*(tool for kind in TOOL_KINDS for tool in KINDS[kind]), "shears", "bow")
WEAPONS = (*KINDS["sword"], *KINDS["axe"], "bow")
ARMOUR = tuple(piece for kind in ARMOUR_KINDS for piece in KINDS[kind])
CUBES = tuple(name for name, state in blocks.BLOCK.items() if blocks.CUBE[state] and name in obtainable())
ORES = tuple(name for name in blocks.BLOCK if name.endswith("_ore"))
MADE_AT_A_TABLE = tuple(
    dict.fromkeys(way.item for way in SOURCES if way.how == "craft" and "crafting_table" in way.tools)
)
STATIONS = ("crafting_table", "furnace", "chest", "white_bed")
MEAT_OF = {"cow": "beef", "pig": "porkchop", "sheep": "mutton", "chicken": "chicken"}
CROP_OF = {"wheat_seeds": "wheat", "wheat": "wheat", "carrot": "carrots", "potato": "potatoes"}
_RAW_MEAT = tuple(MEAT_OF.values())
_COOKED_MEAT = tuple(f"cooked_{meat}" for meat in _RAW_MEAT)
_HARMFUL = ("rotten_flesh", "spider_eye", "poisonous_potato")
FOOD = tuple(item for item in rules.FOOD if item in obtainable() and item not in _HARMFUL)

FAMILIES: dict[str, Names] = {
    **KINDS,
    "tool": TOOLS,
    "weapon": WEAPONS,
    "food": FOOD,
    "meat": _RAW_MEAT + _COOKED_MEAT,
    "raw meat": _RAW_MEAT,
    "cooked meat": _COOKED_MEAT,
    "flower": ("dandelion", "poppy"),
    "mushroom": ("brown_mushroom", "red_mushroom"),
    "slab": ("oak_slab", "cobblestone_slab"),
    "iron": ("iron_ore", "iron_ingot"),
    "gold": ("gold_ore", "gold_ingot"),
}
"""Words for several items, the humblest first."""
_ITEMS = {
    "pick": "pickaxe",
    "spade": "shovel",
    "reed": "sugar_cane",
    "milk": "milk_bucket",
    "water": "water_bucket",
    "lava": "lava_bucket",
    "empty bucket": "bucket",
    "raw gold": "gold_ore",
    "pork": "porkchop",
    "raw pork": "porkchop",
    "cooked pork": "cooked_porkchop",
    "cooked steak": "cooked_beef",
    "cooked potato": "baked_potato",
    "cacti": "cactus",
    "redstone dust": "redstone",
    "lapis lazuli ore": "lapis_ore",
    "gate": "oak_fence_gate",
    "fence gate": "oak_fence_gate",
    "hay bale": "hay_block",
    "bonemeal": "bone_meal",
    "tall grass": "grass",
    "tree sapling": "sapling",
    "leaf": "leaves",
    "wooden boat": "oak_boat",
    "wooden trapdoor": "oak_trapdoor",
    "wooden slab": "oak_slab",
    "wooden chest": "chest",
    "wooden bowl": "bowl",
    "wooden stick": "stick",
    "crafting bench": "crafting_table",
    "mushroom soup": "mushroom_stew",
    "red flower": "poppy",
    "yellow flower": "dandelion",
    "hardened clay": "terracotta",
}
_UNSPACED = {item.replace("_", ""): item for item in rules.ITEMS if "_" in item} | {"tallgrass": "grass"}
_RESPELT = (
    (r"^buckets? of (\w+)$", r"\1 bucket"),
    (r"^(?:loaf|loaves) of ", ""),
    (r"^(oak|birch|spruce) wood(?:en)? (?=\w)", r"\1 "),
    (r"^(\w+) wood$", r"\1 log"),
    (r"chest plate", "chestplate"),
    (r"pork chop", "porkchop"),
    (r"(?<=leather )(?:cap|hat)$", "helmet"),
    (r"(?<=leather )tunic$", "chestplate"),
    (r"(?<= )pants$", "leggings"),
)
_OTHER_THINGS = ("iron bar", "iron bars", "glasses", "leave", "shear", "any coal", "any sand", "waters", "irons")
"""Words that are near an item's name, and in a sentence mean something else."""
_MOBS: dict[str, Names] = {
    **{mob: (mob,) for mob in (*rules.ANIMALS, *rules.HOSTILES, "animal", "monster")},
    **dict.fromkeys(("hostile mob", "hostile", "enemy", "hostile creature"), ("monster",)),
    **dict.fromkeys(("passive mob", "farm animal"), ("animal",)),
    **dict.fromkeys(("mob", "creature"), ("animal", "monster")),
}
_BIOMES: dict[str, Names] = {
    **{name.replace("_", " "): (name,) for name in rules.BIOMES},
    **dict.fromkeys(("forest", "woods"), ("forest", "birch_forest")),
    **dict.fromkeys(("mountain", "mountains", "extreme hills"), ("mountains",)),
    **dict.fromkeys(("ocean", "sea"), ("ocean", "frozen_ocean")),
    **dict.fromkeys(("taiga", "spruce forest"), ("taiga", "snowy_taiga")),
    "river": ("river", "frozen_river"),
    "plain": ("plains",),
    **dict.fromkeys(("snowy", "cold taiga", "snowy forest", "snow taiga"), ("snowy_taiga",)),
}


def _singulars(noun: str) -> tuple[str, ...]:
    return noun, noun.removesuffix("s"), noun.removesuffix("es"), noun.removesuffix("ies") + "y"


def items_named(noun: str) -> Names:
    if noun in _OTHER_THINGS:
        return ()
    for written, spelt in _RESPELT:
        noun = re.sub(written, spelt, noun)
    for form in _singulars(noun):
        if (name := _ITEMS.get(form, form)) in FAMILIES:
            return FAMILIES[name]
        if form in _ITEMS:
            return (name,)
    item = item_meant(noun) or next((_UNSPACED[form] for form in _singulars(noun) if form in _UNSPACED), None)
    return (item,) if item else ()


def blocks_named(noun: str) -> Names:
    """Blocks as they stand in the world, where "water" is no bucket and "carrots" are a crop."""
    if noun in ("water", "lava"):
        return (noun,)
    if fluid := re.fullmatch(r"(water|lava) (?:pool|lake|pond)|(?:pool|lake|pond) of (water|lava)", noun):
        return (fluid[1] or fluid[2],)
    if noun in ("ore", "ores"):
        return ORES
    if noun.removesuffix("s") in ("tree", "oak tree", "birch tree", "spruce tree"):
        return items_named(noun.removesuffix("s").replace("tree", "log"))
    names = tuple(CROP_OF.get(name, name) for name in items_named(noun) if name != "wheat_seeds")
    return names if all(member in blocks.BLOCK for member in members_of(names)) else ()


def are_cubes(names: Names) -> bool:
    return all(name in blocks.BLOCK and blocks.CUBE[blocks.BLOCK[name]] for name in members_of(names))


def mobs_named(noun: str) -> Names:
    return next((_MOBS[form] for form in _singulars(noun) if form in _MOBS), ())


def biomes_named(noun: str) -> Names:
    return _BIOMES.get(noun.removesuffix(" biome"), ())


def overlap(names: Iterable[str], others: Iterable[str]) -> bool:
    """Whether two lists of names and groups cover anything in common."""
    return not members_of(tuple(names)).isdisjoint(members_of(tuple(others)))


def among(names: Iterable[str], others: Iterable[str]) -> bool:
    """Whether all that some names cover is covered by others."""
    return members_of(tuple(names)) <= members_of(tuple(others))

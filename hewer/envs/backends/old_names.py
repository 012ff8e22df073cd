"""Hewer's items as MineRL 0.4 names them. Its game, 1.11, tells many apart by a number after one shared name."""

from hewer.core import rules

_WOODS = ("oak", "spruce", "birch", "jungle", "acacia", "dark_oak")
_NUMBERED = {
    "planks": [f"{wood}_planks" for wood in _WOODS],
    "sapling": [f"{wood}_sapling" for wood in _WOODS],
    "log": [f"{wood}_log" for wood in _WOODS[:4]],
    "log2": [f"{wood}_log" for wood in _WOODS[4:]],
    "leaves": [f"{wood}_leaves" for wood in _WOODS[:4]],
    "leaves2": [f"{wood}_leaves" for wood in _WOODS[4:]],
    "stone": ["stone", "granite", "", "diorite", "", "andesite"],
    "dirt": ["dirt", "coarse_dirt", "podzol"],
    "sand": ["sand", "red_sand"],
    "coal": ["coal", "charcoal"],
    "tallgrass": ["", "grass", "fern"],
    "fish": ["cod", "salmon"],
    "cooked_fish": ["cooked_cod", "cooked_salmon"],
}
_RENAMED = {
    **{item: f"{old}#{n}" for old, kinds in _NUMBERED.items() for n, item in enumerate(kinds) if item},
    "stone_bricks": "stonebrick#0",
    "grass_block": "grass",
    "terracotta": "hardened_clay",
    "snow_block": "snow",
    "snow": "snow_layer",
    "white_bed": "bed",
    "white_wool": "wool#0",
    "oak_door": "wooden_door",
    "oak_boat": "boat",
    "oak_fence": "fence",
    "oak_fence_gate": "fence_gate",
    "oak_trapdoor": "trapdoor",
    "oak_slab": "wooden_slab#0",
    "cobblestone_slab": "stone_slab#3",
    "dead_bush": "deadbush",
    "dandelion": "yellow_flower",
    "cobweb": "web",
    "poppy": "red_flower#0",
    "sugar_cane": "reeds",
    "lapis_lazuli": "dye#4",
    "bone_meal": "dye#15",
    "melon": "melon_block",
    "melon_slice": "melon",
}
_LATER = ("air", "smooth_stone")

OLD_ID = {item: _RENAMED.get(item, item) for item in rules.ITEMS if item not in _LATER}
"""For each item that 1.11 has, MineRL's id: a name, and after `#` any number."""
ITEM_OF = {old: item for item, old in OLD_ID.items()}


def new_name(old: str) -> str:
    """Hewer's name for one of MineRL's ids. A statistic has no number, and is taken to be of the first kind."""
    return ITEM_OF.get(old) or ITEM_OF.get(f"{old}#0", old)


def old_word(item: str) -> str:
    """What 0.4's actions call an item: one word for every wood."""
    return next((group for group in ("log", "planks") if item in rules.GROUPS[group]), item)


def old_stack(item: str, count: int) -> dict[str, str | int]:
    """A stack of a starting inventory."""
    name, _, number = OLD_ID[item].partition("#")
    return {"type": name, "metadata": int(number or 0), "quantity": count}

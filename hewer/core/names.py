"""Items as people and models name them."""

from hewer.core.rules import GROUPS, ITEMS, item_or_group

_NAMES = frozenset([*ITEMS[1:], *GROUPS])
_SYNONYMS = {
    "wood": "log",
    "wood_log": "log",
    "wooden_log": "log",
    "timber": "log",
    "plank": "planks",
    "wood_plank": "planks",
    "wooden_plank": "planks",
    "cobble": "cobblestone",
    "wool": "white_wool",
    "table": "crafting_table",
    "workbench": "crafting_table",
    "bed": "white_bed",
    "boat": "oak_boat",
    "seed": "wheat_seeds",
    "steak": "cooked_beef",
    "raw_iron": "iron_ore",
    "iron_bar": "iron_ingot",
    "raw_beef": "beef",
    "raw_porkchop": "porkchop",
    "raw_mutton": "mutton",
    "raw_chicken": "chicken",
    "pork_chop": "porkchop",
    "sugarcane": "sugar_cane",
    "lapis": "lapis_lazuli",
    "trapdoor": "oak_trapdoor",
    "wooden_door": "door",
    "wooden_fence": "fence",
    "oak_wood": "oak_log",
    "birch_wood": "birch_log",
    **{f"{item}_block": item for item in ("dirt", "sand", "gravel", "cobblestone", "stone", "glass", "sandstone")},
}
_PARTS = {"pick": "pickaxe", "spade": "shovel", "wood": "wooden", "gold": "golden"}


def item_meant(text: object) -> str | None:
    """The item or group that words such as "Wooden Pickaxes" stand for, if there is no doubt."""
    words = str(text)[:80].lower().strip().removeprefix("minecraft:").replace("-", " ").replace("_", " ").split()
    name = "_".join(words).replace("pick_axe", "pickaxe")
    for form in (name, name.removesuffix("s"), name.removesuffix("es"), name.removesuffix("ies") + "y", name + "s"):
        for spelling in (form, "_".join(_PARTS.get(part, part) for part in form.split("_"))):
            if spelling in _NAMES or spelling in _SYNONYMS:
                return _SYNONYMS.get(spelling, spelling)
    return None


def nearest_item(text: object) -> str:
    """As `item_meant`, but a name in doubt is an error that suggests one."""
    return item_meant(text) or item_or_group(text)


def spoken(name: str) -> str:
    """A name as it is said, with spaces."""
    return name.replace("_", " ")

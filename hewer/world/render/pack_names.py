"""The names under which a resource pack may hold each texture, best first.

A name is a file's, without `.png`. `a+b` is picture `b` laid over picture `a`.
"""

from hewer.core.blocks import DOOR_TOP, RIPE
from hewer.world.render.tiles import BOTTOM, FRONT, SIDE, TOP

_FACES = {TOP: ("top",), BOTTOM: ("bottom", "top"), SIDE: ("side",), FRONT: ("front", "side")}
_CROP_STAGES = (0, 0, 1, 1, 2, 2, 2, 3)
"""Carrots and potatoes have four pictures for their eight ages."""
_MADE_OF = {"_fence_gate": "_planks", "_fence": "_planks", "oak_slab": "oak_planks", "_slab": ""}
_SOILS = ("grass_block", "podzol", "farmland")
_ALSO = {"water": "water_still", "lava": "lava_still", "snow_block": "snow", "fire": "fire_0", "grass": "short_grass"}

_LUANTI_WOODS = {"oak": "", "birch": "aspen_", "spruce": "pine_", "jungle": "jungle", "acacia": "acacia_"}
_LUANTI_TOOLS = {"wooden": "wood", "stone": "stone", "iron": "steel", "diamond": "diamond"}
_LUANTI_OTHERS = {
    "cobblestone": "default_cobble",
    "mossy_cobblestone": "default_mossycobble",
    "stone_bricks": "default_stone_brick",
    "smooth_stone": "default_stone_block",
    "granite": "default_desert_stone",
    "coarse_dirt": "default_dry_dirt",
    "red_sand": "default_desert_sand",
    "packed_ice": "default_ice",
    "grass_block_top": "default_grass",
    "grass_block_side": "default_dirt+default_grass_side",
    "podzol_top": "default_coniferous_litter",
    "podzol_side": "default_dirt+default_coniferous_litter_side",
    "farmland": "farming_soil",
    "spruce_leaves": "default_pine_needles",
    "furnace_front_on": "default_furnace_front_active",
    "iron_block": "default_steel_block",
    "hay_block": "farming_straw",
    "ladder": "default_ladder_wood",
    "grass": "default_grass_4",
    "fern": "default_fern_2",
    "dead_bush": "default_dry_shrub",
    "sugar_cane": "default_papyrus",
    "dandelion": "flowers_dandelion_yellow",
    "poppy": "flowers_rose",
    "brown_mushroom": "flowers_mushroom_brown",
    "red_mushroom": "flowers_mushroom_red",
    "white_wool": "wool_white",
    "coal": "default_coal_lump",
    "iron_ingot": "default_steel_ingot",
    "bread": "farming_bread",
}


def _luanti_names() -> dict[str, str]:
    """By Minecraft's name for a texture: Minetest Game's, where that is more than a `default_` before it."""
    names = {}
    for wood, theirs in _LUANTI_WOODS.items():
        for part, their_part in (("log", "tree"), ("log_top", "tree_top"), ("planks", "wood")):
            names[f"{wood}_{part}"] = f"default_{theirs}{their_part}"
        for part in ("leaves", "sapling"):
            names[f"{wood}_{part}"] = f"default_{theirs}{part}"
    for material, theirs in _LUANTI_TOOLS.items():
        for tool in ("pickaxe", "axe", "shovel", "sword"):
            names[f"{material}_{tool}"] = f"default_tool_{theirs}{tool.replace('pickaxe', 'pick')}"
    for ore in ("coal", "iron", "gold", "diamond"):
        names[f"{ore}_ore"] = f"default_stone+default_mineral_{ore}"
    for age in range(RIPE + 1):
        names[f"wheat_stage{age}"] = f"farming_wheat_{age + 1}"
    return names | _LUANTI_OTHERS


_LUANTI = _luanti_names()


def _minecraft_names(block: str, variant: int, face: int) -> list[str]:
    if block in ("torch", "wall_torch"):
        return []  # a pack draws the whole torch on its tile, and Hewer's is a box that shows a strip of one
    if block == "wheat":
        return [f"wheat_stage{variant}"]
    if block in ("carrots", "potatoes"):
        return [f"{block}_stage{_CROP_STAGES[variant]}"]
    if block.endswith("_door"):
        return [f"{block}_{'top' if variant & DOOR_TOP else 'bottom'}"]
    if block == "furnace" and face in (SIDE, FRONT):  # it has no facing, so its mouth is on every side
        return ["furnace_front_on" if variant else "furnace_front"]
    if (block in _SOILS and face == BOTTOM) or (block == "farmland" and face != TOP):
        return ["dirt"]
    names = [*(f"{block}_{suffix}" for suffix in _FACES[face]), block]
    if block in _ALSO:
        names.append(_ALSO[block])
    for ending, material in _MADE_OF.items():
        if block.endswith(ending):
            names.append(block.removesuffix(ending) + material)
    return names


def _or_luanti(names: list[str]) -> list[str]:
    return [*names, *(_LUANTI.get(name, f"default_{name}") for name in names)]


def of_block(block: str, variant: int, face: int) -> list[str]:
    """The names for one face of a block state."""
    return _or_luanti(_minecraft_names(block, variant, face))


def of_item(item: str) -> list[str]:
    """The names for an item's icon."""
    return _or_luanti([item])


def of_mob_part(part: str, face: int) -> list[str]:
    """The names for one face of a part of a mob, such as `cow_head`."""
    return [*(f"mob_{part}_{suffix}" for suffix in _FACES[face]), f"mob_{part}"]

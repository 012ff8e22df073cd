"""A flat icon for every item that is not drawn as a cube."""

from collections.abc import Callable

import numpy as np

from hewer.core.blocks import BLOCK
from hewer.world.render.art.blocks import WOODS, colour_of, faces
from hewer.world.render.art.brush import Tile, X, Y, area, blank, disc, layers, noise, over, stroke

_MATERIALS = {
    "wooden": 0xA8834A,
    "stone": 0x8C8C8C,
    "iron": 0xDEDEE0,
    "golden": 0xF6D63C,
    "gold": 0xF6D63C,
    "diamond": 0x48E4D4,
    "leather": 0xA2603A,
}
_WOOD = 0x80602E
_STEEL = 0xC8C8CC
_WHITE = 0xF0F0EA
_GREEN = 0x4CA02C
_HANDLE = stroke(2, 14, 11, 5)
_HEADS = {
    "pickaxe": stroke(5, 2.5, 9, 2.5, 12, 4, 13.5, 7, 13.5, 11, width=1.1),
    "axe": stroke(7, 4.5, 9, 2.5, width=2) | stroke(8, 4, 12, 7, width=1.3),
    "shovel": stroke(10.5, 5.5, 12.5, 3.5, width=2.3),
    "hoe": stroke(7, 2.5, 10, 2.5, 12.5, 5, width=1.1),
}
_ARMOUR = {
    "helmet": disc(7.5, 8, 5.5, 5) & (Y < 12) & ~area(5, 8, 11, 12),
    "chestplate": (area(1, 2, 15, 7) | area(4, 2, 12, 15)) & ~disc(7.5, 2, 2.6),
    "leggings": area(3, 2, 13, 15) & ~area(7, 6, 9, 15),
    "boots": (area(3, 4, 13, 13) | area(1, 10, 15, 13)) & ~area(7, 0, 9, 16),
}
# Raw, then cooked.
_MEATS = {
    "beef": (0xD23C34, 0x74422A),
    "porkchop": (0xF49490, 0xC89C62),
    "mutton": (0xC84A44, 0x8E5434),
    "chicken": (0xF0C4B0, 0xC8803E),
    "rabbit": (0xE8B0A0, 0xB86E3C),
    "cod": (0xC0A478, 0xDCC89C),
    "salmon": (0xB04440, 0xD07840),
}
_HEAPS = {"redstone": 0xD01410, "sugar": 0xF8F8FC, "gunpowder": 0x686868, "bone_meal": 0xDCDCEC}
# Colour, width and height.
_LUMPS = {
    "coal": (0x2A2A2E, 5.5, 5),
    "charcoal": (0x3C3226, 5.5, 4.5),
    "clay_ball": (0xA2A8B8, 5, 4.5),
    "snowball": (0xF4FAFF, 5.5, 5.5),
    "egg": (0xE2CEA0, 4.2, 5.6),
    "lapis_lazuli": (0x2850C8, 5.5, 4),
    "iron_nugget": (0xD4D4DC, 2.8, 3.4),
    "gold_nugget": (0xF6D63C, 2.8, 3.4),
    "potato": (0xD4A852, 5.5, 4.2),
    "baked_potato": (0xDC9430, 6, 4.4),
    "poisonous_potato": (0xB4BC48, 5.5, 4.2),
}
_INGOT = stroke(4, 9.5, 11.5, 6.5, width=2.8)


def _bucket(filling: int) -> Tile:
    return layers((disc(7.5, 5, 6, 10) & (Y > 4) | disc(7.5, 4.5, 6, 2.6), _STEEL), (disc(7.5, 4.5, 4.8, 1.7), filling))


def _bowl(filling: int) -> Tile:
    return layers((disc(7.5, 7, 6.6, 6) & (Y > 6), _WOOD), (disc(7.5, 7, 5.8, 1.8), filling))


def _apple(colour: int) -> Tile:
    return layers((disc(7.5, 9, 5.5, 5.2), colour), (stroke(8, 4, 9, 1.5), _WOOD))


def _meat(name: str, colour: int) -> Tile:
    if name in ("cod", "salmon"):
        body = stroke(7, 9, 11.5, 4.5, width=2.7) | stroke(1.5, 11, 5, 11, 5, 14.5, width=1)
        return layers((body, colour), (area(11, 4, 12, 5), 0x101010))
    if name in ("beef", "porkchop"):
        return layers((stroke(5.5, 10, 10, 5.5, width=4), colour), (stroke(6, 9, 9, 7, width=0.5), 0xE8C8B0))
    return layers((stroke(2.5, 13.5, 7, 9, width=1), _WHITE), (stroke(8, 8, 10.5, 5.5, width=3.8), colour))


_OTHERS: dict[str, Callable[[], Tile]] = {
    "stick": lambda: layers((stroke(3, 13, 13, 3), _WOOD)),
    "torch": lambda: layers((area(7, 6, 9, 16), _WOOD), (area(6, 2, 10, 6), 0xFFA020), (area(7, 3, 9, 5), 0xFFF4A0)),
    "bow": lambda: layers((stroke(3, 14, 14, 3, width=0.4), _WHITE), (stroke(2, 14, 2, 8, 4, 4, 8, 2, 14, 2), _WOOD)),
    "arrow": lambda: layers((_HANDLE, _WOOD), (stroke(11, 5, 13, 3, width=1.4), _STEEL), (disc(3, 13, 2), _WHITE)),
    "shield": lambda: layers(
        (area(3, 1, 13, 15), 0x909098), (area(4, 2, 12, 14), 0x8A6838), (area(7, 6, 9, 10), _STEEL)
    ),
    "bucket": lambda: _bucket(0x505054),
    "water_bucket": lambda: _bucket(0x3060E0),
    "lava_bucket": lambda: _bucket(0xF07818),
    "milk_bucket": lambda: _bucket(0xFFFFFF),
    "bowl": lambda: _bowl(0x46301A),
    "mushroom_stew": lambda: _bowl(0xD09868),
    "shears": lambda: layers((stroke(9, 2, 4, 10, 6, 12, 14, 7, width=1.1), _STEEL), (disc(4, 12, 2.4), 0x8A3C28)),
    "flint_and_steel": lambda: layers((stroke(7, 3, 3, 3, 2, 8, 6, 9, width=1), _STEEL), (disc(11, 11, 3.2), 0x38383C)),
    "fishing_rod": lambda: layers((stroke(2, 14, 13, 2), _WOOD), (stroke(14, 3, 14, 12, 12, 13, width=0.5), _WHITE)),
    "oak_boat": lambda: layers((disc(7.5, 6, 7.8, 6.5) & (Y > 6), WOODS["oak"][1]), (disc(7.5, 7, 6, 1.4), 0x5A4424)),
    "iron_ingot": lambda: layers((_INGOT, _MATERIALS["iron"])),
    "gold_ingot": lambda: layers((_INGOT, _MATERIALS["gold"])),
    "brick": lambda: layers((_INGOT, 0xB05438)),
    "diamond": lambda: layers(((abs(X - 7.5) + abs(Y - 6) < 8) & area(2, 3, 14, 15), colour_of("diamond_ore"))),
    "emerald": lambda: layers(((abs(X - 7.5) + abs(Y - 7.5) < 8) & area(3, 2, 13, 14), colour_of("emerald_ore"))),
    "flint": lambda: layers(((abs(X - 8) < Y / 2.2) & disc(7, 7, 7), 0x404046)),
    "wheat_seeds": lambda: over(blank(), disc(7.5, 8, 6, 5) & (noise("seeds", 1, 2) > 0.7), _GREEN),
    "wheat": lambda: layers((stroke(2, 14, 9, 7, width=1.2), 0xB8A038), (stroke(8, 8, 12, 4, width=2.8), 0xDCB850)),
    "bread": lambda: layers(
        (stroke(4, 11, 11.5, 5, width=3), 0xB8802C), (stroke(5, 9, 10, 5) & (X % 2 == 0), 0xE8C070)
    ),
    "apple": lambda: _apple(0xDC2028),
    "golden_apple": lambda: _apple(0xF6D63C),
    "carrot": lambda: layers(
        (disc(12, 3.5, 2.6), _GREEN), (stroke(2, 14, 9, 7) | stroke(6, 10, 9, 7, width=2), 0xF88C18)
    ),
    "melon_slice": lambda: layers((disc(7, 7, 7) & (X + Y > 13), _GREEN), (disc(7, 7, 5.4) & (X + Y > 13), 0xE04438)),
    "paper": lambda: layers((abs(X - 7.5) / 1.3 + abs(Y - 7.5) < 6, _WHITE)),
    "rotten_flesh": lambda: over(_meat("beef", 0xA85434), disc(8, 8, 4) & (noise("rot", 2, 2) > 0.6), 0x687C30),
    "bone": lambda: layers((stroke(3, 12, 12, 3, width=1) | disc(3, 12, 2) | disc(12, 3, 2), 0xE8E4D0)),
    "string": lambda: layers((stroke(2, 13, 7, 12, 4, 7, 9, 3, 12, 9, 14, 4, width=0.6), _WHITE)),
    "spider_eye": lambda: layers((disc(7.5, 8, 5, 4.4), 0x901C34), (disc(7, 7, 1.6), 0xE08090)),
    "leather": lambda: layers((area(2, 2, 14, 14) & ~disc(1, 8, 3) & ~disc(14, 8, 3) & ~disc(7.5, 15, 3), 0xB85C30)),
    "feather": lambda: layers((stroke(2, 14, 8, 8, width=0.5), 0x909090), (stroke(7, 9, 12, 3.5, width=2.1), _WHITE)),
    "white_bed": lambda: layers((area(0, 9, 16, 13) & ~area(2, 11, 14, 13), _WOOD), (area(0, 5, 16, 9), _WHITE)),
}


def _cut_out(name: str) -> np.ndarray:
    """The part of a block's own texture that makes its icon."""
    if name.endswith("_door"):
        return area(4, 0, 12, 16) & ~(area(5, 2, 11, 6) & (abs(X - 7.5) > 1))
    if "fence" in name:
        posts = (abs(X - 7.5) > 4) & area(2, 2, 14, 12 if name.endswith("gate") else 15)
        return posts | area(1, 4, 15, 6) | area(1, 9, 15, 11)
    return area(1, 8, 15, 14) if name.endswith("_slab") or name == "snow" else area(0, 0, 16, 16)


def icon(name: str) -> Tile:
    stem, _, kind = name.rpartition("_")
    if name in _OTHERS:
        return _OTHERS[name]()
    if name in BLOCK:
        return over(blank(), _cut_out(name), faces(name, 0)[0])
    if name in _HEAPS:
        return layers(((abs(X - 7.5) < Y - 3) & disc(7.5, 9, 6.5, 5), _HEAPS[name]))
    if name in _LUMPS:
        return layers((disc(7.5, 8, *_LUMPS[name][1:]), _LUMPS[name][0]))
    if kind in _MEATS:
        return _meat(kind, _MEATS[kind][stem == "cooked"])
    if kind == "sword":
        blade = stroke(6, 10, 13.5, 2.5, width=1.3)
        guard = stroke(3, 8, 8, 13)
        return layers((stroke(2, 14, 5, 11), _WOOD), (blade, _MATERIALS[stem]), (guard, 0x4A3C28))
    if kind in _HEADS:
        return layers((_HANDLE, _WOOD), (_HEADS[kind], _MATERIALS[stem]))
    return layers((_ARMOUR[kind], _MATERIALS[stem]))

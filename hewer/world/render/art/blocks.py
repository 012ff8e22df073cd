"""The four faces of every block state, painted by the pattern that the block's row names."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from hewer.core.blocks import DOOR_TOP, PROPERTIES, RIPE
from hewer.world.render.art.brush import RIM, Tile, X, Y, area, blank, disc, grain, layers, noise, over, shaded, stroke

Faces = tuple[Tile, Tile, Tile, Tile]
"""Top, bottom, side and front."""

# Bark, planks and leaves.
WOODS = {
    "oak": (0x6B5333, 0xB08D55, 0x4A9A2A),
    "spruce": (0x40291A, 0x755532, 0x3C6A40),
    "birch": (0xDAD8D0, 0xCDBB80, 0x6A9442),
    "jungle": (0x59461C, 0xA87853, 0x3AA018),
    "acacia": (0x69625A, 0xB05E34, 0x6E9428),
    "dark_oak": (0x3A2C18, 0x472E16, 0x357A1C),
}
_STEM = 0x4E8C2C
_FLAME = 0xFFE66A
_EMBER = 0xFF8A18
_IRON = 0xC8C8CC
_SOOT = 0x1C1C1C


def _all(tile: Tile) -> Faces:
    return tile, tile, tile, tile


def _column(end: Tile, side: Tile) -> Faces:
    return end, end, side, side


def _arguments(name: str) -> dict[str, Any]:
    """The arguments that a block's row gives its pattern, with each colour as a number."""
    given = PROPERTIES[name]["texture"]
    colours = {key: int(given[key].removeprefix("#"), 16) for key in ("colour", "accent") if key in given}
    return {key: value for key, value in given.items() if key != "pattern"} | colours


def colour_of(name: str) -> int:
    """The main colour of a block whose row gives one."""
    return _arguments(name)["colour"]


@cache
def _plain(name: str) -> Tile:
    return grain(**_arguments(name))


@cache
def _boards(colour: int) -> Tile:
    joints = np.array([11, 3, 13, 6])[Y // 4] == X
    return shaded(grain(colour, 0.08, 5), np.where(Y % 4 == 3, 0.68, np.where(joints, 0.78, 1)))


def _planks(wood: str) -> Tile:
    return _boards(WOODS[wood][1])


def _sapling(wood: str) -> Tile:
    crown = disc(7.5, 6, 5.5, 5) & (noise(f"{wood}_sapling") > 0.3)
    return layers((area(7, 7, 9, 16), WOODS[wood][0]), (crown, WOODS[wood][2]))


def _log(wood: str) -> Faces:
    bark = grain(WOODS[wood][0], 0.05) if wood == "birch" else grain(WOODS[wood][0], 0.12, 1, 5)
    if wood == "birch":
        bark = over(bark, noise(wood, 4) > 0.86, 0x3A3630)
    else:
        bark = shaded(bark, np.where((X + (noise(wood, 4, 4) > 0.5)) % 3 == 0, 0.74, 1.06))
    return _column(over(shaded(grain(WOODS[wood][1], 0.04), 1 - 0.18 * (RIM % 2)), RIM == 7, bark), bark)


def _leaves(wood: str) -> Tile:
    gaps = noise(f"{wood} gaps") > 0.72
    return shaded(grain(WOODS[wood][2], 0.24), np.where(gaps, 0.45, 0.95))


def _door(wood: str, top: bool) -> Tile:
    panes = (area(3, 3, 13, 13) if top else area(3, 2, 13, 12)) & (abs(X - 7.5) > 1) & (abs(Y - 6.5 - top) > 1)
    door = shaded(grain(WOODS[wood][1], 0.07, 1, 5), np.where(panes | (abs(X - 7.5) > 7), 0.72, 1))
    return over(over(door, panes & top, blank()), area(13, 14, 15, 16) & top, 0x707078)


def _cobbles(colour: int) -> Tile:
    """Stones round scattered centres, with dark joints where two are equally near."""
    spots = (np.mgrid[:4, :3].reshape(2, -1).T + noise("cobbles")[:12, :2] * 0.8) * (4, 16 / 3)
    apart = np.sort(np.hypot((Y[..., None] - spots[:, 0] + 8) % 16 - 8, (X[..., None] - spots[:, 1] + 8) % 16 - 8))
    return shaded(grain(colour, 0.1), np.where(apart[..., 1] - apart[..., 0] < 0.75, 0.62, 1.25 - 0.1 * apart[..., 0]))


def _ore(colour: int) -> Tile:
    lumps = ((4, 3, 2), (11, 2.5, 1.6), (8, 7.5, 2.6), (2.5, 9, 1.2), (12.5, 11, 1.8), (6, 12.5, 2))
    veins = np.any([disc(x, y, wide, 1.1) for x, y, wide in lumps], axis=0)
    return over(shaded(_plain("stone"), 1 - 0.25 * np.roll(veins, 1, 0)), veins, grain(colour, 0.2))


def _bevelled(colour: int) -> Tile:
    return shaded(grain(colour, 0.04, 8), np.where(RIM < 7, 1, np.where(X + Y < 15, 1.1, 0.72)))


def _topped(colour: int, contrast: float = 0.14) -> Faces:
    top = grain(colour, contrast)
    side = over(_plain("dirt"), 2 + 2.6 * noise("turf", 1, 16) > Y, top)
    return top, _plain("dirt"), side, side


def _table() -> Faces:
    wood = _planks("oak")
    grid = shaded(grain(0xB07840, 0.06), np.where((X % 4 == 2) | (Y % 4 == 2), 0.55, 1))
    top = over(over(wood, RIM < 6, grid), RIM == 7, 0x3A2814)
    frame = over(over(wood, (abs(X - 7.5) > 6) | (abs(X - 7.5) < 1), 0x45301A), Y < 3, 0x8A5428)
    saw = over(over(frame, area(3, 7, 6, 14), _IRON), area(3, 5, 6, 7), 0x5A3418)
    return top, wood, over(over(frame, area(11, 5, 12, 13), 0x5A3418), area(10, 5, 14, 7), _IRON), saw


def _furnace(lit: bool) -> Faces:
    stone = over(_cobbles(0x787878), RIM == 7, 0x4C4C4C)
    mouth = disc(7.5, 14, 5, 5) & (Y < 15)
    front = over(over(over(stone, area(1, 7, 15, 15), 0x989898), area(4, 3, 12, 6), _SOOT), mouth, _SOOT)
    if lit:
        flames = 9.5 + 3 * noise("flames", 1, 16)
        front = over(over(front, mouth & (flames < Y), _EMBER), mouth & (flames + 2 < Y), _FLAME)
    # A furnace has no facing, so its mouth is on every side.
    return _column(stone, front)


def _chest() -> Faces:
    wood = grain(0xA8742A, 0.12, 6)
    side = over(wood, (abs(X - 7.5) > 6) | (Y < 3) | (Y == 7) | (Y == 15), 0x382814)
    top = over(wood, RIM >= 6, 0x382814)
    return top, top, side, over(side, area(7, 6, 9, 10), _IRON)


def _torch(top: int) -> Faces:
    """Stripes right across, since a wall torch may stand anywhere in its cell."""
    side = over(over(grain(0x8A6A3A, 0.1), top + 3 > Y, _EMBER), top + 2 > Y, _FLAME)
    return grain(_FLAME), grain(0x5A4424), side, side


def _bed(head: bool) -> Faces:
    top = over(grain(0xDADDE0, 0.03, 4), (RIM == 7) | ((RIM == 5) & head), 0xB4B8C0)
    side = over(over(grain(0xDADDE0, 0.03), Y > 10, _planks("oak")), area(3, 13, 13, 16), 0x2A2014)
    return over(top, (RIM < 5) & head, 0xFAFAFA), _planks("oak"), side, side


def _blades(colour: int, height: float, seed: str, spacing: int = 2) -> Tile:
    lean = np.rint(X - (X - 7.5) * (15 - Y) / 45).astype(int)
    tall = height * (0.4 + 0.6 * noise(seed)[0, lean]) * (1 - (abs(lean - 7.5) / 11) ** 2)
    return over(blank(), (lean % spacing == 0) & (15 - tall < Y), shaded(grain(colour, 0.14, 1, 4), 1.15 - Y / 50))


def _crop(name: str, age: int) -> Tile:
    if name == "wheat":
        stalks = _blades((0x38A020, 0x58A024, 0x84A22C, 0x9CA030, 0xC8A840)[(age + 1) // 2], 3 + 1.9 * age, name)
        return over(stalks, (stalks[..., 3] > 0) & (Y < 8) & (age == RIPE), 0xA07828)
    tops = _blades(0x3E9E2A, 3 + 1.2 * age, name, 1)
    return over(tops, (Y > 13) & (X % 5 > 1) & (age == RIPE), 0xF08A1C if name == "carrots" else 0xC8A458)


def _flower(colour: int, accent: int) -> Tile:
    stem = stroke(7.5, 15, 7.5, 8, width=0.5) | stroke(5, 12, 7, 14, 10, 11, width=0.5)
    return layers((stem, _STEM), (disc(7.5, 6.5, 2.7, 2.2), colour), (area(7, 6, 9, 7), accent))


def _mushroom(colour: int, accent: int) -> Tile:
    dome = disc(7.5, 11, 4.2, 3.6) & (Y < 12)
    return over(layers((area(7, 11, 9, 16), 0xD8CCB0), (dome, colour)), dome & (noise("spots") > 0.8), accent)


def _ribbed(colour: int, accent: int, every: int) -> Faces:
    skin = grain(colour, 0.08, 1, 4)
    return _column(over(skin, RIM % every == 0, accent), over(skin, X % every == 0, accent))


def _cactus() -> Faces:
    top, _, side, _ = _ribbed(0x5A9430, 0x3A6C1E, 3)
    return _column(top, over(side, noise("spines") > 0.95, 0xD8E0A0))


def _web() -> Tile:
    threads = (abs(X - 7.5) == abs(Y - 7.5)) | (X == 8) | (Y == 8) | np.isin(np.hypot(X - 7.5, Y - 7.5) // 1, (3, 6))
    return over(blank(), threads, 0xE4E8EA)


def _fire() -> Tile:
    tips = 9 * noise("fire", 2, 16)
    return over(over(blank(), tips < Y, _EMBER), tips + 5 < Y, _FLAME)


def _glass() -> Tile:
    return over(blank(), (RIM == 7) | stroke(3, 5, 5, 3, width=0.5) | stroke(11, 13, 13, 11, width=0.5), 0xCCE8EE)


def _bricks(colour: int) -> Tile:
    return shaded(grain(colour, 0.08, 3), np.where((Y % 8 == 7) | ((X + Y // 8 * 8) % 16 == 15), 0.6, 1))


# The patterns whose faces are all alike. Each takes the arguments in a block's row.
_TILES: dict[str, Callable[..., Tile]] = {
    "grain": grain,
    "cobbles": _cobbles,
    "bricks": _bricks,
    "planks": _boards,
    "bevelled": _bevelled,
    "ore": _ore,
    "leaves": _leaves,
    "sapling": _sapling,
    "flower": _flower,
    "mushroom": _mushroom,
    "air": blank,
    "water": lambda: grain(0x3468DC, 0.13, 5, 1, 160),
    "lava": lambda: over(grain(0xE05A10, 0.16, 2, 2), noise("lava", 3, 2) > 0.7, grain(0xF8B030, 0.14)),
    "ice": lambda: over(grain(0x98BAFC, 0.04, opacity=200), (X + Y) % 11 + 4 * noise("ice") < 1.8, 0xC8DCFF),
    "mossy_cobblestone": lambda: over(_cobbles(0x808080), noise("moss", 3, 2) > 0.55, _cobbles(0x5E7A40)),
    "glass": _glass,
    "ladder": lambda: layers(
        (np.isin(X, (2, 3, 12, 13)), 0x7E6034), (((Y + 3) % 4 < 2) & (abs(X - 7.5) < 7), 0xA07C44)
    ),
    "oak_trapdoor": lambda: over(
        _planks("oak"), (abs(abs(X - 7.5) - 3) < 1.5) & (abs(abs(Y - 7.5) - 3) < 1.5), blank()
    ),
    "grass": lambda: _blades(0x68A840, 14, "grass"),
    "fern": lambda: layers(
        (stroke(2, 8, 7, 15, 8, 3) | stroke(13, 7, 8, 15) | ((Y % 3 == 0) & disc(8, 9, 5, 6)), _STEM)
    ),
    "dead_bush": lambda: layers((stroke(3, 5, 7, 12, 7, 15, 8, 3) | stroke(8, 11, 13, 6, 12, 3, width=0.5), 0x8E6228)),
    "sugar_cane": lambda: over(
        blank(), X % 5 // 2 == 1, shaded(grain(0x92C45E), 1 - 0.25 * ((Y + X // 5 * 2) % 5 == 0))
    ),
    "cobweb": _web,
    "fire": _fire,
}
# The patterns whose faces differ, or that follow the variant. Each takes that, and then the row's arguments.
_FACES: dict[str, Callable[..., Faces]] = {
    "topped": lambda _, **arguments: _topped(**arguments),
    "ribbed": lambda _, **arguments: _ribbed(**arguments),
    "log": lambda _, wood: _log(wood),
    "door": lambda variant, wood: _column(_planks(wood), _door(wood, bool(variant & DOOR_TOP))),
    "wheat": lambda age: _all(_crop("wheat", age)),
    "carrots": lambda age: _all(_crop("carrots", age)),
    "potatoes": lambda age: _all(_crop("potatoes", age)),
    "farmland": lambda _: (shaded(grain(0x5A3A1E, 0.14), 1 - 0.3 * (Y % 4 == 0)), *_all(_plain("dirt"))[1:]),
    "sandstone": lambda _: _column(grain(0xDACE9E, 0.03), shaded(grain(0xD8CA96, 0.07, 6, 2), 1 - 0.14 * (Y % 5 == 3))),
    "crafting_table": lambda _: _table(),
    "furnace": lambda variant: _furnace(variant > 0),
    "chest": lambda _: _chest(),
    "torch": lambda _: _torch(6),
    "wall_torch": lambda _: _torch(3),
    "white_bed": lambda variant: _bed(variant > 0),
    "hay_block": lambda _: _column(grain(0xB89A20, 0.2), over(grain(0xC0A020, 0.16, 1, 6), Y % 8 // 2 == 2, 0x8A4420)),
    "cactus": lambda _: _cactus(),
}


def faces(name: str, variant: int) -> Faces:
    """The top, bottom, side and front of a block state."""
    pattern = PROPERTIES[name]["texture"]["pattern"]
    if pattern in _FACES:
        return _FACES[pattern](variant, **_arguments(name))
    return _all(_TILES[pattern](**_arguments(name)))

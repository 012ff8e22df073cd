"""The tiles that are neither blocks nor items: the HUD, cracks and clouds."""

import numpy as np

from hewer.world.render.art.brush import RIM, Tile, X, Y, area, blank, disc, grain, layers, noise, over, stroke
from hewer.world.render.art.skins import SHIRT, SKIN

_DIGITS = ("75557", "26227", "71747", "71717", "55711", "74717", "74757", "71122", "75757", "75717")
"""Five rows of three bits each."""


def _digit(rows: str) -> Tile:
    """In the upper left of an 8 x 8 grid, with a shadow."""
    lit = np.zeros((8, 8), bool)
    lit[:5, :3] = [[int(row) >> bit & 1 for bit in (2, 1, 0)] for row in rows]
    lit = lit[Y // 2, X // 2]
    return over(over(blank(), np.roll(lit, (2, 2), (0, 1)), grain(0x282828, 0)), lit, grain(0xFFFFFF, 0))


def _gauges() -> dict[str, Tile]:
    heart = disc(4.5, 5, 3.6) | disc(10.5, 5, 3.6) | ((abs(X - 7.5) < 14.6 - Y) & area(1, 6, 15, 16))
    full = {
        "heart": layers((heart, 0xF41818), (disc(4, 4, 1.2), 0xFFC8C8)),
        "food": layers((stroke(9, 9, 13, 13, width=1.5), 0xF0E8D0), (stroke(5.5, 5.5, 7, 7, width=4.6), 0xC47430)),
        "bubble": layers((disc(7.5, 7.5, 6.5), 0x60B0FF), (disc(5.5, 5.5, 2), 0xFFFFFF)),
        "armour": layers(((area(1, 2, 15, 7) | area(3, 2, 13, 14)) & ~disc(7.5, 1, 2.6), 0xD0D2DC)),
    }
    tiles = {}
    for name, tile in full.items():
        shape = tile[..., 3] > 0
        rim = np.any([np.roll(shape, step, axis) for step in (1, -1) for axis in (0, 1)], axis=0)
        empty = blank() if name == "bubble" else over(over(blank(), rim, 0x0C0C0C), shape, 0x303030)
        for share, part in enumerate((X < 0, X < 8, X < 16)):
            tiles[f"{name}_{share}"] = over(empty, shape & part, tile)
    return tiles


def _cracks() -> dict[str, Tile]:
    """Fissures that spread from the middle, on a face that darkens a little, so that each stage shows when small."""
    paths: tuple[tuple[int, ...], ...] = (
        (8, 8, 6, 5, 7, 3, 4, 0),
        (8, 8, 11, 6, 12, 3, 15, 2),
        (8, 8, 10, 11, 13, 12, 15, 15),
    )
    paths += ((8, 8, 5, 9, 3, 8, 0, 10), (8, 8, 7, 11, 5, 13, 6, 15))
    twigs = (
        (6, 5, 3, 4, 1, 1),
        (11, 6, 13, 8, 15, 8),
        (10, 11, 9, 14, 11, 15),
        (3, 8, 3, 12, 1, 14),
        (7, 3, 10, 2, 10, 0),
    )
    far = np.hypot(X - 8, Y - 8)
    first = np.where(np.any([stroke(*path, width=0.5) for path in paths], axis=0), far - 2, 99)
    first = np.minimum(first, np.where(np.any([stroke(*path, width=0.5) for path in twigs], axis=0), far, 99))
    tiles = {}
    for stage in range(10):
        tiles[f"crack_{stage}"] = tile = blank()
        tile[..., 3] = np.where(first <= stage, 175, 4 * stage)
    return tiles


def _clouds() -> dict[str, Tile]:
    y, x = np.mgrid[:64, :64]
    fine = np.block([[noise(f"cloud {a} {b}", 2, 1) for a in range(4)] for b in range(4)])
    cover = noise("banks")[y // 4, x // 4] + noise("drifts")[(y + 2) % 64 // 4, (x + 1) % 64 // 4] + 0.7 * fine > 1.62
    parts = [cover[n // 4 * 16 + Y, n % 4 * 16 + X] for n in range(16)]
    return {f"cloud_{n}": over(blank(), part, 0xFFFFFF) for n, part in enumerate(parts)}


def sprites() -> dict[str, Tile]:
    well = grain(0x202020, 0, opacity=150)
    return {
        "white": grain(0xFFFFFF, 0),
        "slot": over(well, RIM == 7, grain(0x909090, 0)),
        "chosen": over(well, RIM >= 6, grain(0xFFFFFF, 0)),
        "arm": over(grain(SKIN, 0.05, 4, 1), Y > 10, SHIRT),
        **{f"digit_{n}": _digit(rows) for n, rows in enumerate(_DIGITS)},
        **_gauges(),
        **_cracks(),
        **_clouds(),
    }

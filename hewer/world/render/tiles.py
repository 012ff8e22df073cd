"""Where each 16 x 16 texture lies in the atlas, and how kernels read one.

A block state, or a part of a mob, has four tiles in a row: top, bottom, side and front.
"""

import numpy as np

from hewer._jit.compiler import Words, inline
from hewer.core.blocks import BLOCK, CUBE
from hewer.core.items import table

TOP, BOTTOM, SIDE, FRONT = range(4)
ICONS = 4 * 256
"""Then one tile for each item."""
SPRITES = ICONS + 256
SPRITE_NAMES = (
    "white",
    "slot",
    "chosen",
    "arm",
    *(f"{gauge}_{share}" for gauge in ("heart", "food", "bubble", "armour") for share in range(3)),
    *(f"digit_{n}" for n in range(10)),
    *(f"crack_{stage}" for stage in range(10)),
    *(f"cloud_{n}" for n in range(16)),
)
SPRITE = {name: SPRITES + index for index, name in enumerate(SPRITE_NAMES)}
SKINS = SPRITES + len(SPRITE_NAMES)

LEVELS = 5
TEXELS = 16 * 16 + 8 * 8 + 4 * 4 + 2 * 2 + 1
"""A tile holds itself at five sizes, each a quarter of the last. A texel is a word of RGBA."""

AS_CUBE = table(lambda name: BLOCK[name] if name in BLOCK and (CUBE[BLOCK[name]] or name in ("chest", "cactus")) else 0)
"""By item: the state whose cube stands for it, or 0 if it has a flat icon."""

Colour = tuple[float, float, float]


@inline
def level_for(area: float) -> int:
    """The size to read when one pixel covers this share of a tile's area. Finer detail would shimmer."""
    return 1 * (area > 2.6 / 256) + (area > 2.6 / 64) + (area > 2.6 / 16) + (area > 2.6 / 4)


@inline
def texel(atlas: Words, tile: int, u: float, v: float, level: int) -> tuple[Colour, float]:
    """The colour (0 to 255) and opacity (0 to 1) at `u` across and `v` down a tile."""
    column, row = min(max(int(u * 16), 0), 15) >> level, min(max(int(v * 16), 0), 15) >> level
    word = atlas[np.uint64(tile * TEXELS + TEXELS - (TEXELS >> 2 * level) + (row << (4 - level)) + column)]
    return (float(word & 255), float(word >> 8 & 255), float(word >> 16 & 255)), (word >> 24 & 255) * (1 / 255)


@inline
def scaled(a: Colour, k: float) -> Colour:
    return a[0] * k, a[1] * k, a[2] * k


@inline
def tinted(a: Colour, b: Colour) -> Colour:
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]


@inline
def added(a: Colour, b: Colour, k: float) -> Colour:
    return a[0] + b[0] * k, a[1] + b[1] * k, a[2] + b[2] * k


@inline
def mixed(a: Colour, b: Colour, k: float) -> Colour:
    return a[0] + (b[0] - a[0]) * k, a[1] + (b[1] - a[1]) * k, a[2] + (b[2] - a[2]) * k


@inline
def unit(x: float) -> float:
    x = x if x > 0 else 0.0
    return x if x < 1 else 1.0

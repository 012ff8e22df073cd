"""Where each 16 x 16 texture lies in the atlas, and how kernels read one.

A block state, or a part of a mob, has four tiles in a row: top, bottom, side and front.
"""

from hewer._jit.compiler import inline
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

SHIMMER = 2.6
"""A pixel covers at most so many texels. Finer detail would shimmer."""


@inline
def level_for(area: float) -> int:
    """The size to read when one pixel covers this share of a tile's area."""
    return 1 * (area > SHIMMER / 256) + (area > SHIMMER / 64) + (area > SHIMMER / 16) + (area > SHIMMER / 4)


@inline
def texel_index(tile: int, column: int, row: int, level: int) -> int:
    """Where a texel of the full size, or the one that stands for it at a smaller, is in the atlas."""
    start = TEXELS - (TEXELS >> 2 * level)  # each size is a quarter of the last
    return tile * TEXELS + start + (row >> level << 4 - level) + (column >> level)

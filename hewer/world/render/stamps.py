"""A HUD is a list of *stamps*: tiles of the atlas, each laid over a parallelogram of the frame, in order."""

from typing import Annotated, Any, TypeAlias

import numba
import numpy as np

from hewer._jit.compiler import Words, inline, kernel
from hewer._jit.simd import Whole, only, where, whole
from hewer.world.render.colours import ALL, WHITE, rgb
from hewer.world.render.paint import mixed, opacity_of, texel, tinted
from hewer.world.render.tiles import level_for

MAX_STAMPS = 512
"""More than the fullest menu has."""
INVERSE = -1
"""In place of a tile: the opposite of what is underneath."""
_DARK = rgb(20, 20, 20)
_BRIGHT = rgb(127, 127, 127)
_NUDGE = 0.004
"""Many texels begin exactly at a pixel's middle, and rounding must not decide on which side of it."""

STAMP = np.dtype(
    [
        *((name, "i4") for name in ("top", "bottom", "left", "right")),  # the pixels around it; the ends are excluded
        *((name, "f4", (3,)) for name in ("u", "v")),  # at the first of those, and the gain for a row and a column
        *((name, "i4") for name in ("tile", "level", "tint", "cover")),
    ]
)
HUD = np.dtype(
    [*((name, "i4") for name in ("height", "width")), ("count", "i8"), ("stamps", STAMP, (MAX_STAMPS,))], align=True
)
Stamp: TypeAlias = Annotated[Any, numba.from_dtype(STAMP)]
Hud: TypeAlias = Annotated[Any, numba.from_dtype(HUD)]
Point = tuple[float, float]


@kernel
def add_stamp(hud: Hud, tile: int, corner: Point, a: Point, b: Point, tint: int, cover: float) -> None:
    """Over the parallelogram that has sides `a` (across the tile) and `b` (down it). `cover` is an opacity."""
    if hud.count == MAX_STAMPS:
        return
    stamp = hud.stamps[hud.count]
    stamp.left = max(int(corner[0] + min(a[0], 0.0) + min(b[0], 0.0) + 0.49), 0)
    stamp.right = min(int(corner[0] + max(a[0], 0.0) + max(b[0], 0.0) + 0.51), hud.width)
    stamp.top = max(int(corner[1] + min(a[1], 0.0) + min(b[1], 0.0) + 0.49), 0)
    stamp.bottom = min(int(corner[1] + max(a[1], 0.0) + max(b[1], 0.0) + 0.51), hud.height)
    scale = 256 / (a[0] * b[1] - a[1] * b[0] + 1e-12)
    x = stamp.left + 0.5 - corner[0]
    y = stamp.top + 0.5 - corner[1]
    stamp.u[0] = (x * b[1] - y * b[0]) * scale - _NUDGE
    stamp.u[1] = -b[0] * scale
    stamp.u[2] = b[1] * scale
    stamp.v[0] = (y * a[0] - x * a[1]) * scale - _NUDGE
    stamp.v[1] = a[0] * scale
    stamp.v[2] = -a[1] * scale
    stamp.tile = tile
    stamp.level = level_for(1.5 * abs(scale) / 256)
    stamp.tint = tint
    stamp.cover = int(cover * ALL)
    if stamp.left < stamp.right and stamp.top < stamp.bottom:
        hud.count += 1


@inline
def stamped(stamp: Stamp, atlas: Words, row: Whole, column: Whole, under: Whole) -> Whole:
    """The colours of some pixels, after a stamp."""
    down = row - stamp.top
    across = column - stamp.left
    u = stamp.u[0] + stamp.u[1] * down + stamp.u[2] * across
    v = stamp.v[0] + stamp.v[1] * down + stamp.v[2] * across
    inside = (min(u, v) >= 0) & (max(u, v) < 256)
    if stamp.tile == INVERSE:
        # Pushed away from mid grey, where a plain inverse would not show.
        inverse = ((under ^ WHITE) >> 1 & _BRIGHT) + where(under >> 8 & 255 > 150, _DARK, _BRIGHT)
        return where(inside, inverse, under)
    found = texel(atlas, stamp.tile, whole(u) & 255, whole(v) & 255, stamp.level)
    return mixed(under, tinted(found, stamp.tint), only(inside, opacity_of(found) * stamp.cover >> 8))

"""`tiles`' arithmetic on colours, and its reading of the atlas, for a tile of rays."""

from hewer._jit.compiler import Words, inline
from hewer._jit.simd import Mask, Real, Reals, Whole, look_up, where, whole, widened
from hewer.world.render import tiles
from hewer.world.render.tiles import TEXELS

scaled, tinted, added, mixed = map(widened, (tiles.scaled, tiles.tinted, tiles.added, tiles.mixed))
level_for = widened(tiles.level_for)


@inline
def unit(x: Real) -> Real:
    return min(max(x, 0.0), 1.0)


@inline
def either(mask: Mask, yes: Reals, no: Reals) -> Reals:
    return where(mask, yes[0], no[0]), where(mask, yes[1], no[1]), where(mask, yes[2], no[2])


@inline
def channels(packed: Whole, scale: Real) -> Reals:
    """From a word that holds red, green and blue in its low three bytes."""
    return (packed & 255) * scale, (packed >> 8 & 255) * scale, (packed >> 16 & 255) * scale


@inline
def texel(atlas: Words, tile: Whole, u: Real, v: Real, level: Whole) -> tuple[Reals, Real]:
    column, row = min(max(whole(u * 16), 0), 15) >> level, min(max(whole(v * 16), 0), 15) >> level
    start = TEXELS - (TEXELS >> 2 * level)  # each size is a quarter of the last
    word = look_up(atlas, tile * TEXELS + start + (row << (4 - level)) + column)
    return channels(word, 1.0), (word >> 24 & 255) * (1 / 255)

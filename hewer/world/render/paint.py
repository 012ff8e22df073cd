"""`colours`' arithmetic, and the reading of the atlas, for a tile of rays."""

from hewer._jit.compiler import Words, inline
from hewer._jit.simd import Real, Whole, exponent, look_up, whole, widened
from hewer.world.render import colours, tiles
from hewer.world.render.colours import ALL
from hewer.world.render.tiles import LEVELS, SHIMMER

opacity_of = widened(colours.opacity_of)
scaled = widened(colours.scaled)
mixed = widened(colours.mixed)
tinted = widened(colours.tinted)
_texel_index = widened(tiles.texel_index)


@inline
def unit(x: Real) -> Real:
    return min(max(x, 0.0), 1.0)


@inline
def share_of(x: Real) -> Whole:
    """A number from 0 to 1 as a share. Others count as the nearer of those."""
    return whole(unit(x) * ALL)


@inline
def level_for(area: Real) -> Whole:
    """As `tiles.level_for`."""
    return min(max(exponent(area * (1024 / SHIMMER)) >> 1, 0), LEVELS - 1)


@inline
def texel(atlas: Words, tile: Whole, u: Whole, v: Whole, level: Whole) -> Whole:
    """At `u` across and `v` down a tile, each from 0 to 255."""
    return look_up(atlas, _texel_index(tile, u >> 4, v >> 4, level))

"""Adds up a pixel's colour from front to back: each layer takes its share of the light that those before it let by."""

from hewer._jit.compiler import Bytes, Words, inline
from hewer._jit.simd import Mask, Real, Reals, Whole, anywhere, only, where
from hewer.core.geometry import MISS
from hewer.world.chunks.grid import OPEN_SKY
from hewer.world.render.colours import ALL, GREEN, RED_BLUE
from hewer.world.render.paint import mixed, share_of, tinted
from hewer.world.render.rays import byte_at
from hewer.world.render.scene import Scene
from hewer.world.render.sky import sky_colour

SPENT = 10
"""With less than this share of light left, a ray ends."""
Blend = tuple[Whole, Whole, Whole, Whole]
"""The red and blue so far, and the green, times ALL; the share still to give; and the share given to the sky."""


@inline
def added(blend: Blend, colour: Whole, share: Whole) -> Blend:
    """Give a colour some of the share that is left."""
    red_blue, green, left, sky = blend
    return red_blue + (colour & RED_BLUE) * share, green + (colour & GREEN) * share, left - share, sky


@inline
def _fog(scene: Scene, distance: Real) -> Whole:
    return share_of((distance - scene.sky.fog_start) * scene.sky.fog_rate)


@inline
def _daylit(scene: Scene, lit: Bytes, share: Whole, place: Whole) -> Whole:
    """How much of a share of fog takes the sky's colour. Seen from underground, the far end of a tunnel is dark."""
    if scene.camera.light >= OPEN_SKY - 0x20:
        return share
    level = max(byte_at(scene.camera, lit, place, OPEN_SKY), scene.camera.light - 0x80) >> 4
    return share * min(level * 52, ALL) >> 8


@inline
def lay(
    scene: Scene, lit: Bytes, blend: Blend, colour: Whole, opacity: Whole, at: tuple[Real, Whole], wet: Real
) -> Blend:
    """Put a layer under all that is before it.

    Args:
        at: Its distance, and the place that lights it.
        wet: The distance from which the rays are in water, or MISS.
    """
    distance, front = at
    share = blend[2] * opacity >> 8
    if anywhere(wet < distance):
        murky = share_of((distance - wet) * scene.murk_rate)
        colour = where(wet < distance, mixed(tinted(colour, scene.sky.palette.water_tint), scene.murk, murky), colour)
    fogged = share * _fog(scene, min(distance, wet)) >> 8
    red_blue, green, left, sky = added(blend, colour, share - fogged)
    if anywhere(fogged):
        sky += _daylit(scene, lit, fogged, front)
    return red_blue, green, left - fogged, sky


@inline
def finish(
    scene: Scene, lit: Bytes, atlas: Words, ray: Reals, blend: Blend, end: tuple[Whole, Mask], wet: Real
) -> Whole:
    """Give what is left to deep water or to the sky.

    Args:
        end: The places where the rays ended, and which of them went as far as can be seen.
    """
    place, distant = end
    left = blend[2]
    sky = blend[3]
    if anywhere(left):
        clear = only(left > SPENT, left * _fog(scene, wet) >> 8)
        blend = added(blend, scene.murk, left - clear)
        sky += where(distant & (wet == MISS), _daylit(scene, lit, clear, place), clear)
    if anywhere(sky):
        blend = added(blend, sky_colour(scene.sky, scene.camera, atlas, ray, sky), sky)
    return (blend[0] >> 8 & RED_BLUE) | (blend[1] >> 8 & GREEN)

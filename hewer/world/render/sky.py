"""What rays see when they meet nothing: the sky, the sun and moon, stars and clouds."""

from hewer._jit.compiler import Words, inline
from hewer._jit.simd import Real, Reals, anywhere, floor, look_up, where, whole
from hewer.world.render.camera import Camera
from hewer.world.render.colours import either, mixed, unit
from hewer.world.render.daylight import Sky
from hewer.world.render.tiles import SPRITE, TEXELS

_CLOUDS = SPRITE["cloud_0"]


@inline
def haze(sky: Sky, ray: Reals) -> Reals:
    """The sky's plain colour, which is also the fog's."""
    horizon, zenith = (sky.horizon[0], sky.horizon[1], sky.horizon[2]), (sky.zenith[0], sky.zenith[1], sky.zenith[2])
    colour = mixed(horizon, zenith, unit(2.4 * ray[1] - 0.1))
    if sky.dusk > 0:
        toward, low = unit(0.55 + 0.45 * ray[0] * sky.sun_x), unit(1 - 1.7 * abs(ray[1]))
        colour = mixed(colour, (255.0, 132.0, 58.0), sky.dusk * toward * toward * low * low)
    return colour


@inline
def _stars(sky: Sky, camera: Camera, along: Real, across: Real, side: Real) -> Real:
    """The brightness of a star field that turns with the sun. A star is never smaller than a pixel."""
    grain = min(int(1 / camera.pixel + 1), 251) / max(max(abs(along), abs(across)), abs(side))
    bits = floor(across * grain + 0.5) * 7385609 ^ floor(side * grain + 0.5) * 1934966
    # Only low bits are kept, so that the hash is the same in 32 bits and in 64.
    bits = (bits ^ floor(along * grain + 0.5) * 8349279) & 0x7FFFFFFF
    bits = (bits ^ bits >> 13) * 0x2C1B3C6D >> 15 & 0xFFFF
    return where(bits < 100 + 30_000 * camera.pixel, (0.35 + (bits & 7) * 0.08) * unit(2 * sky.night - 1), 0.0)


@inline
def heavens(sky: Sky, camera: Camera, atlas: Words, ray: Reals, colour: Reals) -> Reals:
    """`haze`, with all that is in the sky laid over it."""
    upward = ray[1] > 0
    if not anywhere(upward):
        return colour
    along, across = ray[0] * sky.sun_x + ray[1] * sky.sun_y, ray[1] * sky.sun_x - ray[0] * sky.sun_y
    off, plain = max(abs(across), abs(ray[2])), colour
    if sky.night > 0.5:
        colour = mixed(colour, (255.0, 255.0, 255.0), where(upward, _stars(sky, camera, along, across, ray[2]), 0.0))
    if anywhere(upward & (off < 0.2)):
        pitted = (whole(across * 31 + 2) * 3 + whole(ray[2] * 31 + 2) * 5) % 7 < 2
        colour = either(upward & (off < 0.065), either(pitted, (172.0, 180.0, 204.0), (222.0, 228.0, 242.0)), colour)
        halo = mixed(plain, (255.0, 236.0, 150.0), min(1.7 * (1 - 5 * off) * (1 - 5 * off), 1.0))
        colour = either(upward & (off < 0.2) & (along > 0), either(off < 0.085, (255.0, 253.0, 214.0), halo), colour)
    under = (ray[1] > 0.12) & (sky.cloud_y < 64 * ray[1]) & (sky.cloud_y > 0)
    if anywhere(under):
        far = sky.cloud_y / max(ray[1], 0.12)
        x, z = whole(sky.cloud_x + ray[0] * far), whole(sky.cloud_z + ray[2] * far)
        # Sixteen tiles make one map, 64 cells a side.
        tile = _CLOUDS + (x >> 4 & 3) + (z >> 2 & 12)
        cloudy = under & (look_up(atlas, tile * TEXELS + (z & 15) * 16 + (x & 15)) >> 24 != 0)
        cover = where(cloudy, 0.8 * unit(5 * (ray[1] - 0.12)), 0.0)
        colour = mixed(colour, (sky.cloud[0], sky.cloud[1], sky.cloud[2]), cover)
    return colour

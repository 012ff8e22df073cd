"""What rays see when they meet nothing: the sky, the sun and moon, stars and clouds."""

from hewer._jit.compiler import Words, inline, kernel
from hewer._jit.simd import Real, Reals, Whole, anywhere, floor, look_up, only, where, whole
from hewer.world.render.camera import Camera
from hewer.world.render.colours import ALL, WHITE
from hewer.world.render.daylight import Sky
from hewer.world.render.paint import mixed, share_of, unit
from hewer.world.render.tiles import SPRITE, TEXELS

_CLOUDS = SPRITE["cloud_0"]


@inline
def _haze(sky: Sky, ray: Reals) -> Whole:
    """The sky's plain colour, which is also the fog's."""
    colour = mixed(sky.horizon, sky.zenith, share_of(2.4 * ray[1] - 0.1))
    if sky.dusk > 0:
        glow = unit(0.55 + 0.45 * ray[0] * sky.sun_x) * unit(1 - 1.7 * abs(ray[1]))
        colour = mixed(colour, sky.palette.afterglow, whole(sky.dusk * glow * glow * ALL))
    return colour


@inline
def _stars(sky: Sky, camera: Camera, along: Real, across: Real, side: Real) -> Whole:
    """The brightness of a star field that turns with the sun. A star is never smaller than a pixel."""
    grain = min(camera.height * 5 // 7 + 1, 251) / max(max(abs(along), abs(across)), abs(side))
    bits = floor(across * grain + 0.5) * 7385609 ^ floor(side * grain + 0.5) * 1934966
    # Only low bits are kept, so that the hash is the same in 32 bits and in 64.
    bits = (bits ^ floor(along * grain + 0.5) * 8349279) & 0x7FFFFFFF
    bits = (bits ^ bits >> 13) * 0x2C1B3C6D >> 15 & 0xFFFF
    return only(bits < 100 + 30_000 * camera.pixel, whole((90 + (bits & 7) * 20) * sky.starlight))


@kernel
def _sun_and_moon(sky: Sky, along: Real, across: Real, side: Real, plain: Whole, starry: Whole) -> Whole:
    off = max(abs(across), abs(side))
    pitted = (whole(across * 31 + 2) * 3 + whole(side * 31 + 2) * 5) % 7 < 2
    moonlit = where(off < 0.065, where(pitted, sky.palette.crater, sky.palette.moon), starry)
    halo = mixed(plain, sky.palette.halo, share_of(1.7 * (1 - 5 * off) * (1 - 5 * off)))
    return where((off < 0.2) & (along > 0), where(off < 0.085, sky.palette.sun, halo), moonlit)


@inline
def _heavens(sky: Sky, camera: Camera, atlas: Words, ray: Reals, plain: Whole) -> Whole:
    """`_haze`, with all that is in the sky laid over it."""
    x, y, z = ray
    along = x * sky.sun_x + y * sky.sun_y
    across = y * sky.sun_x - x * sky.sun_y
    colour = plain
    if sky.starlight > 0:
        colour = mixed(colour, WHITE, _stars(sky, camera, along, across, z))
    if anywhere(max(abs(across), abs(z)) < 0.2):
        colour = _sun_and_moon(sky, along, across, z, plain, colour)
    under = (y > 0.12) & (sky.cloud_y < 64 * y)
    if sky.cloud_y > 0 and anywhere(under):
        far = sky.cloud_y / max(y, 0.12)
        east = whole(sky.cloud_x + x * far)
        south = whole(sky.cloud_z + z * far)
        # Sixteen tiles make one map, 64 cells a side.
        tile = _CLOUDS + (east >> 4 & 3) + (south >> 2 & 12)
        cloudy = under & (look_up(atlas, tile * TEXELS + (south & 15) * 16 + (east & 15)) < 0)
        colour = mixed(colour, sky.cloud, only(cloudy, whole(min(4 * ALL * (y - 0.12), 0.8 * ALL))))
    return where(y > 0, colour, plain)


@kernel
def sky_colour(sky: Sky, camera: Camera, atlas: Words, ray: Reals, share: Whole) -> Whole:
    """For pixels of which that share is sky or fog. Stars and clouds show only where it is nearly all."""
    plain = _haze(sky, ray)
    if not anywhere((ray[1] > 0) & (share > ALL // 4)):
        return plain
    squared = share * share >> 8
    return mixed(plain, _heavens(sky, camera, atlas, ray, plain), squared * squared >> 8)

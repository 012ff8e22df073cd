"""Daylight, and what a ray sees when it meets nothing: the sky, the sun and moon, stars and clouds."""

import math
from typing import Annotated, Any, TypeAlias

import numba
import numpy as np

from hewer.core.geometry import Vec
from hewer.core.jit import Bytes, inline, kernel
from hewer.core.rules import DAY
from hewer.world.grid import darkness
from hewer.world.render.camera import Camera
from hewer.world.render.tiles import SPRITE, TEXELS, Colour, mixed, unit
from hewer.world.state import World

SKY = np.dtype(
    [
        *((name, "f8", (3,)) for name in ("zenith", "horizon", "cloud")),
        *((name, "f8") for name in ("sun_x", "sun_y", "dusk", "night", "cloud_x", "cloud_y", "cloud_z")),
        ("lights", "i8", (256,)),  # by light byte: red, green and blue from 0 to 255, 20 bits apart
    ],
    align=True,
)
Sky: TypeAlias = Annotated[Any, numba.from_dtype(SKY)]

_CLOUDS = SPRITE["cloud_0"]
_CLOUD_HEIGHT, _CLOUD_SIDE = 140, 12
_LEVEL = np.arange(16) / 15
_SHINE = _LEVEL / (2.6 - 1.6 * _LEVEL)
_FLOOR = 0.21
"""The light of a sealed cave: enough to make out its shape."""


@inline
def _channel(shine: float) -> int:
    dark = 1 - unit(shine)
    return int(255 * (1 - (1 - _FLOOR) * dark * dark))


@kernel
def set_sky(sky: Sky, camera: Camera, w: World) -> None:
    turn = (w.time % DAY / DAY - 0.25) % 1
    angle = (2 * turn + 0.5 - math.cos(turn * math.pi) / 2) / 3 * math.tau
    sky.sun_x, sky.sun_y, sky.night = -math.sin(angle), math.cos(angle), darkness(w)
    sky.dusk = unit(1.15 - abs(sky.sun_y) / 0.33)
    zenith = mixed((112.0, 160.0, 255.0), (3.0, 5.0, 16.0), sky.night)
    horizon = mixed((186.0, 212.0, 255.0), (13.0, 17.0, 36.0), sky.night)
    cloud = mixed(mixed((255.0, 255.0, 255.0), (30.0, 32.0, 46.0), sky.night), (240.0, 160.0, 140.0), 0.4 * sky.dusk)
    for c in range(3):
        sky.zenith[c], sky.horizon[c], sky.cloud[c] = zenith[c], horizon[c], cloud[c]
    sky.cloud_x = (camera.west + camera.eye[0] + 0.03 * (w.time % (64 * 400))) / _CLOUD_SIDE % 64 + 64
    sky.cloud_y = (_CLOUD_HEIGHT - camera.eye[1]) / _CLOUD_SIDE
    sky.cloud_z = (camera.north + camera.eye[2]) / _CLOUD_SIDE % 64 + 64
    day = mixed((1.0, 1.0, 1.0), (0.11, 0.13, 0.23), sky.night)
    for packed in range(256):
        above, torch = _SHINE[packed >> 4], _SHINE[packed & 15]
        red, green = _channel(above * day[0] + 1.15 * torch), _channel(above * day[1] + torch * (0.68 + 0.25 * torch))
        sky.lights[packed] = red | green << 20 | _channel(above * day[2] + torch * (0.3 + 0.4 * torch)) << 40


@inline
def unpacked(light: int, scale: float) -> Colour:
    """An entry of `lights`, or a weighted sum of entries, as a colour."""
    return (light & 0xFFFFF) * scale, (light >> 20 & 0xFFFFF) * scale, (light >> 40) * scale


@inline
def haze(sky: Sky, ray: Vec) -> Colour:
    """The sky's plain colour, which is also the fog's."""
    horizon, zenith = (sky.horizon[0], sky.horizon[1], sky.horizon[2]), (sky.zenith[0], sky.zenith[1], sky.zenith[2])
    colour = mixed(horizon, zenith, unit(2.4 * ray[1] - 0.1))
    if sky.dusk > 0:
        toward, low = unit(0.55 + 0.45 * ray[0] * sky.sun_x), unit(1 - 1.7 * abs(ray[1]))
        colour = mixed(colour, (255.0, 132.0, 58.0), sky.dusk * toward * toward * low * low)
    return colour


@inline
def _stars(sky: Sky, camera: Camera, along: float, across: float, side: float) -> float:
    """The brightness of a star field that turns with the sun. A star is never smaller than a pixel."""
    grain = int(1 / max(camera.pixel, 0.004) + 1) / max(abs(along), abs(across), abs(side))
    bits = math.floor(across * grain + 0.5) * 73856093 ^ math.floor(side * grain + 0.5) * 19349663
    bits ^= math.floor(along * grain + 0.5) * 83492791
    bits = ((bits ^ bits >> 13) & 0xFFFFFF) * 0x9E3779B1 >> 16 & 0xFFFF
    return (0.35 + (bits & 7) * 0.08) * unit(2 * sky.night - 1) if bits < 100 + 30_000 * camera.pixel else 0.0


@inline
def heavens(sky: Sky, camera: Camera, atlas: Bytes, ray: Vec, colour: Colour) -> Colour:
    """`haze`, with all that is in the sky laid over it."""
    if ray[1] <= 0:
        return colour
    along, across = ray[0] * sky.sun_x + ray[1] * sky.sun_y, ray[1] * sky.sun_x - ray[0] * sky.sun_y
    off = max(abs(across), abs(ray[2]))
    if off < 0.2 and along > 0:
        halo = 1 - 5 * off
        colour = (
            (255.0, 253.0, 214.0) if off < 0.085 else mixed(colour, (255.0, 236.0, 150.0), min(1.7 * halo * halo, 1.0))
        )
    elif off < 0.065:
        pitted = (int(across * 31 + 2) * 3 + int(ray[2] * 31 + 2) * 5) % 7 < 2
        colour = (172.0, 180.0, 204.0) if pitted else (222.0, 228.0, 242.0)
    elif sky.night > 0.5:
        colour = mixed(colour, (255.0, 255.0, 255.0), _stars(sky, camera, along, across, ray[2]))
    if ray[1] > 0.12 and 0 < sky.cloud_y < 64 * ray[1]:
        far = sky.cloud_y / ray[1]
        x, z = int(sky.cloud_x + ray[0] * far), int(sky.cloud_z + ray[2] * far)
        # Sixteen tiles make one map, 64 cells a side.
        tile = _CLOUDS + (x >> 4 & 3) + (z >> 2 & 12)
        if atlas[np.uint64(4 * (tile * TEXELS + (z & 15) * 16 + (x & 15)) + 3)]:
            colour = mixed(colour, (sky.cloud[0], sky.cloud[1], sky.cloud[2]), 0.8 * unit(5 * (ray[1] - 0.12)))
    return colour

"""The sky and the daylight at a time of day."""

import math
from typing import Annotated, Any, TypeAlias

import numba
import numpy as np

from hewer._jit.compiler import inline, kernel
from hewer.core.rules import DAY
from hewer.world.chunks.grid import darkness
from hewer.world.render.camera import Camera
from hewer.world.render.tiles import Colour, mixed, unit
from hewer.world.state import World

SKY = np.dtype(
    [
        *((name, "f8", (3,)) for name in ("zenith", "horizon", "cloud")),
        *((name, "f8") for name in ("sun_x", "sun_y", "dusk", "night", "cloud_x", "cloud_y", "cloud_z")),
        ("lights", "i4", (256,)),  # by light byte: red, green and blue, a byte each
        ("daylights", "i4", (16,)),  # those of them that have no block light
    ],
    align=True,
)
Sky: TypeAlias = Annotated[Any, numba.from_dtype(SKY)]

_CLOUD_HEIGHT = 140
_CLOUD_SIDE = 12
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
        sky.lights[packed] = red | green << 8 | _channel(above * day[2] + torch * (0.3 + 0.4 * torch)) << 16
    for level in range(16):
        sky.daylights[level] = sky.lights[level << 4]


@inline
def shine(sky: Sky, packed: int, more: int) -> Colour:
    """A light byte's colour, from 0 to 1, with `more` on each 255 of white."""
    word, scale = sky.lights[packed], 1 / (255 + more)
    return ((word & 255) + more) * scale, ((word >> 8 & 255) + more) * scale, ((word >> 16) + more) * scale

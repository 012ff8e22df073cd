"""The sky and the daylight at a time of day, in a world's look."""

import math
from typing import Annotated, Any, TypeAlias

import numba
import numpy as np

from hewer._jit.compiler import inline, kernel
from hewer.core.rules import DAY
from hewer.world.chunks.grid import darkness
from hewer.world.render.camera import Camera
from hewer.world.render.colours import ALL, mixed, rgb
from hewer.world.state import VIEW, World

_PALETTE = {
    "day_zenith": rgb(112, 160, 255),
    "day_horizon": rgb(186, 212, 255),
    "day_cloud": rgb(255, 255, 255),
    "night_zenith": rgb(3, 5, 16),
    "night_horizon": rgb(13, 17, 36),
    "night_cloud": rgb(30, 32, 46),
    "dusk_cloud": rgb(240, 160, 140),
    "afterglow": rgb(255, 132, 58),
    "sun": rgb(255, 253, 214),
    "halo": rgb(255, 236, 150),
    "moon": rgb(222, 228, 242),
    "crater": rgb(172, 180, 204),
    "deep_water": rgb(24, 58, 150),
    "deep_lava": rgb(215, 70, 8),
    "water_tint": rgb(153, 204, 255),
}
PALETTE = np.dtype([(name, "i4") for name in _PALETTE])
"""The colours that are in no texture."""
STYLE = np.dtype([("atlas", "i8"), ("light", "f8"), ("fog", "f8"), ("palette", PALETTE)], align=True)
"""A `Look` as kernels take it. `atlas` is the address of its texels."""
Style: TypeAlias = Annotated[Any, numba.from_dtype(STYLE)]
Styles: TypeAlias = Annotated[Any, numba.from_dtype(STYLE)[::1]]

SKY = np.dtype(
    [
        ("lights", "i4", (256,)),  # the colour of each light byte
        ("daylights", "i4", (16,)),  # those of them that have no block light
        ("palette", PALETTE),
        *((name, "i4") for name in ("zenith", "horizon", "cloud")),
        *((name, "f4") for name in ("sun_x", "sun_y", "dusk", "starlight", "cloud_x", "cloud_y", "cloud_z")),
        *((name, "f4") for name in ("fog_start", "fog_end", "fog_rate")),
    ],
    align=True,
)
Sky: TypeAlias = Annotated[Any, numba.from_dtype(SKY)]

_CLOUD_HEIGHT = 140
_CLOUD_SIDE = 12
_FOG_START = 0.62
_LEVEL = np.arange(16) / 15
_SHINE = _LEVEL / (2.6 - 1.6 * _LEVEL)
_FROM_ABOVE = np.repeat(_SHINE, 16).astype(np.float32)
_FROM_TORCHES = np.tile([1.15 * _SHINE, _SHINE * (0.68 + 0.25 * _SHINE), _SHINE * (0.3 + 0.4 * _SHINE)], 16).astype(
    "f4"
)
"""By channel and light byte."""
_MOONLIGHT = (0.11, 0.13, 0.23)
_FLOOR = 0.21
"""The light of a sealed cave: enough to make out its shape."""


def palette_under(matrix: np.ndarray) -> tuple[int, ...]:
    """A row of `PALETTE`, after a look's colour matrix."""
    channels = np.array(list(_PALETTE.values()))[:, None] >> (0, 8, 16) & 255
    return tuple(rgb(*colour) for colour in np.rint(channels @ matrix.T).clip(0, 255).astype(int).tolist())


@inline
def _unit(x: float) -> float:
    return min(max(x, 0.0), 1.0)


@kernel
def _set_lights(sky: Sky, night: float, strength: float) -> None:
    """In 32 bits and with no branch, so that the loop compiles to vector code."""
    one = np.float32(1)
    for packed in range(256):
        sky.lights[packed] = 0
    for channel in range(3):
        day = np.float32(1 + (_MOONLIGHT[channel] - 1) * night)
        for packed in range(256):
            dark = one - _FROM_ABOVE[packed] * day - _FROM_TORCHES[channel, packed]
            dark = dark if dark > 0 else np.float32(0)
            level = np.int32(np.float32(255 * strength) * (one - np.float32(1 - _FLOOR) * dark * dark))
            sky.lights[packed] |= min(level, np.int32(255)) << 8 * channel
    for from_above in range(16):
        sky.daylights[from_above] = sky.lights[from_above << 4]


@kernel
def set_sky(sky: Sky, camera: Camera, w: World, style: Style) -> None:
    turn = (w.time % DAY / DAY - 0.25) % 1
    angle = (2 * turn + 0.5 - math.cos(turn * math.pi) / 2) / 3 * math.tau
    night = darkness(w)
    sky.sun_x = -math.sin(angle)
    sky.sun_y = math.cos(angle)
    sky.dusk = _unit(1.15 - abs(sky.sun_y) / 0.33)
    sky.starlight = _unit(2 * night - 1)
    sky.palette = palette = style.palette
    sky.zenith = mixed(palette.day_zenith, palette.night_zenith, int(ALL * night))
    sky.horizon = mixed(palette.day_horizon, palette.night_horizon, int(ALL * night))
    cloud = mixed(palette.day_cloud, palette.night_cloud, int(ALL * night))
    sky.cloud = mixed(cloud, palette.dusk_cloud, int(ALL * 0.4 * sky.dusk))
    sky.cloud_x = (camera.origin[0] + 0.03 * (w.time % (64 * 400))) / _CLOUD_SIDE % 64 + 64
    sky.cloud_y = (_CLOUD_HEIGHT - camera.eye[1]) / _CLOUD_SIDE
    sky.cloud_z = camera.origin[2] / _CLOUD_SIDE % 64 + 64
    sky.fog_end = VIEW * style.fog
    sky.fog_start = _FOG_START * sky.fog_end
    sky.fog_rate = 1 / (sky.fog_end - sky.fog_start)
    _set_lights(sky, night, style.light)

"""The grid of pixels that a policy's maps have, and the geometry of its camera."""

import math

import numpy as np

from hewer._jit.compiler import inline
from hewer.core.observation import FOV

SIDE = 32
PIXELS = SIDE * SIDE
MIDDLE = PIXELS // 2 - SIDE // 2 - 1
"""The first of the four pixels around the crosshair."""
PIXEL = 2 * math.tan(math.radians(FOV / 2)) / SIDE
"""How wide a pixel is, one block from the eyes."""


def _rays() -> np.ndarray:
    offsets = (np.arange(SIDE) + 0.5 - SIDE / 2) * PIXEL
    right, up = np.meshgrid(offsets, -offsets)
    return (np.stack((right, up, np.ones_like(up))) / np.sqrt(1 + right**2 + up**2)).reshape(3, PIXELS)


RAYS = _rays()
"""How far each pixel's unit ray goes to the camera's right, up and ahead."""
OFF_CENTRE = np.arccos(RAYS[2])


@inline
def wrapped(degrees: float) -> float:
    """The same turn, the shorter way round."""
    return (degrees + 180) % 360 - 180


@inline
def bearing(dx: float, dz: float) -> float:
    """The yaw that faces along a vector."""
    return math.degrees(math.atan2(-dx, dz))


@inline
def heading(yaw: float) -> tuple[float, float]:
    """The unit vector, as (x, z), that a yaw faces along."""
    return -math.sin(math.radians(yaw)), math.cos(math.radians(yaw))


@inline
def axis_nearest(dx: float, dz: float) -> tuple[int, int]:
    """The step to a neighbouring column that is most nearly along a vector."""
    if abs(dx) > abs(dz):
        return (1 if dx > 0 else -1), 0
    return 0, (1 if dz >= 0 else -1)

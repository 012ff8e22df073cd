"""Gives the real game's frames the geometry of the simulator's, for play and for training alike."""

import math

import numpy as np
from PIL import Image

from hewer.core.observation import FOV


def fitted(picture: np.ndarray, size: tuple[int, int], fov: float = FOV) -> np.ndarray:
    """Scale a picture evenly, so that its height spans the simulator's field of view, and keep the middle.

    Args:
        picture: RGB, of shape (height, width, 3).
        size: The height and width wanted. Where the picture is too narrow for it, the sides are black.
        fov: The degrees that the picture's own height spans, which are at least the simulator's.

    Returns:
        RGB of that size.
    """
    height, width = picture.shape[:2]
    rows = height * math.tan(math.radians(FOV / 2)) / math.tan(math.radians(fov / 2))
    rows = min(rows, height)
    shown = min(size[1], max(round(width * size[0] / rows), 1))
    columns = min(shown * rows / size[0], width)
    middle = ((width - columns) / 2, (height - rows) / 2, (width + columns) / 2, (height + rows) / 2)
    scaled = Image.fromarray(picture).resize((shown, size[0]), Image.Resampling.BILINEAR, middle)
    frame = np.zeros((*size, 3), np.uint8)
    left = (size[1] - shown) // 2
    frame[:, left : left + shown] = np.asarray(scaled)
    return frame

"""The first-person renderer: a ray caster over the world's own arrays, with textures painted by code."""

import numpy as np

from hewer.core.observation import frame_size
from hewer.world.render.atlas import atlas
from hewer.world.render.picture import draw
from hewer.world.render.shading import SCENE
from hewer.world.worlds import Worlds


def frame(worlds: Worlds, i: int = 0, player: int = 0, size: int | tuple[int, int] = (360, 640)) -> np.ndarray:
    """What a player sees, as RGB bytes. `size` is (height, width)."""
    if not (0 <= i < worlds.count and 0 <= player < worlds.players):
        raise IndexError(f"there is no player {player} of world {i}")
    image, row = np.empty((*frame_size(size), 3), np.uint8), i * worlds.players + player
    draw(worlds.data, (worlds.players, row, row + 1, row), np.empty(1, SCENE), atlas(), image[None])
    return image

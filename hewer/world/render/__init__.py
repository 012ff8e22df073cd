"""The first-person renderer: a ray caster over the world's own arrays, with textures painted by code."""

import numpy as np

from hewer.core.observation import frame_size
from hewer.world.render.atlas import texels
from hewer.world.render.colour_frame import draw
from hewer.world.render.scene import SCENE
from hewer.world.state import MAX_PLAYERS
from hewer.world.worlds import Worlds


def frame(worlds: Worlds, i: int = 0, player: int = 0, size: int | tuple[int, int] = (360, 640)) -> np.ndarray:
    """What a player sees, as RGB bytes. `size` is (height, width)."""
    if not (0 <= i < worlds.count and 0 <= player < worlds.players):
        raise IndexError(f"there is no player {player} of world {i}")
    return view(worlds.data[i : i + 1], player, frame_size(size))


def view(record: np.ndarray, player: int, size: tuple[int, int], behind: float = 0.0) -> np.ndarray:
    """From one world's record, or a copy of it. With `behind`, in the third person and without the HUD."""
    image = np.empty((*size, 3), np.uint8)
    draw(record, (MAX_PLAYERS, player, player + 1, player), np.empty(1, SCENE), texels(), image[None], behind)
    return image

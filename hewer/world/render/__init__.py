"""The first-person renderer: a ray caster over the world's own arrays, with textures painted by code."""

import numpy as np

from hewer.core.observation import frame_size
from hewer.world.render.colour_frame import draw, new_scratch
from hewer.world.render.look import Look
from hewer.world.render.styles import PLAIN, Styles
from hewer.world.state import MAX_PLAYERS
from hewer.world.worlds import Worlds


def frame(
    worlds: Worlds, i: int = 0, player: int = 0, size: int | tuple[int, int] = (360, 640), look: Look = PLAIN
) -> np.ndarray:
    """What a player sees, as RGB bytes. `size` is (height, width)."""
    if not (0 <= i < worlds.count and 0 <= player < worlds.players):
        raise IndexError(f"there is no player {player} of world {i}")
    return view(worlds.data[i : i + 1], player, frame_size(size), look=look)


def view(record: np.ndarray, player: int, size: tuple[int, int], behind: float = 0.0, look: Look = PLAIN) -> np.ndarray:
    """From one world's record, or a copy of it. With `behind`, in the third person and without the HUD."""
    image = np.empty((*size, 3), np.uint8)
    styles = Styles(1, look)
    draw(record, (MAX_PLAYERS, player, player + 1, player), styles.rows(0, 1), new_scratch(size), image[None], behind)
    return image

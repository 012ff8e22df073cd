"""Gathers every tile, at every size, into the one array that the kernels read."""

from functools import cache

import numpy as np

from hewer.core.blocks import STATES
from hewer.core.rules import ITEMS
from hewer.world.render.art.blocks import faces
from hewer.world.render.art.icons import icon
from hewer.world.render.art.skins import skins
from hewer.world.render.art.sprites import sprites
from hewer.world.render.models import SKIN_NAMES
from hewer.world.render.tiles import AS_CUBE, ICONS, LEVELS, SKINS, SPRITE


def with_smaller_sizes(tiles: np.ndarray) -> np.ndarray:
    """Halve each tile down to one texel. Colours are weighted by opacity, so that clear texels darken nothing."""
    tiles = tiles.clip(0, 255)
    tiles[..., :3] *= tiles[..., 3:]
    sizes = [tiles]
    for _ in range(LEVELS - 1):
        rows = sizes[-1][:, ::2] + sizes[-1][:, 1::2]
        sizes.append((rows[:, :, ::2] + rows[:, :, 1::2]) / 4)
    texels = np.concatenate([size.reshape(len(tiles), -1, 4) for size in sizes], axis=1)
    texels[..., :3] /= np.maximum(texels[..., 3:], 1e-6)
    return np.rint(texels).astype(np.uint8)


@cache
def own_tiles() -> np.ndarray:
    """Hewer's own art at full size, as RGBA floats. It is painted on first use, and cannot be written to."""
    tiles = np.zeros((SKINS + 4 * len(SKIN_NAMES), 16, 16, 4), np.float32)
    for state, (name, variant) in enumerate(STATES):
        tiles[4 * state : 4 * state + 4] = faces(name, variant)
    for item, name in enumerate(ITEMS):
        if not AS_CUBE[item]:
            tiles[ICONS + item] = icon(name)
    for name, tile in sprites().items():
        tiles[SPRITE[name]] = tile
    painted = skins()
    tiles[SKINS:] = [tile for name in SKIN_NAMES for tile in painted[name]]
    tiles.flags.writeable = False
    return tiles


@cache
def atlas() -> np.ndarray:
    """Hewer's own art at every size, as bytes."""
    return with_smaller_sizes(own_tiles()).ravel()


@cache
def texels() -> np.ndarray:
    """The atlas as the kernels take it, a word to a texel."""
    return atlas().view(np.int32)

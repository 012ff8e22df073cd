"""Numbered variations of a set of textures, for training a policy that does not lean on one of them."""

import zlib

import numpy as np

from hewer.core.blocks import STATES
from hewer.world.render.art.brush import noise
from hewer.world.render.models import SKIN_NAMES
from hewer.world.render.tiles import SKINS

_PATCHES = ((1, 1), (2, 2), (4, 1), (1, 4), (4, 4), (1, 16), (16, 1), (8, 4))
"""The width and height of the flecks that are laid over a material."""


def _vary(faces: np.ndarray, material: str, number: int) -> None:
    # In some variations every material is only retouched, and in others it is all but drawn afresh.
    strength = 0.5 + noise(f"{number}")[0, 0]
    draws = noise(f"{number} {material}")[0]
    contrast = max(1 + strength * (1.6 * draws[1] - 0.9), 0.15)
    flecks = np.ones((16, 16))
    for layer in (7, 9):
        wide, tall = _PATCHES[int(draws[layer] * len(_PATCHES))]
        depth = 0.7 * strength * draws[layer + 1] ** 2
        flecks *= 1 + depth * (noise(f"{number} {material} flecks {layer}", wide, tall) - 0.5)
    tint = np.exp(strength * (0.7 * draws[3] - 0.42 + 0.3 * (draws[4:7] - 0.5)))
    opacity = faces[..., 3:]
    colour = faces[..., :3]
    mean = (colour * opacity).sum((1, 2), keepdims=True) / np.maximum(opacity.sum((1, 2), keepdims=True), 1)
    colour[:] = (mean + (colour - mean) * contrast) * tint * flecks[..., None]
    if zlib.crc32(f"{number} {material}".encode()) & 1:
        faces[:] = faces[:, :, ::-1].copy()


def varied(tiles: np.ndarray, number: int) -> np.ndarray:
    """The tiles, with each block and each mob given a tint, a contrast and flecks of its own.

    What is clear stays clear, and the states of one block stay alike.
    """
    tiles = tiles.copy()
    for state, (name, _) in enumerate(STATES):
        # An ore is stone with something in it, and would stand out if its stone were another colour.
        _vary(tiles[4 * state : 4 * state + 4], "stone" if name.endswith("_ore") else name, number)
    for index, name in enumerate(SKIN_NAMES):
        _vary(tiles[SKINS + 4 * index : SKINS + 4 * index + 4], name.partition("_")[0], number)
    return tiles

"""How the CPU divides a frame. A *tile* is 4 by 4 pixels, a lane each, and a *patch* is 4 by 4 tiles."""

import numpy as np

from hewer._jit.compiler import Bytes, inline, kernel
from hewer._jit.simd import LANES, Whole, lane, lane_numbers, store_square
from hewer.world.render.camera import Camera

TILE = 4
PATCH = 4 * TILE


@inline
def square(top: int, left: int, step: int) -> tuple[Whole, Whole]:
    """The rows and columns of 4 by 4 pixels that are so far apart."""
    return top + (lane_numbers() >> 2) * step, left + (lane_numbers() & 3) * step


def new_words(size: tuple[int, int]) -> np.ndarray:
    """A word for each pixel of a frame, a tile after another."""
    return np.empty(-(-size[0] // TILE) * -(-size[1] // TILE) * LANES, np.int32)


@inline
def tile_at(camera: Camera, top: int, left: int) -> int:
    """Where the tile with this top left pixel starts in `new_words`."""
    return top * (camera.width + TILE - 1 & -TILE) + left * TILE


@kernel
def _put_part(out: Bytes, camera: Camera, top: int, left: int, words: Whole, size: int) -> None:
    for n in range(LANES):
        row = top + (n >> 2)
        column = left + (n & 3)
        for byte in range(size if row < camera.height and column < camera.width else 0):
            out[(row * camera.width + column) * size + byte] = lane(words, n) >> 8 * byte


@inline
def put_tile(out: Bytes, camera: Camera, top: int, left: int, words: Whole, size: int) -> None:
    """Write a tile into a frame of `size` bytes a pixel, as far as it is inside."""
    if top + TILE <= camera.height and left + TILE <= camera.width:
        store_square(out, (top * camera.width + left) * size, camera.width * size, words, size)
    else:
        _put_part(out, camera, top, left, words, size)

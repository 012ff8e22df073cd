"""What is launched on the GPU."""

from typing import Any

import numba.cuda

from hewer._jit.cuda_porting import STAND_INS, on_device
from hewer.world.render import camera, entities, overlay, shading

cuda: Any = numba.cuda  # its own annotations do not describe what a kernel sees
TILE = 8
"""The side of a block of threads. A warp is half of one, and its rays stay close together."""


def _own_rows(first: int, end: int) -> tuple[int, int, int]:
    threads = cuda.blockDim.x
    return first + ((cuda.threadIdx.x - first) & (threads - 1)), end, threads


def _pool_index(view: Any, place: int) -> int:
    """From the camera's `starts`, because its larger table of `rows` is not sent."""
    return view.starts[place >> 4 & 7 | place >> 8 & 0x38] | place & 15 | place >> 3 & 0xF0 | place >> 6 & 0x7F00


STAND_INS.update({overlay.own_rows: _own_rows, camera.pool_index: _pool_index})
_shade = on_device(shading.shade, True)
_candidates = on_device(entities.candidates, True)
# Many of the HUD's texels end exactly on a pixel's middle, and in 32 bits they would fall on the other side of it.
_overlay = on_device(overlay.draw_overlay, False)


def unpack(pools: Any, scenes: Any, places: Any, rows: Any, count: int) -> None:
    """Blocks of threads share out a parcel's first `count` rows. All the arrays are of 8-byte words."""
    for row in range(cuda.blockIdx.x, count, cuda.gridDim.x):
        start = places[row] >> 3
        for n in range(cuda.threadIdx.x, rows.shape[1], cuda.blockDim.x):
            if start >= len(pools):
                scenes[start - len(pools) + n] = rows[row, n]
            elif start >= 0:
                pools[start + n] = rows[row, n]


def shade_pixels(scenes: Any, pools: Any, atlas: Any, images: Any) -> None:
    """A thread to a pixel."""
    column, row, n = cuda.grid(3)
    if row < images.shape[1] and column < images.shape[2]:
        crowded = _candidates(scenes[n].crowd, row, column) != 0
        word = _shade(scenes[n], pools[n, 0], pools[n, 1], atlas, row, column, crowded)
        for channel in range(3):
            images[n, row, column, channel] = word >> 8 * channel & 255


def draw_huds(scenes: Any, atlas: Any, images: Any) -> None:
    """A block of threads, a power of two, to a frame. Each draws its own rows."""
    n = cuda.blockIdx.x
    _overlay(images[n], atlas, scenes[n])

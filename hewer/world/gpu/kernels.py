"""What is launched on the GPU."""

from typing import Any

import numba.cuda

from hewer.world.gpu.porting import on_device
from hewer.world.render import figures, overlay, shading

cuda: Any = numba.cuda  # its own annotations do not describe what a kernel sees
_SOURCES: tuple[Any, ...] = (shading.shade, figures.candidates, overlay.draw_overlay)
_shade, _candidates, _overlay = (on_device(kernel.py_func) for kernel in _SOURCES)
TILE = 8
"""The side of a block of threads. A warp is half of one, and its rays stay close together."""


def scatter(target: Any, starts: Any, rows: Any) -> None:
    """A block of threads to a row."""
    row = cuda.blockIdx.x
    for n in range(cuda.threadIdx.x, rows.shape[1], cuda.blockDim.x):
        target[starts[row] + n] = rows[row, n]


def shade_pixels(scenes: Any, pools: Any, atlas: Any, images: Any) -> None:
    """A thread to a pixel."""
    column, row, n = cuda.grid(3)
    if row < images.shape[1] and column < images.shape[2]:
        crowded = _candidates(scenes[n].crowd, row, column) != 0
        word = _shade(scenes[n], pools[n, 0], pools[n, 1], atlas, row, column, crowded)
        for channel in range(3):
            images[n, row, column, channel] = word >> 8 * channel & 255


def draw_huds(scenes: Any, atlas: Any, images: Any) -> None:
    """A thread to a frame."""
    n = cuda.grid(1)
    if n < len(images):
        _overlay(images[n], atlas, scenes[n])

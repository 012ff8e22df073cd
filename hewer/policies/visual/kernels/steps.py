"""The layers of a policy in play. Each row of a batch is worked on alone."""

import math

import numpy as np

from hewer._jit.compiler import Singles, entry
from hewer._jit.products import TILE
from hewer.policies.visual.kernels.matrices import Singles2, multiply


@entry
def linear(out: Singles, x: Singles, panels: Singles2, bias: Singles) -> None:
    """Both `out` and `x` are rows, end to end. A panel is `TILE` columns of weights, and is read once for all rows."""
    wide = len(bias)
    depth = panels.shape[1] // TILE
    rows = len(x) // depth
    for row in range(rows):
        for n in range(wide):
            out[np.uint64(row * wide + n)] = bias[n]
    for n in range(len(panels)):
        multiply((out[n * TILE :], wide, 1), (x, depth, 1), (panels[n], TILE, 1), rows, depth, TILE, True)


@entry
def normalise(out: Singles2, x: Singles2, weight: Singles, bias: Singles) -> None:
    """A layer norm of each row."""
    wide = len(weight)
    for row in range(len(x)):
        total = 0.0
        squares = 0.0
        for n in range(wide):
            total += x[row, n]
            squares += float(x[row, n]) ** 2
        mean = total / wide
        scale = 1 / math.sqrt(max(squares / wide - mean * mean, 0) + 1e-5)
        for n in range(wide):
            out[row, n] = (x[row, n] - mean) * scale * weight[n] + bias[n]


@entry
def convolve(out: Singles, padded: Singles, panels: Singles2, bias: Singles, shape: tuple[int, int, int, int]) -> None:
    """A convolution of one image whose channels come last. A panel has the weights for one row of the window.

    `shape` is the side of `padded`, that of `out`, the side of the window, and the stride.
    """
    side, out_side, window, stride = shape
    wide = len(bias)
    depth = panels.shape[1] // TILE
    channels = depth // window
    for pixel in range(out_side * out_side):
        for n in range(wide):
            out[np.uint64(pixel * wide + n)] = bias[n]
    for n in range(wide // TILE):
        for down in range(window):
            weights = panels[n * window + down], TILE, 1
            for row in range(out_side):
                source = padded[(row * stride + down) * side * channels :], stride * channels, 1
                multiply(
                    (out[row * out_side * wide + n * TILE :], wide, 1), source, weights, out_side, depth, TILE, True
                )

"""3x3 convolutions of one square image, whose channels come last and number a multiple of `TILE`.

With a stride of 1 they use Winograd's F(4x4, 3x3), as in Lavin and Gray's "Fast Algorithms for Convolutional Neural
Networks". Each 6x6 tile of the image, and each 3x3 filter, is taken to 36 points at which convolving is multiplying.
That gives 16 outputs for 36 products, where the plain way takes 144.
"""

from typing import TypeAlias

import numpy as np

from hewer._jit.compiler import Singles, kernel
from hewer._jit.products import load, store
from hewer._jit.simd import LANES
from hewer.policies.visual.kernels.matrices import add_to, copy, multiply

Lines: TypeAlias = tuple[Singles, int, int]
"""Some runs of numbers: an array, where the first begins, and the step to the next."""
Room: TypeAlias = tuple[Singles, Singles, Singles, Singles]
"""For the image with a border of zeros; for six of those rows; and twice for an image's points."""

POINTS = 36
_OF_A_ROW = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
FILTER_TO_POINTS = np.kron(_OF_A_ROW, _OF_A_ROW).astype(np.float32)
"""From a filter's 9 weights to its 36 points."""


def room_for(side: int, channels: int) -> tuple[int, int, int, int]:
    """The lengths of the arrays of a `Room`. The first must begin as zeros."""
    points = POINTS * (side // 4) ** 2 * channels
    return (side + 2) ** 2 * channels, 6 * (side + 2) * channels, points, points


@kernel
def _inputs_to_points(to: Lines, source: Lines, count: int) -> None:
    """Along one axis, from six lines to six."""
    out, start, gap = to
    x, offset, step = source
    for n in range(0, count, LANES):
        at = offset + n
        x0 = load(x, at)
        x1 = load(x, at + step)
        x2 = load(x, at + 2 * step)
        x3 = load(x, at + 3 * step)
        x4 = load(x, at + 4 * step)
        x5 = load(x, at + 5 * step)
        at = start + n
        store(out, at, 4.0 * (x0 - x2) + (x4 - x2))
        store(out, at + gap, (x4 - 4.0 * x2) + (x3 - 4.0 * x1))
        store(out, at + 2 * gap, (x4 - 4.0 * x2) - (x3 - 4.0 * x1))
        store(out, at + 3 * gap, (x4 - x2) + 2.0 * (x3 - x1))
        store(out, at + 4 * gap, (x4 - x2) - 2.0 * (x3 - x1))
        store(out, at + 5 * gap, (x5 - x3) - 4.0 * (x3 - x1))


@kernel
def _points_to_outputs(to: Lines, source: Lines, count: int) -> None:
    """Along one axis, from six lines to four."""
    out, start, gap = to
    p, offset, step = source
    for n in range(0, count, LANES):
        at = offset + n
        p1 = load(p, at + step)
        p2 = load(p, at + 2 * step)
        p3 = load(p, at + 3 * step)
        p4 = load(p, at + 4 * step)
        store(out, start + n, load(p, at) + (p1 + p2) + (p3 + p4))
        store(out, start + n + gap, (p1 - p2) + 2.0 * (p3 - p4))
        store(out, start + n + 2 * gap, (p1 + p2) + 4.0 * (p3 + p4))
        store(out, start + n + 3 * gap, (p1 - p2) + 8.0 * (p3 - p4) + load(p, at + 5 * step))


@kernel
def _outputs_to_points(to: Lines, source: Lines, count: int) -> None:
    """The transpose of `_points_to_outputs`, for gradients."""
    out, start, gap = to
    y, offset, step = source
    for n in range(0, count, LANES):
        y0 = load(y, offset + n)
        y1 = load(y, offset + n + step)
        y2 = load(y, offset + n + 2 * step)
        y3 = load(y, offset + n + 3 * step)
        at = start + n
        store(out, at, y0)
        store(out, at + gap, (y0 + y2) + (y1 + y3))
        store(out, at + 2 * gap, (y0 + y2) - (y1 + y3))
        store(out, at + 3 * gap, (y0 + 4.0 * y2) + 2.0 * (y1 + 4.0 * y3))
        store(out, at + 4 * gap, (y0 + 4.0 * y2) - 2.0 * (y1 + 4.0 * y3))
        store(out, at + 5 * gap, y3)


@kernel
def _image_to_points(image: Singles, side: int, channels: int, room: Room) -> None:
    """Fill the room's first points: for each of the 36, a matrix with a row for each tile."""
    bordered, strip, points, _ = room
    line = (side + 2) * channels
    across = side // 4
    matrix = across * across * channels
    for y in range(side):
        copy(bordered, (y + 1) * line + channels, image, y * side * channels, side * channels)
    for y in range(across):
        _inputs_to_points((strip, 0, line), (bordered, 4 * y * line, line), line)
        for n in range(6):
            for x in range(across):
                to = (points, 6 * n * matrix + (y * across + x) * channels, matrix)
                _inputs_to_points(to, (strip, n * line + 4 * x * channels, channels), channels)


@kernel
def convolve(out: Singles, image: Singles, filters: Singles, side: int, channels: int, room: Room) -> None:
    """With a stride of 1, no bias, and as many channels out as in. `filters` is [point, in, out]."""
    _, strip, points, products = room
    line = side * channels
    across = side // 4
    matrix = across * across * channels
    _image_to_points(image, side, channels, room)
    for n in range(POINTS):
        product = (products[n * matrix :], channels, 1)
        weights = (filters[n * channels * channels :], channels, 1)
        multiply(product, (points[n * matrix :], channels, 1), weights, across * across, channels, channels, False)
    for y in range(across):
        for n in range(6):
            for x in range(across):
                source = (products, 6 * n * matrix + (y * across + x) * channels, matrix)
                _points_to_outputs((strip, n * line + 4 * x * channels, channels), source, channels)
        _points_to_outputs((out, 4 * y * line, line), (strip, 0, line), line)


@kernel
def add_filters_gradient(
    of_filters: Singles, gradient: Singles, image: Singles, side: int, channels: int, room: Room
) -> None:
    """For a `convolve` of `image` whose result has `gradient`."""
    _, strip, points, of_products = room
    line = side * channels
    across = side // 4
    matrix = across * across * channels
    _image_to_points(image, side, channels, room)
    for y in range(across):
        _outputs_to_points((strip, 0, line), (gradient, 4 * y * line, line), line)
        for n in range(6):
            for x in range(across):
                to = (of_products, 6 * n * matrix + (y * across + x) * channels, matrix)
                _outputs_to_points(to, (strip, n * line + 4 * x * channels, channels), channels)
    for n in range(POINTS):
        total = (of_filters[n * channels * channels :], channels, 1)
        behind = (of_products[n * matrix :], channels, 1)
        multiply(total, (points[n * matrix :], 1, channels), behind, channels, across * across, channels, True)


@kernel
def unfold(rows: Singles, image: Singles, side: int, channels: int) -> None:
    """For a stride of 2: a row for each output, which holds the nine cells under it.

    The parts that fall outside the image are not written, so `rows` must begin as zeros and serve only this shape.
    """
    half = side // 2
    for y in range(half):
        for x in range(half):
            skipped = 0 if x else 1
            for dy in range(0 if y else 1, 3):
                start = (9 * (y * half + x) + 3 * dy + skipped) * channels
                offset = ((2 * y + dy - 1) * side + 2 * x + skipped - 1) * channels
                copy(rows, start, image, offset, (3 - skipped) * channels)


@kernel
def fold(image: Singles, rows: Singles, side: int, channels: int) -> None:
    """The transpose of `unfold`: add each part of each row to the cell that it came from."""
    half = side // 2
    for y in range(half):
        for x in range(half):
            skipped = 0 if x else 1
            for dy in range(0 if y else 1, 3):
                start = (9 * (y * half + x) + 3 * dy + skipped) * channels
                offset = ((2 * y + dy - 1) * side + 2 * x + skipped - 1) * channels
                add_to(image, offset, rows, start, (3 - skipped) * channels)

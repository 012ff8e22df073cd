"""Products of small matrices, dense and sparse, and the ReLU."""

from typing import Annotated, Any, TypeAlias

from numba import types

from hewer._jit.compiler import Singles, Words, entry, inline, kernel
from hewer._jit.products import TILE, dense_tile, load, sparse_tile, store
from hewer._jit.simd import LANES, Real, where

Singles2: TypeAlias = Annotated[Any, types.float32[:, ::1]]
Matrix: TypeAlias = tuple[Singles, int, int]
"""Its numbers, the step from row to row, and the step from column to column. Swapping the steps transposes it."""
Sparse: TypeAlias = tuple[Words, Words, Singles]
"""Room for a matrix's numbers that are not zero: where each row's begin, their columns, and their values."""

RUN = 8
"""Rows that are summed in registers at a time. Going down a whole image for each vector would overflow the cache."""

_SIX_ROWS = dense_tile(6)
_FOUR_ROWS = dense_tile(4)
_TWO_ROWS = dense_tile(2)
_ONE_ROW = dense_tile(1)
_WIDE = sparse_tile(96)
_NARROW = sparse_tile(48)
_SINGLE = sparse_tile(1)


@kernel
def multiply(out: Matrix, a: Matrix, b: Matrix, rows: int, depth: int, columns: int, add: bool) -> None:
    """Put a @ b in `out`, or add it. `columns` is a multiple of `TILE`."""
    for j in range(0, columns, TILE):
        i = 0
        while i < rows:
            left = rows - i
            if left >= 6 and left != 8:  # two tiles of four are quicker than one of six and one of two
                _SIX_ROWS(out, a, b, i, j, depth, add)
                i += 6
            elif left >= 4:
                _FOUR_ROWS(out, a, b, i, j, depth, add)
                i += 4
            elif left >= 2:
                _TWO_ROWS(out, a, b, i, j, depth, add)
                i += 2
            else:
                _ONE_ROW(out, a, b, i, j, depth, add)
                i += 1


@kernel
def multiply_sparse(
    out: Matrix, a: Matrix, b: Matrix, rows: int, depth: int, columns: int, add: bool, room: Sparse
) -> None:
    """The same for an `a` that is mostly zeros, as the gradient is behind a ReLU. `columns` may be any number."""
    starts, places, values = room
    numbers, down, across = a
    count = 0
    for i in range(rows):
        starts[i] = count
        for k in range(depth):
            value = numbers[types.uint64(i * down + k * across)]
            places[types.uint64(count)] = k
            values[types.uint64(count)] = value
            count += value != 0  # an `if` would be mispredicted
    starts[rows] = count
    j = 0
    while j < columns:
        width = 96 if columns - j >= 96 else 48 if columns - j >= 48 else 1
        for i in range(rows):
            if width == 96:
                _WIDE(out, places, values, starts[i], starts[i + 1], b, i, j, add)
            elif width == 48:
                _NARROW(out, places, values, starts[i], starts[i + 1], b, i, j, add)
            else:
                _SINGLE(out, places, values, starts[i], starts[i + 1], b, i, j, add)
        j += width


@kernel
def copy(to: Singles, start: int, source: Singles, offset: int, count: int) -> None:
    for n in range(0, count, LANES):
        store(to, start + n, load(source, offset + n))


@kernel
def add_to(to: Singles, start: int, source: Singles, offset: int, count: int) -> None:
    for n in range(0, count, LANES):
        store(to, start + n, load(to, start + n) + load(source, offset + n))


@kernel
def rectify(rows: Singles, bias: Singles) -> None:
    """Add a bias to each row, and apply a ReLU."""
    for at in range(0, len(rows), len(bias)):
        for c in range(0, len(bias), LANES):
            store(rows, at + c, max(load(rows, at + c) + load(bias, c), 0.0))


@kernel
def rectify_backward(gradient: Singles, rows: Singles, of_bias: Singles) -> None:
    """Take a gradient back through the `rectify` that gave `rows`, and add to the bias's."""
    wide = len(of_bias)
    for first in range(0, len(rows), RUN * wide):
        for c in range(0, wide, LANES):
            total = load(of_bias, c)
            for at in range(first + c, min(first + RUN * wide, len(rows)), wide):
                passed = where(load(rows, at) > 0.0, load(gradient, at), 0.0)
                store(gradient, at, passed)
                total += passed
            store(of_bias, c, total)


@inline
def exponential(x: Real) -> Real:
    """e to a power from -40 to 0, to within about a ten-millionth of 1."""
    x = x * (1 / 64)
    y = 1.0 + x * (1 / 7)
    for n in range(6, 1, -1):
        y = 1.0 + x * (1 / n) * y
    y = x * y  # 1 less than the 64th root, which keeps its small digits while it is squared
    for _ in range(4):
        y = y * (y + 2.0)
    y = y + 1.0
    return (y * y) * (y * y)


@entry
def linear_backward(
    of_x: Singles, of_weight: Singles, gradient: Singles, x: Singles, weight: Singles, rows: int, room: Sparse
) -> None:
    """For x @ weight.T, whose `gradient` is mostly zeros."""
    inputs = len(x) // rows
    outputs = len(gradient) // rows
    multiply_sparse((of_x, inputs, 1), (gradient, outputs, 1), (weight, inputs, 1), rows, outputs, inputs, False, room)
    multiply_sparse((of_weight, inputs, 1), (gradient, 1, outputs), (x, inputs, 1), outputs, rows, inputs, False, room)

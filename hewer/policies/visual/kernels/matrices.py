"""Products of small matrices."""

from typing import Annotated, Any, TypeAlias

from numba import types

from hewer._jit.compiler import Singles, kernel
from hewer._jit.products import TILE, dense_tile

Singles2: TypeAlias = Annotated[Any, types.float32[:, ::1]]
Matrix: TypeAlias = tuple[Singles, int, int]
"""Its numbers, the step from row to row, and the step from column to column. Swapping the steps transposes it."""

_SIX_ROWS = dense_tile(6)
_FOUR_ROWS = dense_tile(4)
_TWO_ROWS = dense_tile(2)
_ONE_ROW = dense_tile(1)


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

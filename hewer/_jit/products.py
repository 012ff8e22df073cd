"""The inner loops of matrix products, which keep their sums in vector registers.

A matrix is a tuple of a flat float32 array, the step from row to row, and the step from column to column. Each sum is
taken term by term in one order, so it does not depend on the shape of the tile that it is part of.
"""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

TILE = 16
"""The columns of a dense tile. LLVM splits so long a vector among the registers that the processor has."""
_FLOAT = ir.FloatType()
_WORD = ir.IntType(32)
_LONG = ir.IntType(64)


class _Array:
    """Reads and writes a flat array by vectors."""

    def __init__(self, context: Any, builder: Any, kind: Any, value: Any) -> None:
        self._context = context
        self._builder = builder
        self._array = context.make_array(kind)(context, builder, value)

    def _pointer(self, at: Any, count: int) -> Any:
        builder = self._builder
        for index in (at, builder.add(at, _LONG(count - 1))) if numba.config.BOUNDSCHECK else ():  # type: ignore[attr-defined]
            cgutils.do_boundscheck(self._context, builder, index, self._array.nitems)
        return builder.gep(self._array.data, [at])

    def one(self, at: Any) -> Any:
        return self._builder.load(self._pointer(at, 1))

    def load(self, at: Any, count: int) -> Any:
        vector = ir.VectorType(_FLOAT, count)
        return self._builder.load(self._builder.bitcast(self._pointer(at, count), vector.as_pointer()), align=4)

    def store(self, at: Any, vector: Any) -> None:
        pointer = self._builder.bitcast(self._pointer(at, vector.type.count), vector.type.as_pointer())
        self._builder.store(vector, pointer, align=4)


class _Matrix(_Array):
    def __init__(self, context: Any, builder: Any, kind: Any, value: Any) -> None:
        numbers, self._down, self._across = cgutils.unpack_tuple(builder, value)
        super().__init__(context, builder, kind[0], numbers)

    def at(self, row: Any, column: Any) -> Any:
        return self._builder.add(self._builder.mul(row, self._down), self._builder.mul(column, self._across))


def _multiply_add(builder: Any, total: Any, number: Any, vector: Any) -> None:
    """Add a number times a vector to the vector that `total` points at."""
    count = vector.type.count
    blank = ir.Constant(vector.type, None)
    everywhere = ir.Constant(ir.VectorType(_WORD, count), [0] * count)
    spread = builder.shuffle_vector(builder.insert_element(blank, number, _WORD(0)), blank, everywhere)
    shape = ir.FunctionType(vector.type, [vector.type] * 3)
    function = cgutils.get_or_insert_function(builder.module, shape, f"llvm.fmuladd.v{count}f32")
    builder.store(builder.call(function, [spread, vector, builder.load(total)]), total)


def _total(builder: Any, out: _Matrix, at: Any, count: int, add: Any) -> Any:
    """A variable for a sum, which begins as part of `out` if `add` is true and otherwise as zero."""
    total = cgutils.alloca_once_value(builder, ir.Constant(ir.VectorType(_FLOAT, count), None))
    with builder.if_then(add):
        builder.store(out.load(at, count), total)
    return total


def dense_tile(rows: int) -> Callable[..., None]:
    """tile(out, a, b, i, j, depth, add): the `rows` by `TILE` part of a @ b from (i, j), put in `out` or added to it.

    The columns of `out` and of `b` must be next to each other.
    """

    @intrinsic
    def tile(context: Any, out: Any, a: Any, b: Any, i: Any, j: Any, depth: Any, add: Any) -> Any:
        def build(target: Any, builder: Any, signature: Any, args: Any) -> None:
            out, a, b = (_Matrix(target, builder, signature.args[n], args[n]) for n in range(3))
            i, j, depth, add = args[3:]
            numbers = [builder.add(i, _LONG(n)) for n in range(rows)]
            totals = [_total(builder, out, out.at(row, j), TILE, add) for row in numbers]
            with cgutils.for_range(builder, depth) as loop:
                vector = b.load(b.at(loop.index, j), TILE)
                for row, total in zip(numbers, totals, strict=True):
                    _multiply_add(builder, total, a.one(a.at(row, loop.index)), vector)
            for row, total in zip(numbers, totals, strict=True):
                out.store(out.at(row, j), builder.load(total))

        return types.none(out, a, b, types.int64, types.int64, types.int64, types.boolean), build

    return tile

"""What kernels do that Python cannot say: work on raw memory, and single instructions of the processor."""

from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LINE = 64
"""The bytes of a cache line."""


@intrinsic
def _view(context: Any, address: Any, length: Any) -> Any:
    def build(target: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = target.make_array(signature.return_type)(target, builder)
        data = builder.inttoptr(args[0], array.data.type)
        one = args[1].type(1)
        target.populate_array(array, data=data, shape=[args[1]], strides=[one], itemsize=one, meminfo=None)
        return array._getvalue()

    return types.uint8[::1](types.int64, types.int64), build


@intrinsic
def _memcpy(context: Any, to: Any, start: Any, source: Any, offset: Any, count: Any) -> Any:
    def build(target: Any, builder: Any, signature: Any, args: Any) -> None:
        ends = []
        for k in (0, 2):
            array = target.make_array(signature.args[k])(target, builder, args[k])
            if target.enable_boundscheck or numba.config.BOUNDSCHECK:  # type: ignore[attr-defined]
                for index in (args[k + 1], builder.add(args[k + 1], builder.sub(args[4], args[4].type(1)))):
                    cgutils.do_boundscheck(target, builder, index, array.nitems)
            ends.append(builder.gep(array.data, [args[k + 1]]))
        cgutils.raw_memcpy(builder, ends[0], ends[1], args[4], 1)

    return types.none(to, types.int64, source, types.int64, types.int64), build


@intrinsic
def _widen(context: Any, to: Any, start: Any, source: Any, offset: Any) -> Any:
    def build(target: Any, builder: Any, signature: Any, args: Any) -> None:
        narrow, wide = (ir.VectorType(ir.IntType(bits), 16) for bits in (8, 16))
        ends = []
        for k, vector in ((0, wide), (2, narrow)):
            array = target.make_array(signature.args[k])(target, builder, args[k])
            if target.enable_boundscheck or numba.config.BOUNDSCHECK:  # type: ignore[attr-defined]
                for index in (args[k + 1], builder.add(args[k + 1], args[k + 1].type(15))):
                    cgutils.do_boundscheck(target, builder, index, array.nitems)
            ends.append(builder.bitcast(builder.gep(array.data, [args[k + 1]]), vector.as_pointer()))
        builder.store(builder.zext(builder.load(ends[1], align=1), wide), ends[0], align=2)

    return types.none(to, types.int64, source, types.int64), build


@intrinsic
def _prefetch(context: Any, place: Any, offset: Any) -> Any:
    def build(target: Any, builder: Any, signature: Any, args: Any) -> None:
        start = args[0]
        word = ir.IntType(32)
        if isinstance(place, types.Array):
            start = target.make_array(place)(target, builder, start).data
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        line = builder.gep(builder.bitcast(start, cgutils.voidptr_t), [args[1]])
        builder.call(function, [line, word(0), word(2), word(1)])

    return types.none(place, types.int64), build


@intrinsic
def _claim(context: Any, counter: Any, count: Any) -> Any:
    def build(target: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = target.make_array(counter)(target, builder, args[0]).data
        return builder.atomic_rmw("add", first, args[1], "monotonic")

    return types.int64(counter, types.int64), build


@intrinsic
def _select(context: Any, condition: Any, yes: Any, no: Any) -> Any:
    def build(target: Any, builder: Any, signature: Any, args: Any) -> Any:
        chosen = builder.select(*args)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, types.int64, types.int64), build


@intrinsic
def _trailing_zeros(context: Any, number: Any) -> Any:
    def build(target: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.false_bit)

    return number(number), build


select: Any = _select
"""select(condition, yes, no): a conditional move. LLVM would make it a branch, which a ray mispredicts."""
trailing_zeros: Any = _trailing_zeros
"""trailing_zeros(number): how many of an integer's lowest bits are zero."""
bytes_at: Any = _view
"""bytes_at(address, length): an array over memory that a record refers to."""
copy_bytes: Any = _memcpy
"""copy_bytes(to, start, source, offset, count): with a constant count, a few vector moves."""
widen_bytes: Any = _widen
"""widen_bytes(to, start, source, offset): copy 16 bytes into 16 shorts, as one vector."""
prefetch: Any = _prefetch
"""prefetch(record or array, offset): start to bring the line so many bytes into it to the cache. It never faults."""
claim: Any = _claim
"""claim(counter, count): add to an array's first number and return what it was, safely among threads."""

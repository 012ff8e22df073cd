"""The LLVM code by which lanes read and write arrays. All that is peculiar to a make of processor is here."""

from collections.abc import Iterator
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils

from hewer._jit.simd_types import BITS, FEATURES, LANES, WORD, WORDS, call, fenced, words

_GATHERS = "+avx2" in FEATURES and "+sse4a" not in FEATURES
"""Only AMD's processors have the second feature, and they load a lane at a time faster than they gather."""
_CHECKED = numba.config.BOUNDSCHECK  # type: ignore[attr-defined]
_BYTE = ir.IntType(8)
_LONG = ir.IntType(64)


class Table:
    """An array that is an argument."""

    def __init__(self, context: Any, builder: Any, kind: Any, value: Any) -> None:
        array = context.make_array(kind)(context, builder, value)
        self.kind = kind
        self.data = array.data
        self.element = array.data.type.pointee
        self._length = array.nitems
        self._context = context
        self._builder = builder

    def at(self, index: Any) -> Any:
        """The address of an entry."""
        if _CHECKED:
            cgutils.do_boundscheck(self._context, self._builder, index, self._length)
        return self._builder.gep(self.data, [index])

    def run(self, start: Any, length: int) -> Any:
        """The address of a vector of entries."""
        self.at(self._builder.add(start, _LONG(length - 1)))  # for the check of its bounds
        return self._builder.bitcast(self.at(start), ir.VectorType(self.element, length).as_pointer())


class _VolatileLoad(ir.LoadInstr):
    def descr(self, text: list[str]) -> None:
        text.append(f"load volatile {self.type}, ptr {self.operands[0].get_reference()}\n")


def _addresses(builder: Any, table: Table, index: Any) -> Iterator[Any]:
    """The indices go through memory, which is quicker than taking them out of a register one by one."""
    spilled = cgutils.alloca_once(builder, index.type)
    builder.store(index, spilled)
    first = builder.bitcast(spilled, WORD.as_pointer())
    for n in range(LANES):
        one = _VolatileLoad(builder.block, builder.gep(first, [WORD(n)]))
        builder._insert(one)
        yield table.at(builder.zext(one, _LONG))


def gather(builder: Any, table: Table, index: Any) -> Any:
    """Each lane's entry of a table."""
    narrow = table.element == _BYTE
    if _CHECKED or not _GATHERS:
        values = ir.Constant(ir.VectorType(table.element, LANES), None)
        for n, address in enumerate(_addresses(builder, table, index)):
            values = builder.insert_element(values, builder.load(address), WORD(n))
        return fenced(builder, builder.zext(values, WORDS)) if narrow else values
    # A processor gathers whole words, so a byte is cut out of the word that holds it.
    start = builder.bitcast(table.data, WORD.as_pointer())
    pointers = builder.gep(start, [builder.lshr(index, words(2)) if narrow else index], source_etype=WORD)
    pointers.type = ir.VectorType(start.type, LANES)
    every = ir.Constant(BITS, [1] * LANES)
    found = call(builder, f"llvm.masked.gather.v{LANES}i32.v{LANES}p0", WORDS, pointers, WORD(4), every, words(0))
    if narrow:
        return builder.and_(builder.lshr(found, builder.and_(builder.shl(index, words(3)), words(24))), words(255))
    return builder.bitcast(found, ir.VectorType(table.element, LANES))


def _has_bit(builder: Any, index: Any, bit: int) -> Any:
    return builder.icmp_signed("<", builder.shl(index, words(31 - bit)), words(0))


def _registers(builder: Any, table: Table, width: int) -> list[Any]:
    """A table's entries, in vectors of so many."""
    start = builder.bitcast(table.data, ir.VectorType(WORD, width).as_pointer())
    return [builder.load(builder.gep(start, [WORD(n)]), align=4) for n in range(table.kind.shape[0] // width)]


def _permute_512(builder: Any, table: Table, index: Any) -> Any:
    if table.kind.shape[0] == 8:
        (part,) = _registers(builder, table, 8)
        parts = [builder.shuffle_vector(part, part, words(*range(LANES)))]
    else:
        parts = _registers(builder, table, LANES)
    low, high = (
        call(builder, "llvm.x86.avx512.vpermi2var.d.512", WORDS, pair[0], index, pair[-1])
        for pair in (parts[:2], parts[-2:])
    )
    return builder.select(_has_bit(builder, index, 5), high, low)


def _permute_256(builder: Any, table: Table, index: Any) -> Any:
    halves = [builder.shuffle_vector(index, index, words(*range(first, first + 8))) for first in (0, 8)]
    found = []
    for part in _registers(builder, table, 8):
        low, high = (call(builder, "llvm.x86.avx2.permd", part.type, part, half) for half in halves)
        found.append(builder.shuffle_vector(low, high, words(*range(LANES))))
    return builder.select(_has_bit(builder, index, 3), found[-1], found[0])


def permute(builder: Any, table: Table, index: Any) -> Any:
    """`gather` from a small table, which is loaded into registers where they can hold it."""
    length = table.kind.shape[0]
    if "+avx512f" in FEATURES:
        found = _permute_512(builder, table, index)
    elif "+avx2" in FEATURES and length <= 16:
        found = _permute_256(builder, table, index)
    else:
        return gather(builder, table, builder.and_(index, words(length - 1)))
    return builder.bitcast(found, ir.VectorType(table.element, LANES))


def load(builder: Any, table: Table, start: Any) -> Any:
    """Consecutive entries."""
    return builder.load(table.run(start, LANES), align=1)


def store(builder: Any, table: Table, start: Any, lanes: Any) -> None:
    """Consecutive entries. Unfenced, a `where` before it may become a masked store, which is very slow on AMD's."""
    builder.store(fenced(builder, lanes), table.run(start, LANES), align=1)


def nonzero_bits(builder: Any, table: Table, start: Any) -> Any:
    """Of consecutive bytes."""
    found = load(builder, table, start)
    bits = builder.icmp_unsigned("!=", found, ir.Constant(found.type, None))
    return builder.zext(builder.bitcast(bits, ir.IntType(LANES)), _LONG)


def set_each(builder: Any, table: Table, index: Any) -> None:
    """Store 1 at each lane's index."""
    for address in _addresses(builder, table, index):
        builder.store(_BYTE(1), address)


def store_square(builder: Any, table: Table, start: Any, stride: Any, lanes: Any, size: Any) -> None:
    """There is code for each size, of which LLVM keeps one where the size is a constant."""
    every = builder.bitcast(lanes, ir.VectorType(_BYTE, 4 * LANES))
    for kept in (1, 2, 3, 4):
        with builder.if_then(builder.icmp_signed("==", size, _LONG(kept))):
            for row in range(4):
                chosen = words(*(16 * row + 4 * column + byte for column in range(4) for byte in range(kept)))
                run = builder.shuffle_vector(every, every, chosen)
                first = builder.add(start, builder.mul(stride, _LONG(row)))
                builder.store(run, table.run(first, 4 * kept), align=1)

"""Compiles every operation on SIMD lanes, for the processor that `NUMBA_CPU_FEATURES` describes.

With `run`, it checks the results against NumPy's. Otherwise the argument is a target, and it prints the assembly.
"""

import sys

import llvmlite.binding as llvm
import numba
import numpy as np

from hewer._jit import simd
from hewer._jit.intrinsics import claim, prefetch, trailing_zeros, widen_bytes
from hewer._jit.simd import LANES, anywhere, but, exponent, floor, lane, look_up, only, pick, root, store, where, whole

TABLES = np.dtype(
    [
        *((f"words{length}", np.int32, length) for length in (8, 16, 64)),
        ("reals", np.float32, 64),
        ("bytes", np.uint8, 64),
        ("marks", np.uint8, 64),
        ("squares", np.uint8, (4, 80)),
    ]
)
SIGNATURE = numba.void(numba.from_dtype(TABLES)[::1], numba.float32[:, ::1], numba.int16[::1], numba.int64[::1])


@numba.njit(SIGNATURE, _nrt=False)  # Numba's reference counts would be compiled for this processor alone
def everything(records, out, shorts, counter):
    tables = records[0]
    n = simd.lane_numbers()
    index = n * 37 + 3 & 63
    word = pick(tables.words64, index + 64)
    real = look_up(tables.reals, index)
    byte = look_up(tables.bytes, index)
    mask = but((word > byte) | (real <= 9), n == 2)
    store(out[0], 0, where(mask, min(word, byte) << 2, -max(word, byte) >> 1))
    store(out[1], 0, floor(-real / 3) + whole(real * 2) + abs(word - 128) % 7 ^ n)
    store(out[2], 0, root(abs(real - 50)) if anywhere(real > 100) and anywhere(n & 8) else real)
    store(out[3], 0, pick(tables.words8, index) - pick(tables.words16, index) + exponent(real) + mask)
    store(out[4], 0, only(mask, simd.load(tables.reals, 5)))
    out[5, 0] = lane(word, simd.first_lane(mask))
    out[5, 1] = simd.last_lane(mask)
    out[5, 2] = simd.nonzero_bits(tables.bytes, 3)
    out[5, 3] = anywhere(n > 15)
    simd.set_each(tables.marks, index)
    for size in range(1, 5):
        simd.store_square(tables.squares[size - 1], 1, 20, word * 0x10305, size)
    prefetch(shorts, 0)
    widen_bytes(shorts, 0, tables.bytes, 8)
    claim(counter, trailing_zeros(counter[0]))


def check():
    records, random = np.zeros(1, TABLES), np.random.default_rng(0)
    tables = records[0]
    for name in TABLES.names[:5]:
        tables[name] = random.uniform(0, 256, len(tables[name]))
    tables["bytes"][::3] = 0
    out, shorts, counter = np.zeros((6, LANES), np.float32), np.zeros(16, np.int16), np.array([24])
    everything(records, out, shorts, counter)

    n = np.arange(LANES)
    index = n * 37 + 3 & 63
    word, real, byte = (tables[name][index] for name in ("words64", "reals", "bytes"))
    mask = ((word > byte) | (real <= 9)) & (n != 2)
    assert np.array_equal(out[0], np.where(mask, np.minimum(word, byte) << 2, -np.maximum(word, byte) >> 1))
    assert np.array_equal(out[1], np.floor(-real / 3).astype(int) + (real * 2).astype(int) + abs(word - 128) % 7 ^ n)
    assert np.array_equal(out[2], np.sqrt(abs(real - 50)))
    picked = tables["words8"][index % 8] - tables["words16"][index % 16]
    assert np.array_equal(out[3], picked + np.floor(np.log2(real)) + mask)
    assert np.array_equal(out[4], np.where(mask, tables["reals"][5:21], 0))
    assert out[5, :4].tolist() == [word[mask][0], n[mask][-1], (1 << n)[tables["bytes"][3:19] > 0].sum(), 0]
    assert set(np.flatnonzero(tables["marks"])) == set(index)
    for size, square in enumerate(tables["squares"], 1):
        expected = np.zeros((4, 20), np.uint8)
        expected[:, 1 : 1 + 4 * size] = (word * 0x10305).view(np.uint8).reshape(LANES, 4)[:, :size].reshape(4, -1)
        assert np.array_equal(square, expected.ravel())
    assert np.array_equal(shorts, tables["bytes"][8:24]) and counter[0] == 27


def assembly(code, triple):
    """Makes another processor's instructions of some LLVM code."""
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple(triple).create_target_machine()
    module = llvm.parse_assembly(code)
    module.triple = triple
    module.data_layout = str(machine.target_data)
    return machine.emit_assembly(module)


if __name__ == "__main__":
    print(LANES, "lanes")
    for task in sys.argv[1:]:
        if task == "run":
            check()
        else:
            print(assembly(everything.inspect_llvm(everything.signatures[0]), task))

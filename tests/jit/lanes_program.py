"""Compiles every operation on SIMD lanes, for the processor that `NUMBA_CPU_FEATURES` describes.

With `run`, it checks the results against NumPy's. Otherwise the argument is a target, and it prints the assembly.
"""

import sys

import llvmlite.binding as llvm
import numba
import numpy as np

from hewer._jit.intrinsics import claim, prefetch, select, trailing_zeros, widen_bytes
from hewer._jit.simd import LANES, anywhere, floor, lane, lane_numbers, look_up, pick, root, where, whole, with_lane

TABLES = np.dtype([("words", np.int32, 64), ("reals", np.float32, 64), ("bytes", np.uint8, 64)])
SIGNATURE = numba.void(numba.from_dtype(TABLES)[::1], numba.float32[:, ::1], numba.int16[::1], numba.int64[::1])


@numba.njit(SIGNATURE, _nrt=False)  # Numba's reference counts would be compiled for this processor alone
def everything(records, out, shorts, counter):
    tables, n = records[0], lane_numbers()
    index = n * 37 + 3 & 63
    word, real = pick(tables.words, index), look_up(tables.reals, index)
    byte = look_up(tables.bytes, index)
    mixed = where(((word > byte) | (real <= 9)) & (n != 2), min(word, byte) << 2, -max(word, byte) >> 1)
    rounded = floor(-real / 3) + whole(real * 2) + abs(word - 128) % 7 ^ n
    rooted = with_lane(root(abs(real - 50)), 1, counter[0]) if anywhere(real > 100) else real
    for k in range(LANES):
        out[0, k], out[1, k], out[2, k] = lane(mixed, k), lane(rounded, k), lane(rooted, k)
    prefetch(shorts, 0)
    widen_bytes(shorts, 0, tables.bytes, 8)
    claim(counter, select(counter[0] > 0, trailing_zeros(counter[0]), 0))


def check():
    records, random = np.zeros(1, TABLES), np.random.default_rng(0)
    for name in TABLES.names:
        records[name] = random.uniform(0, 256, 64)
    out, shorts, counter = np.zeros((3, LANES), np.float32), np.zeros(16, np.int16), np.array([24])
    everything(records, out, shorts, counter)

    n = np.arange(LANES)
    word, real, byte = (records[name][0, n * 37 + 3 & 63] for name in TABLES.names)
    mask = ((word > byte) | (real <= 9)) & (n != 2)
    assert np.array_equal(out[0], np.where(mask, np.minimum(word, byte) << 2, -np.maximum(word, byte) >> 1))
    assert np.array_equal(out[1], np.floor(-real / 3).astype(int) + (real * 2).astype(int) + abs(word - 128) % 7 ^ n)
    assert np.array_equal(out[2], np.where(n == 1, 24, np.sqrt(abs(real - 50))))
    assert np.array_equal(shorts, records["bytes"][0, 8:24]) and counter[0] == 27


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

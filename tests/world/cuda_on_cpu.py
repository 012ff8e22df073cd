"""Runs the LLVM code that Numba makes for a GPU on the CPU, a thread at a time.

Numba's own simulator runs a kernel's Python, and so cannot show what the compiled types do to it.
"""

import ctypes
import itertools
import re
from functools import cache, partial
from threading import Lock

import llvmlite.binding as llvm
import numba
import numpy as np
from numba import cuda

_NAMES = [f"{name}.{axis}" for name in ("nctaid", "ntid", "ctaid", "tid") for axis in "xyz"]
_REGISTERS = np.zeros(len(_NAMES), np.int32)
_ONE_AT_A_TIME = Lock()
_READERS = "".join(
    f"define i32 @sreg.{name}() {{\n"
    f"  %value = load i32, ptr inttoptr (i64 {_REGISTERS[n:].ctypes.data} to ptr)\n  ret i32 %value\n}}\n"
    for n, name in enumerate(_NAMES)
)


class DeviceArray(np.ndarray):
    """Host memory that Numba takes for a GPU's, so that a kernel holds its address and no copy of it."""

    @property
    def __cuda_array_interface__(self):
        return self.__array_interface__


def _words(argument):
    """An argument as Numba passes it. An array is two unused pointers, its size, item size, data, shape and strides."""
    if isinstance(argument, int):
        return [argument]
    return [0, 0, argument.size, argument.itemsize, argument.ctypes.data, *argument.shape, *argument.strides]


def _three(sides):
    return (*np.atleast_1d(sides).tolist(), 1, 1)[:3]


@cache
class Kernel:
    """Is launched as `cuda.jit`'s kernels are, on NumPy arrays. Its threads must not wait for each other."""

    def __init__(self, function):
        self._function, self._engine = function, None

    def _compile(self, arguments):
        signature = numba.void(*map(numba.typeof, arguments))
        (compiled,) = cuda.jit(signature, device=True)(self._function).overloads.values()
        module = llvm.parse_assembly(_READERS)
        for text in compiled.library.llvm_strs:
            # CUDA's mathematical functions have the C library's names, after a prefix.
            text = re.sub(r"^target .*|__nv_|llvm\.nvvm\.read\.ptx\.", "", text, flags=re.MULTILINE)
            module.link_in(llvm.parse_assembly(text))
        machine = llvm.Target.from_default_triple().create_target_machine(opt=0, jit=True)
        self._engine = llvm.create_mcjit_compiler(module, machine)
        self._address = self._engine.get_function_address(compiled.fndesc.llvm_func_name)

    def _launch(self, grid, block, *arguments):
        with _ONE_AT_A_TIME:
            if self._engine is None:
                self._compile(arguments)
            result = ctypes.c_int64()
            words = [ctypes.addressof(result), *itertools.chain(*map(_words, arguments))]
            thread = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_int64] * len(words))(self._address)
            for place in np.ndindex(*grid, *block):
                _REGISTERS[:] = *grid, *block, *place
                assert thread(*words) in (0, -2), "the kernel raised an exception"  # -2 is the return of None

    def __getitem__(self, sides):
        return partial(self._launch, *map(_three, sides))

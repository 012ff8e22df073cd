"""Makes CUDA device functions of the renderer's kernels, from the same source, with one lane to a thread."""

import dis
import inspect
import math
import typing
from collections.abc import Callable
from functools import cache
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
from numba import cuda

from hewer._jit import simd
from hewer._jit.cuda_narrowing import NARROWED, narrowed
from hewer._jit.signatures import SCALARS, numba_type

SIMULATED = bool(cuda.config.ENABLE_CUDASIM)  # type: ignore[attr-defined]
_ONE_LANE = {simd.Mask: bool, simd.Whole: int, simd.Real: float}
_TABLES: dict[int, Any] = {}


def _look_up(table: Any, index: Any) -> Any:
    return table[np.uint32(index)]  # unsigned, so that Numba does not test for an index from the end


def _whole(real: Any) -> Any:
    return np.int32(real)


def _floor(real: Any) -> Any:
    return np.int32(math.floor(real))


def _pick(table: Any, index: Any) -> Any:
    return table[np.uint32(index & len(table) - 1)]


def _only(mask: Any, value: Any) -> Any:
    return value if mask else np.int8(0)


def _exponent(real: Any) -> Any:
    return np.int32(math.floor(math.log2(real + np.float32(1e-35))))


_PRIMITIVES: dict[Any, Any] = {
    simd.look_up: _look_up,
    simd.pick: _pick,
    simd.only: _only,
    simd.whole: _whole,
    simd.floor: _floor,
    simd.exponent: _exponent,
}
"""Those of `simd` whose plain form would leave 32 bits."""


def _one_lane(hint: Any) -> Any:
    if typing.get_origin(hint) is tuple:
        return tuple[*map(_one_lane, typing.get_args(hint))]  # type: ignore[misc]
    return _ONE_LANE.get(hint, hint)


def _ported(value: Any, used: tuple[str, ...]) -> Any:
    """What a global that a kernel reads becomes on the GPU. `used` is every name in that kernel."""
    if hasattr(value, "py_func"):
        return on_device(value)
    if inspect.isfunction(value) and value.__module__ == simd.__name__:
        return value if SIMULATED else _primitive(_PRIMITIVES.get(value, value))
    if inspect.ismodule(value) and value.__name__.startswith("hewer."):
        module = ModuleType(value.__name__)
        vars(module).update({key: _ported(vars(value)[key], ()) for key in used if key in vars(value)})
        return module
    if isinstance(value, np.ndarray) and not SIMULATED:
        return _table(value)
    return value


def _table(array: np.ndarray) -> Any:
    """In the GPU's main memory. Numba would put a copy for each mention in constant memory, which holds only 64 KB."""
    if id(array) not in _TABLES:
        _TABLES[id(array)] = cuda.to_device(np.ascontiguousarray(array))
    return _TABLES[id(array)]


@cache
def _primitive(function: Callable[..., Any]) -> Any:
    return function if SIMULATED else cuda.jit(device=True)(function)


@cache
def on_device(kernel: Any) -> Any:
    """A kernel, and all that it calls, as a device function whose numbers have 32 bits, as the CPU's lanes do."""
    source = kernel.py_func
    theirs = source.__globals__
    loaded = {step.argval for step in dis.get_instructions(source) if step.opname == "LOAD_GLOBAL"}
    scope = {name: _ported(theirs[name], source.__code__.co_names) for name in loaded & theirs.keys()}
    function = FunctionType(source.__code__, scope | {"__name__": source.__module__}, source.__name__)
    *given, result = map(_one_lane, typing.get_type_hints(source, include_extras=True).values())
    if SIMULATED:
        # The simulator runs Python, in which NumPy's narrow integers would overflow where a kernel's are widened.
        return lambda *args: function(*(int(a) if hint is int else a for hint, a in zip(given, args, strict=True)))
    NARROWED.add(function)
    signature = narrowed(numba_type(result, SCALARS))(*(narrowed(numba_type(hint, SCALARS)) for hint in given))
    return cuda.jit(signature, device=True)(function)

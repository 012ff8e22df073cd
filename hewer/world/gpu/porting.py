"""Makes CUDA device functions of the renderer's kernels, from the same source, with one lane to a thread."""

import dis
import inspect
import typing
from collections.abc import Callable
from functools import cache
from types import FunctionType, ModuleType
from typing import Any

from numba import cuda

from hewer.core import lanes
from hewer.core.jit import SCALARS, numba_type

SIMULATED = bool(cuda.config.ENABLE_CUDASIM)  # type: ignore[attr-defined]
_ONE_LANE = {lanes.Mask: bool, lanes.Whole: int, lanes.Real: float}
STAND_INS: dict[Any, Callable[..., Any]] = {}
"""For a kernel that a GPU does in another way, the plain function that does it."""


def _narrowed(hint: Any) -> Any:
    if typing.get_origin(hint) is tuple:
        return tuple[*map(_narrowed, typing.get_args(hint))]  # type: ignore[misc]
    return _ONE_LANE.get(hint, hint)


def _ported(name: str, value: Any, used: tuple[str, ...]) -> Any:
    if hasattr(value, "py_func"):
        return _primitive(STAND_INS[value]) if value in STAND_INS else on_device(value.py_func)
    if inspect.isfunction(value) and value.__module__ == lanes.__name__:
        return _primitive(value)
    if inspect.ismodule(value) and value.__name__.startswith("hewer."):
        module = ModuleType(value.__name__)
        vars(module).update({key: _ported(key, vars(value)[key], ()) for key in used if key in vars(value)})
        return module
    return 1 if name == "LANES" else value


@cache
def _primitive(function: Callable[..., Any]) -> Any:
    return function if SIMULATED else cuda.jit(device=True)(function)


@cache
def on_device(source: Any) -> Any:
    """`source` is a kernel's Python function."""
    used, theirs = source.__code__.co_names, source.__globals__
    loaded = {step.argval for step in dis.get_instructions(source) if step.opname == "LOAD_GLOBAL"}
    scope = {name: _ported(name, theirs[name], used) for name in loaded & theirs.keys()}
    function = FunctionType(source.__code__, scope | {"__name__": source.__module__}, source.__name__)
    *given, result = map(_narrowed, typing.get_type_hints(source, include_extras=True).values())
    if SIMULATED:
        # The simulator runs Python, in which NumPy's narrow integers would overflow where a kernel's are widened.
        return lambda *args: function(*(int(a) if hint is int else a for hint, a in zip(given, args, strict=True)))
    return cuda.jit(numba_type(result, SCALARS)(*(numba_type(hint, SCALARS) for hint in given)), device=True)(function)

"""Makes a device function compute in 32 bits, where Numba would widen every number to 64.

Only a GPU made for data centres is quick at 64-bit floats, and none has 64-bit integers.
"""

import operator
from collections.abc import Callable
from typing import Any, cast

from numba import types
from numba.cuda.core.rewrites import Rewrite, register_rewrite

_NARROWER: dict[Any, Any] = {types.float64: types.float32, types.int64: types.int32}
NARROWED: set[Callable[..., Any]] = set()
"""The functions to narrow. No other CUDA code is touched."""


def narrowed(kind: Any) -> Any:
    """A Numba type, with the numbers in it made narrow."""
    if isinstance(kind, types.BaseTuple):
        return types.Tuple([narrowed(part) for part in cast(Any, kind)])
    return _NARROWER.get(kind, kind)


@register_rewrite("after-inference")
class _Narrow(Rewrite):
    """Changes the types that were inferred, and so has no code to match. Numba then casts wherever two differ."""

    def __init__(self, state: Any) -> None:
        if state.func_id.func not in NARROWED:
            return
        # Numba casts what it takes from a loop's iterator only when that is given to the loop's variable.
        steps = (step for block in state.func_ir.blocks.values() for step in block.body)
        counters = {
            step.target.name for step in steps if getattr(getattr(step, "value", None), "op", "") == "pair_first"
        }
        for name in state.typemap.keys() - counters:
            state.typemap[name] = narrowed(state.typemap.pop(name))
        for step in list(state.calltypes):
            if getattr(step, "op", None) in ("binop", "inplace_binop"):
                state.calltypes[step] = _operation(step.fn, state.calltypes.pop(step))
            elif getattr(step, "op", None) == "call" and isinstance(state.calltypes[step].return_type, types.Number):
                given = tuple(narrowed(types.unliteral(kind)) for kind in state.calltypes.pop(step).args)
                state.calltypes[step] = state.typingctx.resolve_function_type(state.typemap[step.func.name], given, {})


def _operation(function: Any, signature: Any) -> Any:
    """LLVM narrows an operation between narrow integers by itself, but not one that mixes an integer and a float."""
    if function is operator.truediv:  # even of two integers
        return types.float32(types.float32, types.float32)
    if function is operator.pow or signature.args != (types.float64, types.float64):
        return signature
    return narrowed(signature.return_type)(types.float32, types.float32)

"""The LLVM code of `simd`'s operators and functions. Each public name here decorates the function that it is for."""

import operator
from collections.abc import Callable
from typing import Any, TypeVar

from llvmlite import ir
from numba import types
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import lower_builtin

from hewer._jit import simd_memory
from hewer._jit.simd_types import (
    FLOATS,
    LANES,
    MASK,
    MASK_REGISTERS,
    REAL,
    SCALARS,
    WHOLE,
    WORDS,
    Lanes,
    bits_of,
    call,
    joined,
    mask_of,
    words,
)

F = TypeVar("F", bound=Callable[..., Any])


def _lowered(typer: Callable[..., Any], build: Callable[..., Any], arrays: bool = False) -> Callable[[F], F]:
    """A decorator that gives a function its meaning for lanes.

    Args:
        typer: From the arguments' types, gives the result's and those to which they are converted.
        build: Writes the code, from a builder and the arguments.
        arrays: Whether the first argument is an array. `build` then gets a `simd_memory.Table` for it.
    """

    def define(function: F) -> F:
        ours = function.__module__.startswith("hewer.")

        class Template(AbstractTemplate):
            key = staticmethod(function)

            def generic(self, args: Any, kws: Any) -> Any:
                if ours or any(isinstance(arg, Lanes) for arg in args):
                    found = typer(*args)
                    return None if None in found else signature(*found)
                return None

        infer_global(function, types.Function(Template))

        @lower_builtin(function, types.VarArg(types.Any if ours else Lanes))
        def lower(context: Any, builder: Any, called: Any, args: Any) -> Any:
            if arrays:
                args = simd_memory.Table(context, builder, called.args[0], args[0]), *args[1:]
            result = build(builder, *args)
            return context.get_dummy_value() if result is None else result

        return function

    return define


def _is_real(value: Any) -> bool:
    return value.type == FLOATS


def _binary(functions: tuple[Any, ...], least: Lanes, on_wholes: str, on_reals: str = "") -> None:
    """Define operators by LLVM's names for them. Both sides are first promoted to at least `least`."""
    for function in functions:
        _lowered(
            lambda *args: (joined(least, *args),) * 3,
            lambda builder, a, b: getattr(builder, on_reals if _is_real(a) else on_wholes)(a, b),
        )(function)


def _compare(builder: Any, sign: str, a: Any, b: Any) -> Any:
    return (builder.fcmp_ordered if _is_real(a) else builder.icmp_signed)(sign, a, b)


def _comparison(function: Any, sign: str) -> None:
    _lowered(
        lambda *args: (MASK, *[joined(WHOLE, *args)] * 2),
        lambda builder, a, b: mask_of(builder, _compare(builder, sign, a, b)),
    )(function)


def _extreme(function: Any, sign: str) -> None:
    _lowered(
        lambda *args: (joined(WHOLE, *args),) * 3,
        lambda builder, a, b: builder.select(_compare(builder, sign, a, b), a, b),
    )(function)


def _negated(builder: Any, a: Any) -> Any:
    return builder.fneg(a) if _is_real(a) else builder.neg(a)


def _absolute(builder: Any, a: Any) -> Any:
    if _is_real(a):
        return call(builder, f"llvm.fabs.v{LANES}f32", a.type, a)
    return builder.select(builder.icmp_signed("<", a, words(0)), builder.neg(a), a)


_binary((operator.add, operator.iadd), WHOLE, "add", "fadd")
_binary((operator.sub, operator.isub), WHOLE, "sub", "fsub")
_binary((operator.mul, operator.imul), WHOLE, "mul", "fmul")
_binary((operator.truediv,), REAL, "", "fdiv")
_binary((operator.mod,), WHOLE, "urem")
_binary((operator.lshift,), WHOLE, "shl")
_binary((operator.rshift,), WHOLE, "ashr")
_binary((operator.and_, operator.iand), MASK, "and_")
_binary((operator.or_, operator.ior), MASK, "or_")
_binary((operator.xor, operator.ixor), MASK, "xor")
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _comparison(getattr(operator, _name), _sign)
_extreme(min, "<")
_extreme(max, ">")
_lowered(lambda a: (a, a), _negated)(operator.neg)
_lowered(lambda a: (a, a), _absolute)(abs)


def _only(builder: Any, mask: Any, value: Any) -> Any:
    if MASK_REGISTERS:
        return builder.select(mask, value, ir.Constant(value.type, None))
    return builder.bitcast(builder.and_(mask, builder.bitcast(value, WORDS)), value.type)


def _anywhere(builder: Any, lanes: Any) -> Any:
    element = lanes.type.element
    return builder.icmp_unsigned(
        "!=", call(builder, f"llvm.vector.reduce.or.v{LANES}{element}", element, lanes), element(0)
    )


def _unset_lanes(builder: Any, mask: Any, count: Any) -> Any:
    """How many lanes of a mask are unset at one of its ends."""
    bits = builder.bitcast(bits_of(builder, mask), ir.IntType(LANES))
    return builder.zext(count(bits, ir.IntType(1)(1)), ir.IntType(64))


class _Freeze(ir.Instruction):
    def descr(self, text: list[str]) -> None:
        text.append(f"freeze {self.type} {self.operands[0].get_reference()}\n")


def _whole(builder: Any, real: Any) -> Any:
    # Frozen, because an unused lane may hold what does not fit, and LLVM would call all that follows undefined.
    frozen = _Freeze(builder.block, WORDS, "freeze", [builder.fptosi(real, WORDS)])
    builder._insert(frozen)
    return frozen


def _exponent(builder: Any, real: Any) -> Any:
    return builder.sub(builder.lshr(builder.bitcast(real, WORDS), words(23)), words(127))


where = _lowered(
    lambda _, yes, no: (kind := joined(yes, no), MASK, kind, kind),
    lambda builder, mask, yes, no: builder.select(bits_of(builder, mask), yes, no),
)
only = _lowered(lambda _, value: (joined(value), MASK, joined(value)), _only)
but = _lowered(lambda *_: (MASK, MASK, MASK), lambda builder, mask, other: builder.and_(mask, builder.not_(other)))
anywhere = _lowered(lambda lanes: (types.boolean, joined(lanes)), _anywhere)
first_lane = _lowered(lambda _: (types.int64, MASK), lambda builder, mask: _unset_lanes(builder, mask, builder.cttz))
last_lane = _lowered(
    lambda _: (types.int64, MASK),
    lambda builder, mask: builder.sub(ir.IntType(64)(LANES - 1), _unset_lanes(builder, mask, builder.ctlz)),
)
whole = _lowered(lambda _: (WHOLE, REAL), _whole)
floor = _lowered(
    lambda _: (WHOLE, REAL), lambda builder, a: _whole(builder, call(builder, f"llvm.floor.v{LANES}f32", FLOATS, a))
)
root = _lowered(lambda _: (REAL, REAL), lambda builder, a: call(builder, f"llvm.sqrt.v{LANES}f32", FLOATS, a))
exponent = _lowered(lambda _: (WHOLE, REAL), _exponent)
lane = _lowered(
    lambda lanes, _: (SCALARS[joined(WHOLE, lanes).rank], joined(WHOLE, lanes), types.int32),
    lambda builder, lanes, n: builder.extract_element(lanes, n),
)
lane_numbers = _lowered(lambda: (WHOLE,), lambda _: words(*range(LANES)))
look_up = _lowered(lambda table, _: (joined(table.dtype), table, WHOLE), simd_memory.gather, arrays=True)
pick = _lowered(lambda table, _: (joined(table.dtype), table, WHOLE), simd_memory.permute, arrays=True)
load = _lowered(lambda table, _: (joined(table.dtype), table, types.int64), simd_memory.load, arrays=True)
store = _lowered(
    lambda table, *_: (types.none, table, types.int64, joined(table.dtype)), simd_memory.store, arrays=True
)
nonzero_bits = _lowered(lambda table, _: (types.int64, table, types.int64), simd_memory.nonzero_bits, arrays=True)
set_each = _lowered(lambda table, _: (types.none, table, WHOLE), simd_memory.set_each, arrays=True)
store_square = _lowered(
    lambda out, *_: (types.none, out, types.int64, types.int64, WHOLE, types.int64),
    simd_memory.store_square,
    arrays=True,
)

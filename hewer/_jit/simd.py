"""Numbers that hold a value for each of several rays, so that code for one ray fills the CPU's vector registers.

`Real`, `Whole` and `Mask` take Python's operators, `min`, `max` and `abs`, and mix with plain numbers. The only branch
on them is `if anywhere(mask)`. The functions here are written for one lane, which is how a GPU's thread runs them.
"""

import math
import operator
from collections.abc import Callable
from typing import Annotated, Any, TypeAlias

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import lower_builtin, lower_cast, models, register_model

from hewer._jit.compiler import inline

_FEATURES = numba.config.CPU_FEATURES  # type: ignore[attr-defined]
_FEATURES = get_host_cpu_features() if _FEATURES is None else _FEATURES
LANES = 16 if "+avx512f" in _FEATURES else 8
_SLOW_GATHERS = "+sse4a" in _FEATURES
"""Only AMD's processors have this feature, and they load a lane at a time faster than they gather."""
_WORD = ir.IntType(32)
_SCALARS = (types.boolean, types.int32, types.float32)
_ELEMENTS = (ir.IntType(1), _WORD, ir.FloatType())


class Lanes(types.Type):
    """Of rank 0 for masks, 1 for integers and 2 for floats. Each converts to those above it."""

    def __init__(self, rank: int) -> None:
        self.rank = rank
        super().__init__(f"lanes{LANES}_{_SCALARS[rank]}")

    def unify(self, context: Any, other: Any) -> Any:
        return _joined(self, other)

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if _joined(self, other) == self else None


_MASK, _WHOLE, _REAL = _KINDS = tuple(map(Lanes, range(3)))
Mask: TypeAlias = Annotated[Any, _MASK]
Whole: TypeAlias = Annotated[Any, _WHOLE]
Real: TypeAlias = Annotated[Any, _REAL]
Reals = tuple[Real, Real, Real]
Wholes = tuple[Whole, Whole, Whole]


def widened(narrow: Any) -> Any:
    """A kernel that has no branch and calls no other, with lanes in place of its numbers."""
    wide: Any = inline(narrow.py_func)
    wide.scalars = {bool: _MASK, int: _WHOLE, float: _REAL}
    return wide


def _joined(*kinds: Any) -> Lanes | None:
    """The lanes that can hold all these types."""
    ranks = []
    for kind in kinds:
        plain = [
            rank for rank, base in enumerate((types.Boolean, types.Integer, types.Float)) if isinstance(kind, base)
        ]
        if not (plain or isinstance(kind, Lanes)):
            return None
        ranks.append(plain[0] if plain else kind.rank)
    return _KINDS[max(ranks)]


def _vector(rank: int) -> ir.VectorType:
    return ir.VectorType(_ELEMENTS[rank], LANES)


def _words(value: int) -> ir.Constant:
    return ir.Constant(_vector(1), [value] * LANES)


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, _vector(kind.rank))


def _spread(context: Any, builder: Any, source: Any, target: Lanes, value: Any) -> Any:
    """A plain number, copied into every lane."""
    blank = ir.Constant(_vector(target.rank), None)
    one = context.cast(builder, value, source, _SCALARS[target.rank])
    return builder.shuffle_vector(builder.insert_element(blank, one, _WORD(0)), blank, _words(0))


for _scalar in (types.Boolean, types.Integer, types.Float, types.IntegerLiteral, types.BooleanLiteral):
    lower_cast(_scalar, Lanes)(_spread)


@lower_cast(Lanes, Lanes)
def _promote(context: Any, builder: Any, source: Lanes, target: Lanes, value: Any) -> Any:
    value = builder.zext(value, _vector(1)) if source == _MASK else value
    return builder.sitofp(value, _vector(2)) if target == _REAL else value


def _define(function: Any, typer: Callable[..., Any], build: Callable[..., Any]) -> None:
    """`typer` gives the result's and the arguments' types, or None. `build` writes the LLVM code."""

    @infer_global(function)
    class Template(AbstractTemplate):
        def generic(self, args: Any, kws: Any) -> Any:
            if function.__module__ == __name__ or any(isinstance(arg, Lanes) for arg in args):
                found = typer(*args)
                return signature(*found) if found and None not in found else None
            return None

    def lower(context: Any, builder: Any, called: Any, args: Any) -> Any:
        if function in (look_up, pick):  # these read an array, and so need its type
            return build(builder, *args, context, called)
        return build(builder, *args)

    lower_builtin(function, types.VarArg(types.Any if function.__module__ == __name__ else Lanes))(lower)


def _is_real(value: Any) -> bool:
    return isinstance(value.type.element, ir.FloatType)


def _binary(functions: tuple[Any, ...], least: Lanes, on_wholes: str, on_reals: str = "") -> None:
    """Define operators by LLVM's names for them. Both sides are first promoted to at least `least`."""
    for function in functions:
        _define(
            function,
            lambda *args: (_joined(least, *args),) * 3,
            lambda builder, a, b: getattr(builder, on_reals if _is_real(a) else on_wholes)(a, b),
        )


def _compare(builder: Any, sign: str, a: Any, b: Any) -> Any:
    return (builder.fcmp_ordered if _is_real(a) else builder.icmp_signed)(sign, a, b)


def _comparison(function: Any, sign: str) -> None:
    _define(function, lambda *args: (_MASK, *[_joined(_WHOLE, *args)] * 2), lambda b, x, y: _compare(b, sign, x, y))


def _extreme(function: Any, sign: str) -> None:
    _define(function, lambda *args: (_joined(*args),) * 3, lambda b, x, y: b.select(_compare(b, sign, x, y), x, y))


def _call(builder: Any, name: str, result: ir.Type, *args: Any) -> Any:
    shape = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), args)


def _negated(builder: Any, a: Any) -> Any:
    return builder.fneg(a) if _is_real(a) else builder.sub(_words(0), a)


def _absolute(builder: Any, a: Any) -> Any:
    if _is_real(a):
        return _call(builder, f"llvm.fabs.v{LANES}f32", a.type, a)
    return builder.select(builder.icmp_signed("<", a, _words(0)), _negated(builder, a), a)


def where(mask: Any, yes: Any, no: Any) -> Any:
    """`yes` in the lanes where the mask is set, and `no` in the rest."""
    return yes if mask else no


def anywhere(mask: Any) -> Any:
    """Whether the mask is set in any lane."""
    return mask


def whole(real: Any) -> Any:
    """Rounded toward zero. It must fit 32 bits."""
    return int(real)


def floor(real: Any) -> Any:
    """Rounded down."""
    return int(math.floor(real))  # noqa: RUF046 (it is a float on a GPU)


def root(real: Any) -> Any:
    """The square root."""
    return math.sqrt(real)


def look_up(table: Any, index: Any) -> Any:
    """From a row of int32, float32 or, if its length is a multiple of four, uint8. Every lane's index must be in it."""
    return np.int64(0) + table[index]


def pick(table: Any, index: Any) -> Any:
    """`look_up` in a record's field of 16, 32 or 64 words, which wide registers can hold whole."""
    return np.int64(0) + table[index]


def lane(lanes: Any, n: int) -> Any:
    """The plain number in lane `n`."""
    return lanes


def with_lane(lanes: Any, n: int, value: Any) -> Any:
    """A copy, with `value` in lane `n`."""
    return value


def lane_numbers() -> Any:
    """Each lane's own number, from 0."""
    return 0


def _gather(builder: Any, table: Any, index: Any, context: Any, called: Any) -> Any:
    array = context.make_array(called.args[0])(context, builder, table)
    rank = called.return_type.rank
    for n in range(LANES) if numba.config.BOUNDSCHECK else ():  # type: ignore[attr-defined]
        one = builder.sext(builder.extract_element(index, _WORD(n)), array.nitems.type)
        cgutils.do_boundscheck(context, builder, one, array.nitems)
    if _SLOW_GATHERS:
        return _load_each(builder, array.data, index)
    # A processor gathers whole words, so a byte is cut out of the word that holds it.
    narrow = called.args[0].dtype == types.uint8
    offsets = builder.lshr(index, _words(2)) if narrow else index
    start = builder.bitcast(array.data, _WORD.as_pointer())
    pointers = builder.gep(start, [offsets], source_etype=_WORD)
    pointers.type = ir.VectorType(start.type, LANES)
    every = ir.Constant(_vector(0), [1] * LANES)
    blank = ir.Constant(_vector(1), None)
    words = _call(builder, f"llvm.masked.gather.v{LANES}i32.v{LANES}p0", _vector(1), pointers, _WORD(4), every, blank)
    if narrow:
        return builder.and_(builder.lshr(words, builder.and_(builder.shl(index, _words(3)), _words(24))), _words(255))
    return builder.bitcast(words, _vector(rank))


class _VolatileLoad(ir.LoadInstr):
    def descr(self, text: list[str]) -> None:
        text.append(f"load volatile {self.type}, ptr {self.operands[0].get_reference()}\n")


def _load_each(builder: Any, table: Any, index: Any) -> Any:
    """The indices go through memory, which is quicker than taking them out of a register one by one."""
    spilled = cgutils.alloca_once(builder, index.type)
    builder.store(index, spilled)
    first = builder.bitcast(spilled, _WORD.as_pointer())
    values = ir.Constant(ir.VectorType(table.type.pointee, LANES), None)
    for n in range(LANES):
        one = _VolatileLoad(builder.block, builder.gep(first, [_WORD(n)]))
        builder._insert(one)
        value = builder.load(builder.gep(table, [builder.zext(one, ir.IntType(64))]))
        values = builder.insert_element(values, value, _WORD(n))
    return builder.zext(values, _vector(1)) if table.type.pointee == ir.IntType(8) else values


def _pick(builder: Any, table: Any, index: Any, context: Any, called: Any) -> Any:
    """With AVX-512, a small table is loaded into registers and permuted. This is the only x86 instruction here."""
    if LANES < 16 or numba.config.BOUNDSCHECK:  # type: ignore[attr-defined]
        return _gather(builder, table, index, context, called)
    start = builder.bitcast(context.make_array(called.args[0])(context, builder, table).data, index.type.as_pointer())
    parts = [builder.load(builder.gep(start, [_WORD(n)]), align=4) for n in range(called.args[0].shape[0] // LANES)]
    low, high = (
        _call(builder, "llvm.x86.avx512.vpermi2var.d.512", index.type, half[0], index, half[-1])
        for half in (parts[:2], parts[-2:])
    )
    words = builder.select(builder.icmp_signed("<", index, _words(32)), low, high)
    return builder.bitcast(words, _vector(called.return_type.rank))


def _anywhere(builder: Any, mask: Any) -> Any:
    return builder.icmp_unsigned("!=", builder.bitcast(mask, ir.IntType(LANES)), ir.IntType(LANES)(0))


def _floor(builder: Any, a: Any) -> Any:
    return builder.fptosi(_call(builder, f"llvm.floor.v{LANES}f32", a.type, a), _vector(1))


_binary((operator.add, operator.iadd), _WHOLE, "add", "fadd")
_binary((operator.sub, operator.isub), _WHOLE, "sub", "fsub")
_binary((operator.mul, operator.imul), _WHOLE, "mul", "fmul")
_binary((operator.truediv,), _REAL, "", "fdiv")
_binary((operator.mod,), _WHOLE, "urem")
_binary((operator.lshift,), _WHOLE, "shl")
_binary((operator.rshift,), _WHOLE, "ashr")
_binary((operator.and_, operator.iand), _MASK, "and_")
_binary((operator.or_, operator.ior), _MASK, "or_")
_binary((operator.xor, operator.ixor), _MASK, "xor")
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _comparison(getattr(operator, _name), _sign)
_extreme(min, "<")
_extreme(max, ">")
_define(operator.neg, lambda a: (a, a), _negated)
_define(abs, lambda a: (a, a), _absolute)
_define(floor, lambda _: (_WHOLE, _REAL), _floor)
_define(where, lambda _, a, b: (_joined(a, b), _MASK, *[_joined(a, b)] * 2), lambda b, *args: b.select(*args))
_define(anywhere, lambda _: (types.boolean, _MASK), _anywhere)
# Frozen, because a lane that is out of use may hold what does not fit, and LLVM would call all that follows undefined.
_define(whole, lambda _: (_WHOLE, _REAL), lambda b, a: _frozen(b, b.fptosi(a, _vector(1))))
_define(root, lambda _: (_REAL, _REAL), lambda b, a: _call(b, f"llvm.sqrt.v{LANES}f32", a.type, a))
_define(look_up, lambda table, _: (_joined(table.dtype), table, _WHOLE), _gather)
_define(pick, lambda table, _: (_joined(table.dtype), table, _WHOLE), _pick)
_define(lane, lambda a, _: (_SCALARS[_joined(a).rank], _joined(a), types.int32), lambda b, *x: b.extract_element(*x))  # type: ignore[union-attr]
_define(
    with_lane,
    lambda a, _, value: (kind := _joined(a, value), kind, types.int32, kind and _SCALARS[kind.rank]),
    lambda b, a, n, value: b.insert_element(a, value, n),
)
_define(lane_numbers, lambda: (_WHOLE,), lambda _: ir.Constant(_vector(1), list(range(LANES))))


class _Freeze(ir.Instruction):
    def descr(self, text: list[str]) -> None:
        text.append(f"freeze {self.type} {self.operands[0].get_reference()}\n")


def _frozen(builder: Any, value: Any) -> Any:
    frozen = _Freeze(builder.block, value.type, "freeze", [value])
    builder._insert(frozen)
    return frozen

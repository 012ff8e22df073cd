"""Numba's types for `simd`'s lanes, and how plain numbers and narrower lanes become them."""

from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.core.typeconv import Conversion
from numba.extending import lower_cast, models, register_model

LANES = 16
"""Whatever a register holds. Where that is less, each operation is two or four that do not wait for each other."""
_CHOSEN = numba.config.CPU_FEATURES  # type: ignore[attr-defined]
FEATURES = (get_host_cpu_features() if _CHOSEN is None else _CHOSEN).split(",")
MASK_REGISTERS = "+avx512f" in FEATURES
"""Without them, a mask is a word of all ones or all zeros in each lane."""

WORD = ir.IntType(32)
WORDS = ir.VectorType(WORD, LANES)
FLOATS = ir.VectorType(ir.FloatType(), LANES)
BITS = ir.VectorType(ir.IntType(1), LANES)
SCALARS = (types.boolean, types.int32, types.float32)
_VECTORS = (BITS if MASK_REGISTERS else WORDS, WORDS, FLOATS)


class Lanes(types.Type):
    """Of rank 0 for masks, 1 for integers and 2 for floats. Each converts to those above it."""

    def __init__(self, rank: int) -> None:
        self.rank = rank
        super().__init__(f"lanes{LANES}_{SCALARS[rank]}")

    def unify(self, context: Any, other: Any) -> Any:
        return joined(self, other)

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if joined(self, other) == self else None


MASK, WHOLE, REAL = _KINDS = tuple(map(Lanes, range(3)))


def joined(*kinds: Any) -> Any:
    """The lanes that can hold all these types, or None."""
    ranks = []
    for kind in kinds:
        plain = [
            rank for rank, base in enumerate((types.Boolean, types.Integer, types.Float)) if isinstance(kind, base)
        ]
        if not (plain or isinstance(kind, Lanes)):
            return None
        ranks.append(plain[0] if plain else kind.rank)
    return _KINDS[max(ranks)]


def words(*values: int) -> ir.Constant:
    """A constant vector of these numbers, or of one number in every lane."""
    values = values * LANES if len(values) == 1 else values
    return ir.Constant(ir.VectorType(WORD, len(values)), list(values))


def call(builder: Any, name: str, result: ir.Type, *args: Any) -> Any:
    """Call one of LLVM's intrinsics."""
    shape = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), args)


def fenced(builder: Any, lanes: Any) -> Any:
    """The same words, at no cost, but hiding from LLVM how they were made."""
    hidden = call(builder, f"llvm.arithmetic.fence.v{LANES}f32", FLOATS, builder.bitcast(lanes, FLOATS))
    return builder.bitcast(hidden, lanes.type)


def mask_of(builder: Any, bits: Any) -> Any:
    """A mask from a comparison's bits. Unfenced, LLVM would narrow it again, and pack it before each branch."""
    return bits if MASK_REGISTERS else fenced(builder, builder.sext(bits, WORDS))


def bits_of(builder: Any, mask: Any) -> Any:
    """The reverse of `mask_of`."""
    return mask if MASK_REGISTERS else builder.icmp_signed("<", mask, words(0))


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, _VECTORS[kind.rank])


def _spread(context: Any, builder: Any, source: Any, target: Lanes, value: Any) -> Any:
    """A plain number, copied into every lane."""
    blank = ir.Constant(_VECTORS[target.rank], None)
    one = context.cast(builder, value, source, SCALARS[target.rank])
    if target == MASK:
        one = builder.sext(one, blank.type.element)
    return builder.shuffle_vector(builder.insert_element(blank, one, WORD(0)), blank, ir.Constant(WORDS, None))


for _scalar in (types.Boolean, types.Integer, types.Float, types.IntegerLiteral, types.BooleanLiteral):
    lower_cast(_scalar, Lanes)(_spread)


@lower_cast(Lanes, Lanes)
def _promote(context: Any, builder: Any, source: Lanes, target: Lanes, value: Any) -> Any:
    if source == MASK:
        value = builder.zext(bits_of(builder, value), WORDS)
    return builder.sitofp(value, FLOATS) if target == REAL else value

"""Numbers that hold a value for each of 16 rays, so that code for one ray fills the CPU's vector registers.

`Real`, `Whole` and `Mask` take Python's operators, `min`, `max` and `abs`, and mix with plain numbers. The only branch
on them is `if anywhere(mask)`. The functions here are written for one lane, which is how a GPU's thread runs them;
`simd_lowering` gives them their code for 16. Every processor gets the same bits from them.
"""

import math
from typing import Annotated, Any, TypeAlias

import numpy as np

from hewer._jit import simd_lowering as _code
from hewer._jit.compiler import inline
from hewer._jit.simd_types import LANES as LANES
from hewer._jit.simd_types import MASK, REAL, WHOLE

Mask: TypeAlias = Annotated[Any, MASK]
Whole: TypeAlias = Annotated[Any, WHOLE]
Real: TypeAlias = Annotated[Any, REAL]
Reals = tuple[Real, Real, Real]
Wholes = tuple[Whole, Whole, Whole]


def widened(narrow: Any) -> Any:
    """A kernel that has no branch and calls no other, with lanes in place of its numbers."""
    wide: Any = inline(narrow.py_func)
    wide.scalars = {bool: MASK, int: WHOLE, float: REAL}
    return wide


@_code.where
def where(mask: Any, yes: Any, no: Any) -> Any:
    """`yes` in the lanes where the mask is set, and `no` in the rest."""
    return yes if mask else no


@_code.only
def only(mask: Any, value: Any) -> Any:
    """`value` in the lanes where the mask is set, and zero in the rest."""
    return value if mask else 0


@_code.but
def but(mask: Any, other: Any) -> Any:
    """The lanes of a mask that are not in another."""
    return mask and not other


@_code.anywhere
def anywhere(mask: Any) -> Any:
    """Whether a mask is set, or a whole number is other than zero, in any lane."""
    return mask != 0


@_code.first_lane
def first_lane(mask: Any) -> Any:
    """The number of the first lane where the mask is set. There must be one."""
    return 0


@_code.last_lane
def last_lane(mask: Any) -> Any:
    """As `first_lane`, from the other end."""
    return 0


@_code.whole
def whole(real: Any) -> Any:
    """Rounded toward zero. It must fit 32 bits."""
    return int(real)


@_code.floor
def floor(real: Any) -> Any:
    """Rounded down."""
    return math.floor(real)


@_code.root
def root(real: Any) -> Any:
    """The square root."""
    return math.sqrt(real)


@_code.exponent
def exponent(real: Any) -> Any:
    """The logarithm to base two of what is not negative, rounded down. That of zero is below -100."""
    return math.floor(math.log2(real + 1e-35))


@_code.look_up
def look_up(table: Any, index: Any) -> Any:
    """From a row of int32, float32 or, if its length is a multiple of four, uint8. Every lane's index must be in it."""
    return table[index].item()


@_code.pick
def pick(table: Any, index: Any) -> Any:
    """`look_up` in a record's field of 8, 16 or 64 words, which registers may hold whole. The index wraps round."""
    return table[index & len(table) - 1].item()


@_code.lane
def lane(lanes: Any, n: int) -> Any:
    """The plain number in lane `n`."""
    return lanes


@_code.lane_numbers
def lane_numbers() -> Any:
    """Each lane's own number, from 0."""
    return 0


@_code.load
def load(table: Any, start: int) -> Any:
    """An entry for each lane, from `start` on, of a row of int32 or float32."""
    return table[start].item()


@_code.store
def store(table: Any, start: int, lanes: Any) -> None:
    """The reverse of `load`."""
    table[start] = lanes


@_code.nonzero_bits
def nonzero_bits(table: Any, start: int) -> Any:
    """A plain number with a bit for each lane, which is set if its byte, from `start` on, is not zero."""
    return int(table[start] != 0)


@_code.set_each
def set_each(table: Any, index: Any) -> None:
    """Set a row of bytes to 1 at every lane's index."""
    table[index] = 1


@_code.store_square
def store_square(out: Any, start: int, stride: int, words: Any, size: int) -> None:
    """Write each lane's low `size` bytes into a row of bytes, as four runs of four lanes, `stride` bytes apart."""
    for n in range(size):
        out[start + n] = np.uint8(words >> 8 * n & 255)

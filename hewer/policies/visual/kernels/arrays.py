"""Makes the arrays that the kernels take."""

from itertools import accumulate
from typing import Any

import numpy as np

from hewer._jit.products import TILE


def tiled(count: int) -> int:
    """The least multiple of `TILE` that is no less than a count."""
    return -(-count // TILE) * TILE


def aligned(*lengths: int) -> tuple[Any, ...]:
    """Float32 arrays that each begin a cache line, as NumPy's own may not. They are cut from one allocation."""
    starts = [0, *accumulate(map(tiled, lengths))]
    whole = np.zeros(starts[-1] + TILE, np.float32)
    whole = whole[-whole.ctypes.data // 4 % TILE :]
    return tuple(whole[start : start + length] for start, length in zip(starts, lengths, strict=False))

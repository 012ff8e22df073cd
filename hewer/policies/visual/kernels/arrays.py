"""Makes the arrays that the kernels take."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from torch import Tensor

from hewer._jit.products import TILE


def suits_kernels(x: Tensor) -> bool:
    """Whether the kernels can stand in for PyTorch's layers on a tensor."""
    return x.is_cpu and x.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")


def tiled(count: int) -> int:
    """The least multiple of `TILE` that is no less than a count."""
    return -(-count // TILE) * TILE


def aligned(*lengths: int, zeros: bool = True) -> tuple[Any, ...]:
    """Float32 arrays that each begin a cache line, as NumPy's own may not. They are cut from one allocation."""
    starts = [0, *accumulate(map(tiled, lengths))]
    whole = (np.zeros if zeros else np.empty)(starts[-1] + TILE, np.float32)
    whole = whole[-whole.ctypes.data // 4 % TILE :]
    return tuple(whole[start : start + length] for start, length in zip(starts, lengths, strict=False))


def flat(tensors: Sequence[Tensor]) -> tuple[Any, ...]:
    """Views of some tensors, or copies of those that are not contiguous."""
    return tuple(tensor.detach().reshape(-1).contiguous().numpy() for tensor in tensors)


def sparse_room(rows: int, numbers: int) -> tuple[Any, ...]:
    """A `matrices.Sparse` for a matrix of some size."""
    return np.empty(rows + 1, np.int32), np.empty(numbers, np.int32), np.empty(numbers, np.float32)

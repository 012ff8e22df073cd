"""The decorators that compile annotated Python functions with Numba, and the annotations for their arrays.

On the Numba that Hewer is tested with, they use `dispatchers`. On any other, or with `HEWER_PLAIN_NUMBA=1`, they use
`plain`, which overrides nothing of Numba's.
"""

import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeAlias, TypeVar, cast

import numba
from numba import types

from hewer._jit import disk_cache, progress
from hewer._jit.cache_key import source_hash
from hewer._jit.disk_cache import cache_root as cache_root

TESTED_NUMBA = "0.68"
PLAIN = not numba.__version__.startswith(f"{TESTED_NUMBA}.") or os.environ.get("HEWER_PLAIN_NUMBA") == "1"

if PLAIN:
    from hewer._jit import plain as _kinds

    progress.notice.text = (
        f"hewer: compiling kernels; this takes a minute or two, once. It is quicker with Numba {TESTED_NUMBA}."
    )
else:
    from hewer._jit import dispatchers as _kinds  # type: ignore[no-redef]

F = TypeVar("F", bound=Callable[..., Any])

Bytes: TypeAlias = Annotated[Any, types.uint8[::1]]
Bytes2: TypeAlias = Annotated[Any, types.uint8[:, ::1]]
Shorts: TypeAlias = Annotated[Any, types.int16[::1]]
Words: TypeAlias = Annotated[Any, types.int32[::1]]
Ints: TypeAlias = Annotated[Any, types.int64[::1]]
Ints2: TypeAlias = Annotated[Any, types.int64[:, ::1]]
Singles: TypeAlias = Annotated[Any, types.float32[::1]]
Floats: TypeAlias = Annotated[Any, types.float64[::1]]
Floats2: TypeAlias = Annotated[Any, types.float64[:, ::1]]

_COMPILER = f"{numba.__version__} {numba.config.BOUNDSCHECK} {PLAIN}"  # type: ignore[attr-defined]


def kernel(function: F) -> F:
    """A compiled function that only other kernels call."""
    return cast(F, _kinds.Kernel(function, inline=False))


def inline(function: F) -> F:
    """A kernel on a hot path, always inlined into its callers."""
    return cast(F, _kinds.Kernel(function, inline=True))


def entry(function: F) -> F:
    """A compiled function that Python calls. It releases the GIL and is cached on disk."""
    # Hashed now, not at the first call: by then the files may no longer be the code that was imported.
    key = source_hash(Path(inspect.getfile(function)), _COMPILER)
    return cast(F, _kinds.Entry(function, key))


def begin_aside(compiled: Any) -> None:
    """If a large entry will soon need compiling, let another core begin on it."""
    disk_cache.compile_aside(compiled.py_func, compiled.key)

"""Kernels for the tested Numba. These override its private methods, to compile sooner and to load faster."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from numba import types
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys

from hewer._jit import disk_cache, progress
from hewer._jit.linking import PartCompiler, WholeCompiler
from hewer._jit.signatures import SCALARS, signature_of

_OPTIONS = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True}


class _Cache(FunctionCache):
    def __init__(self, function: Any, folder: Path) -> None:
        with disk_cache.numba_caching_in(folder):
            super().__init__(function)
        # The folder's name already vouches for the source. Numba would also tie the code to the file's
        # place and date, and compile it all again for each new install.
        self._cache_file = IndexDataCacheFile(str(folder), self._impl.filename_base, 0)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba would first import all that it can compile, and SciPy with it, which loading has no use for.
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)


class _Typed(CPUDispatcher):
    """A function with the one signature that its annotations give."""

    scalars: Mapping[Any, Any] = SCALARS

    def prepare(self) -> None:
        """Compile it, unless that has been done."""
        with global_compiler_lock:
            if not self.overloads:
                signature = signature_of(self.py_func, self.scalars)
                # Kernels allocate nothing, so they need no reference counts; but Numba returns no view without them.
                self.targetoptions["_nrt"] = isinstance(signature.return_type, types.Array)
                self.compile(signature)
                self.disable_compile()

    def get_call_template(self, args: Any, kws: Any) -> Any:
        self.prepare()
        return super().get_call_template(args, kws)


class Kernel(_Typed):
    """A function that only other kernels call."""

    def __init__(self, function: Callable[..., Any], inline: bool) -> None:
        options = {**_OPTIONS, "no_cpython_wrapper": True, "forceinline": inline}
        super().__init__(function, targetoptions=options, pipeline_class=PartCompiler)

    def add_overload(self, result: Any) -> None:
        self.overloads[tuple(result.signature.args)] = result

    def prepare(self) -> None:
        if not self.overloads:
            progress.notice.begin(self)
        super().prepare()

    def __call__(self, *args: Any, **kws: Any) -> Any:
        raise TypeError(f"only kernels can call {self.py_func.__name__}; Python calls an @entry")


class Entry(_Typed):
    """A function that Python calls. `key` names its folder in the cache."""

    def __init__(self, function: Callable[..., Any], key: str) -> None:
        super().__init__(function, targetoptions={**_OPTIONS, "nogil": True}, pipeline_class=WholeCompiler)
        self.key = key

    def prepare(self) -> None:
        with global_compiler_lock:
            if not self.overloads:
                with progress.compiling(self.py_func), disk_cache.turn_to_compile(self.py_func, self.key) as folder:
                    if folder:
                        self._cache = _Cache(self.py_func, folder)
                    super().prepare()

    def _compile_for_args(self, *args: Any, **kws: Any) -> Any:
        self.prepare()
        return self

"""Kernels for any other Numba, made with plain `numba.njit`. They compute the same, and take longer to compile."""

import threading
from collections.abc import Callable, Mapping
from typing import Any

import numba
from numba.extending import typeof_impl

from hewer._jit import disk_cache, progress
from hewer._jit.signatures import SCALARS, signature_of

_lock = threading.RLock()


class _Lazy:
    """Given a signature, `njit` compiles at once. This puts that off until the function is needed."""

    scalars: Mapping[Any, Any] = SCALARS

    def __init__(self, function: Callable[..., Any]) -> None:
        self.py_func = function
        self.compiled: Any = None

    def prepare(self) -> None:
        """Compile it, unless that has been done."""
        with _lock:
            if self.compiled is None:
                self.compiled = self._compile()

    def _compile(self) -> Any:
        raise NotImplementedError

    def _njit(self, **options: Any) -> Any:
        return numba.njit(signature_of(self.py_func, self.scalars), error_model="numpy", **options)(self.py_func)


@typeof_impl.register(_Lazy)
def _typeof(kernel: _Lazy, context: Any) -> Any:
    """Numba asks this when it meets a kernel's name in another that it is compiling."""
    kernel.prepare()
    return numba.typeof(kernel.compiled)


class Kernel(_Lazy):
    """A function that only other kernels call."""

    def __init__(self, function: Callable[..., Any], inline: bool) -> None:
        super().__init__(function)
        self._inline = inline

    def _compile(self) -> Any:
        progress.notice.begin(self)
        # Python has no object for SIMD lanes, so such a kernel could not have a wrapper.
        return self._njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=self._inline)

    def __call__(self, *args: Any, **kws: Any) -> Any:
        raise TypeError(f"only kernels can call {self.py_func.__name__}; Python calls an @entry")


class Entry(_Lazy):
    """A function that Python calls. `key` names its folder in the cache."""

    def __init__(self, function: Callable[..., Any], key: str) -> None:
        super().__init__(function)
        self.key = key

    def _compile(self) -> Any:
        with progress.compiling(self.py_func), disk_cache.turn_to_compile(self.py_func, self.key) as folder:
            if not folder:
                return self._njit(nogil=True)
            with disk_cache.numba_caching_in(folder):
                return self._njit(nogil=True, cache=True)

    def __call__(self, *args: Any, **kws: Any) -> Any:
        if self.compiled is None:
            self.prepare()
        return self.compiled(*args, **kws)

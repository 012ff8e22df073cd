"""Tells the user, and the layers above, that kernels are being compiled. It does not import Numba."""

import gc
import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

hooks: list[Callable[[], AbstractContextManager[object]]] = []
"""Context managers that are held while an entry point is compiled, loaded or waited for."""

_PATIENCE = 2.0
"""Seconds that one entry point may spend compiling before the user is told why, and then between reports."""


def _kernels_under(function: Any, found: set[Any]) -> set[Any]:
    """Add the kernels that a function names, and those that they name."""
    for name in function.__code__.co_names:
        named = function.__globals__.get(name)
        if type(named).__name__ == "Kernel" and named not in found:
            found.add(named)
            _kernels_under(named.py_func, found)
    return found


class _Notice:
    """Lines on standard error. Inner kernels compile only when the cache has missed, so they alone ask for them."""

    def __init__(self) -> None:
        self.text = "hewer: compiling kernels; this takes about half a minute, once."
        self.since = math.inf
        self.entry: Any = None
        self._begun: set[Any] = set()
        self._shown = False

    def show(self) -> None:
        if not self._shown:
            self._shown = True
            print(self.text, file=sys.stderr, flush=True)

    def begin(self, kernel: Any) -> None:
        """Count a kernel, and say how far the entry point has come if that has not been said for a while."""
        self._begun.add(kernel)
        if time.monotonic() - self.since > _PATIENCE:
            self.show()
            self.since = time.monotonic()
            needed = _kernels_under(self.entry, set())
            module = self.entry.__module__.removeprefix("hewer.")
            print(f"hewer: {module}, {len(needed & self._begun)} of {len(needed)}", file=sys.stderr, flush=True)


notice = _Notice()


@contextmanager
def compiling(entry: Callable[..., Any]) -> Iterator[None]:
    """Wraps the compiling or loading of an entry point."""
    with ExitStack() as stack:
        for hook in hooks:
            stack.enter_context(hook())
        if gc.isenabled():  # a compile makes millions of objects, and frees few
            gc.disable()
            stack.callback(gc.enable)
        notice.since = time.monotonic()
        notice.entry = entry
        yield

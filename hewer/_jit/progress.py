"""Tells the user, and the layers above, that kernels are being compiled. It does not import Numba."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

hooks: list[Callable[[], AbstractContextManager[object]]] = []
"""Context managers that are held while an entry point is compiled, loaded or waited for."""

_PATIENCE = 2.0
"""Seconds that one entry point may spend compiling before the user is told why."""


class _Notice:
    """A line that is printed once. Inner kernels compile only when the cache has missed, so they alone ask for it."""

    def __init__(self) -> None:
        self.text = "hewer: compiling kernels; this takes about a minute, once."
        self.since = math.inf
        self._shown = False

    def show(self) -> None:
        if not self._shown:
            self._shown = True
            print(self.text, file=sys.stderr, flush=True)

    def show_if_slow(self) -> None:
        if time.monotonic() - self.since > _PATIENCE:
            self.show()


notice = _Notice()


@contextmanager
def compiling() -> Iterator[None]:
    """Wraps the compiling or loading of an entry point."""
    with ExitStack() as stack:
        for hook in hooks:
            stack.enter_context(hook())
        notice.since = time.monotonic()
        yield

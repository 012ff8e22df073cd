"""Puts off Ctrl-C until a run has reached a point at which it can be saved."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if name in vars(signal)]


@contextmanager
def deferred_interrupt() -> Iterator[Callable[[], bool]]:
    """Yields a function that says whether a stop has been asked for. A second Ctrl-C interrupts at once.

    Raises:
        KeyboardInterrupt: At the end of the block, if a stop was asked for.
    """
    asked = threading.Event()

    def handle(*_: Any) -> None:
        if asked.is_set():
            raise KeyboardInterrupt
        asked.set()

    # Only the main thread hears signals, and one that is ignored, as under nohup, stays so.
    own = _SIGNALS if threading.current_thread() is threading.main_thread() else []
    before = {kind: signal.signal(kind, handle) for kind in own if signal.getsignal(kind) is not signal.SIG_IGN}
    try:
        yield asked.is_set
    finally:
        for kind, handler in before.items():
            signal.signal(kind, handler)
    if asked.is_set():
        raise KeyboardInterrupt

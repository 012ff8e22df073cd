"""The time for which an agent is answerable: wall time, less what the setup took.

Watchdogs, timeouts and charged latencies read `now()`, so that a suspended process, a server's outage and the
compiling of kernels do not count against an agent. There is one stopwatch for the whole process.

    started = stopwatch.now()
    with stopwatch.excused():  # a pause before asking a busy server again
        time.sleep(5)
    stopwatch.forgive(call_seconds)  # a call that turned out to have failed
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from hewer._jit import progress

_BEAT = 0.05
_GAP = 0.5
"""Seconds in which no thread of the process has run, from which it is taken to have been suspended."""


class _Stopwatch:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.lost = 0.0
        self.excuses = 0
        self._wall = self._cpu = 0.0
        self._heart: threading.Thread | None = None

    def advance(self) -> float:
        """Returns the wall time. The caller holds the lock."""
        wall = time.perf_counter()
        passed = wall - self._wall
        if self.excuses:
            self.lost += passed
        if passed > _BEAT / 2:
            cpu = time.process_time()
            # Code that hangs while it holds the GIL stops the beat too, but it uses the processor.
            idle = passed - (cpu - self._cpu)
            if self._heart is None or not self._heart.is_alive():  # at first, and after a fork
                self._heart = threading.Thread(target=self._beat, daemon=True, name="hewer-stopwatch")
                self._heart.start()
            elif idle > _GAP and not self.excuses:
                self.lost += idle
            self._cpu = cpu
        self._wall = wall
        return wall

    def _beat(self) -> None:
        while True:
            time.sleep(_BEAT)
            with self.lock:
                self.advance()
                self._cpu = time.process_time()


_watch = _Stopwatch()


def now() -> float:
    """Seconds from an arbitrary start. It stands still while time is being lost, and `forgive` puts it back."""
    with _watch.lock:
        return _watch.advance() - _watch.lost


def lost() -> float:
    """The seconds that `now` has left out so far."""
    with _watch.lock:
        _watch.advance()
        return _watch.lost


def forgive(seconds: float) -> None:
    """Leave out some seconds that have just passed, as measured by `now`."""
    with _watch.lock:
        _watch.lost += max(seconds, 0.0)


@contextmanager
def excused() -> Iterator[None]:
    """Leave out the time that this block takes."""
    with _watch.lock:
        _watch.advance()
        _watch.excuses += 1
    try:
        yield
    finally:
        with _watch.lock:
            _watch.advance()
            _watch.excuses -= 1


progress.hooks.append(excused)

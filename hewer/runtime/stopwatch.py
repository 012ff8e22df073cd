"""The time for which an agent is answerable: wall time, less what the setup took.

Watchdogs, timeouts and charged latencies read `now()`, so that a suspended process, a server's outage and the
compiling of kernels do not count against an agent. Each episode of a shared process has an `Account` of
its own, and all other threads have the process's.

    started = stopwatch.now()
    with stopwatch.excused():  # a pause before asking a busy server again
        time.sleep(5)
    stopwatch.forgive(call_seconds)  # a call that turned out to have failed
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from hewer._jit import progress

_BEAT = 0.05
_GAP = 0.5
"""Seconds in which no thread of the process has run, from which it is taken to have been suspended."""


class Account:
    """The time that one agent has been excused, besides that for which the process was suspended."""

    def __init__(self) -> None:
        self.lost = 0.0
        self.excuses = 0
        self.excused_at = 0.0

    def lost_by(self, awake: float) -> float:
        return self.lost + (awake - self.excused_at if self.excuses else 0.0)


class _Stopwatch:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.suspended = 0.0
        self.shielded: set[Account] = set()
        self._wall = self._cpu = 0.0
        self._heart: threading.Thread | None = None

    def advance(self) -> float:
        """Returns the time for which the process has been awake. The caller holds the lock."""
        wall = time.perf_counter()
        passed = wall - self._wall
        if passed > _BEAT / 2:
            cpu = time.process_time()
            # Code that hangs while it holds the GIL stops the beat too, but it uses the processor.
            idle = passed - (cpu - self._cpu)
            if self._heart is None or not self._heart.is_alive():  # at first, and after a fork
                self._heart = threading.Thread(target=self._beat, daemon=True, name="hewer-stopwatch")
                self._heart.start()
            elif passed > _GAP:
                asleep = idle if idle > _GAP else 0.0
                self.suspended += asleep
                for account in self.shielded:
                    if not account.excuses:
                        account.lost += passed - asleep
            self._cpu = cpu
        self._wall = wall
        return wall - self.suspended

    def _beat(self) -> None:
        while True:
            time.sleep(_BEAT)
            with self.lock:
                self.advance()
                self._cpu = time.process_time()


_watch = _Stopwatch()
_OF_THE_PROCESS = Account()
_account = ContextVar("account", default=_OF_THE_PROCESS)


def now() -> float:
    """Seconds from an arbitrary start. It stands still while time is being lost, and `forgive` puts it back."""
    with _watch.lock:
        awake = _watch.advance()
        return awake - _account.get().lost_by(awake)


def lost(account: Account | None = None) -> float:
    """The seconds that `now` has left out so far, for this thread or for another's account."""
    with _watch.lock:
        awake = _watch.advance()
        return _watch.suspended + (account or _account.get()).lost_by(awake)


def forgive(seconds: float) -> None:
    """Leave out some seconds that have just passed, as measured by `now`."""
    with _watch.lock:
        _account.get().lost += max(seconds, 0.0)


def charge(seconds: float) -> None:
    """Put `now` forward by some seconds, or back if they are negative."""
    with _watch.lock:
        _account.get().lost -= seconds


@contextmanager
def excused() -> Iterator[None]:
    """Leave out the time that this block takes."""
    account = _account.get()
    with _watch.lock:
        awake = _watch.advance()
        if not account.excuses:
            account.excused_at = awake
        account.excuses += 1
    try:
        yield
    finally:
        with _watch.lock:
            awake = _watch.advance()
            account.excuses -= 1
            if not account.excuses:
                account.lost += awake - account.excused_at


@contextmanager
def charged_to(account: Account) -> Iterator[None]:
    """Keep this block's time apart from that of other threads."""
    token = _account.set(account)
    try:
        yield
    finally:
        _account.reset(token)


def shield(account: Account, shielded: bool) -> None:
    """While an episode is not computing, a long hold on the GIL is another's doing, and is left out for it."""
    with _watch.lock:
        _watch.advance()
        if shielded:
            _watch.shielded.add(account)
        else:
            _watch.shielded.discard(account)


progress.hooks.append(excused)

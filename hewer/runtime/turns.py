"""Lets episodes share a process: each has a thread, one at a time computes, and the rest wait on a server or a batch.

An episode gives up its turn only where it waits, so nothing that it computes is ever interleaved with another's. The
wait for a turn is left out of its stopwatch. In a process that is not shared, all of this does nothing.
"""

import random
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np

from hewer.runtime import stopwatch

thread_time = time.perf_counter if sys.platform == "win32" else time.thread_time
"""Windows counts a thread's time in steps of 15.6 ms, which is longer than most ticks take."""


class Turns:
    """Whose turn it is in one process.

    Args:
        announce: Hears the number of the sharer whose turn begins, and -1 when it ends.
    """

    def __init__(self, announce: Callable[[int], None] = lambda _: None) -> None:
        self.lock = threading.Lock()
        self.holder: Sharer | None = None
        self.queue: deque[Sharer] = deque()
        self._announce = announce

    def pass_on(self) -> None:
        """Give the turn to whoever has waited longest. The caller holds the lock."""
        self.holder = self.queue.popleft() if self.queue else None
        self._announce(self.holder.number if self.holder else -1)
        if self.holder:
            self.holder.begin_turn()


class Sharer:
    """One of the episodes in a shared process."""

    def __init__(self, turns: Turns, number: int) -> None:
        self.account = stopwatch.Account()
        self.cpu_owed = 0.0
        """The CPU seconds that other threads have spent for it, less those that it has spent for other episodes."""
        self.tick_time_owed = 0.0
        """How much longer its own thread would have taken, had it not been in batches."""
        self.uses_generators = True
        """Whether its code may use the global random generators, whose state is slow to swap at each turn."""
        self._turns = turns
        self.number = number
        self._called = threading.Condition(turns.lock)
        self._ended = False
        self._generators: tuple[Any, Any] | None = None

    @contextmanager
    def playing(self) -> Iterator[None]:
        """Run a block as this episode, once its turn comes."""
        token = _current.set(self)
        try:
            with stopwatch.charged_to(self.account):
                self.rejoin()
                yield
        finally:
            with self._called:  # a thread that a watchdog gave up on must take no turn later
                self._ended = True
                if self in self._turns.queue:
                    self._turns.queue.remove(self)
                self._called.notify_all()
            self.leave()
            stopwatch.shield(self.account, False)
            _current.reset(token)

    def leave(self) -> None:
        with self._called:
            if self._turns.holder is self:
                self._end_turn()

    def _end_turn(self) -> None:
        if self.uses_generators:  # a user's code may seed them for its episode
            self._generators = random.getstate(), np.random.get_state()
        stopwatch.shield(self.account, True)
        self._turns.pass_on()

    @property
    def has_company(self) -> bool:
        """Whether any other episode is waiting for a turn."""
        return bool(self._turns.queue)

    def go_round(self) -> None:
        """Let each episode that is waiting have a turn, and then go on."""
        turns = self._turns
        try:
            with stopwatch.excused(), self._called:
                if turns.holder is self and turns.queue:
                    turns.queue.append(self)
                    self._end_turn()
                    self._called.wait_for(lambda: self._ended or self not in turns.queue)
        except BaseException:  # a watchdog has broken in
            self.rejoin()
            raise

    def rejoin(self) -> None:
        turns = self._turns
        with stopwatch.excused(), self._called:
            if not (self._ended or turns.holder is self or self in turns.queue):
                turns.queue.append(self)
            if turns.holder is None:
                turns.pass_on()
            self._called.wait_for(lambda: self._ended or self not in turns.queue)

    def begin_turn(self) -> None:
        stopwatch.shield(self.account, False)
        if self._generators:
            random.setstate(self._generators[0])
            np.random.set_state(self._generators[1])
        self._called.notify_all()


_current: ContextVar[Sharer | None] = ContextVar("sharer", default=None)


def current() -> Sharer | None:
    """The episode that this thread works for, or None if the process is not shared."""
    return _current.get()


def leave() -> None:
    """Let the other episodes compute. Call it only inside `waiting`."""
    if sharer := current():
        sharer.leave()


def rejoin() -> None:
    """Wait for this episode's turn, if it does not have it."""
    if sharer := current():
        sharer.rejoin()


@contextmanager
def waiting() -> Iterator[None]:
    """A block in which the episode may `leave`. It has its turn again afterwards."""
    try:
        yield
    finally:
        rejoin()


@contextmanager
def helping() -> Iterator[None]:
    """Count a block on another of the episode's threads in its `cpu_time`."""
    started = time.thread_time()
    try:
        yield
    finally:
        if sharer := current():
            sharer.cpu_owed += time.thread_time() - started


def tick_time() -> float:
    """This thread's CPU seconds from an arbitrary start, with its batches counted as if it had been alone."""
    sharer = current()
    return thread_time() + sharer.tick_time_owed if sharer else thread_time()


def cpu_time() -> float:
    """CPU seconds from an arbitrary start: the process's, or if that is shared, those of this episode's threads."""
    sharer = current()
    return time.thread_time() + sharer.cpu_owed if sharer else time.process_time()

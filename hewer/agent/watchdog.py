"""Calls into a planner or controller that are sure to come back, even if it hangs."""

import ctypes
import math
import queue
import sys
import threading
import time
import traceback
import weakref
from collections.abc import Callable
from contextvars import copy_context
from typing import Any, TypeVar

from hewer.core.roles import Part, parts_of
from hewer.runtime import stopwatch, turns

T = TypeVar("T")
_POLL = 0.25
"""Seconds between looks at the stopwatch, which does not count time that the setup took."""


class Hang(BaseException):
    """A call ran past its time. It is no `Exception`, so that the code it interrupts does not swallow it."""


def _interrupt(thread: int) -> None:
    """Raise `Hang` in another thread, as soon as it next runs Python."""
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(Hang))


def _stack_of(thread: int) -> str:
    frame = sys._current_frames().get(thread)
    return "It hung at:\n" + "".join(traceback.format_stack(frame)) if frame else ""


def _start_thread(name: str, loop: Callable[[Any], None], argument: Any) -> threading.Thread:
    """It works for the same episode as the present thread, with its stopwatch and its budget."""
    thread = threading.Thread(target=copy_context().run, args=(loop, argument), daemon=True, name=name)
    thread.start()
    return thread


def _serve(calls: "queue.SimpleQueue[Any]") -> None:
    """A worker thread's loop. It ends when it is sent None, or is interrupted."""
    try:
        while job := calls.get():
            function, args, replies = job
            try:
                with turns.helping():
                    result = function(*args)
                replies.put((result, None))
                del result
            except Exception as error:
                replies.put((None, error))
            del job, function, args  # an idle thread must not keep the agent alive
    except Hang:
        return


class ThreadWatchdog:
    """Runs each call on a worker thread and stops waiting at the deadline. This holds even for a blocked read."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._start()

    def _start(self) -> None:
        self._calls: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._worker = _start_thread("hewer-worker", _serve, self._calls)
        self._retire = weakref.finalize(self, self._calls.put, None)

    def call(self, function: Callable[..., T], *args: Any) -> T:
        """The function's result. Raises what the function raises, or `Hang`."""
        self._calls.put((function, args, self._replies))
        deadline = stopwatch.now() + self.seconds
        while (left := deadline - stopwatch.now()) > 0:
            try:
                result, error = self._replies.get(timeout=min(left, _POLL))
            except queue.Empty:
                continue
            if error is not None:
                raise error
            return result
        thread = self._worker.ident or 0
        hang = Hang(_stack_of(thread))
        _interrupt(thread)
        self._retire()
        self._start()
        turns.rejoin()  # if the call hung while it was waiting on a server
        raise hang


class InlineWatchdog:
    """Runs each call in place, and interrupts it from a sentry thread.

    That saves two thread switches a tick, but can only break into running Python. It is for parts that declare
    `may_block = False`.
    """

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._lock = threading.Lock()
        self._running: tuple[int, float] | None = None
        """The thread that is in a call, and its deadline."""
        _start_thread("hewer-sentry", self._patrol, weakref.ref(self))

    @staticmethod
    def _patrol(reference: "weakref.ref[InlineWatchdog]") -> None:
        """The sentry's loop. It holds the watchdog weakly, so that it ends when the watchdog is dropped."""
        while watchdog := reference():
            with watchdog._lock:
                if watchdog._running and stopwatch.now() > watchdog._running[1]:
                    _interrupt(watchdog._running[0])
                    watchdog._running = None
            pause = min(watchdog.seconds / 4, 0.5)
            del watchdog
            time.sleep(pause)

    def call(self, function: Callable[..., T], *args: Any) -> T:
        """The function's result. Raises what the function raises, or `Hang`."""
        self._running = (threading.get_ident(), stopwatch.now() + self.seconds)
        try:
            return function(*args)
        finally:
            with self._lock:
                self._running = None


class NoWatchdog:
    """Runs each call in place for as long as it takes, so that a debugger can stop inside it."""

    seconds = math.inf

    def call(self, function: Callable[..., T], *args: Any) -> T:
        return function(*args)


Watchdog = ThreadWatchdog | InlineWatchdog | NoWatchdog


def watchdog_for(part: Part, seconds: float, debug: bool = False) -> Watchdog:
    """The cheapest watchdog that is sure to stop a part, and all that it is made of, after some seconds."""
    if debug:
        return NoWatchdog()
    never_blocks = all(isinstance(one, Part) and not one.may_block for one in parts_of(part))
    return InlineWatchdog(seconds) if never_blocks else ThreadWatchdog(seconds)

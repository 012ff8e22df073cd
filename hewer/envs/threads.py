"""Threads that share out a batch's worlds."""

import threading
import weakref
from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue

Job = Callable[[int, int], None]
"""Does something to the worlds from the first number up to the second."""


def _shares(count: int, threads: int, smallest: int) -> Iterator[tuple[int, int]]:
    """Ranges of worlds for threads to take in turn. They shrink, so that the threads finish together."""
    first = 0
    smallest = min(smallest, count // threads)
    while first < count:
        last = min(first + max((count - first) // (2 * threads), smallest), count)
        yield first, last
        first = last


def _serve(calls: SimpleQueue) -> None:
    while (call := calls.get()) is not None:
        work, answers = call
        try:
            work()
            answers.put(None)
        except BaseException as error:
            answers.put(error)
        del call, work  # they would keep the batch alive


def _dismiss(calls: SimpleQueue, helpers: int) -> None:
    for _ in range(helpers):
        calls.put(None)


class Threads:
    """The calling thread and some helpers. An executor's futures would cost a tenth of a small batch's step.

    Args:
        count: How many worlds.
        threads: How many threads, with the caller's.
        smallest: The fewest worlds that are worth handing to a thread.
    """

    def __init__(self, count: int, threads: int, smallest: int) -> None:
        self._count = count
        self._shares = list(_shares(count, threads, smallest))
        self._helpers = threads - 1
        if self._helpers:
            self._calls: SimpleQueue = SimpleQueue()
            self._dismiss = weakref.finalize(self, _dismiss, self._calls, self._helpers)
        for _ in range(self._helpers):
            threading.Thread(target=_serve, args=(self._calls,), name="hewer", daemon=True).start()

    def share_out(self, job: Job, slow: Sequence[int] = ()) -> None:
        """Do a job on every world. The shares that hold a `slow` world go first, so that none is left for last."""
        if not self._helpers:
            job(0, self._count)
            return
        order = self._shares
        if slow:
            early = {order[bisect(order, (i, self._count)) - 1] for i in slow}
            order = sorted(order, key=lambda share: share not in early)
        shares = iter(order)

        def work() -> None:
            for share in shares:
                job(*share)

        answers: SimpleQueue = SimpleQueue()
        for _ in range(self._helpers):
            self._calls.put((work, answers))
        try:
            work()
        finally:
            self._take_back_calls()
            errors = [answers.get() for _ in range(self._helpers)]
        for error in errors:
            if error is not None:
                raise error

    def _take_back_calls(self) -> None:
        """On a busy machine the caller may be done before a helper has woken, and need not wait for it."""
        with suppress(Empty):
            while True:
                _, answers = self._calls.get_nowait()
                answers.put(None)

    def close(self) -> None:
        """Let the helpers go. Later jobs are done by the caller alone."""
        if self._helpers:
            self._dismiss()
        self._helpers = 0

"""Lets the episodes of a shared process run a network once for all of them.

An episode leaves its request and goes to the back of the queue for a turn. The first to come round again answers every
request that is waiting. In a process that is not shared, a request is simply answered.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from hewer.runtime import stopwatch, turns

Request = TypeVar("Request")
Answer = TypeVar("Answer")
_ALONE_EVERY = 16
"""One in so many of an episode's requests is answered alone, to see how long that takes."""


class Batches:
    """Marks a controller whose work is a `BatchedCall`, so that its episodes gain by sharing a process."""


@dataclass(eq=False)
class _Slip:
    function: Callable[[Sequence[Any]], Sequence[Any]]
    request: Any
    answers: Sequence[Any] = ()
    """Its answer, once there is one."""
    cpu_seconds: float = 0.0
    """Its share of the batch's."""


_waiting: list[_Slip] = []
"""Only the episode whose turn it is touches this."""


def _answer_all(function: Callable[[Sequence[Any]], Sequence[Any]]) -> float:
    """Returns the CPU seconds that it took."""
    slips = [slip for slip in _waiting if slip.function == function and not slip.answers]
    started = turns.thread_time()
    answers = function([slip.request for slip in slips])
    seconds = turns.thread_time() - started
    for slip, answer in zip(slips, answers, strict=True):
        slip.answers = (answer,)
        slip.cpu_seconds = seconds / len(slips)
    return seconds


class BatchedCall(Generic[Request, Answer]):
    """One episode's use of a function that answers many requests at once.

    A batch makes each answer cheaper, but does not make the agent quicker. So on the episode's stopwatch, and in its
    time for a tick, a request takes as long as the latest one that was answered alone. Only its CPU seconds are its
    true share.

    Args:
        function: Gives an answer for each of some requests. No answer may depend on the other requests, and if it
            raises, it must have changed nothing. Episodes that give equal functions are batched together.
    """

    def __init__(self, function: Callable[[Sequence[Request]], Sequence[Answer]]) -> None:
        self._function = function
        self._calls = 0
        self._seconds_alone = 0.0
        self._cpu_seconds_alone = 0.0

    def __call__(self, request: Request) -> Answer:
        sharer = turns.current()
        if sharer is None:
            return self._function([request])[0]
        started = stopwatch.now()
        cpu_started = turns.thread_time()
        self._calls += 1
        # The first call of all is slow, so the second is timed as well.
        if self._calls % _ALONE_EVERY == 2 or self._calls == 1 or not (sharer.has_company or _waiting):
            answer = self._function([request])[0]
            self._cpu_seconds_alone = turns.thread_time() - cpu_started
            self._seconds_alone = stopwatch.now() - started
            return answer
        answer = self._with_the_others(sharer, request)
        sharer.tick_time_owed += self._cpu_seconds_alone - (turns.thread_time() - cpu_started)
        stopwatch.charge(self._seconds_alone - (stopwatch.now() - started))
        return answer

    def _with_the_others(self, sharer: turns.Sharer, request: Request) -> Answer:
        slip = _Slip(self._function, request)
        _waiting.append(slip)
        try:
            sharer.go_round()
            if not slip.answers:
                sharer.cpu_owed -= _answer_all(self._function)
        except Exception:
            return self._function([request])[0]  # it may have been another's request that was at fault
        finally:
            _waiting.remove(slip)
        sharer.cpu_owed += slip.cpu_seconds
        answer: Answer = slip.answers[0]
        return answer

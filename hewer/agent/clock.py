"""What the world does while the planner thinks."""

import math
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from typing import Annotated, Any

from hewer.core.errors import HewerError
from hewer.core.settings import Supplied, between, check_settings, checked, one_of, settings_of

KINDS = ("paused", "charged", "realtime")
TICK = 0.05
"""The seconds in one tick of the game."""


class Clock:
    """Decides on which tick the answer to a slow question, such as a planner's decision, takes effect.

    Args:
        kind: `paused` stops the world for the answer. `charged` lets the world run for as long as the answer took.
            `realtime` keeps to 20 ticks a second, and works the answer out on another thread.
        seconds: What a charged clock counts for each decision, in place of the measured time.
        waits: The ticks that a charged clock counts for each decision in turn, as an earlier run logged them.
        paced: Whether a real-time clock sleeps out each tick. It need not if the env keeps time itself.
    """

    @checked
    def __init__(
        self,
        kind: Annotated[str, one_of("clock", KINDS)] = "paused",
        seconds: Annotated[float, between(0, 86_400)] | None = None,
        waits: Sequence[Annotated[int, between(0, 2**31)]] = (),
        paced: Annotated[bool, Supplied] = True,
    ) -> None:
        if kind != "charged" and (seconds is not None or waits):
            raise HewerError(f"only a charged clock takes seconds or waits, and this one is {kind}")
        self.kind = kind
        self.seconds = seconds
        self.waits = list(waits)
        self.paced = paced
        self.threaded = True
        """Whether a real-time clock works answers out on another thread. An agent that is being debugged does not."""
        self._answer: Future[Any] | None = None
        self.reset()

    @classmethod
    def parse(cls, spec: Any) -> "Clock":
        """A clock from its kind, or from a mapping of settings, in which the kind is `charged` by default.

        Raises:
            HewerError: If a setting will not do.
        """
        if isinstance(spec, Clock):
            return spec
        if isinstance(spec, Mapping):
            return cls(**check_settings(settings_of(Clock), {"kind": "charged", **spec}, "the clock"))
        return cls("paused" if spec is None else spec)

    def __str__(self) -> str:
        if self.kind != "charged":
            return self.kind
        if self.waits:
            return "charged, as logged"
        return "charged, as measured" if self.seconds is None else f"charged, {self.seconds:g} s a decision"

    def reset(self) -> None:
        """Begin an episode."""
        if self._answer is not None:
            wait([self._answer])  # a planner must not be reset while it is still thinking
        self._answer = None
        self._asked_at = 0
        self._answered = 0
        self._next_tick: float | None = None
        self.waited = 0
        """The ticks spent waiting for answers."""
        self.late = 0
        """The real-time ticks that began more than a tick late."""

    @property
    def thinking(self) -> bool:
        """Whether a question has been asked, and its answer has not yet been taken."""
        return self._answer is not None

    def ask(self, think: Callable[[], Any], tick: int) -> None:
        """Start to work out an answer.

        Args:
            think: Returns the answer, whose `seconds` say how long it took.
            tick: The present tick.
        """
        answer: Future[Any] = Future()

        def work() -> None:
            try:
                answer.set_result(think())
            except Exception as error:
                answer.set_exception(error)

        if self.kind == "realtime" and self.threaded:
            threading.Thread(target=work, daemon=True, name="hewer-planner").start()
        else:
            work()
        self._answer = answer
        self._asked_at = tick

    def answer(self, tick: int) -> tuple[Any, int] | None:
        """The answer and the ticks that it took, or None if it is not yet due. Call it once a tick."""
        if self._answer is not None and self._answer.done():
            answer = self._answer.result()
            waited = tick - self._asked_at
            if waited >= self._ticks_charged(answer.seconds):
                self._answer = None
                self._answered += 1
                return answer, waited
        self.waited += 1
        return None

    def _ticks_charged(self, measured: float) -> int:
        if self.kind != "charged":
            return 0
        if self._answered < len(self.waits):
            return self.waits[self._answered]
        seconds = measured if self.seconds is None else self.seconds
        return math.ceil(round(seconds / TICK, 6))

    def rested(self) -> None:
        """Say that the run was paused on purpose, so that the next tick does not count as late."""
        self._next_tick = None

    def pace(self) -> None:
        """In real time, sleep out what is left of the tick. Lost time is not made up by hurrying."""
        if self.kind != "realtime" or not self.paced:
            return
        now = time.perf_counter()  # on Windows, before Python 3.13, `monotonic` steps by a third of a tick
        if self._next_tick is None:
            self._next_tick = now
        elif now > self._next_tick + TICK:
            self.late += 1
            self._next_tick = now
        time.sleep(max(self._next_tick - now, 0))
        self._next_tick += TICK

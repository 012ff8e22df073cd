"""What the world does while the planner thinks."""

import math
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from typing import Any

from hewer.core.errors import HewerError, choose, number, unknown, whole
from hewer.core.options import Option

KINDS = ("paused", "charged", "realtime")
TICK = 0.05


@dataclass(frozen=True)
class Thought:
    """A planner's answer: an option, or the reason to stop."""

    option: Option | None
    stop: str
    seconds: float
    account: Mapping[str, Any] = field(default_factory=dict)


class Clock:
    """`paused` stops the world, `charged` lets it run for the planner's latency, and `realtime` keeps to 20 Hz.

    A charged clock counts the measured latency, or `seconds`, or takes each decision's ticks in turn from `waits`.
    A real-time clock is not `paced` where the env itself keeps to 20 Hz.
    """

    def __init__(
        self, kind: str = "paused", seconds: float | None = None, waits: Sequence[int] = (), paced: bool = True
    ) -> None:
        self.paced = paced
        self.threaded = True
        self.kind = choose("clock", kind, KINDS)
        self.seconds = None if seconds is None else number("the clock's seconds", seconds, 0, 86_400)
        if not isinstance(waits, list | tuple):
            raise HewerError(f"the clock's waits are a list of ticks, not {waits!r:.40}")
        self.waits = [whole("a wait", ticks, 0, 2**31) for ticks in waits]
        if self.kind != "charged" and (seconds is not None or waits):
            raise HewerError(f"only a charged clock takes seconds or waits, and this one is {self.kind}")
        self._answer: Future[Thought] | None = None
        self.reset()

    @classmethod
    def parse(cls, settings: Any) -> "Clock":
        if not isinstance(settings, Mapping):
            return settings if isinstance(settings, Clock) else cls("paused" if settings is None else settings)
        for key in settings:
            if key not in ("kind", "seconds", "waits"):
                raise unknown("clock setting", key, ("kind", "seconds", "waits"))
        return cls(**{"kind": "charged", **settings})

    def __str__(self) -> str:
        how = "as logged" if self.waits else "as measured" if self.seconds is None else f"{self.seconds:g} s a decision"
        return f"charged, {how}" if self.kind == "charged" else self.kind

    def reset(self) -> None:
        if self._answer is not None:
            wait([self._answer])  # a planner must not be reset while it is still thinking
        self._answer, self._asked, self._decisions = None, 0, 0
        self._next_tick: float | None = None
        self.waited = self.late = 0
        """Ticks spent waiting for the planner, and real-time ticks that began over a tick late."""

    @property
    def thinking(self) -> bool:
        return self._answer is not None

    def ask(self, think: Callable[[], Thought], tick: int) -> None:
        answer: Future[Thought] = Future()

        def work() -> None:
            try:
                answer.set_result(think())
            except Exception as error:
                answer.set_exception(error)

        if self.kind == "realtime" and self.threaded:
            threading.Thread(target=work, daemon=True, name="hewer-planner").start()
        else:
            work()
        self._answer, self._asked = answer, tick

    def answer(self, tick: int) -> tuple[Thought, int] | None:
        """The thought and the ticks that it took, once it is due."""
        if self._answer is not None and self._answer.done():
            thought, waited = self._answer.result(), tick - self._asked
            if waited >= self._charge(thought):
                self._answer, self._decisions = None, self._decisions + 1
                return thought, waited
        self.waited += 1
        return None

    def _charge(self, thought: Thought) -> int:
        if self.kind != "charged":
            return 0
        if self._decisions < len(self.waits):
            return self.waits[self._decisions]
        return math.ceil(round((thought.seconds if self.seconds is None else self.seconds) / TICK, 6))

    def rested(self) -> None:
        """After a pause that was asked for."""
        self._next_tick = None

    def pace(self) -> None:
        """In real time, sleep out what is left of the tick. Lost time is not made up by hurrying."""
        if self.kind == "realtime" and self.paced:
            now = time.monotonic()
            if self._next_tick is None or now > self._next_tick + TICK:
                self.late += self._next_tick is not None
                self._next_tick = now
            time.sleep(max(self._next_tick - now, 0))
            self._next_tick += TICK

"""Waits out a model's passing faults. None of that time is the agent's."""

import time
from collections.abc import Callable

from hewer.core.errors import SetupError
from hewer.llm import traffic
from hewer.llm.model import ModelError, PromptTooLong, Reply
from hewer.runtime import stopwatch, turns

_FIRST_PAUSE = 0.25
_LONGEST_PAUSE = 15.0
_POLL_SECONDS = 0.25


class Waiter:
    """Makes a failed call again, after a growing pause, for up to `patience` seconds."""

    def __init__(self, patience: float) -> None:
        self.patience = patience
        self.failing = ""
        """The latest fault, for as long as it lasts."""
        self.faults = 0
        self.seconds = 0.0
        """Lost to failed calls and the pauses after them."""
        self.cancelled = False
        """Set from another thread, to end a wait."""

    def call_until_reply(self, call: Callable[[], Reply]) -> Reply:
        """Call until there is a reply. Raises `SetupError` once patience has run out."""
        traffic.patience.set(self.patience)
        waited = 0.0
        pause = _FIRST_PAUSE
        while True:
            started = stopwatch.now()
            try:
                reply = call()
            except PromptTooLong:
                stopwatch.forgive(stopwatch.now() - started)
                raise
            except ModelError as fault:
                took = max(stopwatch.now() - started, 0.0)
                stopwatch.forgive(took)
                self.failing = str(fault) or "the model failed"
                self.faults += 1
                self.seconds += took
                waited += took
                left = self.patience - waited
                if left <= 0:
                    raise SetupError(f"{self.failing}; it has not passed in {waited:.0f} s") from None
                if fault.wait > left:
                    raise SetupError(f"{self.failing}; it asks to be left alone for {fault.wait:.0f} s") from None
                rest = min(max(fault.wait, pause), left)
                plan = f"trying again in {round(rest, 2):g} s, for {left:.0f} s more at most"
                traffic.notice_for_all("outage", f"{self.failing}; {plan}")
                self._rest(rest)
                waited += rest
                pause = min(2 * pause, _LONGEST_PAUSE)
            else:
                if self.failing:
                    traffic.notice_for_all("recovery", f"the model answers again, after {waited:.0f} s")
                self.failing = ""
                return reply

    def _rest(self, seconds: float) -> None:
        with stopwatch.excused(), turns.waiting():
            turns.leave()
            while seconds > 0:
                if self.cancelled:
                    raise SetupError(f"{self.failing}; the run ended before it passed")
                nap = min(seconds, _POLL_SECONDS)
                time.sleep(nap)
                self.seconds += nap
                seconds -= nap

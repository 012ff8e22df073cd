"""How often, and on how stale an observation, a controller's keys are chosen."""

import math
from collections import Counter

from hewer.agent.clock import TICK

_STEP = 1e-5
"""Latencies are counted in steps of this many seconds, so that memory does not grow with an episode."""


def _percentile(counts: Counter[int], share: float) -> int:
    left = share * counts.total()
    for value in sorted(counts):
        if (left := left - counts[value]) <= 0:
            return value
    return 0


class Cadence:
    """It counts only the ticks on which an option is running. `delay` is the env's own, in ticks."""

    def __init__(self, delay: int) -> None:
        self._delay, self._looked = delay, -1
        self._since = self._ages = self._ticks = self._missed = 0
        self._intervals: Counter[int] = Counter()
        self._latencies: Counter[int] = Counter()

    def note(self, tick: int, looked: int, seconds: float) -> None:
        """One tick's keys follow from the observation of tick `looked`, and took `seconds` to choose."""
        self._since += 1
        if looked != self._looked:
            if self._looked >= 0:
                self._intervals[self._since] += 1
            self._looked, self._since = looked, 0
            self._latencies[math.ceil(seconds / _STEP)] += 1
            self._missed += int(seconds / TICK)
        if looked >= 0:
            self._ages += tick - looked + self._delay
            self._ticks += 1

    def metrics(self) -> dict[str, float]:
        if not self._ticks:
            return {}
        intervals = self._intervals or Counter([self._since + 1])
        return {
            "observation_age_ms": round(1000 * TICK * self._ages / self._ticks, 1),
            **{f"latency_p{n}_ms": round(1000 * _STEP * _percentile(self._latencies, n / 100), 2) for n in (50, 99)},
            **{f"feedback_p{n}_ms": round(1000 * TICK * _percentile(intervals, n / 100)) for n in (50, 95, 99)},
            "missed_deadlines": self._missed,
        }

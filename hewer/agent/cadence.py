"""How often, and on how stale an observation, a controller's keys are chosen."""

import math
from collections import Counter

from hewer.agent.clock import TICK

_STEP = 1e-5
"""Latencies are counted in steps of this many seconds, so that memory does not grow with an episode."""


def _percentile(counts: Counter[int], percent: int) -> int:
    left = percent / 100 * counts.total()
    for value in sorted(counts):
        left -= counts[value]
        if left <= 0:
            return value
    return 0


class Cadence:
    """The timing of a controller over one episode. It counts only the ticks on which an option is running.

    Args:
        delay: The env's own delay, in ticks.
    """

    def __init__(self, delay: int) -> None:
        self._delay = delay
        self._looked = -1
        self._ticks_since_look = 0
        self._ticks = 0
        self._total_age = 0
        self._missed_deadlines = 0
        self._intervals: Counter[int] = Counter()
        self._latencies: Counter[int] = Counter()

    def note(self, tick: int, looked: int, seconds: float) -> None:
        """Record that a tick's keys follow from the observation of tick `looked`, and took `seconds` to choose."""
        self._ticks_since_look += 1
        if looked != self._looked:
            if self._looked >= 0:
                self._intervals[self._ticks_since_look] += 1
            self._looked = looked
            self._ticks_since_look = 0
            self._latencies[math.ceil(seconds / _STEP)] += 1
            self._missed_deadlines += int(seconds / TICK)
        if looked >= 0:
            self._total_age += tick - looked + self._delay
            self._ticks += 1

    def metrics(self) -> dict[str, float]:
        """The observations' mean age, percentiles of latency and of the time between looks, and missed deadlines."""
        if not self._ticks:
            return {}
        metrics = {"observation_age_ms": round(1000 * TICK * self._total_age / self._ticks, 1)}
        for percent in (50, 99):
            metrics[f"latency_p{percent}_ms"] = round(1000 * _STEP * _percentile(self._latencies, percent), 2)
        intervals = self._intervals or Counter([self._ticks_since_look + 1])
        for percent in (50, 95, 99):
            metrics[f"feedback_p{percent}_ms"] = round(1000 * TICK * _percentile(intervals, percent))
        metrics["missed_deadlines"] = self._missed_deadlines
        return metrics

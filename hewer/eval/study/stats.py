"""Statistics of paired samples. Every difference is the candidate's value less the baseline's."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize, stats


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


class PairedCounts(NamedTuple):
    """Paired outcomes: the worlds that only the candidate won, that only the baseline won, and in all."""

    gained: float
    lost: float
    worlds: float

    @classmethod
    def of(cls, baseline: Sequence[float], candidate: Sequence[float]) -> "PairedCounts":
        steps = np.subtract(candidate, baseline, dtype=float)
        return cls(int((steps > 0).sum()), int((steps < 0).sum()), len(steps))

    @property
    def difference(self) -> float:
        return (self.gained - self.lost) / self.worlds

    def variance(self, difference: float) -> float:
        """Of one world's difference, at the likeliest rates among those that differ by `difference`."""
        gained, lost, n = self
        b, c = (2 * n - gained + lost) * difference - gained - lost, -lost * difference * (1 - difference)
        losing = (math.sqrt(max(b * b - 8 * n * c, 0)) - b) / (4 * n)
        return 2 * losing + difference * (1 - difference)


def rate_difference(table: PairedCounts, alpha: float = 0.05) -> Estimate:
    """Tango's score interval, which keeps its width when both sides always succeed or always fail."""
    z, seen = stats.norm.isf(alpha / 2), table.difference

    def outside(difference: float) -> float:
        return abs(seen - difference) - z * math.sqrt(max(table.variance(difference), 0) / table.worlds)

    low, high = (end if seen == end else optimize.brentq(outside, seen + 1e-9 * end, end) for end in (-1.0, 1.0))
    return Estimate(seen, low, high)


def exact_p(table: PairedCounts) -> float:
    """McNemar's exact test, two-sided."""
    split = int(table.gained + table.lost)
    return float(stats.binomtest(int(table.gained), split).pvalue) if split else 1.0


def mean_of(values: Sequence[float], alpha: float = 0.05) -> Estimate:
    """With Student's interval. One value alone says nothing of the spread."""
    mean, n = float(np.mean(values)), len(values)
    half = float(stats.t.isf(alpha / 2, n - 1) * stats.sem(values)) if n > 1 else math.inf
    return Estimate(mean, mean - half, mean + half)


def mean_p(differences: Sequence[float]) -> float:
    """The paired t test. Where every world differs by the same, it is the exact sign test."""
    if np.ptp(differences) > 1e-9:
        return float(stats.ttest_1samp(differences, 0).pvalue)
    return exact_p(PairedCounts.of([0] * len(differences), differences))


def holm(ps: Sequence[float]) -> list[float]:
    """P values, corrected so that the chance of any false finding among them is held to alpha."""
    order, adjusted = np.argsort(ps), np.empty(len(ps))
    adjusted[order] = np.maximum.accumulate(np.minimum(np.take(ps, order) * np.arange(len(ps), 0, -1), 1))
    return adjusted.tolist()


def against_margin(difference: Estimate, margin: float) -> str:
    return "not inferior" if difference.low > -margin else "inferior" if difference.high < -margin else "inconclusive"


def worlds_needed(pilot: PairedCounts, edge: float, alpha: float, power: float) -> int | None:
    """The worlds for the interval to exclude `edge`, if the truth is as in a pilot. None if it is at `edge`.

    Half a world is added each way, so that a small pilot in which the sides never differ does not promise too much.
    """
    table = PairedCounts(pilot.gained + 0.5, pilot.lost + 0.5, pilot.worlds + 1)
    if abs(gap := table.difference - edge) < 1e-9:
        return None
    spreads = np.sqrt([table.variance(edge), table.variance(table.difference)])
    return math.ceil((float(spreads @ stats.norm.isf([alpha / 2, 1 - power])) / gap) ** 2)


def worlds_for_mean(differences: Sequence[float], alpha: float, power: float) -> int | None:
    """The worlds for the paired t test to show a difference, if the truth is as in a pilot. None if that shows none."""
    mean = float(np.mean(differences))
    if len(differences) < 2 or abs(mean) < 1e-9:
        return None
    z_alpha, z_power = stats.norm.isf([alpha / 2, 1 - power])
    spread = float(np.std(differences, ddof=1))
    if spread < 1e-9:  # `mean_p` then uses the sign test
        return math.ceil(1 - math.log2(alpha))
    # The last term allows for a spread that is itself estimated.
    return math.ceil(((z_alpha + z_power) * spread / mean) ** 2 + z_alpha**2 / 2)


def break_even(extra_seconds: float, saved_seconds: float) -> int | None:
    """n = B/ΔT: the tasks after which time spent on development has been won back. None is never."""
    return max(math.ceil(extra_seconds / saved_seconds), 0) if saved_seconds > 0 else None

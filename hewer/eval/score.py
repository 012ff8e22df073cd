"""The suite's score: the mean over families of their success rates, with a stratified bootstrap interval."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from hewer.envs.suite import catalogue
from hewer.eval.instances import Instance

DRAWS = 10_000
_MOST_AT_ONCE = 1000
"""Draws in one array, which bounds the memory that a large run takes."""
Cells = dict[tuple[str, int], list[float]]
"""For each family and level, a value for each seed."""


def cells_of(episodes: Iterable[Mapping[str, Any]], key: str = "success") -> Cells:
    """The repeats of an instance are averaged, since they are not new worlds."""
    repeats: dict[Instance, list[float]] = defaultdict(list)
    for row in episodes:
        repeats[Instance.of(row)._replace(repeat=0)].append(float(row.get(key, 0)))
    order = {family: n for n, family in enumerate(catalogue.FAMILIES)}
    cells: Cells = {}
    for instance in sorted(repeats, key=lambda one: (order.get(one.family, len(order)), one.level, one.seed)):
        cells.setdefault((instance.family, instance.level), []).append(fmean(repeats[instance]))
    return cells


def _means_by(cells: Cells, axis: int) -> dict[Any, float]:
    groups = defaultdict(list)
    for cell, values in cells.items():
        groups[cell[axis]].append(fmean(values))
    return {name: fmean(means) for name, means in groups.items()}


def _strata(cells: Cells) -> list[Sequence[float]]:
    """Each task is a stratum. One seed shows no spread within a task, so then each family is, or the whole run."""
    families: dict[str, list[float]] = defaultdict(list)
    for (family, _), values in cells.items():
        families[family] += values
    for strata in (list(cells.values()), list(families.values())):
        if all(len(values) > 1 for values in strata):
            return list(strata)
    return [[value for values in cells.values() for value in values]]


def _redrawn_means(values: Sequence[float], random: np.random.Generator) -> np.ndarray:
    # Drawing one fewer than there are undoes the bootstrap's habit of understating a small sample's variance.
    size = max(len(values) - 1, 1)
    batches = (random.choice(values, (_MOST_AT_ONCE, size)).mean(axis=1) for _ in range(DRAWS // _MOST_AT_ONCE))
    return np.concatenate(list(batches))


def _bootstrap(cells: Cells, alpha: float) -> tuple[float, float]:
    random = np.random.default_rng(0)
    means = np.mean([_redrawn_means(values, random) for values in _strata(cells)], axis=0)
    half_step = 0.5 / sum(map(len, cells.values()))  # a count moves in whole steps
    low, high = np.quantile(means, [alpha / 2, 1 - alpha / 2])
    return float(low - half_step), float(high + half_step)


def interval_of(cells: Cells) -> tuple[float, float]:
    """The 95% interval of the mean, from 0 to 1. Every cell must have as many seeds as the others."""
    low, high = _bootstrap(cells, 0.05)
    instances = sum(map(len, cells.values()))
    # Where every seed of a task agrees, the bootstrap sees no spread. A rate of 3 in n could still have gone unseen.
    unseen = 1 - 0.05 ** (1 / instances)
    mean = fmean(_means_by(cells, 0).values())
    return max(min(low, mean - unseen), 0.0), min(max(high, mean + unseen), 1.0)


class Difference(NamedTuple):
    """One agent's score less another's, in points, with an interval from the pairs of episodes."""

    value: float
    low: float
    high: float

    @property
    def is_clear(self) -> bool:
        return self.low > 0 or self.high < 0

    def __str__(self) -> str:
        return f"{self.value:+.1f} ({self.low:+.1f} to {self.high:+.1f})"


def paired_difference(
    baseline: Iterable[Mapping[str, Any]], candidate: Iterable[Mapping[str, Any]], alpha: float = 0.05
) -> Difference:
    """The candidate's score less the baseline's, by the score's bootstrap over the differences between pairs.

    Args:
        baseline: The rows of one agent.
        candidate: Those of another, on the same instances.
        alpha: The chance that the interval misses the truth.
    """
    before = cells_of(baseline)
    after = cells_of(candidate)
    steps = {cell: [b - a for a, b in zip(before[cell], after[cell], strict=True)] for cell in before}
    mean = round(fmean(_means_by(steps, 0).values()), 12) + 0.0  # so that a tie never prints as -0.0
    low, high = _bootstrap(steps, alpha)
    # This share of all instances could have gone unseen, and on those either agent may be the only one that wins.
    unseen = 1 - (alpha / 2) ** (1 / sum(map(len, steps.values())))
    low = max(min(low, mean - unseen * (1 + mean)), -1.0)
    high = min(max(high, mean + unseen * (1 - mean)), 1.0)
    return Difference(100 * mean, 100 * low, 100 * high)


def score_of(episodes: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """What `score.json` holds, for the rows of a finished run of the suite. Every figure is from 0 to 100."""
    cells = cells_of(episodes)
    families = _means_by(cells, 0)
    return {
        "suite": episodes[0]["suite"],
        "score": round(100 * fmean(families.values()), 2),
        "interval": [round(100 * end, 2) for end in interval_of(cells)],
        "families": {family: round(100 * mean, 2) for family, mean in families.items()},
        "levels": {str(level): round(100 * mean, 2) for level, mean in sorted(_means_by(cells, 1).items())},
    }


def breakdown(episodes: Sequence[Mapping[str, Any]]) -> tuple[list[str], list[list[str]]]:
    """The head and rows of a table of scores, with a row for each family and a column for each level."""
    cells = cells_of(episodes)
    families = _means_by(cells, 0)
    levels = dict(sorted(_means_by(cells, 1).items()))
    progress = _means_by(cells_of(episodes, "progress"), 0)
    rows: list[list[Any]] = [
        [family, *(fmean(cells[family, level]) for level in levels), mean, progress[family]]
        for family, mean in families.items()
    ]
    rows.append(["all", *levels.values(), fmean(families.values()), fmean(progress.values())])
    head = ["family", *(f"level {level}" for level in levels), "score", "progress"]
    return head, [[name, *(f"{100 * share:.0f}" for share in shares)] for name, *shares in rows]

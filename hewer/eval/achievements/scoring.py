"""Crafter's score: the geometric mean of the achievements' success rates, over the episodes played in training."""

import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy import stats

from hewer.core.errors import HewerError, choose, whole
from hewer.envs.tasks.achievements import ACHIEVEMENTS
from hewer.eval.achievements.log import FILE, UNFINISHED, EpisodeLog
from hewer.storage.jsonl import Row, read_rows

BUDGET = 4_000_000
"""The ticks that a learner may play, in all its worlds together."""
SEEDS = 3
"""The fewest training runs that the protocol asks for."""
_COLUMN = {name: column for column, name in enumerate(ACHIEVEMENTS)}


def table_of(episodes: Sequence[Collection[str]]) -> np.ndarray:
    """Booleans, with a row for each episode's list of achievements and a column for each achievement."""
    table = np.zeros((len(episodes), len(ACHIEVEMENTS)), np.bool_)
    for row, names in zip(table, episodes, strict=True):
        row[[_COLUMN[choose("achievement", name, _COLUMN)] for name in names]] = True
    return table


def crafter_score(table: np.ndarray) -> float:
    """exp(mean(ln(1 + s))) - 1, where s is the percentage of a table's episodes that have an achievement."""
    return float(np.expm1(np.log1p(100 * table.mean(axis=0)).mean()))


@dataclass(frozen=True, eq=False)
class Training:
    """The episodes that ended in one training run.

    Attributes:
        ends: For each, the ticks that the learner had played when it ended.
        table: What each achieved, as `table_of` gives it.
        ticks: The ticks that it played in all.
        altered: The settings of the task that were not the benchmark's.
    """

    ends: np.ndarray
    table: np.ndarray
    ticks: int
    altered: frozenset[str] = frozenset()

    @classmethod
    def of(cls, rows: Sequence[Row], source: object) -> "Training":
        """From the rows of a log, which messages call `source`."""
        if not all("achievements" in row for row in rows):
            raise HewerError(f"{source} has episodes of a task other than hewer/Achievements-v0, which have no score")
        ended = [row for row in rows if row.get("stop_reason") != UNFINISHED]
        try:
            ends = np.array([row["ticks"] for row in ended], np.int64)
            ticks = max((int(row["ticks"]) for row in rows), default=0)
            altered = frozenset(name for row in rows for name in row.get("altered", "").split(", ") if name)
            return cls(ends, table_of([row["achievements"] for row in ended]), ticks, altered)
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
            raise HewerError(f"{source} has a damaged row ({error})") from None

    def between(self, first: float, last: float) -> np.ndarray:
        """The rows of `table` for the episodes that ended after one count of ticks, and by another."""
        return self.table[(self.ends > first) & (self.ends <= last)]


@dataclass(frozen=True)
class Score:
    """One learner's result over its training runs. `str` gives it as a line, with whatever it lacks of the protocol.

    Attributes:
        runs: One for each training seed.
        ticks: The ticks of each run that are scored: the budget, or all those of the shortest run.
    """

    runs: tuple[Training, ...]
    ticks: int

    @property
    def scores(self) -> list[float]:
        """The score of each run, from 0 to 100."""
        return [crafter_score(run.between(0, self.ticks)) for run in self.runs]

    @property
    def mean(self) -> float:
        """The figure to report."""
        return fmean(self.scores)

    @property
    def interval(self) -> tuple[float, float] | None:
        """Student's 95% interval of the mean over training seeds, or None if there is only one."""
        scores = self.scores
        if len(scores) < 2:
            return None
        half = float(stats.t.isf(0.025, len(scores) - 1) * stats.sem(scores))
        return max(self.mean - half, 0.0), min(self.mean + half, 100.0)

    @property
    def rates(self) -> dict[str, float]:
        """The percentage of episodes that have each achievement, averaged over the runs."""
        means = np.mean([run.between(0, self.ticks).mean(axis=0) for run in self.runs], axis=0)
        return dict(zip(ACHIEVEMENTS, (100 * means).tolist(), strict=True))

    @property
    def reward(self) -> float:
        """The mean number of achievements in an episode."""
        return sum(self.rates.values()) / 100

    @property
    def episodes(self) -> int:
        """How many episodes are scored, in all the runs."""
        return sum(len(run.between(0, self.ticks)) for run in self.runs)

    @property
    def shortfalls(self) -> list[str]:
        """The ways in which it departs from the protocol. It can stand beside the baselines if there are none."""
        found = []
        if len(self.runs) < SEEDS:
            found.append(f"{len(self.runs)} of {SEEDS} training seeds")
        if self.ticks != BUDGET:
            found.append(f"{self.ticks:,} ticks, not {BUDGET:,}")
        if altered := sorted(frozenset().union(*(run.altered for run in self.runs))):
            found.append(f"the task was altered ({', '.join(altered)})")
        return found

    def __str__(self) -> str:
        interval = " (95% interval {:.2f} to {:.2f})".format(*self.interval) if self.interval else ""
        return "; ".join([f"{self.mean:.2f}{interval}", *self.shortfalls])


Source = str | os.PathLike[str] | EpisodeLog | Training


def _trainings(source: Source) -> list[Training]:
    if isinstance(source, Training):
        return [source]
    if isinstance(source, EpisodeLog):
        return [replace(Training.of(source.rows, "the log"), ticks=source.ticks)]
    if not isinstance(source, str | os.PathLike):
        raise HewerError(f"a run is a folder or an EpisodeLog, not {source!r:.60}")
    path = Path(source).expanduser()
    logs = [path] if path.is_file() else sorted(path.glob(FILE)) or sorted(path.glob(f"*/{FILE}"))
    if not logs:
        raise HewerError(f"there is no {FILE} in {path}, or in the folders just inside it")
    return [Training.of(read_rows(log), log) for log in logs]


def score(runs: Source | Iterable[Source], budget: int = BUDGET) -> Score:
    """Score one learner as Crafter does, on all the episodes that ended within its budget of training.

    Args:
        runs: A run for each training seed. Each is an `EpisodeLog`, or the folder that one or `hewer train` wrote. A
            folder of such folders stands for them all.
        budget: How many of each run's ticks count.

    Raises:
        HewerError: If a log is missing, damaged or of another task, or no episode of a run ended in time.
    """
    sources = list(runs) if isinstance(runs, Iterable) and not isinstance(runs, str) else [runs]
    trainings = tuple(training for source in sources for training in _trainings(source))  # type: ignore[arg-type]
    if not trainings:
        raise HewerError("there is no run to score")
    ticks = min(whole("the budget", budget, 1, 2**62), *(training.ticks for training in trainings))
    if not all(len(training.between(0, ticks)) for training in trainings):
        raise HewerError(f"a run has no episode that ended within {ticks:,} ticks, so it has no score yet")
    return Score(trainings, ticks)

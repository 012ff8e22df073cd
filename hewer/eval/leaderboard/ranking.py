"""Reads runs of the suite, and ranks their agents."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from typing import Any

from hewer.core.errors import HewerError
from hewer.eval.episode_folder import EpisodeFolder
from hewer.eval.instances import Instance
from hewer.eval.reports.rebuild import planned_episodes
from hewer.eval.reports.summary import Summary
from hewer.eval.score import Difference, paired_difference, score_of
from hewer.storage.jsonl import Row, iter_rows


@dataclass(frozen=True)
class Entry:
    """One agent: a run, or a condition of a study."""

    name: str
    rows: list[Row]

    @property
    def labels(self) -> dict[str, str]:
        """Its planner, controller, observations, assists and clock."""
        return Summary(self.rows).labels

    def mean(self, metric: str) -> float | None:
        """A metric's mean for an episode, or None if no episode has it."""
        if not any(metric in row["metrics"] for row in self.rows):
            return None
        return fmean(row["metrics"].get(metric, 0) for row in self.rows)


@dataclass(frozen=True)
class Ranking:
    """Agents on the same instances, best first."""

    entries: list[Entry]
    scores: list[dict[str, Any]]
    """What `score.json` would hold for each."""
    leads: list[Difference]
    """How far each is ahead of the next."""
    left_out: int
    """The episodes that are not counted, because some agent did not play their instance."""

    @property
    def instances(self) -> set[Instance]:
        return _instances(self.entries[0])


def _world(row: Row) -> Instance:
    return Instance.of(row)._replace(repeat=0)


def _instances(entry: Entry) -> set[Instance]:
    return set(map(_world, entry.rows))


def _entries_in(path: Path, name: str) -> list[Entry]:
    folder = EpisodeFolder.existing(path)
    rows = list(iter_rows(folder.episodes_file)) if folder.kind in ("eval", "compare") else []
    if not rows or not all(Instance.of(row).task for row in rows):
        raise HewerError(f"{path} is not a run of the suite, and only those can be ranked; `hewer suite` makes one")
    conditions, instances = planned_episodes(folder)
    folder.check_whole(conditions * len(instances))
    if folder.kind == "eval":
        return [Entry(name, rows)]
    names = dict.fromkeys(row["condition"] for row in rows)
    return [Entry(f"{name}: {one}", [row for row in rows if row["condition"] == one]) for one in names]


def rank(paths: Sequence[Path]) -> Ranking:
    """Rank the agents of some finished runs of the suite.

    Raises:
        HewerError: If one is not such a run, or they are of different versions of the suite, or share no instance.
    """
    folders = list(dict.fromkeys(path.resolve() for path in paths))
    named = Counter(folder.name for folder in folders)
    entries = []
    for folder in folders:
        entries += _entries_in(
            folder, folder.name if named[folder.name] == 1 else f"{folder.parent.name}/{folder.name}"
        )
    versions = {row["suite"]: entry.name for entry in entries for row in entry.rows}
    if len(versions) > 1:
        which = ", and ".join(f"{name} is of {version}" for version, name in versions.items())
        raise HewerError(f"scores from different versions of the suite cannot be compared: {which}")
    shared = set.intersection(*map(_instances, entries))
    if not shared:
        raise HewerError("these runs have no task and seed in common; give them the same --families, --levels, --seeds")
    kept = [replace(entry, rows=[row for row in entry.rows if _world(row) in shared]) for entry in entries]
    scored = sorted(((score_of(entry.rows), entry) for entry in kept), key=lambda pair: -pair[0]["score"])
    ranked = [entry for _, entry in scored]
    return Ranking(
        entries=ranked,
        scores=[score for score, _ in scored],
        leads=[paired_difference(behind.rows, entry.rows) for entry, behind in pairwise(ranked)],
        left_out=sum(len(entry.rows) for entry in entries) - sum(len(entry.rows) for entry in kept),
    )

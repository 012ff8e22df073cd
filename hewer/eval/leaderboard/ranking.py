"""Reads runs of the suite, or of any one task, and ranks their agents."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from typing import Any

from hewer.core.errors import HewerError
from hewer.eval.config import OF_THE_AGENT
from hewer.eval.episode_folder import EpisodeFolder
from hewer.eval.fingerprints.fingerprint import differences
from hewer.eval.instances import Instance
from hewer.eval.reports.rebuild import planned_episodes
from hewer.eval.reports.summary import Summary, wilson
from hewer.eval.score import Difference, cells_of, paired_difference, score_of
from hewer.eval.study import stats
from hewer.eval.study.config import Study
from hewer.storage.jsonl import Row, iter_rows


@dataclass(frozen=True)
class Entry:
    """One agent: a run, or a condition of a study."""

    name: str
    rows: list[Row]
    task: dict[str, Any]
    """What poses its task: the suite's name, or else the env and its settings."""
    made_by: dict[str, Any]
    """The versions of Hewer's behaviour and rules that played it, if they are known."""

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
    """What `score.json` would hold for each. Outside the suite, a score is the success rate, and has no parts."""
    leads: list[Difference]
    """How far each is ahead of the next."""
    left_out: int
    """The episodes that are not counted, because some agent did not play their instance."""

    @property
    def instances(self) -> set[Instance]:
        return _instances(self.entries[0])

    @property
    def of_the_suite(self) -> bool:
        return "suite" in self.entries[0].task

    def seeds_needed(self) -> int | None:
        """About how many seeds would show the first agent's lead, if it has one that is not yet clear."""
        if not self.leads or self.leads[0].is_clear or not self.leads[0].value:
            return None
        first, second = self.entries[:2]
        worlds = stats.worlds_needed(_paired_counts(second, first), 0, alpha=0.05, power=0.8)
        seeds = len({instance.seed for instance in self.instances})
        return worlds and max(math.ceil(worlds * seeds / len(self.instances)), seeds + 1)


def _world(row: Row) -> Instance:
    return Instance.of(row)._replace(repeat=0)


def _instances(entry: Entry) -> set[Instance]:
    return set(map(_world, entry.rows))


def _paired_counts(baseline: Entry, candidate: Entry) -> stats.PairedCounts:
    before, after = ([won for cell in cells_of(one.rows).values() for won in cell] for one in (baseline, candidate))
    return stats.PairedCounts.of(before, after)


def _score(entry: Entry) -> dict[str, Any]:
    """By the same method as the run's own report."""
    if "suite" in entry.task:
        return score_of(entry.rows)
    won = sum(row["success"] for row in entry.rows)
    interval = [round(100 * end, 2) for end in wilson(won, len(entry.rows))]
    return {
        "suite": None,
        "score": round(100 * won / len(entry.rows), 2),
        "interval": interval,
        "families": {},
        "levels": {},
    }


def _lead(entry: Entry, behind: Entry) -> Difference:
    """By the same method as a study."""
    if "suite" in entry.task:
        return paired_difference(behind.rows, entry.rows)
    return Difference(*(100 * share for share in stats.rate_difference(_paired_counts(behind, entry))))


def _entry(folder: EpisodeFolder, name: str, rows: list[Row]) -> Entry:
    condition = rows[0]["condition"]
    fingerprint = folder.manifest.fingerprints.get(condition)
    parts = fingerprint.parts if fingerprint else {}
    if Instance.of(rows[0]).task:
        return Entry(
            name, rows, {"suite": " and ".join(dict.fromkeys(row["suite"] for row in rows))}, parts.get("hewer", {})
        )
    if not Summary(rows).judged:
        raise HewerError(f"{folder.path} has no episode whose success was judged, so it cannot be ranked")
    settings = parts.get("config") or folder.manifest.config
    if not fingerprint and folder.kind == "compare":
        settings = Study.parse(settings).arms[condition].config.model_dump(mode="json")
    task = {key: value for key, value in settings["env"].items() if key not in OF_THE_AGENT and value is not None}
    if "definition" in settings:  # which is the same wherever its file is
        task["task"] = f"defined as {settings['definition']}"
    return Entry(name, rows, task, parts.get("hewer", {}))


def _entries_in(path: Path, name: str) -> list[Entry]:
    folder = EpisodeFolder.existing(path)
    if folder.kind not in ("eval", "compare"):
        raise HewerError(f"{path} holds a run of `hewer {folder.kind}`, which has no episodes to rank")
    conditions, instances = planned_episodes(folder)
    try:
        folder.check_whole(conditions * len(instances))
        by_condition: dict[str, list[Row]] = {}
        for row in iter_rows(folder.episodes_file):
            if not isinstance(row["success"], bool) or Instance.of(row) not in instances:
                raise HewerError(f"{folder.episodes_file} has a damaged row for seed {row['seed']}")
            by_condition.setdefault(row["condition"], []).append(row)
        if folder.kind == "eval":
            return [_entry(folder, name, rows) for rows in by_condition.values()]
        return [_entry(folder, f"{name}: {condition}", rows) for condition, rows in by_condition.items()]
    except (KeyError, TypeError) as error:
        raise HewerError(f"{folder.episodes_file} has a damaged row ({error!r:.80})") from None


def _short_name(folder: Path, folders: Sequence[Path]) -> str:
    """As much of the end of its path as tells it from the others."""
    length = 1
    while any(other != folder and other.parts[-length:] == folder.parts[-length:] for other in folders):
        length += 1
    return "/".join(folder.parts[-length:])


def _check_one_task(entries: Sequence[Entry]) -> None:
    first = entries[0]
    for entry in entries:
        if entry.task == first.task:
            continue
        if "suite" in first.task and "suite" in entry.task:
            which = f"{first.name} is of {first.task['suite']}, and {entry.name} is of {entry.task['suite']}"
            raise HewerError(f"scores from different versions of the suite cannot be compared: {which}")
        why = differences(first.task, entry.task)[0]
        if "suite" in first.task or "suite" in entry.task:
            why = "only one is a run of the suite"
        raise HewerError(f"{first.name} and {entry.name} played different tasks, so they cannot be compared: {why}")


def rank(paths: Sequence[Path]) -> Ranking:
    """Rank the agents of some finished runs or studies, which are all of the suite or all of one task.

    Raises:
        HewerError: If one is not such a run, or they are of different tasks or versions of the suite, or share no
            instance.
    """
    folders = {path.resolve(): path for path in paths}
    entries = []
    for folder, given in folders.items():
        entries += _entries_in(given, _short_name(folder, list(folders)))
    _check_one_task(entries)
    shared = set.intersection(*map(_instances, entries))
    if not shared:
        raise HewerError("these runs have no task and seed in common; give them the same --families, --levels, --seeds")
    kept = [replace(entry, rows=[row for row in entry.rows if _world(row) in shared]) for entry in entries]
    scored = sorted(((_score(entry), entry) for entry in kept), key=lambda pair: -pair[0]["score"])
    ranked = [entry for _, entry in scored]
    return Ranking(
        entries=ranked,
        scores=[score for score, _ in scored],
        leads=[_lead(entry, behind) for entry, behind in pairwise(ranked)],
        left_out=sum(len(entry.rows) for entry in entries) - sum(len(entry.rows) for entry in kept),
    )

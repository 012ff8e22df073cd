"""What a run's episodes add up to."""

import math
import re
import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from hewer.envs.env import SIMULATOR
from hewer.eval.achievements.scoring import crafter_score, table_of
from hewer.eval.instances import Instance
from hewer.eval.reports.wording import ending_in_words
from hewer.eval.score import score_of

_Z = statistics.NormalDist().inv_cdf(0.975)
_UNJUDGED = "nothing ({}); say what to check with --set 'env.items={{torch: 4}}', or write the task as data"
_TASK_FLAGS = ("acquired", "success_within_18000")


def wilson(successes: float, trials: int) -> tuple[float, float]:
    """The 95% Wilson score interval of a rate."""
    centre = (successes + _Z**2 / 2) / (trials + _Z**2)
    half = _Z * math.sqrt(successes * (trials - successes) / trials + _Z**2 / 4) / (trials + _Z**2)
    return max(centre - half, 0.0), min(centre + half, 1.0)


def rate_text(successes: int, trials: int) -> str:
    low, high = wilson(successes, trials)
    return f"{successes} of {trials} ({successes / trials:.0%}, 95% interval {low:.0%} to {high:.0%})"


def outage_rows(metrics: Mapping[str, float]) -> dict[str, str]:
    """A line for a summary, if calls to a model have failed."""
    if not metrics.get("model_faults"):
        return {}
    waited = metrics.get("outage_seconds", 0)
    return {"model's server": f"{metrics['model_faults']:,} calls failed, and {waited:,.0f} s were waited out"}


def cause_of(episode: Mapping[str, Any]) -> str:
    """Why an episode failed, without the numbers that would make each failure a kind of its own."""
    if episode.get("protected_removed"):
        return "protected block removed"
    return re.sub(r"-?\b\d+(\.\d+)?", "#", episode["stop_reason"])[:120]


def causes_in_words(episodes: Iterable[Mapping[str, Any]]) -> dict[str, str]:
    """A phrase for each cause of failure. It keeps the numbers, unless they differ from episode to episode."""
    reasons = defaultdict(set)
    for episode in episodes:
        cause = cause_of(episode)
        reasons[cause].add(cause if episode.get("protected_removed") else episode["stop_reason"][:120])
    general = {cause: re.sub(r"\(#(, #)+\)", "(…)", cause).replace("#", "N") for cause in reasons}
    return {cause: ending_in_words(said.pop() if len(said) == 1 else general[cause]) for cause, said in reasons.items()}


@dataclass(frozen=True)
class Summary:
    episodes: Sequence[Mapping[str, Any]]
    notes: Sequence[str] = ()
    """What else must be said of them, such as how many episodes were voided."""

    @property
    def successes(self) -> int:
        return sum(episode["success"] for episode in self.episodes)

    @property
    def labels(self) -> dict[str, str]:
        first = self.episodes[0]
        labels = {"task": first["suite"] if self.score else first["task"], "world": first.get("world", SIMULATOR)}
        if "setup" in first:
            labels["start"] = first["setup"]
        labels |= {key: str(first[key]) for key in ("planner", "controller", "observations")}
        labels["assists"] = ", ".join(map(str, first["assists"])) or "none"
        labels["clock"] = first.get("clock", "paused")
        # A generated task is judged differently in each world.
        readings = {episode["judged_as"] for episode in self.judged if "judged_as" in episode}
        if len(readings) == 1:
            labels["judged as"] = readings.pop()
        elif not self.judged:
            labels["judged as"] = _UNJUDGED.format(first.get("unread", "it cannot read this goal"))
        return labels

    @cached_property
    def judged(self) -> list[Mapping[str, Any]]:
        """The episodes that could be won: all but those whose goal could not be read, or held before they began."""
        return [episode for episode in self.episodes if episode.get("judged_as", True) is not None]

    @cached_property
    def score(self) -> dict[str, Any] | None:
        """What `score.json` holds, if these are episodes of the suite."""
        return score_of(self.episodes) if Instance.of(self.episodes[0]).task else None

    @property
    def rates(self) -> dict[str, str]:
        if not self.judged:
            return {"success": "not judged"}
        keys = ["success", *(key for key in _TASK_FLAGS if any(key in episode for episode in self.episodes))]
        rates = {key: rate_text(sum(bool(e.get(key)) for e in self.judged), len(self.judged)) for key in keys}
        if unjudged := len(self.episodes) - len(self.judged):
            rates["not judged"] = f"{unjudged} more, in which the goal held from the start"
        if self.score:
            rates["success"] = f"{self.successes} of {len(self.episodes)}"
            rates["score"] = "{:.1f} (95% interval {:.1f} to {:.1f})".format(
                self.score["score"], *self.score["interval"]
            )
        if all("achievements" in episode for episode in self.episodes):
            table = table_of([episode["achievements"] for episode in self.episodes])
            each = f"{table.sum(axis=1).mean():.1f} of {table.shape[1]} an episode"
            rates["achievements"] = f"{each}; score {crafter_score(table):.1f}"
        if fallbacks := sum(episode["metrics"].get("fallbacks", 0) for episode in self.episodes):
            alone = sum(e["success"] and not e["metrics"].get("fallbacks") for e in self.episodes)
            rates["without fallback"] = f"{rate_text(alone, len(self.judged))}; {fallbacks} decisions fell back"
        if limited := [episode for episode in self.episodes if episode.get("limits_met")]:
            rates["world's limits"] = (
                f"met in {len(limited)}, such as {Instance.of(limited[0])}: {limited[0]['limits_met']}"
            )
        totals = ("model_faults", "outage_seconds")
        return rates | outage_rows({key: sum(e["metrics"].get(key, 0) for e in self.episodes) for key in totals})

    @property
    def failures(self) -> dict[str, list[int | str]]:
        """The episodes that failed, by cause, commonest first. Each is a seed, or in the suite a task and a seed."""
        seeds: dict[str, list[int | str]] = {}
        for episode in self.judged:
            if not episode["success"]:
                instance = Instance.of(episode)
                seeds.setdefault(cause_of(episode), []).append(str(instance) if instance.task else instance.seed)
        return dict(sorted(seeds.items(), key=lambda entry: -len(entry[1])))

    @property
    def metrics(self) -> dict[str, tuple[float, float, float]]:
        """The lowest, median and highest of each number, over the episodes that were measured. Absent means 0."""
        rows = [
            {key: episode[key] for key in ("ticks", "reward", "protected_removed") if key in episode}
            | episode["metrics"]
            for episode in self.episodes
            if episode["metrics"]
        ]
        columns = {key: [row.get(key, 0) for row in rows] for key in dict.fromkeys(key for row in rows for key in row)}
        return {key: (min(values), statistics.median(values), max(values)) for key, values in columns.items()}

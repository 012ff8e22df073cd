"""What is read from each episode's line, and what a condition costs."""

import statistics
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from hewer.storage.jsonl import Row


def _metric(key: str) -> Callable[[Row], float]:
    return lambda row: row["metrics"].get(key, 0)


def _if_measured(key: str) -> Callable[[Row], float | None]:
    return lambda row: row["metrics"].get(key)


def task_seconds(row: Row) -> float:
    """How long someone would wait for the task. A failure costs the whole time limit, so dying early is not quick."""
    ticks = row["ticks"] if row["success"] else max(row["time_limit"] or 0, row["ticks"])
    return ticks / 20 + (row["metrics"].get("model_seconds", 0) if row["clock"] == "paused" else 0)


class Measure(NamedTuple):
    label: str
    group: str
    read: Callable[[Row], Any]
    how: str = "mean"
    """How a condition's episodes are summed up: rate, mean, median or total."""
    better: int = -1
    """1 if more is better."""

    def over(self, rows: Sequence[Row]) -> float | None:
        values = [value for row in rows if (value := self.read(row)) is not None]
        combine: Any = {"median": statistics.median, "total": sum}.get(self.how, statistics.fmean)
        return combine(values) if values else None


def _cadence(label: str, key: str) -> tuple[str, Measure]:
    return key, Measure(label, "Cadence", _if_measured(key), "median")


MEASURES: dict[str, Measure] = {
    "success": Measure("complete success", "Outcome", lambda row: row["success"], "rate", 1),
    "acquired": Measure("acquisition", "Outcome", lambda row: row.get("acquired", row["success"]), "rate", 1),
    "reward": Measure("reward", "Outcome", lambda row: row["reward"], better=1),
    "task_seconds": Measure("task time, s", "Time", task_seconds),
    "game_seconds": Measure("game time, s", "Time", lambda row: row["ticks"] / 20),
    "wall_seconds": Measure("wall time, s", "Time", _metric("wall_seconds")),
    **dict(
        [
            _cadence("observation age, ms", "observation_age_ms"),
            *(_cadence(f"observation to command p{n}, ms", f"latency_p{n}_ms") for n in (50, 99)),
            *(_cadence(f"feedback interval p{n}, ms", f"feedback_p{n}_ms") for n in (50, 95, 99)),
        ]
    ),
    "missed_deadlines": Measure("missed 50 ms deadlines", "Cadence", _metric("missed_deadlines")),
    "model_calls": Measure("model calls", "Calls and compute", _metric("model_calls")),
    "tokens_in": Measure("tokens in", "Calls and compute", _metric("tokens_in")),
    "tokens_out": Measure("tokens out", "Calls and compute", _metric("tokens_out")),
    "fallbacks": Measure("decisions that fell back", "Calls and compute", _metric("fallbacks"), "total"),
    "cpu_seconds": Measure("CPU time, s", "Calls and compute", _metric("cpu_seconds")),
    "gpu_seconds": Measure("GPU time, s", "Calls and compute", _metric("gpu_seconds")),
    "damage": Measure("damage", "Safety", _metric("damage")),
    "deaths": Measure("deaths", "Safety", lambda row: row["stop_reason"].startswith("death"), "total"),
    "stops": Measure(
        "stops", "Safety", lambda row: row["stop_reason"].startswith(("agent: safety", "agent: watchdog")), "total"
    ),
    "interventions": Measure("interventions", "Safety", _metric("interventions")),
}
ENDPOINTS = ("success", "acquired", "reward", "task_seconds", "damage")
"""Those that can be primary. Each is also reported as a paired difference."""


class Cost(NamedTuple):
    development: float
    supervision: float
    """The model's tokens, and interventions."""
    execution: float

    @property
    def total(self) -> float:
        return self.development + self.supervision + self.execution


def cost_of(rows: Sequence[Row], development_hours: float | None, rates: Any) -> Cost:
    """Of building a condition once, and running it for `rates.tasks` tasks."""

    def in_all(key: str) -> float:
        return rates.tasks * statistics.fmean(map(_metric(key), rows))

    tokens = (in_all("tokens_in") * (rates.input_tokens or 0) + in_all("tokens_out") * (rates.output_tokens or 0)) / 1e6
    priced = rates.input_tokens is not None or rates.output_tokens is not None
    return Cost(
        (development_hours or 0) * rates.development_hour,
        (tokens if priced else in_all("cost")) + in_all("interventions") * rates.intervention,
        (in_all("cpu_seconds") * rates.cpu_hour + in_all("gpu_seconds") * rates.gpu_hour) / 3600,
    )

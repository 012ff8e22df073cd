"""A run's results as typed records: `hewer.read_run`. It needs neither the simulator nor the code that made them."""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from hewer.core.errors import HewerError
from hewer.core.settings import explain
from hewer.eval.instances import Instance
from hewer.storage.jsonl import iter_rows
from hewer.storage.manifest import Manifest
from hewer.storage.run_dir import RunDir

R = TypeVar("R", bound=BaseModel)
_SUMMARIES = {"eval": "score.json", "explore": "summary.json", "team": "summary.json", "bench": "bench.json"}


class DecisionRecord(BaseModel):
    """An option that has ended, or a last decision to stop. The log's other keys are attributes too."""

    model_config = ConfigDict(extra="allow", frozen=True)

    seed: int
    """The world's seed."""
    condition: str = ""
    """The config's name, or the study's condition."""
    option: str
    """The option as text, such as `collect(log, 3)`."""
    request: dict[str, Any] = Field(default_factory=dict)
    """The option as a mapping."""
    status: str
    """`succeeded`, `failed`, `timed_out` or `interrupted`, by the agent's account; `ended` for a decision to stop."""
    reason: str = ""
    """Why it did not succeed."""
    source: str = "planner"
    """Who asked for it: `planner` or `safety`."""
    by: str | None = None
    """Whose choice it was, such as `model`, `rules` or `fallback: rules`."""
    start_tick: int | None = None
    ticks: int = 0
    verdict: bool | None = None
    """Whether the world bore out the option's claim, if it makes one."""


class EpisodeRecord(BaseModel):
    """One episode, as the world judged it. Its row's other keys are attributes too, such as `family`."""

    model_config = ConfigDict(extra="allow", frozen=True)

    seed: int
    """The world's seed."""
    condition: str
    """The config's name, or the study's condition."""
    task: str
    success: bool
    ticks: int
    reward: float
    stop_reason: str
    """Such as `success`, `time_limit`, `death: …` or `agent: …`."""
    inventory: dict[str, int]
    """What the player held at the end."""
    planner: str
    controller: str
    observations: str
    assists: list[str]
    """Any help that the agent had beyond its observations."""
    metrics: dict[str, int | float]
    fingerprint: str | None = None
    """The id of what made this result. Episodes with different ones must not be pooled."""
    traceback: str | None = None
    """Where the agent threw or hung."""
    decisions: list[DecisionRecord] = Field(default_factory=list, repr=False)


@dataclass(frozen=True)
class Run:
    """What a run's folder holds.

    Attributes:
        path: The folder.
        manifest: What made the results, what was voided or played again, and what was spent.
        episodes: Of an `eval` or a study, in order of seed. Other kinds of run have none.
        decisions: Every option of the run, episode by episode.
        summary: The score of the suite, or the figures of another kind of run, once it has finished.
    """

    path: Path
    manifest: Manifest
    episodes: list[EpisodeRecord]
    decisions: list[DecisionRecord]
    summary: dict[str, Any]

    @property
    def kind(self) -> str:
        """The command that wrote it: `eval`, `compare`, `explore`, `team`, `train` or `bench`."""
        return self.manifest.kind

    @property
    def config(self) -> dict[str, Any]:
        return self.manifest.config

    @property
    def conditions(self) -> dict[str, list[EpisodeRecord]]:
        """The episodes of each condition."""
        grouped: dict[str, list[EpisodeRecord]] = {}
        for episode in self.episodes:
            grouped.setdefault(episode.condition, []).append(episode)
        return grouped

    def table(self) -> list[dict[str, Any]]:
        """A flat row for each episode, with its metrics as columns, as `pandas.DataFrame` takes them."""
        rows = [episode.metrics | episode.model_dump(exclude={"decisions"}) for episode in self.episodes]
        return [{key: value for key, value in row.items() if not isinstance(value, dict)} for row in rows]

    def __repr__(self) -> str:
        return f"<{self.kind} run in {self.path}: {len(self.episodes):,} episodes, {len(self.decisions):,} decisions>"


def _record(kind: type[R], row: dict[str, Any], log: Path) -> R:
    try:
        return kind.model_validate(row)
    except ValidationError as errors:
        raise HewerError(f"{log} has a damaged row for seed {row['seed']}: {explain(errors)}") from None


def _summary(folder: RunDir) -> dict[str, Any]:
    if folder.kind not in _SUMMARIES or not (path := folder.path / _SUMMARIES[folder.kind]).exists():
        return folder.manifest.result or {}
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError):
        raise HewerError(f"{path} is damaged; run its command again to write it afresh") from None


def _episodes(folder: RunDir, decisions: list[DecisionRecord]) -> list[EpisodeRecord]:
    by_episode = defaultdict(list)
    for decision in decisions:
        by_episode[decision.condition, Instance.of(dict(decision))].append(decision)
    log = folder.path / "episodes.jsonl"
    current = {name: fingerprint.id for name, fingerprint in folder.manifest.fingerprints.items()}
    episodes = []
    for row in iter_rows(log):
        episode = _record(
            EpisodeRecord, row | {"decisions": by_episode[row.get("condition", ""), Instance.of(row)]}, log
        )
        if episode.fingerprint != current.get(episode.condition):
            raise HewerError(f"{log} has rows that another agent or task made; run its command again to replace them")
        episodes.append(episode)
    return sorted(episodes, key=lambda episode: (Instance.of(dict(episode)), episode.condition))


def read_run(path: str | Path) -> Run:
    """Load the results in a run's folder, of any kind and from any release. The run need not have finished.

    Args:
        path: The folder, as `--out` named it.

    Returns:
        Its episodes, its decisions and its manifest.

    Raises:
        HewerError: If the folder holds no run, or a damaged one.
    """
    folder = RunDir.existing(Path(path).expanduser())
    log = folder.path / "decisions.jsonl"
    decisions = [_record(DecisionRecord, row, log) for row in iter_rows(log)]
    episodes = _episodes(folder, decisions)
    if folder.kind in ("eval", "compare"):  # an episode that was cut short may have left its decisions behind
        decisions = [decision for episode in episodes for decision in episode.decisions]
    return Run(folder.path, folder.manifest, episodes, decisions, _summary(folder))

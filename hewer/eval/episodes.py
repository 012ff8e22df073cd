"""Plays episodes into a folder, for `eval` and `compare` alike: their rows, their voids and what they spend."""

import math
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from hewer.core.errors import SetupError
from hewer.core.provenance import Provenance
from hewer.eval.config import RunBudget
from hewer.eval.episode_folder import EpisodeFolder, Key, PreparedCondition
from hewer.eval.fingerprints.fingerprint import add_file_access
from hewer.eval.runner import EpisodeRunner
from hewer.eval.workers.local import EpisodeJob, PlayedEpisode
from hewer.storage import files
from hewer.storage.manifest import Void

Progress = Callable[[str, int, int], None]
"""Hears a stage's name, its steps done and its steps in all."""


def tell_stderr(line: str) -> None:
    print(f"hewer: {line}", file=sys.stderr, flush=True)


def prepare_condition(runner: EpisodeRunner, **more_labels: Any) -> PreparedCondition:
    agent = runner.new_agent()
    paid = Provenance.of_all((agent.planner, agent.controller)).paid
    labels = runner.describe() | {"timeout": runner.config.timeout} | more_labels
    return PreparedCondition(runner.config, labels, runner.fingerprint(), paid)


class Allowances:
    """Shares what is left of a run's budget among the episodes under way, so that together they cannot pass it."""

    def __init__(self, budget: RunBudget, folder: EpisodeFolder, workers: int) -> None:
        self._limits = budget.model_dump(exclude_none=True)
        self._folder = folder
        self._workers = workers
        self._out: dict[Key, dict[str, float]] = {}

    def grant(self, job: EpisodeJob) -> dict[str, float]:
        """What an episode that is about to begin may spend."""
        key = job.config.name, job.instance
        self._out.pop(key, None)  # if its worker was lost
        free = max(self._workers - len(self._out), 1)
        share = {}
        for name, limit in self._limits.items():
            promised = sum(allowance[name] for allowance in self._out.values())
            left = max(limit - self._folder.manifest.spent.get(name, 0) - promised, 0)
            share[name] = left / free if name == "cost" else math.ceil(left / free)
        self._out[key] = share
        return share

    def settle(self, job: EpisodeJob, spent: Mapping[str, float]) -> None:
        self._out.pop((job.config.name, job.instance), None)
        total = Counter(self._folder.manifest.spent)
        total.update(spent)
        self._folder.manifest.spent = {name: round(amount, 6) for name, amount in total.items() if amount}


def record_episodes(
    folder: EpisodeFolder,
    conditions: Mapping[str, PreparedCondition],
    answers: Iterable[tuple[EpisodeJob, PlayedEpisode]],
    allowances: Allowances,
) -> Iterator[None]:
    """Write each episode as it ends, and yield once it is on the disk.

    Raises:
        SetupError: After a fault of the setup that playing again at once would not mend. Its episode is void.
    """
    stop = None
    for job, played in answers:
        name = job.config.name
        condition = conditions[name]
        before = folder.manifest.model_dump_json()
        allowances.settle(job, played.spent)
        fault = played.fault
        try:
            add_file_access(condition.fingerprint, played.read, played.written)
        except SetupError as error:
            fault = error
        if fault:
            folder.manifest.voided.append(
                Void(condition=name, seed=job.instance.seed, task=job.instance.task, cause=str(fault))
            )
        if folder.manifest.model_dump_json() != before:
            folder.save()
        if fault:
            if fault is not played.fault or not played.again:
                advice = f"{job.instance} is void, and the run goes on if repeated with --out {folder.path}"
                stop = stop or SetupError(f"{fault}; {advice}")
            if stop and fault is not played.fault:
                raise stop  # the workers know of no fault, and would go on
            continue
        assert played.result is not None
        if played.recording:
            live = condition.labels["backend"] != "sim"
            path = folder.video_file(job.instance) if live else folder.replay_file(job.instance, name)
            with files.atomic(path) as partial:
                partial.write_bytes(played.recording)
        own = {"fingerprint": condition.fingerprint.id, **job.labels}
        folder.add(job.instance, played.result, condition.labels | own)
        yield
    if stop:
        raise stop

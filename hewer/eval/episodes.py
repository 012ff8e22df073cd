"""Plays episodes into a folder, for `eval` and `compare` alike: their rows, their voids and what they spend."""

import math
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

from hewer.core.errors import SetupError
from hewer.core.provenance import Provenance
from hewer.eval.config import EpisodesConfig, RunBudget
from hewer.eval.episode_folder import EpisodeFolder, Key, PreparedCondition
from hewer.eval.fingerprints.fingerprint import add_file_access
from hewer.eval.reports.watcher import Watcher
from hewer.eval.runner import EpisodeRunner
from hewer.eval.workers.local import EpisodeJob, PlayedEpisode
from hewer.eval.workers.pool import run_here, run_jobs
from hewer.eval.workers.sharing import batch_size, can_batch, process_count
from hewer.llm.traffic import Traffic
from hewer.storage import files
from hewer.storage.manifest import Void

Progress = Callable[[str, int, int], None]
"""Hears a stage's name, its steps done and its steps in all."""
Meter = Callable[[Mapping[str, float]], None]
"""Hears the `calls`, `tokens` and `cost` of the whole run so far, from any thread."""
_METER_SECONDS = 0.5


def tell_stderr(line: str) -> None:
    print(f"hewer: {line}", file=sys.stderr, flush=True)


def prepare_condition(runner: EpisodeRunner, **more_labels: Any) -> PreparedCondition:
    agent = runner.new_agent()
    paid = Provenance.of_all((agent.planner, agent.controller)).paid
    labels = runner.describe() | {"timeout": runner.config.timeout} | more_labels
    return PreparedCondition(runner.config, labels, runner.fingerprint(), paid, can_batch(runner, agent))


class Allowances:
    """Shares what is left of a run's budget among the episodes under way, so that together they cannot pass it."""

    def __init__(self, budget: RunBudget, folder: EpisodeFolder, workers: int, traffic: Traffic) -> None:
        self._traffic = traffic
        self._lock = threading.Lock()
        self._limits = budget.model_dump(exclude_none=True)
        self._folder = folder
        self._workers = workers
        self._out: dict[Key, dict[str, float]] = {}

    def grant(self, job: EpisodeJob) -> dict[str, float]:
        """What an episode that is about to begin may spend."""
        if job.batch > 1:  # it calls no model, and must not hold back a share from those that do
            return {}
        key = job.key
        if key in self._out:  # its worker was lost
            self.settle(key)
            self._folder.save()
        free = max(self._workers - len(self._out), 1)
        share = {}
        for name, limit in self._limits.items():
            promised = sum(allowance[name] for allowance in self._out.values())
            left = max(limit - self._folder.manifest.spent.get(name, 0) - promised, 0)
            share[name] = left / free if name == "cost" else math.ceil(left / free)
        self._out[key] = share
        return share

    def settle(self, key: Key) -> None:
        """Add what an episode has spent to the run's total. A call that was under way counts at its most."""
        with self._lock:
            self._out.pop(key, None)
            total = Counter(self._folder.manifest.spent)
            total.update(self._traffic.close_account(key))
            rounded = {name: round(amount, 6) for name, amount in total.items()}
            self._folder.manifest.spent = {name: amount for name, amount in rounded.items() if amount}

    def settle_unfinished(self) -> None:
        """The same for every episode that a stop has cut short."""
        if self._out:
            for key in list(self._out):
                self.settle(key)
            self._folder.save()

    def spent(self) -> Mapping[str, float]:
        """By the whole run, with the episodes under way."""
        with self._lock:
            total = Counter(self._folder.manifest.spent)
            for amounts in self._traffic.spending().values():
                total.update(amounts)
        return total


@contextmanager
def _metered(allowances: Allowances, meter: Meter) -> Iterator[None]:
    ended = threading.Event()

    def keep_up() -> None:
        while not ended.wait(_METER_SECONDS):
            meter(allowances.spent())

    thread = threading.Thread(target=keep_up, daemon=True, name="hewer-meter")
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def play_episodes(
    run: EpisodesConfig,
    folder: EpisodeFolder,
    conditions: Mapping[str, PreparedCondition],
    jobs: Iterable[EpisodeJob],
    done: int,
    progress: Progress,
    meter: Meter,
    watcher: Watcher | None = None,
) -> None:
    """Play some jobs as a config says, and write each episode as it ends.

    Args:
        run: The config of the run or the study.
        folder: Its folder, which is held.
        conditions: By name.
        jobs: The episodes that the folder lacks.
        done: How many it has.
        progress: Hears of each episode.
        meter: Hears what has been spent.
        watcher: With one, episodes are played in this process, one at a time and in real time.

    Raises:
        SetupError: After a fault of the setup that playing again at once would not mend. Its episode is void.
    """
    total = len(conditions) * len(run.instances)
    progress("episodes", done, total)
    if done >= total:
        return
    here = watcher is not None or run.debug
    workers = 1 if here else min(run.workers, total - done)
    traffic = Traffic(run.rate_limit.requests, run.rate_limit.tokens)
    allowances = Allowances(run.budget, folder, workers, traffic)
    if here:
        answers = run_here(jobs, allowances.grant, traffic, watcher)
    else:
        sizes = {name: batch_size(run, condition, total - done) for name, condition in conditions.items()}
        jobs = (replace(job, batch=sizes[job.config.name]) for job in jobs)
        answers = run_jobs(jobs, workers, run.ray, allowances.grant, traffic, process_count(run))
    try:
        with _metered(allowances, meter), closing(answers):
            for finished, _ in enumerate(_record_episodes(folder, conditions, answers, allowances), done + 1):
                meter(allowances.spent())
                progress("episodes", finished, total)
    finally:
        allowances.settle_unfinished()


def _record_episodes(
    folder: EpisodeFolder,
    conditions: Mapping[str, PreparedCondition],
    answers: Iterable[tuple[EpisodeJob, PlayedEpisode]],
    allowances: Allowances,
) -> Iterator[None]:
    """Write each episode as it ends, and yield once it is on the disk."""
    stop = None
    for job, played in answers:
        name = job.config.name
        condition = conditions[name]
        before = folder.manifest.model_dump_json()
        allowances.settle(job.key)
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

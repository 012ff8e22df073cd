"""What plays episodes in a worker, and what a pool asks of its workers."""

import gc
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol

from hewer.config.imports import Registration, adopt, user_registrations
from hewer.core.errors import HewerError, SetupError
from hewer.eval.config import Config
from hewer.eval.fingerprints.file_access import FileAccess
from hewer.eval.fingerprints.fingerprint import differences
from hewer.eval.instances import Instance
from hewer.eval.reports.watcher import Watcher
from hewer.eval.runner import EpisodeRunner, Result
from hewer.llm.budget import limited_to
from hewer.llm.traffic import Traffic, joined_to
from hewer.runtime import stopwatch, turns


class Lost(Exception):
    """A worker has died. The message says how."""


@dataclass(frozen=True)
class EpisodeJob:
    """An episode to be played."""

    config: Config
    instance: Instance
    expected: dict[str, Any] | None = None
    """The parts of the run's fingerprint, which the worker's agent must match."""
    keep_more: bool = False
    """Whether to keep snapshots in the replay, or on a real game to film it."""
    labels: Mapping[str, Any] = field(default_factory=dict)
    """More keys for its row."""
    shared: bool = False
    """Whether it may share a process with other episodes."""
    registrations: Sequence[Registration] = field(default_factory=user_registrations)
    batch: int = 1
    """How many episodes like it may be one worker, in a process of their own. It then takes the place of `shared`."""

    @property
    def key(self) -> tuple[str, Instance]:
        return self.config.name, self.instance


@dataclass
class PlayedEpisode:
    """What came of a job: a result, or else a fault of the setup."""

    result: Result | None = None
    recording: bytes | None = None
    fault: SetupError | None = None
    again: bool = False
    """Whether the episode that this fault spoiled is already being played again."""
    read: Mapping[str, str] = field(default_factory=dict)
    """The files that the user's code has read, with their digests."""
    written: Sequence[str] = ()


class Worker:
    """It writes nothing that lasts, so it needs no disk in common with the run.

    Args:
        traffic: The run's.
        access: What the user's code has opened, by condition. The workers of one process have it in common.
    """

    def __init__(self, traffic: Traffic | None = None, access: dict[str, FileAccess] | None = None) -> None:
        self._traffic = traffic or Traffic()
        self.runners: dict[str, EpisodeRunner] = {}
        self._access = {} if access is None else access
        self._lost_before: tuple[stopwatch.Account | None, float] = None, 0.0

    def call(self, method: str, *arguments: Any) -> Any:
        try:
            return getattr(self, method)(*arguments)
        except HewerError as error:
            return error

    def load(self, job: EpisodeJob) -> None:
        name = job.config.name
        with self._access.setdefault(name, FileAccess()).watching():
            self.runners[name] = EpisodeRunner(job.config)

    def prepare(self, job: EpisodeJob) -> None:
        """Load a job's env and agent in a worker's process, and check that they are the run's."""
        name = job.config.name
        adopt(job.registrations)
        self.load(job)
        if job.expected and (found := differences(job.expected, self.runners[name].fingerprint().parts)):
            raise SetupError(
                f"a worker's agent is not this run's ({found[0]}); if it has been edited since the run began, "
                "run the command again, and on a cluster install the same code everywhere"
            )
        gc.collect()
        if turns.current() and gc.get_freeze_count():
            return  # other episodes are under way, and their agents must not be kept for good
        gc.freeze()  # what is loaded by now stays, so the sweep after each episode need not look at it

    def play(self, job: EpisodeJob, allowance: Mapping[str, float], watcher: Watcher | None = None) -> PlayedEpisode:
        name = job.config.name
        access = self._access.setdefault(name, FileAccess())
        played = PlayedEpisode()
        if sharer := turns.current():
            sharer.uses_generators = job.expected is None or bool(job.expected["code"])  # Hewer's own code does not
        else:
            self.count_excuses(None)
        report = partial(self._traffic.note_spending, job.key)
        with access.watching(), joined_to(self._traffic), limited_to(allowance, report):
            try:
                played.result, played.recording = self.runners[name].play(
                    job.instance, job.keep_more, watcher, job.expected
                )
            except SetupError as fault:
                played.fault = fault
        played.read = access.read()
        played.written = sorted(access.written)
        # An agent is few objects with large maps, and Python, which counts objects, would let hundreds pile up.
        gc.collect()
        return played

    def count_excuses(self, account: stopwatch.Account | None) -> None:
        """Start `excused_seconds` afresh, for an episode of a shared process or else for the process."""
        self._lost_before = account, stopwatch.lost(account)

    def excused_seconds(self) -> float:
        """What the setup has taken from the present episode."""
        account, before = self._lost_before
        return stopwatch.lost(account) - before


class Workers(Protocol):
    """Each worker is a `Worker`, which answers one call at a time."""

    def start(self, shared: bool) -> Any: ...

    def start_batch(self, size: int) -> list[Any]:
        """Some workers that have a process to themselves."""

    def alive(self, worker: Any) -> bool: ...

    def has_the_turn(self, worker: Any) -> bool | None:
        """Whether it is the one that computes in its process, or was when that ended. None if no worker is."""

    def send(self, worker: Any, *call: Any) -> None: ...

    def answered(self, workers: Sequence[Any]) -> list[Any]:
        """Those that have answered or died. It waits a second at most."""

    def receive(self, worker: Any) -> Any:
        """Raises `Lost` if it has died."""

    def excused_seconds(self, worker: Any) -> float:
        """What the setup has taken from its present episode, as far as it can still say."""

    def stop(self, worker: Any) -> None:
        """End its process, and so any worker that shares it."""

    def close(self) -> None: ...

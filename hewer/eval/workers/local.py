"""What plays episodes in a worker, and workers that are processes of this machine."""

import gc
import math
import multiprocessing
import os
import signal
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from multiprocessing.connection import Connection, wait
from typing import Any, Protocol

import psutil

from hewer.config.imports import Registration, adopt, user_registrations
from hewer.core.errors import HewerError, SetupError
from hewer.eval.config import Config
from hewer.eval.fingerprints.file_access import FileAccess
from hewer.eval.fingerprints.fingerprint import differences
from hewer.eval.instances import Instance
from hewer.eval.reports.watcher import Watcher
from hewer.eval.runner import EpisodeRunner, Result
from hewer.llm.budget import limited_to
from hewer.runtime import stopwatch
from hewer.runtime.device import cpu_count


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
    registrations: Sequence[Registration] = field(default_factory=user_registrations)


@dataclass
class PlayedEpisode:
    """What came of a job: a result, or else a fault of the setup."""

    result: Result | None = None
    recording: bytes | None = None
    fault: SetupError | None = None
    again: bool = False
    """Whether the episode that this fault spoiled is already being played again."""
    spent: Mapping[str, float] = field(default_factory=dict)
    read: Mapping[str, str] = field(default_factory=dict)
    """The files that the user's code has read, with their digests."""
    written: Sequence[str] = ()


class Worker:
    """It writes nothing that lasts, so it needs no disk in common with the run."""

    def __init__(self) -> None:
        self.runners: dict[str, EpisodeRunner] = {}
        self._access: dict[str, FileAccess] = {}
        self._lost_before = 0.0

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
        """Load a job's env and agent in a process of its own, and check that they are the run's."""
        name = job.config.name
        adopt(job.registrations)
        self.load(job)
        if job.expected and (found := differences(job.expected, self.runners[name].fingerprint().parts)):
            raise SetupError(
                f"a worker's agent is not this run's ({found[0]}); if it has been edited since the run began, "
                "run the command again, and on a cluster install the same code everywhere"
            )
        gc.collect()
        gc.freeze()  # what is loaded by now stays, so the sweep after each episode need not look at it

    def play(self, job: EpisodeJob, allowance: Mapping[str, float], watcher: Watcher | None = None) -> PlayedEpisode:
        name = job.config.name
        access = self._access.setdefault(name, FileAccess())
        played = PlayedEpisode()
        self._lost_before = stopwatch.lost()
        with access.watching(), limited_to(allowance) as spending:
            try:
                played.result, played.recording = self.runners[name].play(
                    job.instance, job.keep_more, watcher, job.expected
                )
            except SetupError as fault:
                played.fault = fault
        played.spent = dict(spending.spent)
        played.read = access.read()
        played.written = sorted(access.written)
        # An agent is few objects with large maps, and Python, which counts objects, would let hundreds pile up.
        gc.collect()
        return played

    def excused_seconds(self) -> float:
        """What the setup has taken from the present episode."""
        return stopwatch.lost() - self._lost_before


class Workers(Protocol):
    """Each worker is a `Worker`, which answers one call at a time."""

    def start(self) -> Any: ...

    def send(self, worker: Any, *call: Any) -> None: ...

    def answered(self, workers: Sequence[Any]) -> list[Any]:
        """Those that have answered or died. It waits a second at most."""

    def receive(self, worker: Any) -> Any:
        """Raises `Lost` if it has died."""

    def excused_seconds(self, worker: Any) -> float:
        """What the setup has taken from its present episode, as far as it can still say."""

    def stop(self, worker: Any) -> None: ...

    def close(self) -> None: ...


def _keep_in_touch(worker: Worker, excused: Any) -> None:
    """Let the parent see the time that is excused, and end with the parent."""
    parent: Any = multiprocessing.parent_process()
    while parent.is_alive():
        excused.value = worker.excused_seconds()
        parent.join(0.25)
    os._exit(1)


def _serve(pipe: Connection, excused: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
    worker = Worker()
    threading.Thread(target=_keep_in_touch, args=(worker, excused), daemon=True).start()
    while True:
        pipe.send(worker.call(*pipe.recv()))


@dataclass(eq=False)
class _Process:
    process: Any
    pipe: Connection
    excused: Any


class Processes:
    def __init__(self, count: int) -> None:
        # PyTorch and BLAS would otherwise take every core in every worker.
        self._threads = str(max(cpu_count() // count, 1))

    def start(self) -> Any:
        context, given = multiprocessing.get_context("spawn"), "OMP_NUM_THREADS" in os.environ
        pipe, far_end = context.Pipe()
        excused = context.RawValue("d")
        process = context.Process(target=_serve, args=(far_end, excused), daemon=True)
        os.environ.setdefault("OMP_NUM_THREADS", self._threads)
        try:
            process.start()
        finally:
            if not given:
                del os.environ["OMP_NUM_THREADS"]
        far_end.close()
        return _Process(process, pipe, excused)

    def send(self, worker: Any, *call: Any) -> None:
        try:
            worker.pipe.send(call)
        except OSError:
            worker.process.kill()  # and `receive` reports it

    def answered(self, workers: Sequence[Any]) -> list[Any]:
        ready = wait([worker.pipe for worker in workers], timeout=1)
        return [worker for worker in workers if worker.pipe in ready]

    def receive(self, worker: Any) -> Any:
        try:
            return worker.pipe.recv()
        except (EOFError, OSError):
            worker.process.join()
            raise Lost(f"the process ended with code {worker.process.exitcode}") from None

    def excused_seconds(self, worker: Any) -> float:
        # A worker that alone is suspended cannot speak for itself until it is woken.
        suspended = psutil.Process(worker.process.pid).status() == psutil.STATUS_STOPPED
        return math.inf if suspended else worker.excused.value

    def stop(self, worker: Any) -> None:
        worker.process.kill()
        worker.process.join()
        worker.pipe.close()

    def close(self) -> None:
        pass

"""Shares episodes among workers. One that dies costs nothing, and one that hangs costs only its own result."""

import math
import time
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from hewer.core import files
from hewer.core.errors import HewerError
from hewer.eval.cluster import Actors
from hewer.eval.config import Config
from hewer.eval.folder import versions
from hewer.eval.hosts import Lost, Processes, Workers
from hewer.eval.runner import Result

Job = tuple[int, Path | None]
"""A seed, and where to save its replay."""
GRACE = 20.0
"""Seconds past its timeout after which an episode that has not stopped by itself is killed."""
TRIES = 3
"""An episode whose worker dies this many times has killed it, and counts as a crash."""


class Assignment(NamedTuple):
    config: Config
    seed: int
    replay: Path | None = None
    snapshot: bytes | None = None


@dataclass
class _Seat:
    worker: Any
    task: Assignment
    tries: int = 0
    playing: bool = False
    deadline: float = math.inf
    prepared: set[int] = field(default_factory=set)


class _Pool:
    def __init__(self, workers: Workers, count: int, tasks: Iterable[Assignment]) -> None:
        self.workers, self._count, self._tasks = workers, count, iter(tasks)
        self.seats: list[_Seat] = []
        self._again: deque[tuple[Assignment, int]] = deque()

    def _next(self) -> tuple[Assignment, int] | None:
        return self._again.popleft() if self._again else (task, 0) if (task := next(self._tasks, None)) else None

    def fill(self) -> None:
        while len(self.seats) < self._count and (found := self._next()):
            self.seats.append(_Seat(self.workers.start(), *found))
            self._send(self.seats[-1])

    def _send(self, seat: _Seat) -> None:
        task, key = seat.task, id(seat.task.config)
        seat.playing = key in seat.prepared
        # Loading and compiling are not the episode's time.
        seat.deadline = time.monotonic() + task.config.timeout + GRACE if seat.playing else math.inf
        if seat.playing:
            self.workers.send(seat.worker, "play", key, task.seed, task.snapshot, task.replay is not None)
        else:
            self.workers.send(seat.worker, "prepare", key, task.config, versions()["source"])
            seat.prepared.add(key)

    def dismiss(self, seat: _Seat) -> None:
        self.workers.stop(seat.worker)
        self.seats = [other for other in self.seats if other is not seat]

    def collect(self, seat: _Seat) -> Result | None:
        """Take a worker's answer and give it more to do. Returns its episode's result, if that is now known."""
        task, tries = seat.task, seat.tries
        try:
            answer = self.workers.receive(seat.worker)
        except Lost as cause:
            self.dismiss(seat)
            if tries + 1 < TRIES:
                self._again.append((task, tries + 1))
                return None
            if not seat.playing:
                advice = "a script must call this under a `__main__` guard"
                raise HewerError(f"a worker could not start ({cause}); {advice}") from None
            return Result(task.seed, stop_reason=f"crash: {cause}")
        if isinstance(answer, HewerError):
            raise answer
        if not seat.playing:
            self._send(seat)
            return None
        if found := self._next():
            seat.task, seat.tries = found
            self._send(seat)
        else:
            self.dismiss(seat)
        result, replay = answer
        if task.replay and replay:
            with files.atomic(task.replay) as partial:
                partial.write_bytes(replay)
        result.metrics |= {"workers_lost": tries} if tries else {}
        return result


def run_assignments(
    tasks: Iterable[Assignment], count: int, ray: str | None = None
) -> Iterator[tuple[Assignment, Result]]:
    """One result for each task, as each finishes. Tasks are taken only as workers come free."""
    pool = _Pool(Actors(ray, count) if ray else Processes(count), count, tasks)
    try:
        pool.fill()
        while pool.seats:
            asked = time.monotonic()
            answered = pool.workers.answered([seat.worker for seat in pool.seats])
            for seat in list(pool.seats):
                task, result = seat.task, None
                if any(seat.worker is worker for worker in answered):
                    result = pool.collect(seat)
                elif asked > seat.deadline:
                    pool.dismiss(seat)
                    result = Result(task.seed, stop_reason="timeout")
                if result:
                    yield task, result
            pool.fill()
    finally:
        for seat in pool.seats:
            pool.dismiss(seat)
        pool.workers.close()


def run_jobs(config: Config, jobs: Iterable[Job]) -> Iterator[Result]:
    """One result for each job, as each finishes."""
    tasks = (Assignment(config, *job) for job in jobs)
    yield from (result for _, result in run_assignments(tasks, config.workers, config.ray))

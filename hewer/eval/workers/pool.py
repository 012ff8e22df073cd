"""Shares episodes among workers. One that dies costs nothing, and one that hangs costs only its own result."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from hewer.core.errors import HewerError
from hewer.envs.backends.base import backend_name
from hewer.eval.reports.watcher import Watcher
from hewer.eval.runner import Disturbed, EpisodeRunner, Result
from hewer.eval.workers.local import EpisodeJob, Lost, PlayedEpisode, Processes, Worker, Workers
from hewer.eval.workers.ray import Actors
from hewer.runtime import stopwatch

GRACE = 20.0
"""Seconds past its timeout after which an episode that has not stopped by itself is killed."""
TRIES = 3
"""An episode whose worker dies this many times has killed it, and counts as a crash."""
Grant = Callable[[EpisodeJob], Mapping[str, float]]
"""Gives what an episode may spend on models."""


@dataclass(eq=False)
class _Job:
    assignment: EpisodeJob
    deaths: int = 0
    disturbances: int = 0

    def note(self, played: PlayedEpisode) -> None:
        """Decide whether a void episode is worth playing again at once."""
        if isinstance(played.fault, Disturbed):
            self.disturbances += 1
            played.again = self.disturbances < TRIES


@dataclass(eq=False)
class _Seat:
    worker: Any
    job: _Job
    playing: bool = False
    deadline: float = math.inf
    warned: bool = False
    """Whether it was already overdue when last looked at."""
    prepared: set[str] = field(default_factory=set)


class _Pool:
    def __init__(self, workers: Workers, count: int, assignments: Iterable[EpisodeJob], grant: Grant) -> None:
        self.workers = workers
        self.seats: list[_Seat] = []
        self._count = count
        self._jobs = map(_Job, assignments)
        self._grant = grant
        self._again: deque[_Job] = deque()
        self._closing = False

    def _next(self) -> _Job | None:
        if self._closing:
            return None
        return self._again.popleft() if self._again else next(self._jobs, None)

    def fill(self) -> None:
        while len(self.seats) < self._count and (job := self._next()):
            self.seats.append(_Seat(self.workers.start(), job))
            self._send(self.seats[-1])

    def _send(self, seat: _Seat) -> None:
        assignment = seat.job.assignment
        seat.playing = assignment.config.name in seat.prepared
        seat.deadline = math.inf  # loading and compiling are not the episode's time
        if seat.playing:
            # A real game may take many minutes to launch, and its backend has deadlines of its own.
            if backend_name(getattr(assignment.config.env, "backend", "sim")) == "sim":
                seat.deadline = stopwatch.now() + assignment.config.timeout + GRACE
            self.workers.send(seat.worker, "play", assignment, self._grant(assignment))
        else:
            seat.prepared.add(assignment.config.name)
            self.workers.send(seat.worker, "prepare", assignment)

    def dismiss(self, seat: _Seat) -> None:
        self.workers.stop(seat.worker)
        self.seats.remove(seat)

    def hung(self, seat: _Seat) -> bool:
        """It must be seen overdue twice running, since a worker that has just been woken has yet to say so."""
        late = stopwatch.now() - seat.deadline
        before, seat.warned = seat.warned, late > 0 and late > self.workers.excused_seconds(seat.worker)
        return before and seat.warned

    def collect(self, seat: _Seat) -> PlayedEpisode | None:
        """Take a worker's answer. Returns what came of its episode, if that is now known."""
        job = seat.job
        try:
            answer = self.workers.receive(seat.worker)
        except Lost as cause:
            self.dismiss(seat)
            job.deaths += 1
            if job.deaths < TRIES:
                self._again.append(job)
                return None
            if not seat.playing:
                advice = "a script must call this under a `__main__` guard"
                raise HewerError(f"a worker could not start ({cause}); {advice}") from None
            return PlayedEpisode(Result(job.assignment.seed, stop_reason=f"crash: {cause}"))
        if isinstance(answer, HewerError):
            raise answer
        if not seat.playing:
            self._send(seat)
            return None
        job.note(answer)
        if answer.again:
            self._again.append(job)
        elif answer.fault:
            self._closing = True  # the episodes under way may have been paid for, so they are let finish
        if answer.result and job.deaths:
            answer.result.metrics["workers_lost"] = job.deaths
        return answer

    def reassign(self, seat: _Seat) -> None:
        if job := self._next():
            seat.job = job
            self._send(seat)
        else:
            self.dismiss(seat)


def run_assignments(
    assignments: Iterable[EpisodeJob], count: int, ray: str | None = None, grant: Grant = lambda _: {}
) -> Iterator[tuple[EpisodeJob, PlayedEpisode]]:
    """What comes of each assignment, as each finishes. They are taken only as workers come free.

    After a fault of the setup that lasts, no more are begun.
    """
    pool = _Pool(Actors(ray, count) if ray else Processes(count), count, assignments, grant)
    try:
        pool.fill()
        while pool.seats:
            answered = pool.workers.answered([seat.worker for seat in pool.seats])
            # Those that have not answered come first, before the time that the caller takes over a result.
            for seat in [seat for seat in pool.seats if seat.worker not in answered and pool.hung(seat)]:
                pool.dismiss(seat)
                yield seat.job.assignment, PlayedEpisode(Result(seat.job.assignment.seed, stop_reason="timeout"))
            for seat in [seat for seat in pool.seats if seat.worker in answered]:
                if played := pool.collect(seat):
                    yield seat.job.assignment, played
                    if seat in pool.seats:
                        pool.reassign(seat)
            pool.fill()
    finally:
        for seat in list(pool.seats):
            pool.dismiss(seat)
        pool.workers.close()


def run_here(
    trial: EpisodeRunner, assignments: Iterable[EpisodeJob], grant: Grant, watcher: Watcher | None = None
) -> Iterator[tuple[EpisodeJob, PlayedEpisode]]:
    """The same, in this process and one at a time."""
    host = Worker()
    host.trials[trial.config.name] = trial
    for job in map(_Job, assignments):
        again = True
        while again:
            played = host.play(job.assignment, grant(job.assignment), watcher)
            job.note(played)
            again = played.again
            yield job.assignment, played
        if played.fault:
            return

"""Shares episodes among workers. One that dies costs nothing, and one that hangs costs only its own result."""

import math
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from hewer.core.errors import HewerError
from hewer.envs.backends.base import backend_name
from hewer.eval.reports.watcher import Watcher
from hewer.eval.runner import Disturbed, Result
from hewer.eval.workers.local import EpisodeJob, Lost, PlayedEpisode, Worker, Workers
from hewer.eval.workers.processes import Processes
from hewer.eval.workers.ray import Actors
from hewer.llm.traffic import Traffic
from hewer.runtime import stopwatch

GRACE = 20.0
"""Seconds past its timeout after which an episode that has not stopped by itself is killed."""
TRIES = 3
"""An episode whose worker dies this many times has killed it, and counts as a crash."""
Grant = Callable[[EpisodeJob], Mapping[str, float]]
"""Gives what an episode may spend on models."""


@dataclass(eq=False)
class _Attempt:
    job: EpisodeJob
    deaths: int = 0
    disturbances: int = 0
    suspect: bool = False
    """Whether it may have killed a shared process, and so is to have one of its own."""

    @property
    def shared(self) -> bool:
        return self.job.shared and self.job.batch == 1 and not self.suspect

    @property
    def batch(self) -> int:
        return 1 if self.suspect else self.job.batch

    def note(self, played: PlayedEpisode) -> None:
        """Decide whether a void episode is worth playing again at once."""
        if isinstance(played.fault, Disturbed):
            self.disturbances += 1
            played.again = self.disturbances < TRIES


@dataclass(eq=False)
class _Seat:
    worker: Any
    attempt: _Attempt
    shared: bool
    batch: int
    bench: object
    """The seats of one batch have this in common, and together count as one worker."""
    playing: bool = False
    deadline: float = math.inf
    warned: bool = False
    """Whether it was already overdue when last looked at."""
    prepared: set[str] = field(default_factory=set)


class _Pool:
    def __init__(self, workers: Workers, count: int, jobs: Iterable[EpisodeJob], grant: Grant) -> None:
        self.workers = workers
        self.seats: list[_Seat] = []
        self.idle: list[_Seat] = []
        """Those that had no episode of their kind to go on with."""
        self._count = count
        self._attempts = map(_Attempt, jobs)
        self._grant = grant
        self._again: deque[_Attempt] = deque()
        self._closing = False

    def _next(self) -> _Attempt | None:
        if self._closing:
            return None
        return self._again.popleft() if self._again else next(self._attempts, None)

    def fill(self) -> None:
        while self._benches_in_use() < self._count or self._beside_others():
            if (attempt := self._next()) is None:
                self._retire_idle()
                return
            if (seat := self._seat_for(attempt)) is None:
                self._again.appendleft(attempt)
                return
            self.idle.remove(seat)
            self.seats.append(seat)
            seat.attempt = attempt
            self._send(seat)

    def _benches_in_use(self) -> int:
        return len({seat.bench for seat in self.seats})

    def _beside_others(self) -> list[_Seat]:
        """The idle seats of batches that are under way, with those of the emptiest first."""
        taken = Counter(seat.bench for seat in self.seats)
        return sorted((seat for seat in self.idle if taken[seat.bench]), key=lambda seat: taken[seat.bench])

    def _retire_idle(self) -> None:
        """Nothing is left to begin, so idle processes can give their memory back."""
        in_use = {seat.bench for seat in self.seats}
        for seat in [seat for seat in self.idle if not seat.shared and seat.bench not in in_use]:
            self.dismiss(seat)

    def _seat_for(self, attempt: _Attempt) -> _Seat | None:
        """An idle seat, or None if it must wait. Every worker is put to use before any batch is made larger."""
        spare_worker = self._benches_in_use() < self._count
        beside = self._beside_others()
        for seat in [seat for seat in self.idle if seat not in beside] if spare_worker else beside:
            if (seat.shared, seat.batch) != (attempt.shared, attempt.batch):
                continue
            if self.workers.alive(seat.worker):
                return seat
            self.dismiss(seat)
        if not spare_worker:
            return None
        workers = self.workers.start_batch(attempt.batch) if attempt.batch > 1 else [self.workers.start(attempt.shared)]
        bench = object()
        seats = [_Seat(worker, attempt, attempt.shared, attempt.batch, bench) for worker in workers]
        self.idle += seats
        return seats[0]

    def _send(self, seat: _Seat) -> None:
        job = seat.attempt.job
        seat.playing = job.config.name in seat.prepared
        seat.deadline = math.inf  # loading and compiling are not the episode's time
        if seat.playing:
            # A real game may take many minutes to launch, and its backend has deadlines of its own.
            if backend_name(job.config.env.extras.get("backend", "sim")) == "sim":
                seat.deadline = stopwatch.now() + job.config.timeout + GRACE
            self.workers.send(seat.worker, "play", job, self._grant(job))
        else:
            seat.prepared.add(job.config.name)
            self.workers.send(seat.worker, "prepare", job)

    def dismiss(self, seat: _Seat) -> None:
        self.workers.stop(seat.worker)
        (self.seats if seat in self.seats else self.idle).remove(seat)

    def hung(self, seat: _Seat) -> bool:
        """It must be seen overdue twice running, since a worker that has just been woken has yet to say so."""
        late = stopwatch.now() - seat.deadline
        if self.workers.has_the_turn(seat.worker) is False:
            late = 0  # it may be held up by one that hangs, and be unable to say so
        before, seat.warned = seat.warned, late > 0 and late > self.workers.excused_seconds(seat.worker)
        return before and seat.warned

    def collect(self, seat: _Seat) -> PlayedEpisode | None:
        """Take a worker's answer. Returns what came of its episode, if that is now known."""
        attempt = seat.attempt
        try:
            answer = self.workers.receive(seat.worker)
        except Lost as cause:
            had_the_turn = self.workers.has_the_turn(seat.worker)
            self.dismiss(seat)
            if had_the_turn is not False:
                attempt.deaths += 1
                attempt.suspect = bool(had_the_turn) or attempt.deaths == TRIES - 1
            if attempt.deaths < TRIES:
                self._again.append(attempt)
                return None
            if not seat.playing:
                advice = "a script must call this under a `__main__` guard"
                raise HewerError(f"a worker could not start ({cause}); {advice}") from None
            return PlayedEpisode(Result(attempt.job.instance.seed, stop_reason=f"crash: {cause}"))
        if isinstance(answer, HewerError):
            raise answer
        if not seat.playing:
            self._send(seat)
            return None
        attempt.note(answer)
        if answer.again:
            self._again.append(attempt)
        elif answer.fault:
            self._closing = True  # the episodes under way may have been paid for, so they are let finish
        if answer.result and attempt.deaths:
            answer.result.metrics["workers_lost"] = attempt.deaths
        return answer

    def vacate(self, seat: _Seat) -> None:
        self.seats.remove(seat)
        self.idle.append(seat)
        self.fill()


def run_jobs(
    jobs: Iterable[EpisodeJob],
    count: int,
    ray: str | None = None,
    grant: Grant = lambda _: {},
    traffic: Traffic | None = None,
    processes: int = 1,
) -> Generator[tuple[EpisodeJob, PlayedEpisode], None, None]:
    """What comes of each job, as each finishes. They are taken only as workers come free.

    After a fault of the setup that lasts, no more are begun. Jobs that may share are spread over `processes`.
    A batch of jobs counts as one of the `count` workers.
    """
    traffic = traffic or Traffic()
    pool = _Pool(Actors(ray, count, traffic) if ray else Processes(count, processes, traffic), count, jobs, grant)
    try:
        pool.fill()
        while pool.seats:
            answered = pool.workers.answered([seat.worker for seat in pool.seats])
            # Those that have not answered come first, before the time that the caller takes over a result.
            for seat in [seat for seat in pool.seats if seat.worker not in answered and pool.hung(seat)]:
                pool.dismiss(seat)
                yield seat.attempt.job, PlayedEpisode(Result(seat.attempt.job.instance.seed, stop_reason="timeout"))
            for seat in [seat for seat in pool.seats if seat.worker in answered]:
                if played := pool.collect(seat):
                    yield seat.attempt.job, played
                    if seat in pool.seats:
                        pool.vacate(seat)
            pool.fill()
    finally:
        for seat in [*pool.seats, *pool.idle]:
            pool.dismiss(seat)
        pool.workers.close()


def run_here(
    jobs: Iterable[EpisodeJob], grant: Grant, traffic: Traffic, watcher: Watcher | None = None
) -> Generator[tuple[EpisodeJob, PlayedEpisode], None, None]:
    """The same, in this process and one at a time."""
    worker = Worker(traffic)
    for attempt in map(_Attempt, jobs):
        if attempt.job.config.name not in worker.runners:
            worker.load(attempt.job)
        again = True
        while again:
            played = worker.play(attempt.job, grant(attempt.job), watcher)
            attempt.note(played)
            again = played.again
            yield attempt.job, played
        if played.fault:
            return

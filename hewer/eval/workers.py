"""Runs episodes in other processes, so that one which hangs or dies costs only its own result."""

import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from multiprocessing.connection import Connection, wait
from pathlib import Path

from hewer.core.errors import HewerError, SetupError
from hewer.eval.config import Config
from hewer.eval.runner import Result, Trial

Job = tuple[int, Path | None]
"""A seed, and where to save its replay."""
GRACE = 20.0
"""Seconds past its timeout after which an episode that has not stopped by itself is killed."""
_READY = "ready"


def _exit_with_parent() -> None:
    multiprocessing.parent_process().join()  # type: ignore[union-attr]
    os._exit(1)


def _serve(config: Config, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if config.workers > 1:
        # PyTorch would otherwise take every core in every worker.
        os.environ.setdefault("OMP_NUM_THREADS", str(max((os.cpu_count() or 1) // config.workers, 1)))
    try:
        trial = Trial(config)
        pipe.send(_READY)
        while True:
            pipe.send(trial.run(*pipe.recv()))
    except SetupError as error:
        pipe.send(error)


class _Worker:
    def __init__(self, config: Config) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, far_end = context.Pipe()
        self.process = context.Process(target=_serve, args=(config, far_end), daemon=True)
        self.process.start()
        far_end.close()
        self.seed: int | None = None
        self.deadline = float("inf")

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()

    def collect(self) -> Result | None:
        """The result of its episode, or None if it has only just started. Stops the process if that is lost."""
        reason = "timeout"
        if self.pipe.poll():
            try:
                message = self.pipe.recv()
                if isinstance(message, SetupError):
                    raise message
                return None if message == _READY else message
            except (EOFError, OSError):
                self.process.join()
                reason = f"crash: the process ended with code {self.process.exitcode}"
        self.stop()
        if self.seed is None:
            raise HewerError("a worker process could not start; a script must call this under a `__main__` guard")
        return Result(self.seed, stop_reason=reason)


def run_jobs(config: Config, jobs: Iterable[Job]) -> Iterator[Result]:
    """One result for each job, as each finishes."""
    todo = deque(jobs)
    workers = [_Worker(config) for _ in range(min(config.workers, len(todo)))]
    try:
        while workers:
            answered = wait([worker.pipe for worker in workers], timeout=1)
            for worker in [w for w in workers if w.pipe in answered or time.monotonic() > w.deadline]:
                result = worker.collect()
                if todo and not worker.pipe.closed:
                    job = todo.popleft()
                    worker.seed, worker.deadline = job[0], time.monotonic() + config.timeout + GRACE
                    worker.pipe.send(job)
                else:
                    worker.stop()
                    workers.remove(worker)
                    workers += [_Worker(config)] if todo else []
                if result:
                    yield result
    finally:
        for worker in workers:
            worker.stop()

"""What plays episodes in a worker, and workers that are processes of this machine."""

import gc
import multiprocessing
import os
import signal
import tempfile
import threading
from collections.abc import Sequence
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, Protocol

from hewer.core.errors import HewerError, SetupError
from hewer.eval.config import Config
from hewer.eval.folder import versions
from hewer.eval.runner import Result, Trial


class Lost(Exception):
    """A worker has died. The message says how."""


class Host:
    """It writes nothing that lasts, so it needs no disk in common with the run."""

    def __init__(self) -> None:
        self._trials: dict[int, Trial] = {}

    def call(self, method: str, *arguments: Any) -> Any:
        try:
            return getattr(self, method)(*arguments)
        except HewerError as error:
            return error

    def prepare(self, key: int, config: Config, source: str) -> None:
        if versions()["source"] != source:
            raise SetupError("a worker has other code or weights than this run; install the same Hewer everywhere")
        self._trials[key] = Trial(config)
        gc.collect()
        gc.freeze()  # what is loaded by now stays, so the sweep after each episode need not look at it

    def play(self, key: int, seed: int, snapshot: bytes | None, record: bool) -> tuple[Result, bytes | None]:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "episode.mp4")  # or a replay, whose name is no matter
            result = self._trials[key].run(seed, path if record else None, snapshot)
            # An agent is few objects with large maps, and Python, which counts objects, would let hundreds pile up.
            gc.collect()
            return result, path.read_bytes() if path.exists() else None


class Workers(Protocol):
    """Each worker is a `Host`, which answers one call at a time."""

    def start(self) -> Any: ...

    def send(self, worker: Any, *call: Any) -> None: ...

    def answered(self, workers: Sequence[Any]) -> list[Any]:
        """Those that have answered or died. It waits a second at most."""

    def receive(self, worker: Any) -> Any:
        """Raises `Lost` if it has died."""

    def stop(self, worker: Any) -> None: ...

    def close(self) -> None: ...


def _exit_with_parent() -> None:
    multiprocessing.parent_process().join()  # type: ignore[union-attr]
    os._exit(1)


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    host = Host()
    while True:
        pipe.send(host.call(*pipe.recv()))


class Processes:
    def __init__(self, count: int) -> None:
        # PyTorch and BLAS would otherwise take every core in every worker.
        self._threads = str(max((os.cpu_count() or 1) // count, 1))

    def start(self) -> Any:
        context, given = multiprocessing.get_context("spawn"), "OMP_NUM_THREADS" in os.environ
        pipe, far_end = context.Pipe()
        process = context.Process(target=_serve, args=(far_end,), daemon=True)
        os.environ.setdefault("OMP_NUM_THREADS", self._threads)
        try:
            process.start()
        finally:
            if not given:
                del os.environ["OMP_NUM_THREADS"]
        far_end.close()
        return process, pipe

    def send(self, worker: Any, *call: Any) -> None:
        try:
            worker[1].send(call)
        except OSError:
            worker[0].kill()  # and `receive` reports it

    def answered(self, workers: Sequence[Any]) -> list[Any]:
        ready = wait([pipe for _, pipe in workers], timeout=1)
        return [worker for worker in workers if worker[1] in ready]

    def receive(self, worker: Any) -> Any:
        process, pipe = worker
        try:
            return pipe.recv()
        except (EOFError, OSError):
            process.join()
            raise Lost(f"the process ended with code {process.exitcode}") from None

    def stop(self, worker: Any) -> None:
        process, pipe = worker
        process.kill()
        process.join()
        pipe.close()

    def close(self) -> None:
        pass

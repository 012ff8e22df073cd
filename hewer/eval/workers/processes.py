"""Workers on this machine: each is a process, or a thread of a process that it shares."""

import math
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from multiprocessing.reduction import ForkingPickler
from typing import Any, NamedTuple

import psutil

from hewer.eval.fingerprints.file_access import FileAccess
from hewer.eval.workers.link import RemoteTraffic, answer_calls
from hewer.eval.workers.local import Lost, Worker
from hewer.llm.traffic import Traffic
from hewer.runtime.device import cpu_count
from hewer.runtime.turns import Sharer, Turns

_NOBODY = -1
_SWITCH_SECONDS = 0.0005
"""How soon a thread with a reply to read gets the GIL. Python's 5 ms, for each read, would show in latencies."""


class _Signals(NamedTuple):
    """Shared memory, which the parent can read even when the process is stuck or dead."""

    excused: Any
    turn: Any


def _keep_in_touch(workers: Sequence[Worker], signals: _Signals) -> None:
    """Let the parent see the time that is excused, and end with the parent."""
    parent: Any = multiprocessing.parent_process()
    while parent.is_alive():
        signals.excused[:] = [worker.excused_seconds() for worker in workers]
        parent.join(0.25)
    os._exit(1)


@contextmanager
def _ending_the_process() -> Iterator[None]:
    """What would end a worker's own process ends a shared one too, and not only the thread."""
    try:
        yield
    except SystemExit as stop:
        os._exit(stop.code if isinstance(stop.code, int) else 1)
    except BaseException:
        traceback.print_exc()
        os._exit(1)


def _serve_in_turns(worker: Worker, pipe: Connection, turns: Turns, place: int) -> None:
    with _ending_the_process(), suppress(EOFError):  # the parent has gone
        while True:
            call = pipe.recv_bytes()
            sharer = Sharer(turns, place)
            worker.count_excuses(sharer.account)
            # It must end within its turn, for the parent to see whose doing that was.
            with sharer.playing(), _ending_the_process():
                answer = worker.call(*ForkingPickler.loads(call))  # which may import the user's code
            pipe.send(answer)


def _serve(pipes: Sequence[Connection], link: Connection, signals: _Signals, shared: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
    traffic: Any = RemoteTraffic(link.send, link.recv)
    access: dict[str, FileAccess] = {}
    workers = [Worker(traffic, access) for _ in pipes]
    if not shared:
        threading.Thread(target=_keep_in_touch, args=(workers, signals), daemon=True).start()
        while True:
            pipes[0].send(workers[0].call(*pipes[0].recv()))
    sys.setswitchinterval(_SWITCH_SECONDS)
    turns = Turns(lambda place: setattr(signals.turn, "value", place))
    for place, (worker, pipe) in enumerate(zip(workers, pipes, strict=True)):
        threading.Thread(target=_serve_in_turns, args=(worker, pipe, turns, place), daemon=True).start()
    _keep_in_touch(workers, signals)


@dataclass(eq=False)
class _Host:
    process: Any
    pipes: list[Connection]
    signals: _Signals
    link: threading.Thread
    taken: int = 0


@dataclass(eq=False)
class _Place:
    host: _Host
    number: int

    @property
    def pipe(self) -> Connection:
        return self.host.pipes[self.number]


class Processes:
    """Starts and stops the workers of one run.

    Args:
        count: The most workers at once.
        sharing: How many processes hold those that share.
        traffic: The run's.
    """

    def __init__(self, count: int, sharing: int, traffic: Traffic) -> None:
        # PyTorch and BLAS would otherwise take every core in every worker.
        self._threads = str(max(cpu_count() // count, 1))
        self._sharing = sharing
        self._places = math.ceil(count / sharing)
        self._traffic = traffic
        self._shared: list[_Host] = []

    def start(self, shared: bool) -> Any:
        if not shared:
            return _Place(self._spawn(1, False), 0)
        self._shared = [host for host in self._shared if host.process.is_alive()]
        roomy = [host for host in self._shared if host.taken < self._places]
        if len(self._shared) < self._sharing or not roomy:
            roomy = [self._spawn(self._places, True)]
            self._shared += roomy
        host = min(roomy, key=lambda one: one.taken)
        host.taken += 1
        return _Place(host, host.taken - 1)

    def start_batch(self, size: int) -> list[Any]:
        host = self._spawn(size, True)
        return [_Place(host, number) for number in range(size)]

    def _spawn(self, places: int, shared: bool) -> _Host:
        context, given = multiprocessing.get_context("spawn"), "OMP_NUM_THREADS" in os.environ
        pipes, far_ends = zip(*(context.Pipe() for _ in range(places)), strict=True)
        link, far_link = context.Pipe()
        signals = _Signals(context.RawArray("d", len(pipes)), context.RawValue("i", _NOBODY if shared else 0))
        process = context.Process(target=_serve, args=(far_ends, far_link, signals, shared), daemon=True)
        os.environ.setdefault("OMP_NUM_THREADS", self._threads)
        try:
            process.start()
        finally:
            if not given:
                del os.environ["OMP_NUM_THREADS"]
        for far_end in (*far_ends, far_link):
            far_end.close()
        return _Host(
            process, list(pipes), signals, answer_calls(self._traffic, link.send, link.recv, EOFError, OSError)
        )

    def alive(self, worker: Any) -> bool:
        return worker.host.process.is_alive()

    def has_the_turn(self, worker: Any) -> bool | None:
        turn = worker.host.signals.turn.value
        return None if turn == _NOBODY else turn == worker.number

    def send(self, worker: Any, *call: Any) -> None:
        try:
            worker.pipe.send(call)
        except OSError:
            worker.host.process.kill()  # and `receive` reports it

    def answered(self, workers: Sequence[Any]) -> list[Any]:
        ready = wait([worker.pipe for worker in workers], timeout=1)
        return [worker for worker in workers if worker.pipe in ready]

    def receive(self, worker: Any) -> Any:
        try:
            return worker.pipe.recv()
        except (EOFError, OSError):
            worker.host.process.join()
            raise Lost(f"the process ended with code {worker.host.process.exitcode}") from None

    def excused_seconds(self, worker: Any) -> float:
        try:
            # A worker that alone is suspended cannot speak for itself until it is woken.
            suspended = psutil.Process(worker.host.process.pid).status() == psutil.STATUS_STOPPED
        except psutil.NoSuchProcess:
            return math.inf  # and `receive` reports it
        return math.inf if suspended else worker.host.signals.excused[worker.number]

    def stop(self, worker: Any) -> None:
        host = worker.host
        if host.process.is_alive():
            host.process.kill()
            host.process.join()
            host.signals.turn.value = worker.number  # the others were not the cause
        host.link.join(1)  # so that the last word of what was spent has been heard
        worker.pipe.close()

    def close(self) -> None:
        pass

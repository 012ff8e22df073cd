"""Actors: the objects that play for a learner, in processes of their own where there are cores for that."""

import copy
import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any

import psutil
import torch

from hewer.core.errors import HewerError
from hewer.runtime.device import cpu_count

_hosted: dict[int, Any] = {}
"""In an actor's process, its actors by number."""


def _set_up_a_process() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the learner's to answer
    os.environ["HEWER_DEVICE"] = "cpu"  # many processes would only queue for one GPU
    torch.set_num_threads(1)
    threading.Thread(target=_end_with_the_learner, daemon=True).start()


def _end_with_the_learner() -> None:
    learner: Any = multiprocessing.parent_process()
    learner.join()
    os._exit(1)


def _call(number: int, message: bytes) -> Any:
    make, method, arguments = pickle.loads(message)
    if number not in _hosted:
        _hosted[number] = make(number)
    return getattr(_hosted[number], method)(*arguments)


class Actors:
    """Each actor keeps its own worlds and draws its own chances, so what it plays does not depend on where it runs.

    Args:
        make: Makes an actor from its number. An actor has a method `close`.
        count: How many. A single one, or all on a single core, run in this process.
    """

    def __init__(self, make: Callable[[int], Any], count: int) -> None:
        self._make = make
        self._count = count
        processes = min(count, cpu_count())
        self._own = [make(number) for number in range(count)] if processes == 1 else []
        context = multiprocessing.get_context("spawn")
        self._pools = (
            [] if self._own else [ProcessPoolExecutor(1, context, _set_up_a_process) for _ in range(processes)]
        )
        self._pids = [pool.submit(os.getpid) for pool in self._pools]

    def start(self, method: str, *arguments: Any) -> Callable[[], list[Any]]:
        """Have every actor call a method, and return a function that waits for their results."""
        if self._own:
            return lambda: [getattr(actor, method)(*arguments) for actor in self._own]
        portable = [copy.deepcopy(one).cpu() if isinstance(one, torch.nn.Module) else one for one in arguments]
        message = pickle.dumps((self._make, method, portable))  # a pool's own pickler would share tensors' memory
        calls = [self._pools[number % len(self._pools)].submit(_call, number, message) for number in range(self._count)]

        def results() -> list[Any]:
            try:
                return [call.result() for call in calls]
            except BrokenProcessPool:
                raise HewerError("an actor's process was killed, perhaps for want of memory; run it again") from None

        return results

    def close(self) -> None:
        """Stop them, whatever they are doing."""
        for actor in self._own:
            actor.close()
        for pool, pid in zip(self._pools, self._pids, strict=True):
            if pid.exception() is None and psutil.pid_exists(pid.result()):
                psutil.Process(pid.result()).kill()
            pool.shutdown(cancel_futures=True)

"""Workers that are Ray actors."""

import os
import queue
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from hewer.core.errors import HewerError
from hewer.eval.workers.link import RemoteTraffic, answer_calls
from hewer.eval.workers.local import Lost, Worker
from hewer.llm.traffic import Traffic
from hewer.runtime.extras import needing_extra

_PRIVATE = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
"""Ray's names for "listen on loopback only" and "send no statistics"."""
_NO_PROBES = {"http_proxy": "unusable://none", "no_proxy": "none"}
"""Even then Ray asks the clouds' metadata addresses where it is. With this proxy it cannot open a socket to ask."""


def _set_environment(values: Mapping[str, str | None]) -> None:
    for name, value in values.items():
        os.environ.pop(name, None)
        os.environ.update({} if value is None else {name: value})


class _Actor(Worker):
    def __init__(self, environment: Mapping[str, str | None], path: Sequence[str]) -> None:
        self._calls: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._answers: queue.SimpleQueue[Any] = queue.SimpleQueue()
        traffic: Any = RemoteTraffic(self._calls.put, self._answers.get)
        super().__init__(traffic)
        _set_environment(environment)
        sys.path += [folder for folder in path if folder not in sys.path]

    def next_call(self) -> Any:
        """An actor cannot call the run's process, so that asks what it wants."""
        return self._calls.get()

    def take_answer(self, answer: Any) -> None:
        self._answers.put(answer)


class Actors:
    """`address` is `local` for an instance of its own, or else a running cluster's, as `ray.init` takes it."""

    def __init__(self, address: str, count: int, traffic: Traffic) -> None:
        self._traffic = traffic
        local = address.lower() == "local"
        self._before = {name: os.environ.get(name) for name in (_PRIVATE | _NO_PROBES if local else ())}
        try:
            _set_environment(_PRIVATE | _NO_PROBES if local else {})
            with needing_extra("ray"):
                import ray
            self._ray, self._own = ray, not ray.is_initialized()
            if self._own:
                own = {"num_cpus": count, "include_dashboard": False, "object_store_memory": 2**27} if local else {}
                ray.init("local" if local else address, logging_level="error", log_to_driver=True, **own)  # type: ignore[arg-type]
        except (ConnectionError, RuntimeError) as error:
            raise HewerError(f"cannot use Ray at {address!r:.60}: {str(error).splitlines()[0]}") from None
        finally:
            _set_environment(self._before)
        self._kind: Any = ray.remote(num_cpus=1)(_Actor)
        self._calls: dict[Any, Any] = {}
        self._links: dict[Any, Any] = {}

    def start(self, shared: bool) -> Any:
        # One thread plays, and the others answer `excused_seconds`, `next_call` and `take_answer`.
        actor = self._kind.options(max_concurrency=4).remote(self._before, sys.path)
        self._links[actor] = answer_calls(
            self._traffic,
            actor.take_answer.remote,
            lambda: self._ray.get(actor.next_call.remote()),
            self._ray.exceptions.RayError,
        )
        return actor

    def start_batch(self, size: int) -> list[Any]:
        return [self.start(False)]  # an actor plays one episode at a time

    def alive(self, worker: Any) -> bool:
        return True  # if it is not, `receive` reports it

    def has_the_turn(self, worker: Any) -> bool | None:
        return True

    def send(self, worker: Any, *call: Any) -> None:
        self._calls[worker] = worker.call.remote(*call)

    def answered(self, workers: Sequence[Any]) -> list[Any]:
        calls = [self._calls[worker] for worker in workers]
        self._ray.wait(calls, timeout=1)
        ready = set(self._ray.wait(calls, num_returns=len(calls), timeout=0)[0])
        return [worker for worker in workers if self._calls[worker] in ready]

    def receive(self, worker: Any) -> Any:
        try:
            return self._ray.get(self._calls.pop(worker))
        except self._ray.exceptions.RayError as error:
            raise Lost(f"the worker was lost ({type(error).__name__})") from None

    def excused_seconds(self, worker: Any) -> float:
        try:
            return self._ray.get(worker.excused_seconds.remote(), timeout=10)
        except self._ray.exceptions.RayError:
            return 0.0

    def stop(self, worker: Any) -> None:
        self._calls.pop(worker, None)
        self._ray.kill(worker)
        self._links.pop(worker).join(10)  # Ray must not be shut down while a thread waits on it

    def close(self) -> None:
        if self._own:
            self._ray.shutdown()

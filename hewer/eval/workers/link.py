"""Lets a worker call the run's `Traffic`, which lives in another process."""

import itertools
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from hewer.llm.traffic import Traffic

Send = Callable[[Any], object]
Receive = Callable[[], Any]


class RemoteTraffic:
    """Has the methods of a `Traffic`. Any thread may call them."""

    def __init__(self, send: Send, receive: Receive) -> None:
        self._send = send
        self._receive = receive
        self._lock = threading.Lock()
        self._numbers = itertools.count()

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return partial(self._call, method)

    def _call(self, method: str, *arguments: Any) -> Any:
        with self._lock:
            number = next(self._numbers)
            self._send((number, method, arguments))
            while (answer := self._receive())[0] != number:
                pass  # a watchdog interrupted the call that this answers
            return answer[1]


def answer_calls(traffic: Traffic, send: Send, receive: Receive, *endings: type[Exception]) -> threading.Thread:
    """Answer one worker's calls on a thread, until one of the `endings` says that it has gone."""

    def serve() -> None:
        with suppress(*endings):
            while True:
                number, method, arguments = receive()
                send((number, getattr(traffic, method)(*arguments)))

    thread = threading.Thread(target=serve, daemon=True, name="hewer-traffic")
    thread.start()
    return thread

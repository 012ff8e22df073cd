"""One model for the whole team, behind a priority queue."""

import statistics
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from hewer.llm.consulting import Consultant, NoAnswer
from hewer.llm.model import Reply, Request

KINDS = {"damage": (0, 40), "hostile": (1, 60), "chat": (4, 600), "strategic": (5, None), "critic": (6, 400)}
KINDS |= {"repair": (7, None)}
"""Each kind's priority, the lowest first, and the ticks after which a request or its answer is stale."""
AGEING = 100
"""Ticks of waiting that are worth one step of priority, so that nobody starves."""


@dataclass
class Ticket:
    bot: str
    kind: str
    compose: Callable[[], Request | None]
    """Called when its turn comes, so that the prompt is fresh."""
    deliver: Callable[[Reply | None, dict[str, Any]], None]
    """Given the reply, or None if the call failed, and the record of the call."""
    tick: int


class Desk:
    """Call `serve` once a tick. Only the model's call leaves the control thread, and only if `threaded`."""

    def __init__(self, consultant: Consultant, threaded: bool) -> None:
        self.consultant = consultant
        self._thread = ThreadPoolExecutor(1, "hewer-model") if threaded else None
        self._waiting: dict[tuple[str, str], Ticket] = {}
        self._serving: tuple[Ticket, Future[Reply | None]] | None = None
        self.counts: Counter[str] = Counter()
        self._latencies: deque[float] = deque(maxlen=200)

    def post(self, ticket: Ticket) -> None:
        """It takes the place, and the turn, of any that the same bot has waiting of its kind."""
        if earlier := self._waiting.get((ticket.bot, ticket.kind)):
            self.counts["dropped"] += 1
            ticket.tick = earlier.tick if KINDS[ticket.kind][1] is None else ticket.tick
        self._waiting[ticket.bot, ticket.kind] = ticket

    def pending(self, bot: str, kind: str) -> bool:
        return (bot, kind) in self._waiting or bool(self._serving and self._key(self._serving[0]) == (bot, kind))

    @staticmethod
    def _key(ticket: Ticket) -> tuple[str, str]:
        return ticket.bot, ticket.kind

    def _stale(self, ticket: Ticket, tick: int) -> bool:
        life = KINDS[ticket.kind][1]
        stale = life is not None and tick - ticket.tick > life
        self.counts["dropped"] += stale
        return stale

    def _call(self, request: Request) -> Reply | None:
        self.consultant.begin()
        try:
            return self.consultant.consult(lambda _: request, lambda reply: reply)
        except NoAnswer:
            return None

    def serve(self, tick: int) -> None:
        while self._waiting and not self._serving:
            ticket = min(self._waiting.values(), key=lambda one: KINDS[one.kind][0] - (tick - one.tick) / AGEING)
            del self._waiting[self._key(ticket)]
            if not self._stale(ticket, tick) and (request := ticket.compose()):
                answer: Future[Reply | None] = self._thread.submit(self._call, request) if self._thread else Future()
                if not self._thread:
                    answer.set_result(self._call(request))
                self._serving = ticket, answer
        if self._serving and self._serving[1].done():
            (ticket, answer), self._serving = self._serving, None
            reply, record = answer.result(), dict(self.consultant.record)
            self.counts[ticket.kind] += 1
            self._latencies.append(record["latency"])
            if not self._stale(ticket, tick):
                ticket.deliver(reply, record)

    def status(self) -> dict[str, Any]:
        median = round(statistics.median(self._latencies or [0]), 2)
        return {"name": self.consultant.model.name, "latency": median, "queue": len(self._waiting), **self.counts}

    def close(self) -> None:
        if self._thread:
            self._thread.shutdown(wait=False, cancel_futures=True)

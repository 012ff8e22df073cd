"""One model for the whole team, behind a priority queue."""

import statistics
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

from hewer.llm.client import LLMClient, NoAnswer
from hewer.llm.model import Reply, Request, Unanswerable
from hewer.llm.notices import notice

KINDS = {"damage": (0, 40), "hostile": (1, 60), "chat": (4, 600), "strategic": (5, None), "critic": (6, 400)}
KINDS |= {"repair": (7, None)}
"""Each kind's priority, the lowest first, and the ticks after which a request or its answer is stale."""
AGEING = 100
"""Ticks of waiting that are worth one step of priority, so that nobody starves."""
_DISPENSABLE = ("chat", "critic", "repair")
"""The kinds that a team can go on without, if the server refuses one."""
_LONG_OUTAGE = 5.0


@dataclass
class Ticket:
    bot: str
    kind: str
    compose: Callable[[], Request | None]
    """Called when its turn comes, so that the prompt is fresh."""
    deliver: Callable[[Reply | None, dict[str, Any]], None]
    """Given the reply, or None if there is none to use, and the record of the call."""
    tick: int


class LLMQueue:
    """Call `serve` once a tick. Only the model's call leaves the control thread, and only if `threaded`."""

    def __init__(self, client: LLMClient, threaded: bool) -> None:
        self.client = client
        self._thread = ThreadPoolExecutor(1, "hewer-model") if threaded else None
        self._waiting: dict[tuple[str, str], Ticket] = {}
        self._serving: tuple[Ticket, Future[Reply | None]] | None = None
        self.counts: Counter[str] = Counter()
        self._latencies: deque[float] = deque(maxlen=200)
        self._lost_before = 0.0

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

    def _call(self, request: Request, kind: str) -> Reply | None:
        client = self.client
        if client.limit_is_fixed:
            limit = min(client.max_tokens, request.max_tokens) if client.model.takes_phrases else client.max_tokens
            request = replace(request, max_tokens=limit)
        brief = replace(request, messages=request.briefly or request.messages)
        client.begin()
        full, self._lost_before = client.full, client.waiter.seconds
        try:
            return client.ask(lambda in_full: request if in_full else brief, lambda reply: reply)
        except NoAnswer:
            return None
        except Unanswerable as refusal:
            if kind not in _DISPENSABLE:
                raise
            client.full = full
            client.counts["refused_prompts"] += 1
            notice(f"a {kind} request goes unanswered: {refusal}")
            return None

    def serve(self, tick: int) -> None:
        while self._waiting and not self._serving:
            ticket = min(self._waiting.values(), key=lambda one: KINDS[one.kind][0] - (tick - one.tick) / AGEING)
            del self._waiting[self._key(ticket)]
            if not self._stale(ticket, tick) and (request := ticket.compose()):
                answer: Future[Reply | None] = Future()
                if self._thread:
                    answer = self._thread.submit(self._call, request, ticket.kind)
                else:
                    answer.set_result(self._call(request, ticket.kind))
                self._serving = ticket, answer
        if self._serving and self._serving[1].done():
            (ticket, answer), self._serving = self._serving, None
            reply, record = answer.result(), dict(self.client.record)
            if any("text" in entry for entry in record["replies"]):
                self.counts[ticket.kind] += 1
                self._latencies.append(record["latency"])
            if self._thread and self.client.waiter.seconds - self._lost_before > _LONG_OUTAGE:
                self.counts["dropped"] += 1  # the world has moved on since its prompt was written
            elif not self._stale(ticket, tick):
                ticket.deliver(reply, record)

    def status(self) -> dict[str, Any]:
        median = round(statistics.median(self._latencies or [0]), 2)
        health = {"failing": self.failing, "faults": self.client.waiter.faults}
        health |= {"refused": self.client.counts["refused_prompts"]}
        status = {"name": self.client.model.name, "latency": median, "queue": len(self._waiting)}
        return status | health | self.counts

    @property
    def failing(self) -> str:
        """The fault that is being waited out, if there is one."""
        return self.client.waiter.failing

    def close(self) -> None:
        self.client.waiter.cancelled = True
        if self._thread:
            self._thread.shutdown(wait=False, cancel_futures=True)

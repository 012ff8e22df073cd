"""One model for the whole team, behind a priority queue."""

import statistics
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from hewer.llm.client import LLMClient, NoAnswer
from hewer.llm.model import Reply, Request, Unanswerable
from hewer.llm.notices import notice


class Urgency(NamedTuple):
    priority: int
    """The lowest is served first."""
    stale_after: int | None
    """The ticks after which a request or its answer is dropped, if it ever is."""


KINDS = {
    "damage": Urgency(0, 40),
    "hostile": Urgency(1, 60),
    "chat": Urgency(4, 600),
    "strategic": Urgency(5, None),
    "critic": Urgency(6, 400),
    "repair": Urgency(7, None),
}
HISTORY = 4000
AGEING = 100
"""Ticks of waiting that are worth one step of priority, so that nobody starves."""
_DISPENSABLE = ("chat", "critic", "repair")
"""The kinds that a team can go on without, if the server refuses one."""
_LONG_OUTAGE = 5.0
Question = Request | Callable[[], Any]
"""One request, whose answer is its reply; or a function that has the model to itself until it returns the answer."""


@dataclass
class Ticket:
    """A bot's place in the queue."""

    bot: str
    kind: str
    compose: Callable[[], Question | None]
    """Called when its turn comes, so that the prompt is fresh."""
    deliver: Callable[[Any, dict[str, Any]], None]
    """Given the answer, or None if there is none to use, and the record of the calls."""
    tick: int


class LLMQueue:
    """Serves the bots' requests one at a time, the most urgent first. Call `serve` once a tick.

    Args:
        client: The team's model.
        threaded: Whether the model is called on a thread of its own, so that the world need not wait for it.
        history: The most tokens of earlier turns that each bot's conversation keeps.
    """

    def __init__(self, client: LLMClient, threaded: bool, history: int = HISTORY) -> None:
        self.client = client
        self.history = history
        self._thread = ThreadPoolExecutor(1, "hewer-model") if threaded else None
        self._waiting: dict[tuple[str, str], Ticket] = {}
        self._serving: tuple[Ticket, Future[Any]] | None = None
        self.counts: Counter[str] = Counter()
        self._latencies: deque[float] = deque(maxlen=200)
        self._lost_before = 0.0

    def post(self, ticket: Ticket) -> None:
        """Queue a request. It replaces any of the same kind that this bot has waiting."""
        if earlier := self._waiting.get((ticket.bot, ticket.kind)):
            self.counts["dropped"] += 1
            if KINDS[ticket.kind].stale_after is None:
                ticket.tick = earlier.tick  # it keeps the turn that the other had earned
        self._waiting[ticket.bot, ticket.kind] = ticket

    def pending(self, bot: str, kind: str) -> bool:
        """Whether a bot has a request of this kind waiting or under way."""
        return (bot, kind) in self._waiting or bool(self._serving and self._key(self._serving[0]) == (bot, kind))

    @staticmethod
    def _key(ticket: Ticket) -> tuple[str, str]:
        return ticket.bot, ticket.kind

    def _stale(self, ticket: Ticket, tick: int) -> bool:
        life = KINDS[ticket.kind].stale_after
        stale = life is not None and tick - ticket.tick > life
        self.counts["dropped"] += stale
        return stale

    def _ask(self, request: Request) -> Reply:
        client = self.client
        if client.limit_is_fixed:
            limit = min(client.max_tokens, request.max_tokens) if client.model.takes_phrases else client.max_tokens
            request = replace(request, max_tokens=limit)
        return client.ask(lambda _: request, lambda reply: reply)

    def _call(self, question: Question, kind: str) -> Any:
        client = self.client
        client.begin()
        full = client.full
        self._lost_before = client.waiter.seconds
        try:
            return self._ask(question) if isinstance(question, Request) else question()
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
        """Start the next call if the model is free, and deliver an answer if one is ready."""
        while self._waiting and not self._serving:
            ticket = min(self._waiting.values(), key=lambda one: KINDS[one.kind].priority - (tick - one.tick) / AGEING)
            del self._waiting[self._key(ticket)]
            if not self._stale(ticket, tick) and (question := ticket.compose()):
                answer: Future[Any] = Future()
                if self._thread:
                    answer = self._thread.submit(self._call, question, ticket.kind)
                else:
                    answer.set_result(self._call(question, ticket.kind))
                self._serving = ticket, answer
        if self._serving and self._serving[1].done():
            ticket, answer = self._serving
            self._serving = None
            reply = answer.result()
            record = dict(self.client.record)
            if any("text" in entry for entry in record["replies"]):
                self.counts[ticket.kind] += 1
                self._latencies.append(record["latency"])
            if self._thread and self.client.waiter.seconds - self._lost_before > _LONG_OUTAGE:
                self.counts["dropped"] += 1  # the world has moved on since its prompt was written
            elif not self._stale(ticket, tick):
                ticket.deliver(reply, record)

    def status(self) -> dict[str, Any]:
        """What the dashboard shows of the model."""
        return {
            "name": self.client.model.name,
            "latency": round(statistics.median(self._latencies or [0]), 2),
            "queue": len(self._waiting),
            "failing": self.failing,
            "faults": self.client.waiter.faults,
            "refused": self.client.counts["refused_prompts"],
            **self.counts,
        }

    @property
    def failing(self) -> str:
        """The fault that is being waited out, if there is one."""
        return self.client.waiter.failing

    def close(self) -> None:
        self.client.waiter.cancelled = True
        if self._thread:
            self._thread.shutdown(wait=False, cancel_futures=True)

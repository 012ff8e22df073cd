"""A whole run's traffic with its servers: it keeps to a rate limit, backs off as one, and adds up what is spent."""

import json
import math
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from hewer.core.errors import SetupError
from hewer.llm.notices import notice
from hewer.runtime import stopwatch, turns

CHARACTERS_A_TOKEN = 3
"""Fewer than is usual, so that a prompt's cost is not underestimated."""
IMAGE_TOKENS = 800
_MINUTE = 61.0
"""With a second to spare, as requests do not all take equally long to arrive."""
_FIRST_GAP = 0.25
_LONGEST_GAP = 15.0
_NO_GAP = 0.01
_POLL_SECONDS = 0.25
_QUIET_SECONDS = 5.0
Amounts = Mapping[str, float]


class Admission(NamedTuple):
    """The answer to a request that wants to go."""

    ticket: int | None
    """None if it must ask again after `wait`."""
    wait: float
    refused_for: float = 0.0
    """The seconds for which the server has answered nothing but 429."""


@dataclass
class _Sent:
    ticket: int
    at: float
    tokens: float


@dataclass
class _Server:
    sent: deque[_Sent] = field(default_factory=deque)
    """The last minute's requests, if tokens are limited."""
    next_slot: float = -math.inf
    closed_until: float = -math.inf
    asked_until: float = -math.inf
    """The end of the longest `Retry-After`."""
    gap: float = 0.0
    """The seconds between requests since a 429. Another doubles it, and each answer halves it."""
    refused_since: float = math.inf
    stale_up_to: int = 0
    """The last ticket given before the latest back-off. What comes of such a request is no news."""


class Traffic:
    """What all the workers of a run have in common. It lives in the run's own process, and no method blocks.

    Args:
        requests: The most requests a minute to each server.
        tokens: The most tokens a minute, in and out.
        clock: Gives the time in seconds.
    """

    def __init__(
        self, requests: float | None = None, tokens: float | None = None, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._spacing = _MINUTE / requests if requests else 0.0
        self._tokens = tokens
        self._clock = clock
        self._lock = threading.Lock()
        self._servers: defaultdict[str, _Server] = defaultdict(_Server)
        self._tickets = 0
        self._said: dict[str, float] = {}
        self._spending: dict[Hashable, tuple[Amounts, Amounts]] = {}

    def admit(self, address: str, tokens: float) -> Admission:
        """Give a request its time to go. One that is larger than a minute's tokens has a minute to itself."""
        with self._lock:
            now = self._clock()
            server = self._servers[address]
            if now < (opens := max(server.closed_until, server.asked_until)):
                return Admission(None, opens - now, max(now - server.refused_since, 0))
            while server.sent and server.sent[0].at <= now - _MINUTE:
                server.sent.popleft()
            if self._tokens and server.sent and sum(one.tokens for one in server.sent) + tokens > self._tokens:
                return Admission(None, _POLL_SECONDS)  # a reply may come in under its limit, and so make room
            slot = max(now, server.next_slot)
            server.next_slot = slot + self._spacing
            server.closed_until = now + server.gap
            self._tickets += 1
            if self._tokens:
                server.sent.append(_Sent(self._tickets, slot, tokens))
            return Admission(self._tickets, slot - now)

    def still_admitted(self, address: str, ticket: int) -> bool:
        """Whether a request that has waited for its time may go. It may not if the run has backed off since."""
        with self._lock:
            server = self._servers[address]
            if ticket > server.stale_up_to and self._clock() >= server.asked_until:
                return True
            self._count(server, ticket, 0)
            return False

    @staticmethod
    def _count(server: _Server, ticket: int, tokens: float) -> None:
        for one in server.sent:
            if one.ticket == ticket:
                one.tokens = tokens

    def answered(self, address: str, ticket: int, tokens: float | None) -> None:
        """Take note of any answer but a 429, with its tokens if the server counted them."""
        with self._lock:
            server = self._servers[address]
            if tokens is not None:
                self._count(server, ticket, tokens)
            server.refused_since = math.inf
            if ticket > server.stale_up_to and server.gap:
                server.gap = server.gap / 2 if server.gap > _NO_GAP else 0.0
                server.closed_until = min(server.closed_until, self._clock() + server.gap)

    def refused(self, address: str, ticket: int, retry_after: float) -> None:
        """Take note of a 429. Those of requests that were under way together count as one."""
        with self._lock:
            now = self._clock()
            server = self._servers[address]
            self._count(server, ticket, 0)
            server.refused_since = min(server.refused_since, now)
            if ticket > server.stale_up_to:
                server.gap = min(max(2 * server.gap, _FIRST_GAP), _LONGEST_GAP)
                server.next_slot = now + self._spacing
                server.stale_up_to = self._tickets
            server.closed_until = max(server.closed_until, now + server.gap)
            server.asked_until = max(server.asked_until, now + retry_after)

    def is_news(self, topic: str) -> bool:
        """Whether no worker has spoken of something lately."""
        with self._lock:
            if self._clock() - self._said.get(topic, -math.inf) < _QUIET_SECONDS:
                return False
            self._said[topic] = self._clock()
            return True

    def note_spending(self, episode: Hashable, spent: Amounts, promised: Amounts) -> None:
        """Keep what an episode has spent so far, and the most that its calls under way can come to."""
        with self._lock:
            self._spending[episode] = dict(spent), dict(promised)

    def spending(self) -> dict[Hashable, Amounts]:
        """What each episode under way has spent."""
        with self._lock:
            return {episode: spent for episode, (spent, _) in self._spending.items()}

    def close_account(self, episode: Hashable) -> dict[str, float]:
        """Forget an episode. Returns the most that it can have spent."""
        with self._lock:
            spent, promised = self._spending.pop(episode, ({}, {}))
        return {kind: amount + promised[kind] for kind, amount in spent.items()}


_of_the_process: list[Traffic] = []
patience: ContextVar[float] = ContextVar("patience", default=600.0)
"""The seconds for which the present call waits out a server that refuses the whole run."""


@contextmanager
def joined_to(traffic: Traffic) -> Iterator[None]:
    """Make this process's requests part of a run's."""
    _of_the_process.append(traffic)
    try:
        yield
    finally:
        _of_the_process.remove(traffic)


def _joined_traffic() -> Traffic | None:
    return next(iter(_of_the_process[-1:]), None)


def notice_for_all(topic: str, text: str) -> None:
    """Print a line, unless another of the run's episodes has just printed one on this topic."""
    traffic = _joined_traffic()
    with stopwatch.excused():
        if traffic is None or traffic.is_news(topic):
            notice(text)


def tokens_in(data: Any, characters_a_token: float = CHARACTERS_A_TOKEN) -> float:
    """An estimate for any part of a request."""
    if isinstance(data, Mapping):
        return sum(tokens_in(part, characters_a_token) for pair in data.items() for part in pair)
    if isinstance(data, list | tuple):
        return sum(tokens_in(part, characters_a_token) for part in data)
    text = str(data)
    return IMAGE_TOKENS if text.startswith("data:image/") else len(text) / characters_a_token


class Passage:
    """One request's way through the run's traffic. Making it waits, off the stopwatch, until the request may go.

    Raises:
        SetupError: If the server refuses the run for longer than the call's patience.
    """

    def __init__(self, address: str, messages: Any, settings: Mapping[str, Any]) -> None:
        self._address = address
        self._traffic = _joined_traffic()
        self._ticket = 0
        if self._traffic:
            longest = settings.get("max_tokens") or settings.get("max_completion_tokens")
            tokens = tokens_in([messages, settings]) + (longest if isinstance(longest, int) else 0)
            with stopwatch.excused():
                self._ticket = self._wait(self._traffic, tokens)

    def _wait(self, traffic: Traffic, tokens: float) -> int:
        while True:
            ticket, wait, refused_for = traffic.admit(self._address, tokens)
            if ticket is not None and not wait:
                return ticket
            if refused_for and refused_for + wait > patience.get():
                raise SetupError(f"{self._address} answered 429, and that has not passed in {refused_for:.0f} s")
            turns.leave()
            time.sleep(wait if ticket else min(wait, 4 * _POLL_SECONDS))
            if ticket is not None and traffic.still_admitted(self._address, ticket):
                return ticket

    def refused(self, retry_after: float) -> None:
        if self._traffic:
            with stopwatch.excused():
                self._traffic.refused(self._address, self._ticket, retry_after)

    def answered(self, body: str) -> None:
        if self._traffic:
            with stopwatch.excused():
                self._traffic.answered(self._address, self._ticket, _counted(body))


def _counted(body: str) -> float | None:
    with suppress(ValueError, LookupError, TypeError, RecursionError, OverflowError):
        usage = json.loads(body)["usage"]
        total = float(max(usage["prompt_tokens"] + usage["completion_tokens"], usage.get("total_tokens") or 0))
        return total if 0 < total < math.inf else None
    return None

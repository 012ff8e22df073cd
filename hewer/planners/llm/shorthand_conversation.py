"""One episode's conversation with a model that was tuned to make the text interface's calls in shorthand."""

import threading

from hewer.core.errors import HewerError
from hewer.core.options import Option, Outcome
from hewer.core.percept import Percept
from hewer.llm.client import LLMClient
from hewer.llm.model import Reply, Request
from hewer.planners.llm.conversation import Host, check_queries
from hewer.planners.llm.state_text import StateText
from hewer.planners.llm.transcript import Transcript
from hewer.text import Done

_LONGEST_CALL = 48
"""In tokens. The longest in the lessons has 25."""


class ShorthandConversation:
    """Asks for one call at a time. The model writes freely: nothing tells it, or its decoder, what can start.

    Args:
        client: Asks the model.
        transcript: The episode's transcript, still empty.
        state_text: The planner's account of the state, which it keeps up to date.
        host: The planner.
        max_queries: How many queries the model may make between two options.
    """

    def __init__(
        self, client: LLMClient, transcript: Transcript, state_text: StateText, host: Host, max_queries: int
    ) -> None:
        self._client = client
        self._transcript = transcript
        self._state_text = state_text
        self._host = host
        self._max_queries = max_queries
        self._lock = threading.Lock()
        """Under a real-time clock, ticks go on coming while a decision is made in another thread."""
        self._tick = -1

    def observe(self, now: Percept) -> None:
        """Take in a tick, unless it has been already."""
        with self._lock:
            if now.tick > self._tick:
                self._tick = now.tick
                self._transcript.interface.observe(now)

    def decide(self, now: Percept, last: Outcome | None) -> Option | None:
        """The next option, or None for `done`. It raises whatever `LLMClient.ask` does."""
        self._now = now
        self._queries = 0
        with self._lock:
            self._transcript.tell(self._state_text.brief_lines(now), last)
        step = None
        while step is None:
            step = self._client.ask(self._request, self._take, dialogue=self)
        return None if isinstance(step, Done) else step

    def overdue(self, now: Percept) -> None:
        """It runs no programs, so nothing is ever overdue."""

    def close(self) -> None:
        """It holds nothing that needs closing."""

    def metrics(self) -> dict[str, float]:
        """The queries answered and the turns dropped."""
        return {"queries": self._transcript.interface.metrics()["queries"], "dropped_turns": self._transcript.dropped}

    def refuse(self, reply: Reply, cause: str) -> None:
        self._transcript.refuse(reply.text, cause)

    def shorten(self) -> bool:
        if not self._transcript.turns:
            return False
        with self._lock:
            self._transcript.begin_again()
            self._transcript.tell(self._state_text.brief_lines(self._now), None)
        return True

    def _request(self, full: bool) -> Request:
        messages = list(self._transcript.messages)
        return Request(
            messages,
            max_tokens=self._client.max_tokens if self._client.limit_is_fixed else _LONGEST_CALL,
            seed=self._state_text.mission.seed,
            like="\n".join(message["content"] for message in messages[1:-1]),
            conversation=True,
        )

    def _take(self, reply: Reply) -> Option | Done | None:
        """Act on a reply. None if it was a query, whose answer is then in the transcript."""
        if reply.cut_off:
            raise HewerError("the reply is too long for one call")
        with self._lock:
            meant = self._transcript.read(reply.text)
            if isinstance(meant, Option) and (objection := self._host.objection(meant, self._now)):
                raise HewerError(f"{meant!s:.160} {objection}")
            if isinstance(meant, Option | Done):
                self._transcript.accept(reply.text)
                return meant
            check_queries(self._queries, self._max_queries)
            self._queries += 1
            self._transcript.answer(reply.text, meant)
        return None

"""Calls a model within a budget, retries bad replies, and keeps a record of each decision."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, Protocol, TypeVar

from hewer.core.errors import HewerError, SetupError
from hewer.core.provenance import Provenance
from hewer.llm.budget import Budget, is_previewing
from hewer.llm.model import Message, Model, PromptTooLong, Reply, Request, Unanswerable
from hewer.llm.outages import Waiter
from hewer.llm.reasoning import without_thinking
from hewer.llm.tool_calls import as_text, in_words

T = TypeVar("T")
DEFAULT_REPLY_TOKENS = 2048
MOST_TOKENS = 32_768
"""How far the limit on a reply grows, where the user has set none."""
_GROWTH = 4
_ROOM_TO_THINK = 2048
_ROOM_TO_ANSWER = 512
_SLACK = 60.0
_QUOTED = 400
_LOGGED = 4000


class NoAnswer(Exception):
    """The model has answered badly at every try. The message gives the last cause."""


class Dialogue(Protocol):
    """A caller that keeps the conversation itself."""

    def refuse(self, reply: Reply, cause: str) -> None:
        """Add a bad reply to the conversation, with what was wrong with it."""

    def shorten(self) -> bool:
        """Make the next request shorter, as the last was too long. Returns whether it could."""


class LLMClient:
    """Asks a model questions. `hewer.llm.config.LLMConfig` builds one from a user's settings.

    A bad reply is the model's fault, and uses up a try. A failed call is the setup's fault, and uses up nothing.

    Args:
        model: The model.
        budget: What may be spent on it.
        retries: How many more tries it gets after a bad reply.
        full: Whether prompts start in their full form, and not their brief one.
        wanted: What a reply should hold, as the model is told after a bad one.
        max_tokens: The user's own limit on a reply, which never grows.
        default_tokens: The limit if the user has set none. It grows whenever thinking fills it.
    """

    def __init__(
        self,
        model: Model,
        budget: Budget,
        retries: int,
        full: bool,
        wanted: str = "one option",
        max_tokens: int | None = None,
        default_tokens: int = DEFAULT_REPLY_TOKENS,
    ) -> None:
        self.model = model
        self.budget = budget
        self.retries = retries
        self.begins_full = full
        self.max_tokens = max_tokens or default_tokens
        self.limit_is_fixed = max_tokens is not None
        self._wanted = wanted
        self._forget()
        self.begin()

    def _forget(self) -> None:
        self.counts: Counter[str] = Counter()
        self.waiter = Waiter(self.model.patience)
        self._seconds = 0.0
        self._on_gpu = 0.0
        self._before: dict[str, float] = {}
        """The metrics of a resumed run's earlier part, but for those that the budget has taken up."""
        self._grown = 0
        """The limit that replies have come to need."""
        self.full = self.begins_full
        """Whether prompts are still in full. They turn brief for good once one has been too long."""

    @property
    def max_call_seconds(self) -> float:
        """The most that one question can take, outages apart."""
        stretch = MOST_TOKENS / _ROOM_TO_THINK if self.model.stretches else 1
        return (self.retries + 2) * (self.model.timeout * stretch + _SLACK)

    def reset(self) -> None:
        """Load or connect to the model, and start the budget and the metrics afresh."""
        if not is_previewing():
            self.model.prepare()
        self.budget.reset()
        self._forget()

    def resume(self, metrics: Mapping[str, float]) -> None:
        """Go on counting, and spending the budget, from what `metrics` returned in an earlier process."""
        self._before = dict(metrics)
        self._before.pop("cost", None)  # it follows from the tokens
        self.budget.calls = int(self._before.pop("model_calls", 0))
        self.budget.tokens_in = int(self._before.pop("tokens_in", 0))
        self.budget.tokens_out = int(self._before.pop("tokens_out", 0))

    def begin(self) -> None:
        """Open the record of a new decision."""
        self.record: dict[str, Any] = {"prompt": [], "replies": [], "tokens_in": 0, "tokens_out": 0, "latency": 0.0}

    def ask(
        self,
        compose: Callable[[bool], Request],
        read: Callable[[Reply], T],
        candidates: list[str] | None = None,
        dialogue: Dialogue | None = None,
    ) -> T:
        """Ask, or have candidates scored, until `read` accepts a reply. What it objects to goes back to the model.

        Args:
            compose: Makes the request. It is told whether the prompt is to be in full.
            read: Makes the answer of a reply, or raises `HewerError` with words for the model.
            candidates: The answers to score, in place of having one written.
            dialogue: What keeps the conversation, if the request is part of one.

        Returns:
            What `read` returned.

        Raises:
            NoAnswer: If the tries are used up.
            OverBudget: If the agent's own budget is.
            SetupError: If the model cannot be had, or the run's budget is spent.
        """
        correction: list[Message] = []
        tries = 0
        while True:
            request = self._sized(compose(self.full))
            request = replace(request, messages=[*request.messages, *correction])
            entry: dict[str, Any] = {}
            try:
                reply = self._call(request, candidates, entry)
                self._check_room(request, reply)
            except PromptTooLong as error:
                entry["error"] = str(error)
                self.counts["model_faults"] += 1
                if dialogue and dialogue.shorten():
                    continue
                if not (self.full or correction):
                    raise Unanswerable(f"the context is too small for even the brief prompt: {error}") from None
                self.full = False
                self.record["prompt"] = []
                correction = []
                continue
            if self._grow(request, reply):
                entry["error"] = f"the reply needs more than {request.max_tokens} tokens"
                continue
            try:
                if reply.declined:
                    raise HewerError(reply.declined)
                # What is cut short may be thinking that was never marked. A small model is cut short on purpose.
                if reply.cut_off and not self.model.takes_phrases:
                    raise HewerError(f"the reply was cut off after {reply.tokens_out} tokens; be brief")
                return read(reply)
            except SetupError:
                raise
            except HewerError as error:
                self.counts["bad_replies"] += 1
                entry["error"] = cause = str(error)[:_QUOTED]
            if dialogue:
                dialogue.refuse(reply, cause)
            else:
                correction = [
                    {"role": "assistant", "content": reply.text[-_QUOTED:].strip() or "(nothing)"},
                    {"role": "user", "content": f"That cannot be done: {cause}. Answer again, with {self._wanted}."},
                ]
            tries += 1
            if tries > self.retries:
                raise NoAnswer(f"no usable answer in {tries} {'try' if tries == 1 else 'tries'}; the last: {cause}")

    def _sized(self, request: Request) -> Request:
        if self._grown <= request.max_tokens:
            return request
        return replace(request, max_tokens=self._grown, stretch=max(self._grown / _ROOM_TO_THINK, 1))

    def _call(self, request: Request, candidates: list[str] | None, entry: dict[str, Any]) -> Reply:
        model = self.model

        def call(allowed: Request) -> Reply:
            if not (self.record["prompt"] or allowed.conversation):
                self.record["prompt"] = list(allowed.messages)
            self.record["replies"].append(entry)
            return self.waiter.call_until_reply(
                lambda: model.ask(allowed) if candidates is None else model.score(allowed, candidates)
            )

        reply = self.budget.spend(request, call, model.free)
        self.counts["cached_calls"] += reply.cached
        self._seconds += reply.seconds
        if model.on_gpu and not reply.cached:
            self._on_gpu += reply.seconds
        entry["text"] = reply.text[-_LOGGED:]
        if reply.calls:
            entry["calls"] = "\n".join(as_text(call["function"]) for call in reply.calls)[:_LOGGED]
        if request.conversation:
            self.record["prompt"] += (in_words(request) if reply.sent.get("tools") is False else request).news
        if reply.thinking:
            entry["thinking"] = reply.thinking[-_LOGGED:]
        if reply.sent:
            entry["sent"] = reply.sent
        self.record["tokens_in"] += reply.tokens_in
        self.record["tokens_out"] += reply.tokens_out
        self.record["latency"] += reply.seconds
        return reply

    @staticmethod
    def _check_room(request: Request, reply: Reply) -> None:
        """A reply that a cramped server cut short says nothing about the model."""
        if reply.cut_off and reply.room is not None:
            needed = _ROOM_TO_ANSWER if without_thinking(reply.text) else _ROOM_TO_THINK
            if reply.room < min(needed, request.max_tokens):
                raise PromptTooLong(f"the server leaves room for a max_tokens of only {reply.room}")

    def _grow(self, request: Request, reply: Reply) -> bool:
        """Raise the limit if it was what cut a reply short. Returns whether it did."""
        fixed = self.limit_is_fixed or self.model.takes_phrases or reply.room is not None
        if fixed or not reply.cut_off or request.max_tokens >= MOST_TOKENS:
            return False
        if without_thinking(reply.text) and reply.tokens_out < request.max_tokens / 2:
            return False
        self._grown = min(request.max_tokens * _GROWTH, MOST_TOKENS)
        return True

    def provenance(self, prompts: Iterable[str]) -> Provenance:
        """The model's provenance, with the fixed prompts that it is given."""
        own = self.model.provenance()
        paid = own.paid or (self.budget.priced and not self.model.free)
        return own._replace(prompts=(*own.prompts, *dict.fromkeys(prompts)), paid=paid)

    def metrics(self) -> dict[str, float]:
        """The calls, tokens, time, cost and faults since the last reset."""
        budget = self.budget
        own = {
            "model_calls": budget.calls,
            "tokens_in": budget.tokens_in,
            "tokens_out": budget.tokens_out,
            "model_seconds": round(self._seconds, 3),
            "gpu_seconds": round(self._on_gpu, 3),
            "cost": round(budget.cost, 6),
            "bad_replies": self.counts["bad_replies"],
            "model_faults": self.counts["model_faults"] + self.counts["refused_prompts"] + self.waiter.faults,
            "outage_seconds": round(self.waiter.seconds, 3),
            "cached_calls": self.counts["cached_calls"],
        }
        return {key: round(value + self._before.get(key, 0), 6) for key, value in own.items()}


class UsesModel:
    """The base of a planner or a controller that calls a model, so that a live view can say when it is failing."""

    client: LLMClient

"""Dealings with a model: the budget, bounded retries, and a record of each decision."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from hewer.core.errors import HewerError, SetupError
from hewer.llm.budget import Budget
from hewer.llm.model import Message, Model, ModelError, PromptTooLong, Reply, Request

T = TypeVar("T")
_FIRST_PAUSE = 0.25
_LONGEST_PAUSE = 60.0
_QUOTED = 400
_LOGGED = 4000


class NoAnswer(Exception):
    """Every try has failed. The message gives the last cause."""


class Consultant:
    def __init__(self, model: Model, budget: Budget, retries: int, full: bool, wanted: str = "one option") -> None:
        self._wanted = wanted
        self.model, self.budget, self.retries, self._begins_full = model, budget, retries, full
        self.counts: Counter[str] = Counter()
        self._seconds = self._on_gpu = 0.0
        self.full = full
        """Whether prompts are still in full. They turn brief for good once one has been too long."""
        self.begin()

    @property
    def longest_wait(self) -> float:
        """The most that one question can take."""
        return (self.retries + 2) * (self.model.timeout + _LONGEST_PAUSE)

    def reset(self) -> None:
        self.model.prepare()
        self.budget.reset()
        self.counts, self.full = Counter(), self._begins_full
        self._seconds = self._on_gpu = 0.0

    def begin(self) -> None:
        """Open the record of a new decision."""
        self.record: dict[str, Any] = {"prompt": [], "replies": [], "tokens_in": 0, "tokens_out": 0, "latency": 0.0}

    def consult(
        self, compose: Callable[[bool], Request], read: Callable[[Reply], T], candidates: list[str] | None = None
    ) -> T:
        """Ask, or have candidates scored, until `read` accepts a reply. What it objects to goes back to the model."""
        correction: list[Message] = []
        tries = 0
        while True:
            request = compose(self.full)
            request = self.budget.allow(replace(request, messages=[*request.messages, *correction]))
            self.record["prompt"] = self.record["prompt"] or list(request.messages)
            entry: dict[str, Any] = {}
            self.record["replies"].append(entry)
            try:
                reply = self.model.ask(request) if candidates is None else self.model.score(request, candidates)
                self._note(reply, entry)
                return read(reply)
            except SetupError:
                raise
            except HewerError as error:
                self.counts["bad_replies"] += 1
                entry["error"] = cause = str(error)[:_QUOTED]
                correction = [
                    {"role": "assistant", "content": reply.text[-_QUOTED:].strip() or "(nothing)"},
                    {"role": "user", "content": f"That cannot be done: {cause}. Answer again, with {self._wanted}."},
                ]
            except ModelError as error:
                self.counts["model_faults"] += 1
                self.record["latency"] += error.seconds
                entry["error"] = cause = str(error)
                if isinstance(error, PromptTooLong):
                    if not (self.full or correction):
                        raise NoAnswer(f"even the brief prompt is too long: {cause}") from None
                    self.full, self.record["prompt"], correction = False, [], []
                    continue
                if tries < self.retries:
                    pause = min(max(error.wait, _FIRST_PAUSE * 2**tries), _LONGEST_PAUSE)
                    self.record["latency"] += pause
                    time.sleep(0 if error.cached else pause)
            tries += 1
            if tries > self.retries:
                raise NoAnswer(f"no usable answer in {tries} {'try' if tries == 1 else 'tries'}; the last: {cause}")

    def _note(self, reply: Reply, entry: dict[str, Any]) -> None:
        self.budget.charge(reply)
        self.counts["cached_calls"] += reply.cached
        self._seconds += reply.seconds
        self._on_gpu += reply.seconds * (self.model.on_gpu and not reply.cached)
        entry["text"] = reply.text[-_LOGGED:]
        for key, amount in (
            ("tokens_in", reply.tokens_in),
            ("tokens_out", reply.tokens_out),
            ("latency", reply.seconds),
        ):
            self.record[key] += amount

    def metrics(self) -> dict[str, float]:
        budget = self.budget
        spent: dict[str, float] = {
            "model_calls": budget.calls,
            "tokens_in": budget.tokens_in,
            "tokens_out": budget.tokens_out,
        }
        counts = {key: self.counts[key] for key in ("bad_replies", "model_faults", "cached_calls")}
        spent |= {"model_seconds": round(self._seconds, 3), "gpu_seconds": round(self._on_gpu, 3)}
        return {**spent, "cost": round(budget.cost, 6), **counts}

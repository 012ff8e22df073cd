"""What one episode, and a whole run, may spend on models."""

import math
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from hewer.core.errors import HewerError, SetupError, number, unknown
from hewer.llm.model import Reply, Request
from hewer.llm.traffic import CHARACTERS_A_TOKEN, IMAGE_TOKENS
from hewer.runtime import stopwatch, turns

DEFAULT_CALLS = 200
_SHORTEST_REPLY = 16
_KINDS = ("calls", "tokens", "cost")
Report = Callable[[dict[str, float], dict[str, float]], None]
"""Hears what has been spent, and the most that the calls under way can come to."""


class OverBudget(Exception):
    """The next call could pass a limit of the agent's own."""


class RunOverBudget(SetupError):
    """The next call could pass a limit of the whole run, which is no fault of the agent's."""

    def __init__(self, message: str, kind: str = "") -> None:
        super().__init__(message)
        self.kind = kind
        """calls, tokens or cost."""


class Previewed(SetupError):
    """Raised in place of a call, inside `previewing`."""

    def __init__(self, request: Request) -> None:
        super().__init__("a dry run makes no calls")
        self.request = request


def _section(what: str, given: Any, defaults: dict[str, float]) -> dict[str, float]:
    if not isinstance(given, Mapping | None):
        raise HewerError(f"{what} is a mapping with the keys {', '.join(defaults)}, not {given!r:.40}")
    for key, value in (given or {}).items():
        if key not in defaults:
            raise unknown(f"key of {what}", key, defaults)
        defaults[key] = math.inf if value is None else number(f"{what}.{key}", value, 0, 10**12)
    return defaults


class Spending:
    """What a run has spent against its limits. `spent` holds the `calls`, `tokens` and `cost` so far."""

    def __init__(self, limits: dict[str, float], report: Report | None = None) -> None:
        self.limits = limits
        self.sharer = turns.current()
        """In a shared process, the one episode that it covers."""
        self._report = report
        self.spent = dict.fromkeys(_KINDS, 0.0)
        self.promised = dict.fromkeys(_KINDS, 0.0)
        """The most that the calls under way can come to."""

    def left(self) -> dict[str, float]:
        return {kind: self.limits[kind] - self.spent[kind] - self.promised[kind] for kind in _KINDS}

    def report(self) -> None:
        if self._report:
            with stopwatch.excused():
                self._report(dict(self.spent), dict(self.promised))


_runs: list[Spending] = []
_previews: list[object] = []
_lock = threading.Lock()


@contextmanager
def limited_to(limits: Mapping[str, float | None] | None, report: Report | None = None) -> Iterator[Spending]:
    """Hold all the models of this process, or in a shared process those of this episode, to some limits together.

    Args:
        limits: The most `calls`, `tokens` and `cost`. One that is missing or None has no limit.
        report: Is called before and after each call.

    Yields:
        What has been spent so far. It stays readable however the block ends.

    Raises:
        RunOverBudget: From a model's caller, in place of a call that could pass a limit.
    """
    spending = Spending(_section("budget", limits, dict.fromkeys(_KINDS, math.inf)), report)
    with _lock:
        _runs.append(spending)
    try:
        yield spending
    finally:
        with _lock:
            _runs.remove(spending)


def is_previewing() -> bool:
    """Whether this is a dry run, which needs no model and no key."""
    return bool(_previews)


@contextmanager
def previewing() -> Iterator[None]:
    """Make no call to any model in this process. The first that is tried raises `Previewed`, with its request."""
    _previews.append(None)
    try:
        yield
    finally:
        _previews.pop()


def _add(totals: dict[str, float], amounts: Mapping[str, float], sign: int = 1) -> None:
    for kind, amount in amounts.items():
        totals[kind] += sign * amount


def _run_is_over(kind: str) -> RunOverBudget:
    return RunOverBudget(f"the run's budget is spent; raise budget.{kind} to go on", kind)


class Budget:
    """What one agent has spent on its model, and may spend.

    Args:
        limits: The most `calls`, `tokens` and `cost`. None is no limit.
        price: The price of a million `input` and `output` tokens.
        default_calls: The limit on calls, if `limits` does not name one.
    """

    def __init__(self, limits: Any = None, price: Any = None, default_calls: int | None = DEFAULT_CALLS) -> None:
        calls = math.inf if default_calls is None else default_calls
        self.limits = _section("budget", limits, {"calls": calls, "tokens": math.inf, "cost": math.inf})
        self.price = _section("price", price, {"input": 0.0, "output": 0.0})
        if math.inf in self.price.values() or (self.limits["cost"] < math.inf and not self.priced):
            raise HewerError("to count cost, give the price of a million tokens, as in price: {input: 0.5, output: 2}")
        self._undercount = 1.0
        """The most by which a prompt's tokens have outrun their estimate."""
        self.reset()

    def reset(self) -> None:
        self.calls = 0
        self.tokens_in = 0
        self.tokens_out = 0

    @property
    def priced(self) -> bool:
        return any(self.price.values())

    @property
    def cost(self) -> float:
        return self._amounts(self.tokens_in, self.tokens_out)["cost"]

    def _amounts(self, tokens_in: float, tokens_out: float) -> dict[str, float]:
        cost = (tokens_in * self.price["input"] + tokens_out * self.price["output"]) / 1e6
        return {"calls": 1, "tokens": tokens_in + tokens_out, "cost": cost}

    def _room(self, left: Mapping[str, float], prompt: float) -> tuple[float, str]:
        """The longest reply that is within what is left, and the limit that decides it."""
        money = left["cost"] - self._amounts(prompt, 0)["cost"]
        a_token = self._amounts(0, 1)["cost"]
        return min(
            (math.inf if left["calls"] >= 1 else 0, "calls"),
            (left["tokens"] - prompt, "tokens"),
            (money / a_token if a_token else math.copysign(math.inf, money), "cost"),
        )

    def spend(self, request: Request, call: Callable[[Request], Reply], free: bool = False) -> Reply:
        """Make a call, with its reply held to what is left. A call that raises is not counted.

        Args:
            request: What is to be asked.
            call: Asks it.
            free: Whether the model is known to cost nothing, so that a run's limit on cost needs no price.

        Raises:
            OverBudget: If this budget has no room for it.
            RunOverBudget: If the whole run's has none.
        """
        if is_previewing():
            raise Previewed(request)
        prompt = request.characters / CHARACTERS_A_TOKEN
        prompt += IMAGE_TOKENS if request.image else 0
        spent = self._amounts(self.tokens_in, self.tokens_out) | {"calls": self.calls}
        room, kind = self._room({kind: self.limits[kind] - spent[kind] for kind in _KINDS}, prompt)
        if room < _SHORTEST_REPLY:
            raise OverBudget(f"the budget of {self.limits[kind]:g} {kind.replace('cost', 'in cost')} is spent")
        own = int(min(request.max_tokens, room))
        cautious_prompt = prompt * self._undercount
        with _lock:
            # A thread of the user's own belongs to no episode, so it is held to the limits of all.
            runs = [run for run in _runs if run.sharer is None or turns.current() in (None, run.sharer)]
            if not (free or self.priced) and any(run.limits["cost"] < math.inf for run in runs):
                raise SetupError(
                    "to hold a run to a cost, give its model a price, as in price: {input: 0.5, output: 2}"
                )
            room, kind = min((self._room(run.left(), cautious_prompt) for run in runs), default=(math.inf, ""))
            if room < _SHORTEST_REPLY:
                raise _run_is_over(kind)
            most = int(min(own, room))
            promise = self._amounts(cautious_prompt, most)
            for run in runs:
                _add(run.promised, promise)
        reply = None
        try:
            for run in runs:
                run.report()
            reply = call(replace(request, max_tokens=most))
        finally:
            with _lock:
                for run in runs:
                    _add(run.promised, promise, -1)
                    _add(run.spent, self._amounts(reply.tokens_in, reply.tokens_out) if reply else {})
            for run in runs:
                run.report()
        self.calls += 1
        self.tokens_in += reply.tokens_in
        self.tokens_out += reply.tokens_out
        self._undercount = max(self._undercount, reply.tokens_in / max(prompt, 1))
        if reply.cut_off and most < own:
            raise _run_is_over(kind)
        return reply

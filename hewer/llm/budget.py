"""What one episode may spend on a model."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from hewer.core.errors import HewerError, number, unknown
from hewer.llm.model import Reply, Request

_CHARACTERS_A_TOKEN = 3
"""Fewer than is usual, so that a prompt's cost is not underestimated."""
_IMAGE_TOKENS = 800
_SHORTEST_REPLY = 16


class OverBudget(Exception):
    """The next call could pass a limit."""


def _section(what: str, given: Any, defaults: dict[str, float]) -> dict[str, float]:
    if not isinstance(given, Mapping | None):
        raise HewerError(f"{what} is a mapping with the keys {', '.join(defaults)}, not {given!r:.40}")
    for key, value in (given or {}).items():
        if key not in defaults:
            raise unknown(f"key of {what}", key, defaults)
        defaults[key] = math.inf if value is None else number(f"{what}.{key}", value, 0, 10**12)
    return defaults


class Budget:
    """`limits` may give `calls`, `tokens` and `cost`. `price` is for a million `input` and `output` tokens."""

    def __init__(self, limits: Any = None, price: Any = None) -> None:
        self.limits = _section("budget", limits, {"calls": 200, "tokens": math.inf, "cost": math.inf})
        self.price = _section("price", price, {"input": 0.0, "output": 0.0})
        if math.inf in self.price.values() or (self.limits["cost"] < math.inf and not any(self.price.values())):
            raise HewerError("to count cost, give the price of a million tokens, as in price: {input: 0.5, output: 2}")
        self.reset()

    @classmethod
    def for_a_long_run(cls, limits: Any, price: Any) -> "Budget":
        """With no limit on calls unless one is given."""
        return cls({"calls": None, **(limits or {})} if isinstance(limits or {}, Mapping) else limits, price)

    def reset(self) -> None:
        self.calls = self.tokens_in = self.tokens_out = 0

    def _cost(self, tokens_in: float, tokens_out: float) -> float:
        return (tokens_in * self.price["input"] + tokens_out * self.price["output"]) / 1e6

    @property
    def cost(self) -> float:
        return self._cost(self.tokens_in, self.tokens_out)

    def allow(self, request: Request) -> Request:
        """Count a call, with its reply held to what is left."""
        prompt = sum(len(message["content"]) for message in request.messages) / _CHARACTERS_A_TOKEN
        prompt += _IMAGE_TOKENS if request.image else 0
        money = self.limits["cost"] - self.cost - self._cost(prompt, 0)
        room = {
            "calls": math.inf if self.calls + 1 <= self.limits["calls"] else 0,
            "tokens": self.limits["tokens"] - self.tokens_in - self.tokens_out - prompt,
            "cost": money / self._cost(0, 1) if self.price["output"] else math.copysign(math.inf, money),
        }
        for name, tokens in room.items():
            if tokens < _SHORTEST_REPLY:
                raise OverBudget(f"the budget of {self.limits[name]:g} {name.replace('cost', 'in cost')} is spent")
        self.calls += 1
        return replace(request, max_tokens=int(min(request.max_tokens, *room.values())))

    def charge(self, reply: Reply) -> None:
        self.tokens_in += reply.tokens_in
        self.tokens_out += reply.tokens_out

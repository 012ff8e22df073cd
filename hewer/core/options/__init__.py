"""The options that a planner can ask for, and their registry."""

import dataclasses
import inspect
from collections.abc import Iterator, Mapping
from typing import Any

from hewer.core.errors import HewerError, unknown
from hewer.core.options.base import Option, OptionFailed, Outcome
from hewer.core.options.interaction import Attack, Build, Place, Shelter, Use
from hewer.core.options.inventory import Collect, Craft, Deposit, Eat, Give, Smelt, Withdraw
from hewer.core.options.motion import Explore, Flee, GoTo, ReturnHome
from hewer.core.registry import OPTIONS

__all__ = [
    "OPTIONS",
    "Attack",
    "Build",
    "Collect",
    "Craft",
    "Deposit",
    "Eat",
    "Explore",
    "Flee",
    "Give",
    "GoTo",
    "Option",
    "OptionFailed",
    "Outcome",
    "Place",
    "ReturnHome",
    "Shelter",
    "Smelt",
    "Use",
    "Withdraw",
    "make_option",
    "options_table",
]


def make_option(request: Mapping[str, Any]) -> Option:
    """An option from a mapping such as `{"option": "collect", "item": "log", "n": 3}`."""
    if not isinstance(request, Mapping) or "option" not in request:
        raise HewerError(f"an option is a mapping with the key 'option', not {request!r:.60}")
    kind = OPTIONS[OPTIONS.registered_name(request["option"])]
    fields = {field.name: field for field in dataclasses.fields(kind)}
    given = {"y": None} if kind is GoTo else {}
    given |= {key: value for key, value in request.items() if key != "option"}
    for key in given:
        if key not in fields:
            raise unknown(f"argument of {kind.name}", key, fields)
    for name, field in fields.items():
        if name not in given and field.default is dataclasses.MISSING:
            raise HewerError(f"{kind.name} needs {name!r}")
    return kind(**given)


def described() -> Iterator[tuple[str, str]]:
    """Each option as a call, with what it does."""
    for name, kind in OPTIONS.items():
        arguments = (
            field.name if field.default is dataclasses.MISSING else f"{field.name}={field.default!r}"
            for field in dataclasses.fields(kind)
        )
        yield f"{name}({', '.join(arguments)})", inspect.getdoc(kind) or ""


def options_table() -> str:
    """The registry as a Markdown table."""
    return "\n".join(
        ["| option | what it does |", "|---|---|", *(f"| `{call}` | {doc} |" for call, doc in described())]
    )

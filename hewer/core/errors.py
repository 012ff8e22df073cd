"""Errors that are meant to be read by a person or a planner, in one line."""

import difflib
import math
import numbers
from collections.abc import Collection, Iterable
from typing import Any


class HewerError(ValueError):
    """Bad input or an impossible combination. The message is one line and names the cause."""


class SetupError(HewerError):
    """A fault in how a run was set up, such as a wrong key, found once it is under way. No agent is to blame for it."""


def unknown(what: str, name: object, known: Iterable[str]) -> HewerError:
    """The error for a name that is not in `known`, with the nearest one that is."""
    names = list(known)
    text = str(name)[:80]
    near = difflib.get_close_matches(text.lower(), names, n=1, cutoff=0.6)
    if near:
        return HewerError(f"unknown {what} {text!r}; did you mean {near[0]!r}?")
    listing = f"; choose from {', '.join(names)}" if 0 < len(names) <= 24 else ""
    return HewerError(f"unknown {what} {text!r}{listing}")


def check_settings(what: str, given: Iterable[object], known: Collection[str]) -> None:
    for key in given:
        if str(key).lower() in ("api_key", "key", "token"):
            raise HewerError("a key would be saved with the run; put it in OPENAI_API_KEY, or name api_key_env")
        if key not in known:
            raise unknown(what, key, known)


def choose(what: str, name: object, known: Iterable[str]) -> str:
    """The member of `known` that `name` spells, forgiving case, spaces and a `minecraft:` prefix."""
    text = "_".join(str(name).lower().split()).removeprefix("minecraft:")
    names = known if isinstance(known, dict) else list(known)
    if text not in names:
        raise unknown(what, name, names)
    return text


def number(what: str, value: Any, low: float, high: float) -> float:
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not (is_number and low <= value <= high):
        raise HewerError(f"{what} must be a number from {low:,} to {high:,}, not {value!r:.40}")
    return float(value)


def whole(what: str, value: Any, low: int, high: int) -> int:
    real = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not real or not low <= value <= high or value != math.floor(value):
        raise HewerError(f"{what} must be a whole number from {low:,} to {high:,}, not {value!r}")
    return int(value)


def flag(what: str, value: Any) -> bool:
    if value not in (True, False):
        raise HewerError(f"{what} must be true or false, not {value!r}")
    return bool(value)

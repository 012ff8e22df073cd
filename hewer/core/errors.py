"""Errors that are meant to be read by a person or a planner, in one line."""

import difflib
import math
import numbers
import traceback
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any


class HewerError(ValueError):
    """Bad input or an impossible combination. The message is one line and names the cause."""


class SetupError(HewerError):
    """A fault in how a run was set up, such as a wrong key, found once it is under way. No agent is to blame for it."""


def unknown(what: str, name: object, known: Iterable[str]) -> HewerError:
    """The error for a name that is not in `known`, with the nearest one that is."""
    names = list(known)
    text = str(name)[:80]
    lowered = {name.lower(): name for name in names}
    if near := difflib.get_close_matches(text.lower(), lowered, n=1, cutoff=0.6):
        return HewerError(f"unknown {what} {text!r}; did you mean {lowered[near[0]]!r}?")
    listing = f"; choose from {', '.join(names)}" if 0 < len(names) <= 24 else ""
    return HewerError(f"unknown {what} {text!r}{listing}")


def missing_extra(extra: str, error: ModuleNotFoundError) -> SetupError:
    """The error for a package that one of Hewer's extras would have installed."""
    return SetupError(f"this needs {error.name}; run pip install '.[{extra}]' in Hewer's folder")


def where_and_why(error: BaseException) -> str:
    """An exception from a user's code in one line, with the file and line that it came from."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith("<")]
    told = f"{type(error).__name__}: {str(error).partition(chr(10))[0]:.200}"
    # A syntax error names its own file, and a missing class is missed by the library that looked for it.
    if isinstance(error, SyntaxError) or not frames or Path(frames[-1].filename).name == "pkgutil.py":
        return told
    return f"{told} ({Path(frames[-1].filename).name}, line {frames[-1].lineno})"


def choose(what: str, name: object, known: Iterable[str]) -> str:
    """The member of `known` that `name` spells, forgiving case, spaces and a `minecraft:` prefix."""
    text = "_".join(str(name).lower().split()).removeprefix("minecraft:")
    names = known if isinstance(known, Mapping) else list(known)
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

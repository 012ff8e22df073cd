"""The checks that planners and controllers have in common."""

import copy
import json
import math
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from typing import Any, TypeVar

import numpy as np

from hewer.core.errors import HewerError, unknown, where_and_why
from hewer.core.mission import Mission
from hewer.core.options import OptionFailed, Outcome
from hewer.core.percept import Percept
from hewer.core.provenance import Provenance
from hewer.core.roles import GiveUp, Part

T = TypeVar("T")
SEED = 1_000_000
"""The world that the checks are played in. It is clear of those that results are reported on."""
_LOG_KEYS = {field.name for field in fields(Outcome)} | {"request", "verdict", "waited"}
_CONFIRMATIONS = 3
"""How many more new parts must agree before a difference is blamed on `reset`, and not on chance."""


def require(holds: object, fault: str) -> None:
    """Like `assert`, but it also works under `python -O`."""
    if not holds:
        raise AssertionError(fault)


@contextmanager
def blamed(what: str, advice: str = "") -> Iterator[None]:
    """Turn an exception from a user's code into a failed check. The ways for a part to give up pass through."""
    try:
        yield
    except (AssertionError, GiveUp, OptionFailed):
        raise
    except Exception as error:
        why = str(error) if isinstance(error, HewerError) else where_and_why(error)
        raise AssertionError(f"{what} raised {why}{advice}") from error


@contextmanager
def unchanged(now: Percept, what: str) -> Iterator[None]:
    """Fail if the block changes a percept, or its observation."""
    arrays = {key: np.array(value) for key, value in now.obs.items()}
    members = {key: copy.copy(value) for key, value in vars(now).items() if key != "obs" and key[0] != "_"}
    yield
    changed = [f"now.obs[{key!r}]" for key, array in arrays.items() if not np.array_equal(now.obs.get(key), array)]  # type: ignore[arg-type]
    changed += [f"now.{key}" for key, value in members.items() if vars(now).get(key) != value]
    if changed:
        raise AssertionError(f"{what} changed {changed[0]}, which the rest of the agent reads too; work on a copy")


def check_names(called: str, names: Any, what: str, known: Collection[str] | None = None) -> None:
    """Check a member that lists names, such as a controller's `options`."""
    require(not isinstance(names, str), f"{called} must be a list of names, not one string; write ({names!r},)")
    require(
        isinstance(names, Collection) and all(isinstance(name, str) for name in names),
        f"{called} must be a list of names, each a string, not {names!r:.60}",
    )
    for name in names:
        if known is not None and name not in known:
            raise AssertionError(f"{called} has an {unknown(what, name, known)}")


def check_reason(called: str, reason: object) -> None:
    """Check the result of a method that gives a reason, or None."""
    require(reason is None or isinstance(reason, str), f"{called} must return a reason or None, not {reason!r:.60}")


def check_json(called: str, value: Any) -> None:
    """Check that a method's result is a dict that can be stored."""
    require(isinstance(value, dict), f"{called} must return a dict, not {value!r:.60}")
    for key, entry in value.items():
        require(isinstance(key, str), f"{called} has the key {key!r:.40}; its keys must be strings")
        try:
            json.dumps(entry, allow_nan=False)
        except (TypeError, ValueError) as error:
            raise AssertionError(
                f"{called}[{key!r}] is not plain JSON ({error}); use str, int, float, list and dict"
            ) from error


def check_labels(part: Part) -> None:
    """Check what a part says of itself before an episode."""
    require(isinstance(part.name, str) and part.name, f"name must be a string that is not empty, not {part.name!r:.60}")
    check_names(f"{part.name}.assists", part.assists, "assist")
    with blamed(f"{part.name}.provenance"):
        provenance = part.provenance()
    require(
        isinstance(provenance, Provenance),
        f"{part.name}.provenance must return a hewer.core.provenance.Provenance, not {provenance!r:.60}",
    )


def check_log_fields(part: Part) -> dict[str, Any]:
    """A part's log fields, once they are known to fit in the log."""
    called = f"{part.name}.log_fields"
    with blamed(called):
        log_fields = part.log_fields()
    check_json(called, log_fields)
    for key in log_fields:
        require(key not in _LOG_KEYS, f"{called} would overwrite the log's own {key!r}; give it another name")
    return log_fields


def check_metrics(part: Part) -> dict[str, int]:
    """Check a part's metrics. Returns the whole numbers among them, since those do not depend on the clock."""
    called = f"{part.name}.metrics"
    with blamed(called):
        metrics = part.metrics()
    require(isinstance(metrics, dict), f"{called} must return a dict, not {metrics!r:.60}")
    for key, value in metrics.items():
        require(
            isinstance(value, int | float) and math.isfinite(value),
            f"{called}[{key!r}] must be a finite int or float of Python's own, not {value!r:.40} "
            f"({type(value).__name__})",
        )
    check_json(called, metrics)
    return {key: value for key, value in metrics.items() if isinstance(value, int)}


def check_state(part: Part, mission: Mission) -> None:
    """Check that a part's saved state can be stored, and taken up again."""
    with blamed(f"{part.name}.dump_memory"):
        state = part.dump_memory()
    check_json(f"{part.name}.dump_memory", state)
    with blamed(f"{part.name}.load_memory"):
        part.reset(mission)
        part.load_memory(json.loads(json.dumps(state)))


def check_repeats(
    name: str, used: T, first: Mapping[str, Any], build: Callable[[], T], play: Callable[[T], Any]
) -> None:
    """Check that an episode depends on nothing but its seed.

    Args:
        name: The part's name.
        used: What has already played the episode once.
        first: What it did, by subject, such as "decisions".
        build: Makes another like it.
        play: Plays the episode again, and returns what was done.
    """
    again = play(used)
    # Chance, or state that a class shares, makes new parts differ too. A part that only forgets to reset does not.
    tries = 1 if again == first else _CONFIRMATIONS
    if any(play(build()) != first for _ in range(tries)):
        warnings.warn(
            f"{name} did not do the same twice in the same episode, so its results cannot be repeated; "
            "seed its random choices from mission.seed in reset, and keep no state in the class or the module",
            stacklevel=3,
        )
        return
    for subject, done in first.items():
        require(
            again[subject] == done,
            f"{name} keeps state across reset: its {subject} differ when it plays the same episode again; "
            "set up all that belongs to one episode in reset, not in __init__",
        )

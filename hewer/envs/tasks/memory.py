"""Turns a task's settings and its judge's memory into JSON for a snapshot, and back."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any

import numpy as np
from pydantic_core import PydanticSerializationError, to_jsonable_python

from hewer.core.errors import HewerError
from hewer.envs.tasks.base import Task
from hewer.envs.tasks.definition import from_numpy
from hewer.envs.tasks.factory import make_task

KEPT = "numbers, text, lists, tuples, sets, dicts, Counters, NumPy arrays and random generators"
_LOST = "$lost"
_OWN = "$memory"


def _generator(state: Any) -> np.random.Generator:
    random = np.random.default_rng(0)
    random.bit_generator.state = state
    return random


_READERS: dict[str, Callable[[Any], Any]] = {
    "$tuple": tuple,
    "$set": set,
    "$frozenset": frozenset,
    "$dict": dict,
    "$counter": lambda pairs: Counter(dict(pairs)),
    "$array": lambda parts: np.array(parts[0], parts[1]).reshape(parts[2]),
    "$random": _generator,
}
"""What JSON has no form for is stored as an object with one of these keys."""


def encoded(value: Any) -> Any:
    """A value as JSON. Raises `TypeError` for a value that would not come back as it is."""
    kind = type(value)
    if isinstance(value, np.generic):
        return encoded(value.item())
    if value is None or kind in (bool, int, float, str):
        return value
    if kind is list:
        return [encoded(part) for part in value]
    if kind is tuple:
        return {"$tuple": encoded(list(value))}
    if kind in (set, frozenset):
        return {f"${kind.__name__}": sorted(encoded(list(value)), key=repr)}
    if kind is dict and all(type(key) is str and not key.startswith("$") for key in value):
        return {key: encoded(part) for key, part in value.items()}
    if kind in (dict, Counter):
        return {"$dict" if kind is dict else "$counter": encoded([list(pair) for pair in value.items()])}
    if kind is np.ndarray and value.dtype.kind in "biuf":
        return {"$array": [value.ravel().tolist(), value.dtype.name, list(value.shape)]}
    if kind is np.random.Generator and type(value.bit_generator) is np.random.PCG64:
        return {"$random": value.bit_generator.state}
    raise TypeError(kind.__name__)


def decoded(data: Any) -> Any:
    """The value that `encoded` was given."""
    if isinstance(data, list):
        return [decoded(part) for part in data]
    if not isinstance(data, dict):
        return data
    parts = {key: decoded(part) for key, part in data.items()}
    tag = next(iter(parts), "")
    return _READERS[tag](parts[tag]) if tag.startswith("$") else parts


def _stored(value: Any) -> Any:
    try:
        return encoded(value)
    except TypeError as error:
        return {_LOST: str(error)}


def stored_settings(task: Task) -> dict[str, Any]:
    """A task's settings as JSON. Their annotations turn them back.

    Raises:
        HewerError: If one has no form in JSON.
    """
    try:
        return to_jsonable_python(task.settings(), fallback=from_numpy)
    except PydanticSerializationError as error:
        raise HewerError(f"the settings of {task.name} must be plain data to be stored: {error}") from None


def dump_task(task: Task) -> dict[str, Any]:
    """All that a task holds, as JSON: its fields, and any other attribute that has changed since it was made.

    A value that cannot be stored is marked as lost. The snapshot's world is still of use, so only `load_task` refuses.
    """
    settings = stored_settings(task)
    if (memory := task.dump_memory()) is not None:
        return {**settings, _OWN: _stored(memory)}
    as_made = vars(task.fresh())
    data = {}
    for name in [part.name for part in fields(task)]:
        value = getattr(task, name, None)
        if name in settings:
            data[name] = settings[name]
        elif type(value) is tuple and type(as_made.get(name)) is tuple:
            data[name] = _stored(list(value))  # as the first snapshots stored a point
        else:
            data[name] = _stored(value)
    for name, value in vars(task).items():
        if name not in data and (name not in as_made or _stored(value) != _stored(as_made[name])):
            data[name] = _stored(value)
    return data


def load_task(kind: type[Task], data: Mapping[str, Any]) -> Task:
    """The task that `dump_task` stored.

    Raises:
        HewerError: If part of its memory could not be stored, or is damaged.
    """
    settings = {name: data[name] for name in kind.setting_names() if name in data}
    task = make_task(kind, settings)
    for name, stored in data.items():
        if name in settings:
            continue
        if isinstance(stored, dict) and _LOST in stored:
            raise HewerError(f"{task.name}.{name} held a {stored[_LOST]}, and a snapshot keeps only {KEPT}")
        try:
            value = decoded(stored)
            if name == _OWN:
                task.load_memory(value)
                continue
        except (KeyError, IndexError, TypeError, ValueError, OverflowError) as error:
            raise HewerError(f"this snapshot is damaged ({error!r})") from None
        was_point = type(value) is list and type(vars(task).get(name)) is tuple
        vars(task)[name] = tuple(value) if was_point else value
    return task

"""Reads conditions from plain data, and says where in it a mistake is."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, get_args

from hewer.core.errors import HewerError, choose, unknown
from hewer.core.settings import REQUIRED, Setting, settings_of
from hewer.envs.tasks.conditions import CONDITIONS, Condition

MAX_CONDITIONS = 1000
MAX_DEPTH = 12
MAX_CELLS_READ = 2**22
Keys = tuple[str | int, ...]
"""The keys and list positions that lead from the top of a definition to one value."""

_MEANT = {
    "and": "all",
    "or": "any",
    "then": "in_order",
    "sequence": "in_order",
    "never": "not",
    "has": "holds",
    "have": "holds",
    "inventory": "holds",
    "eat": "ate",
    "broke": "mined",
    "reach": "at",
    "count": "n",
    "amount": "n",
    "at_least": "n",
    "min": "n",
    "max": "at_most",
    "radius": "within",
    "distance": "within",
    "with": "using",
    "type": "mob",
    "item": "block",
    "block": "item",
}
"""Words that people reach for, which are not spelt like the right ones."""


class Mistake(HewerError):
    """An error in a definition, with the keys that lead to it."""

    def __init__(self, message: str, keys: Keys = ()) -> None:
        super().__init__(message)
        self.keys = keys


@contextmanager
def blaming(keys: Keys) -> Iterator[None]:
    """Make any `HewerError` a `Mistake` at these keys, unless it is one already."""
    try:
        yield
    except Mistake:
        raise
    except HewerError as error:
        raise Mistake(str(error), keys) from None


def entries(what: str, given: Any, known: Collection[str], keys: Keys) -> dict[str, tuple[Any, Keys]]:
    """A mapping's values under keys that are spelt one way, each with the keys that lead to it.

    Raises:
        Mistake: If it is not a mapping, or a key is unknown or is given twice.
    """
    if not isinstance(given, Mapping):
        raise Mistake(f"it must hold 'key: value' pairs, with keys from {', '.join(known)}, not {given!r:.40}", keys)
    found: dict[str, tuple[Any, Keys]] = {}
    for key, value in given.items():
        with blaming((*keys, key)):
            if key not in known and (meant := _MEANT.get(str(key).lower())) in known:
                raise HewerError(f"unknown {what} {key!r}; did you mean {meant!r}?")
            name = choose(what, key, known)
            if name in found:
                raise HewerError(f"{name!r} is given twice")
        found[name] = value, (*keys, key)
    return found


class ConditionReader:
    """Reads the conditions of one definition, and keeps them within its limits.

    Args:
        entity_names: The names that the start gives to entities.
    """

    def __init__(self, entity_names: Collection[str]) -> None:
        self._entity_names = entity_names
        self._count = 0
        self._cells = 0

    def read(self, data: Any, keys: Keys, depth: int = 1) -> Condition:
        """One condition, and all that is inside it.

        Raises:
            Mistake: If it will not do.
        """
        self._count += 1
        if depth > MAX_DEPTH or self._count > MAX_CONDITIONS:
            raise Mistake(f"a task may have {MAX_CONDITIONS:,} conditions, nested {MAX_DEPTH} deep", keys)
        if isinstance(data, list | tuple):
            raise Mistake("this takes one condition; put a list under 'all' or 'any'", keys)
        if not isinstance(data, Mapping) or not data:
            raise Mistake(f"a condition is written like 'holds: {{item: log, n: 3}}', not {data!r:.40}", keys)
        if len(data) > 1:
            first, second, *_ = data
            advice = f"indent it under {first!r:.40}, or list both under 'all'"
            raise Mistake(f"a condition has one key, and {second!r:.40} is a second; {advice}", (*keys, second))
        ((name, (given, keys)),) = entries("condition", data, CONDITIONS, keys).items()
        kind = CONDITIONS[name]
        arguments = self._arguments(kind, given, keys, depth)
        with blaming(keys):
            condition = kind(**arguments)
            self._check(condition)
        return condition

    def _arguments(self, kind: type[Condition], given: Any, keys: Keys, depth: int) -> dict[str, Any]:
        settings = {name.rstrip("_"): setting for name, setting in settings_of(kind).items()}  # type: ignore[arg-type]
        if kind.bare or (kind.main and given is not None and not isinstance(given, Mapping)):
            found = {kind.main: (given, keys)}
        else:
            found = entries(f"argument of {kind.kind}", {} if given is None else given, settings, keys)
        for name, setting in settings.items():
            if setting.default is REQUIRED and name not in found:
                raise Mistake(f"it needs {name!r}", keys)
        return {settings[name].name: self._value(settings[name], *found[name], depth) for name in found}

    def _value(self, setting: Setting, value: Any, keys: Keys, depth: int) -> Any:
        if setting.annotation == list[Condition]:
            if not isinstance(value, list | tuple) or not value:
                raise Mistake("it takes a list of conditions, each on a line that starts with '- '", keys)
            return [self.read(part, (*keys, n), depth + 1) for n, part in enumerate(value)]
        if Condition in (setting.annotation, *get_args(setting.annotation)):
            return self.read(value, keys, depth + 1)
        try:
            return setting.check(value, "it")
        except HewerError as error:
            raise Mistake(str(error).removeprefix("it: "), keys) from None

    def _check(self, condition: Condition) -> None:
        for name in condition.entity_names():
            if name not in self._entity_names:
                raise HewerError(f"{unknown('entity', name, self._entity_names)} (start.entities gives the names)")
        self._cells += condition.cells_read()
        if self._cells > MAX_CELLS_READ:
            raise HewerError(f"the boxes and paths of a task may cover {MAX_CELLS_READ:,} cells in all")

"""A task written as data: reading its file, checking it, and its canonical form."""

import os
from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic_core import PydanticSerializationError, to_jsonable_python
from ruamel.yaml import YAML, MappingNode, SequenceNode

from hewer.config.yaml_text import MAX_BYTES, parse_yaml
from hewer.core.errors import HewerError, flag, number, unknown, whole
from hewer.core.geometry import Vec
from hewer.core.places import Place, read_place
from hewer.envs.tasks.base import MAX_TICKS
from hewer.envs.tasks.conditions import Condition
from hewer.envs.tasks.conditions.arguments import MOB_GROUPS, MOBS, entity_name
from hewer.envs.tasks.conditions.base import Scope
from hewer.envs.tasks.conditions.reader import ConditionReader, Keys, Mistake, blaming, entries
from hewer.world.setup import Setup, placed_id

DEFAULT_TICKS = 24_000
MAX_GOAL = 8000
MAX_REWARD = 1_000_000
KEYS = ("goal", "max_ticks", "mobs", "animals", "time", "start", "success", "never", "impossible", "rewards")
_PLACES = ("pos", "from", "to")
Source = str | os.PathLike[str] | Mapping[str, Any]
"""The path of a YAML file, or a mapping like the one that such a file holds."""


class Milestone(NamedTuple):
    """A reward that is paid once, on the first tick that a condition holds."""

    when: Condition
    reward: float


@dataclass(frozen=True)
class Definition:
    """A task's definition, checked. The page on tasks in the docs says what each field means."""

    goal: str
    max_ticks: int | None = DEFAULT_TICKS
    mobs: bool = False
    animals: bool = True
    time: int | None = None
    start: Mapping[str, Any] | None = None
    success: Condition | None = None
    never: Condition | None = None
    impossible: bool = False
    success_reward: float = 1.0
    progress_reward: float = 0.0
    milestones: tuple[Milestone, ...] = ()

    @classmethod
    def read(cls, source: Source) -> "Definition":
        """Read a file or a mapping. Nothing in it is ever evaluated or imported.

        Raises:
            HewerError: If it will not do, with the line and the keys of the mistake.
        """
        text = None if isinstance(source, Mapping) else _text_of(Path(source))
        try:
            return _definition(source if text is None else parse_yaml(text, str(source)))
        except Mistake as mistake:
            where = "the task" if text is None else f"{source}, line {_line_of(text, mistake.keys)}"
            path = "".join(f"[{key}]" if isinstance(key, int) else f".{key!s:.40}" for key in mistake.keys)
            told = ": ".join(filter(None, [where, path.lstrip("."), str(mistake)]))
            raise HewerError(" ".join(told.splitlines())) from None

    def conditions(self) -> Iterator[tuple[int, Condition]]:
        """Every condition and its depth: those of `success`, then of `never`, then of the milestones."""
        for root in (self.success, self.never, *(milestone.when for milestone in self.milestones)):
            yield from root.walk() if root else ()

    def entity_ids(self) -> dict[str, int]:
        """The id of each entity that the start names."""
        listed = (self.start or {}).get("entities") or ()
        return {entity["name"]: placed_id(n) for n, entity in enumerate(listed) if "name" in entity}

    def reset_options(self) -> dict[str, Any]:
        """The start as `reset` takes it."""
        return _without_names(self.start or {})

    def resolved(self, scope: Scope) -> "Definition":
        """A copy for one episode, with absolute places, and conditions that have ids for names and no memory."""
        return replace(
            self,
            start=_with_absolute_places(self.start or {}, scope.origin),
            success=self.success and self.success.resolved(scope),
            never=self.never and self.never.resolved(scope),
            milestones=tuple(Milestone(when.resolved(scope), reward) for when, reward in self.milestones),
        )

    def reading(self) -> str:
        """What the judge checks, in plain English."""
        won = self.success.reading() if self.success and not self.impossible else "you declare the task impossible"
        return f"Won when {won}." + (f" Lost if {self.never.reading()}." if self.never else "")

    def to_dict(self) -> dict[str, Any]:
        """The canonical form, as JSON: every key, names spelt one way, and defaults filled in."""
        return {
            "goal": self.goal,
            "max_ticks": self.max_ticks,
            "mobs": self.mobs,
            "animals": self.animals,
            "time": self.time,
            "start": deepcopy(self.start or {}),
            "success": self.success and self.success.to_dict(),
            "never": self.never and self.never.to_dict(),
            "impossible": self.impossible,
            "rewards": {
                "success": self.success_reward,
                "progress": self.progress_reward,
                "milestones": [{"when": when.to_dict(), "reward": reward} for when, reward in self.milestones],
            },
        }


def read_definition(source: Source) -> dict[str, Any]:
    """Check a task's file or mapping, and return its canonical form, which reads back as itself.

    Raises:
        HewerError: If it will not do, with the line and the keys of the mistake.
    """
    return Definition.read(source).to_dict()


def _text_of(path: Path) -> bytes:
    try:
        with path.expanduser().open("rb") as file:
            text = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        beside = [str(other) for other in path.parent.glob("*.y*ml")] if path.parent.is_dir() else []
        raise unknown("task file", path, beside) from None
    except (OSError, ValueError) as error:
        raise HewerError(f"cannot read the task file {path!s:.200}: {getattr(error, 'strerror', error)}") from None
    if len(text) > MAX_BYTES:
        raise HewerError(f"{path} is over 1 MiB, too large for a task")
    return text


def _line_of(text: bytes, keys: Keys) -> int:
    """The line of the value that some keys lead to, or of as much of the way as there is."""
    node = YAML(typ="safe", pure=True).compose(text)
    line = node.start_mark.line if node else 0
    for key in keys:
        if isinstance(node, SequenceNode) and isinstance(key, int):
            node = node.value[key]
            line = node.start_mark.line
        elif isinstance(node, MappingNode) and (pairs := [pair for pair in node.value if pair[0].value == key]):
            line = pairs[0][0].start_mark.line
            node = pairs[0][1]
        else:
            break
    return line + 1


def _definition(data: Any) -> Definition:
    given = entries("key", data, KEYS, ())
    if "goal" not in given:
        raise Mistake("a task needs a 'goal', which is the words that the agent is given")
    checks = {
        "goal": _goal,
        "max_ticks": lambda value: whole("it", value, 1, MAX_TICKS),
        "mobs": lambda value: flag("it", value),
        "animals": lambda value: flag("it", value),
        "time": lambda value: whole("it", value, 0, 2**40),
        "impossible": lambda value: flag("it", value),
    }
    values: dict[str, Any] = {}
    for name in [name for name in given if name in checks]:
        value, keys = given[name]
        with blaming(keys):
            values[name] = None if value is None and name in ("max_ticks", "time") else checks[name](value)
    given = {name: entry for name, entry in given.items() if entry[0] is not None}
    definition = Definition(**values, start=_start(*given["start"]) if "start" in given else {})

    reader = ConditionReader(definition.entity_ids())
    if "success" in given:
        definition = replace(definition, success=_root(reader, "all", *given["success"]))
    if "never" in given:
        definition = replace(definition, never=_root(reader, "any", *given["never"]))
    if not (definition.success or definition.impossible):
        raise Mistake("a task needs 'success', which is the condition that wins it")
    if "rewards" in given:
        definition = _with_rewards(definition, reader, *given["rewards"])
    return definition


def _goal(text: Any) -> str:
    if not isinstance(text, str) or not 0 < len(text.strip()) <= MAX_GOAL:
        raise HewerError(f"it must be 1 to {MAX_GOAL:,} characters of text, not {text!r:.40}")
    return text.strip()


def _root(reader: ConditionReader, joint: str, data: Any, keys: Keys) -> Condition:
    """A list under `success` means all of it, and one under `never` any of it."""
    if not isinstance(data, list | tuple):
        return reader.read(data, keys)
    try:
        return reader.read({joint: data}, keys)
    except Mistake as mistake:
        raise Mistake(str(mistake), (*keys, *mistake.keys[len(keys) + 1 :])) from None


def _with_rewards(definition: Definition, reader: ConditionReader, data: Any, keys: Keys) -> Definition:
    def reward(given: Mapping[str, tuple[Any, Keys]], name: str, default: float) -> float:
        value, keys = given.get(name, (default, ()))
        with blaming(keys):
            return number("it", value, 0, MAX_REWARD)

    given = entries("key of rewards", data, ("success", "progress", "milestones"), keys)
    listed, keys = given.get("milestones", ([], keys))
    if not isinstance(listed, list | tuple):
        raise Mistake("it takes a list, such as [{when: {holds: log}, reward: 1}]", keys)
    milestones = []
    for n, entry in enumerate(listed):
        parts = entries("key of a milestone", entry, ("when", "reward"), (*keys, n))
        if "when" not in parts:
            raise Mistake("a milestone needs 'when', which is its condition", (*keys, n))
        milestones.append(Milestone(reader.read(*parts["when"]), reward(parts, "reward", 1)))
    return replace(
        definition,
        success_reward=reward(given, "success", 1),
        progress_reward=reward(given, "progress", 0),
        milestones=tuple(milestones),
    )


def from_numpy(value: Any) -> Any:
    """Lets Pydantic write NumPy's numbers and arrays as JSON."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise PydanticSerializationError(f"it holds a value of the type {type(value).__name__}")


def _start(data: Any, keys: Keys) -> dict[str, Any]:
    if not isinstance(data, Mapping):
        raise Mistake(f"it must hold reset options, such as 'inventory: {{iron_axe: 1}}', not {data!r:.40}", keys)
    if "snapshot" in data:
        raise Mistake("a task cannot start from a snapshot; give that to reset", (*keys, "snapshot"))
    try:
        start = to_jsonable_python(dict(data), fallback=from_numpy)
    except (ValueError, PydanticSerializationError) as error:
        raise Mistake(f"it must be plain data: {error}", keys) from None
    if isinstance(start.get("entities"), list):
        _spell_names(start["entities"], (*keys, "entities"))
    options = _without_names(start)
    if fault := _fault_in(options):
        raise Mistake(fault, (*keys, *_keys_of_fault(options, fault)))
    return start


def _spell_names(entities: list[Any], keys: Keys) -> None:
    taken = {"player", *MOBS, *MOB_GROUPS}
    for n, entity in enumerate(entities):
        if isinstance(entity, dict) and "name" in entity:
            with blaming((*keys, n, "name")):
                name = entity["name"] = entity_name(entity["name"])
                if name in taken:
                    raise HewerError(f"{name!r} already stands for another entity, or for a kind of mob")
            taken.add(name)


def _without_names(start: Mapping[str, Any]) -> dict[str, Any]:
    def unnamed(entity: Any) -> Any:
        return {key: value for key, value in entity.items() if key != "name"} if isinstance(entity, dict) else entity

    if not isinstance(start.get("entities"), list):
        return dict(start)
    return {**start, "entities": [unnamed(entity) for entity in start["entities"]]}


def _with_absolute_places(start: Mapping[str, Any], home: Vec) -> dict[str, Any]:
    absolute = dict(start)
    for option, locate in (("blocks", Place.cell), ("entities", Place.point)):
        if start.get(option):
            absolute[option] = [
                entry | {key: list(locate(read_place(key, entry[key]), home)) for key in _PLACES if key in entry}
                for entry in start[option]
            ]
    return absolute


def _fault_in(options: Mapping[str, Any]) -> str:
    try:
        Setup.parse(options)
    except HewerError as error:
        return str(error)
    return ""


def _keys_of_fault(options: Mapping[str, Any], fault: str) -> Keys:
    """The option, and the entry of it, that gives the same error when it stands alone."""
    for key, value in options.items():
        if _fault_in({key: value}) == fault:
            parts: dict[Any, Any] = {}
            if isinstance(value, list) and all(isinstance(part, dict) for part in value):
                parts = {n: [part] for n, part in enumerate(value)}
            elif isinstance(value, dict):
                parts = {name: {name: part} for name, part in value.items()}
            return next(((key, name) for name, part in parts.items() if _fault_in({key: part}) == fault), (key,))
    return ()

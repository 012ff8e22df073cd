"""Claims: what an option's success means in the world, for an evaluator to check there."""

import dataclasses
import math
from collections.abc import Collection, Mapping
from typing import Any, ClassVar, Protocol

from pydantic_core import to_jsonable_python

from hewer.core import rules
from hewer.core.events import BlockChange, Kill, UseEvent
from hewer.core.geometry import Vec
from hewer.core.options.frozen import Frozen
from hewer.core.registry import path_of


class World(Protocol):
    """The world as it really is, around one player. Claims read it, and agents never do."""

    @property
    def pos(self) -> Vec: ...
    @property
    def health(self) -> float: ...
    @property
    def food(self) -> int: ...
    @property
    def inventory(self) -> dict[str, int]: ...
    @property
    def held(self) -> str: ...
    @property
    def worn(self) -> Collection[str]: ...
    @property
    def tick(self) -> int: ...
    @property
    def declared(self) -> bool: ...
    @property
    def last_kill(self) -> Kill | None: ...
    @property
    def last_dig(self) -> BlockChange | None: ...
    @property
    def last_place(self) -> BlockChange | None: ...
    @property
    def last_use(self) -> UseEvent | None: ...

    def block_at(self, x: float, y: float, z: float) -> str:
        """The name of the block at a point."""

    def state_at(self, x: float, y: float, z: float) -> int:
        """The number of the block state at a point."""


_BY_PATH: dict[str, type["Claim"]] = {}
_BY_MARK: dict[str, type["Claim"]] = {}


class Claim(Frozen):
    """A statement about the world. Annotate its fields, as in a dataclass, and write `check`.

    A claim is stored in the decision log and checked from there, so its fields are numbers, strings, booleans, None,
    and tuples of those.
    """

    _mark: ClassVar[str | None] = None
    """The key by which one of Hewer's own claims is known in a log. Any other is stored with its class's path."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls._mark = vars(cls).get("_mark")
        if cls._mark:
            _BY_MARK[cls._mark] = cls
        else:
            _BY_PATH[path_of(cls)] = cls

    def check(self, world: World) -> bool:
        """Whether the world bears the claim out, on the tick at which the option ends."""
        raise NotImplementedError(f"{type(self).__name__} needs a method check(self, world)")

    def to_dict(self) -> dict[str, Any]:
        """The claim as plain JSON. A field that is left at a default of None is left out."""
        stored = {} if self._mark else {"class": path_of(type(self))}
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if value is not None or field.default is not None:
                stored[field.metadata.get("key", field.name)] = to_jsonable_python(value, fallback=_from_numpy)
        return stored

    @staticmethod
    def from_dict(stored: Mapping[str, Any]) -> "Claim | None":
        """The claim that `to_dict` stored, or None if its class is not defined in this process. It imports nothing."""
        if "class" in stored:
            kind = _BY_PATH.get(stored["class"])
        else:
            kind = next((_BY_MARK[key] for key in stored if key in _BY_MARK), None)
        if kind is None:
            return None
        names = {field.metadata.get("key", field.name): field.name for field in dataclasses.fields(kind)}
        return kind(**{names[key]: _as_tuples(value) for key, value in stored.items() if key in names})


def _from_numpy(value: Any) -> Any:
    """Observations are arrays, so a field may well be one of NumPy's numbers."""
    if type(value).__module__ != "numpy":
        raise TypeError(f"a claim's fields are plain JSON, not {type(value).__name__}")
    return value.tolist()


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value


class Holds(Claim):
    """The player holds at least, or at most, some number of an item or group."""

    _mark = "item"
    item: str
    at_least: int | None = None
    at_most: int | None = None

    def check(self, world: World) -> bool:
        return _in_range(rules.count(world.inventory, self.item), self.at_least, self.at_most)


class Stands(Claim):
    """The player is within, or beyond, some distance of a point. A `flat` distance leaves out height."""

    _mark = "pos"
    pos: Vec
    within: float | None = None
    beyond: float | None = None
    flat: bool = False

    def check(self, world: World) -> bool:
        dx, dy, dz = (there - here for there, here in zip(self.pos, world.pos, strict=True))
        return _in_range(math.hypot(dx, 0 if self.flat else dy, dz), self.beyond, self.within)


def _in_range(value: float, least: float | None, most: float | None) -> bool:
    return (least is None or value >= least) and (most is None or value <= most)

"""What every condition has, and the arguments that many of them share."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from functools import cache, cached_property
from typing import Any, ClassVar, NamedTuple, Self, cast, dataclass_transform

from hewer.core.errors import HewerError
from hewer.core.geometry import Cell, Vec
from hewer.core.places import HOME, Place, corners
from hewer.envs.tasks.base import state_field
from hewer.envs.tasks.conditions import phrases
from hewer.envs.tasks.conditions.arguments import CellPlace, Count, EntityId, EntityName
from hewer.envs.tasks.conditions.moment import Moment

MAX_BOX_CELLS = 64**3
MAX_BOX_SIDE = 256
NO_HOME = (0.0, 0.0, 0.0)
"""Stands for home when a place is already absolute."""
BLOCK_CHANGES = frozenset({"mined", "broke", "placed"})
"""A backend that reports these events reports every change to a block."""

CONDITIONS: dict[str, type["Condition"]] = {}
"""Each condition's class, by the key that a file gives it."""


class Scope(NamedTuple):
    """What an episode's relative places and entity names mean."""

    home: Vec
    """Where the judged player starts."""
    origin: Vec
    """Where the first player starts. Relative places count from there, as those of reset options do."""
    ids: Mapping[str, int]


@dataclass_transform(kw_only_default=True, eq_default=False)
@dataclass(kw_only=True, eq=False)
class Condition:
    """Something that is true or false on each tick.

    Its fields are its arguments, less a trailing underscore, and its `state_field`s are its memory, which snapshots
    keep. A subclass writes `test` and `reading`, and `share` if it can be partly done.
    """

    since: int = state_field(-1)
    """The tick on which it was first tested: the reset, or that on which the step before it was met."""
    holds: bool = state_field(False)

    kind: ClassVar[str]
    """Its key in a file."""
    main: ClassVar[str] = ""
    """The argument that may be given alone, as in `holds: diamond`."""
    bare: ClassVar[bool] = False
    """Whether that argument is always given alone, as in `not: X`."""
    exact_places: ClassVar[bool] = False
    """Whether its places are points, and not cells."""
    events_needed: ClassVar[frozenset[str]] = frozenset()

    def __init_subclass__(cls) -> None:
        dataclass(cls, kw_only=True, eq=False)  # type: ignore[call-overload]
        if "kind" in vars(cls):
            CONDITIONS[cls.kind] = cls

    def __post_init__(self) -> None:
        """Override this to check arguments against each other, and call it from there."""

    def test(self, now: Moment) -> bool:
        """Whether it holds. `now.tick == self.since` the first time."""
        raise NotImplementedError

    def share(self) -> float:
        """How much of it is done, from 0 to 1, while it does not hold."""
        return 0.0

    def reading(self) -> str:
        """A clause in plain English that is true when it holds."""
        raise NotImplementedError

    def update(self, now: Moment) -> bool:
        """Test it, and keep the answer in `holds`."""
        if self.since < 0:
            self.since = now.tick
        self.holds = bool(self.test(now))
        return self.holds

    @property
    def progress(self) -> float:
        """From 0 to 1."""
        return 1.0 if self.holds else min(max(self.share(), 0.0), 1.0)

    @property
    def parts(self) -> list["Condition"]:
        """The conditions directly inside it."""
        return []

    def walk(self, depth: int = 0) -> Iterator[tuple[int, "Condition"]]:
        """Itself and all the conditions inside it, in the order of the file, each with its depth."""
        yield depth, self
        for part in self.parts:
            yield from part.walk(depth + 1)

    def arguments(self) -> dict[str, Any]:
        """Its arguments, by the names of their fields."""
        return {name: getattr(self, name) for name in _field_names(cast(Any, type(self)), True)}

    def memory(self) -> dict[str, Any]:
        """Its `state_field`s."""
        return {name: getattr(self, name) for name in _field_names(cast(Any, type(self)), False)}

    def entity_names(self) -> list[str]:
        """The names that it needs the start to give to entities."""
        return []

    def cells_read(self) -> int:
        """How many cells one test may read, as far as that is known before its places are absolute."""
        return 0

    def resolved(self, scope: Scope) -> Self:
        """A copy for one episode, with no memory, absolute places, and ids in place of names."""
        return replace(self, **self._resolved_arguments(scope))

    def _resolved_arguments(self, scope: Scope) -> dict[str, Any]:
        resolved = self.arguments()
        for name, value in resolved.items():
            if isinstance(value, Place):
                resolved[name] = self._absolute(value, scope)
            elif isinstance(value, Condition):
                resolved[name] = value.resolved(scope)
            elif isinstance(value, list):
                resolved[name] = [part.resolved(scope) for part in value]
        return resolved

    def _absolute(self, place: Place, scope: Scope) -> Place:
        if place == HOME:
            return Place(scope.home if self.exact_places else place.cell(scope.home))
        return Place(place.point(scope.origin) if self.exact_places else place.cell(scope.origin))

    def to_dict(self) -> dict[str, Any]:
        """Its canonical form, as JSON."""
        given = {name.rstrip("_"): _plain(value) for name, value in self.arguments().items() if value is not None}
        return {self.kind: given[self.main] if self.bare else given}


@cache
def _field_names(kind: Any, arguments: bool) -> list[str]:
    return [part.name for part in fields(kind) if part.init == arguments]


def _plain(value: Any) -> Any:
    if isinstance(value, Condition):
        return value.to_dict()
    if isinstance(value, Place):
        return phrases.written(value)
    if isinstance(value, dict):
        return {key: _plain(part) for key, part in value.items()}
    if isinstance(value, tuple) and len(value) == 1:
        return value[0]
    return [_plain(part) for part in value] if isinstance(value, list | tuple) else value


class Counting(Condition):
    """A condition that holds while some number is at least `n`, and at most `at_most`."""

    n: Count = None  # type: ignore[assignment]
    at_most: Count | None = None

    first: int = state_field(0)
    value: int = state_field(0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.n is None:
            self.n = 1 if self.at_most is None else 0
        if self.at_most is None and self.n == 0:
            raise HewerError("n means 'at least', so n: 0 is always true; for none, write at_most: 0")
        if self.at_most is not None and self.n > self.at_most:
            raise HewerError(f"n is {self.n} and at_most is {self.at_most}, and no number is both")

    def count(self, now: Moment) -> int:
        """The number. `value` is what it was at the last test."""
        raise NotImplementedError

    def test(self, now: Moment) -> bool:
        self.value = self.count(now)
        if now.tick == self.since:
            self.first = self.value
        return self.n <= self.value and (self.at_most is None or self.value <= self.at_most)

    def share(self) -> float:
        if self.at_most is None or self.value < self.n:
            return self.value / self.n
        return (self.first - self.value) / (self.first - self.at_most) if self.first > self.at_most else 0.0

    def amount(self, names: tuple[str, ...]) -> str:
        """As in "at least 2 cows"."""
        return phrases.amount(self.n, self.at_most, names)


class Boxed(Condition):
    """A condition about the box between two corners, which it includes."""

    from_: CellPlace | None = None
    to: CellPlace | None = None

    needs_box: ClassVar[bool] = True
    reads_box: ClassVar[bool] = True
    """Whether it reads every cell of the box, whose size is then limited."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.from_ is None) != (self.to is None) or (self.needs_box and self.to is None):
            raise HewerError("a box needs both 'from' and 'to'")
        if self.reads_box and (self.cells_read() > MAX_BOX_CELLS or max(self._sides()) > MAX_BOX_SIDE):
            raise HewerError(
                f"this box is {' by '.join(map(str, self._sides()))}, and a box may have {MAX_BOX_CELLS:,} cells "
                f"and sides of {MAX_BOX_SIDE}"
            )

    def _sides(self) -> list[int]:
        """A side with one relative end counts as 1 until the episode begins."""
        if self.from_ is None or self.to is None:
            return [0, 0, 0]
        ends = zip(*self.from_, *self.to, strict=True)
        return [int(abs(a - b)) + 1 if a_relative == b_relative else 1 for a, a_relative, b, b_relative in ends]

    def cells_read(self) -> int:
        x, y, z = self._sides()
        return x * y * z if self.reads_box else 0

    @cached_property
    def box(self) -> tuple[Cell, Cell]:
        """The least and the greatest cell, once the places are absolute."""
        assert self.from_ and self.to
        return corners(self.from_, self.to, NO_HOME)

    def _resolved_arguments(self, scope: Scope) -> dict[str, Any]:
        resolved = super()._resolved_arguments(scope)
        if self.to:
            resolved["from_"], resolved["to"] = map(Place, corners(resolved["from_"], resolved["to"], NO_HOME))
        return resolved

    def is_stale(self, now: Moment, margin: int = 0) -> bool:
        """Whether the box has to be read: it never has been, or a block in it has changed."""
        return now.tick == self.since or now.touched(*self.box, margin)

    def the_box(self) -> str:
        """As in "the box from (0, 64, 0) to (3, 66, 3)"."""
        assert self.from_ and self.to
        return f"the box from {phrases.spot(self.from_)} to {phrases.spot(self.to)}"


class AboutEntity(Condition):
    """A condition that may be about one entity, given by the `name` that the start gave it or by its `id`."""

    name: EntityName | None = None
    id: EntityId | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.name and self.id:
            raise HewerError("give an entity's name or its id, not both")

    def entity_names(self) -> list[str]:
        return [self.name] if self.name else []

    def _resolved_arguments(self, scope: Scope) -> dict[str, Any]:
        return super()._resolved_arguments(scope) | ({"name": None, "id": scope.ids[self.name]} if self.name else {})

    def the_entity(self) -> str:
        """As in "the mob named daisy", or nothing if it is about no one entity."""
        if self.name:
            return f"the mob named {self.name}"
        return f"the mob with the id {self.id}" if self.id else ""


def one_of_two(**given: object) -> None:
    """Raise `HewerError` unless exactly one of two arguments is given."""
    if sum(value is not None for value in given.values()) != 1:
        raise HewerError("it needs either {!r} or {!r}".format(*given))

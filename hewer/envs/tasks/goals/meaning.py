"""What the parts of a goal mean, before they are put together as one condition."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from hewer.core import rules
from hewer.envs.tasks.conditions.arguments import Names, members_of
from hewer.envs.tasks.goals.words import Words

Data = dict[str, Any]
"""A condition, as a task's file has it."""
AT_HOME: Data = {"at": {"pos": "home", "within": 2}}
NIGHT: Data = {"daytime": {"from": 12_542, "to": 23_459}}
DAYLIGHT: Data = {"daytime": {"from": 23_460, "to": 12_541}}


def joined(joint: str, parts: list[Data]) -> Data:
    """Conditions under `all`, `any` or `in_order`, with no more nesting than they need."""
    flat = [inner for part in parts for inner in part.get(joint, [part])]
    return flat[0] if len(flat) == 1 else {joint: flat}


@dataclass(frozen=True)
class Thing:
    """A noun phrase, such as "at least 3 oak logs"."""

    names: Names
    n: int = 1
    noun: str = ""
    article: str = ""
    """The words before the noun, such as "a", "the" or "12"."""
    counted: bool = False
    """Whether the count was stated, here or where the thing was first named."""
    plural: bool = False
    exact: bool = False
    more: bool = False

    def count(self, already: int = 0) -> Data:
        """The arguments of a condition that counts it."""
        return {"n": self.n + already} | ({"at_most": self.n + already} if self.exact else {})

    def times(self) -> Data:
        """As `count`, for a deed. To kill "zombies" is to kill two at the least."""
        return {"n": 2} if self.plural and not self.counted else self.count()


@dataclass(eq=False)
class Ask:
    """One thing that a goal asks for."""

    condition: Data
    things: list[Thing] = field(default_factory=list)
    """What a later "it" or "them" stands for."""
    proof: Data | None = None
    """That an item was made, and not found. It is left out where the events that it needs are not known."""
    keeps: Names = ()
    """The items or crops that the condition needs to last."""
    uses: Names = ()
    """What doing it may use up."""
    work: tuple[str, Data] | None = None
    """The kind and arguments of the deed that a tool would be for."""
    wanted: dict[str, int] | None = None
    """The items that would meet it, if a planner that only fetches items could."""
    made: bool = False
    passing: bool = False
    """Whether it is a place or a pose that the player leaves to do the next thing."""
    home: bool = False
    monsters: bool = False
    ticks: int = 0
    """How long it takes, if that is fixed."""
    clause: int = 0
    verb: str = ""


@dataclass
class Start:
    """How the words say that the episode begins."""

    items: dict[str, int] = field(default_factory=dict)
    biome: str = ""
    time: int | None = None
    mobs: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return self != Start()


@dataclass
class Limit:
    """A rule or a deadline."""

    never: Data | None = None
    ticks: int = 0
    clause: int | None = None
    """The clause that it was said of, or None if it stands by itself."""


@dataclass
class Context:
    """A goal as far as it has been read.

    Args:
        words: The text.
        held: What the player has at the reset.
        level: The y that it starts at.
    """

    words: Words
    held: Mapping[str, int]
    level: int
    steps: list[list[Ask]] = field(default_factory=lambda: [[]])
    start: Start = field(default_factory=Start)
    limits: list[Limit] = field(default_factory=list)

    @property
    def asks(self) -> list[Ask]:
        return [ask for step in self.steps for ask in step]

    @property
    def latest(self) -> list[Thing]:
        """The things of the latest clause that had any."""
        asks = [ask for ask in self.asks if ask.things]
        latest = [ask for ask in asks if (ask.clause, ask.verb) == (asks[-1].clause, asks[-1].verb)]
        return [thing for ask in latest for thing in ask.things]

    def holding(self, names: Names) -> int:
        """How many of some items the player starts with."""
        return sum(rules.count(self.held, item) for item in members_of(names))


def either(asks: list[Ask]) -> Ask:
    """An ask that any one of several will meet."""
    proven = [joined("all", [ask.condition, ask.proof]) if ask.proof else ask.condition for ask in asks]
    return Ask(
        joined("any", proven),
        keeps=tuple(name for ask in asks for name in ask.keeps),
        uses=tuple(name for ask in asks for name in ask.uses),
        passing=any(ask.passing for ask in asks),
        monsters=any(ask.monsters for ask in asks),
        ticks=max(ask.ticks for ask in asks),
        clause=asks[-1].clause,
    )

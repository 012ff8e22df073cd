"""What an option offers a planner that chooses from a menu."""

import itertools
import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from hewer.core.mission import Mission
from hewer.core.names import spoken
from hewer.core.percept import Percept
from hewer.core.registry import OPTIONS

if TYPE_CHECKING:
    from hewer.core.options.base import Option

MAX_OFFERS = 1024
"""The most combinations of words that are tried for an option which does not list its own offers."""


@dataclass(frozen=True)
class Situation:
    """What offers are made from.

    Args:
        now: The latest observation.
        mission: For the world's rules and for home. An offer that followed from the goal would be a hint.
        stations: Which of `crafting_table`, `furnace` and `chest` are known to stand within 16 blocks.
        stored: What the player has put in chests.
    """

    now: Percept
    mission: Mission
    stations: Collection[str] = ()
    stored: Mapping[str, int] = field(default_factory=dict)

    def can_use(self, station: str) -> bool:
        """Whether a crafting table, furnace or chest stands near, or is held."""
        return station in self.stations or station in self.now.inventory


@dataclass(frozen=True)
class Offer:
    """An option with its words filled in, and the range of each number that is left to choose.

    Args:
        option: The option's registered name.
        words: Arguments that are settled, and that the planner says, such as `{"item": "log"}`.
        numbers: The least and greatest whole value of each argument that the planner fills in.
        fixed: Arguments that are settled, and that the planner is not shown.
        steps: Round values of the numbers, for a planner that can only choose from a list.
        examples: Values for all the numbers at once, such as cells, to list after those that `steps` gives.
    """

    option: str
    words: Mapping[str, str] = field(default_factory=dict)
    numbers: Mapping[str, tuple[int, int]] = field(default_factory=dict)
    fixed: Mapping[str, Any] = field(default_factory=dict)
    steps: tuple[int, ...] = (1, 4, 8, 32)
    examples: tuple[tuple[int, ...], ...] = ()

    def __str__(self) -> str:
        return spoken(" ".join([self.option, *self.words.values()]))

    def taken(self, *numbers: int) -> "Option":
        """The option, given a value for each of its numbers."""
        chosen = dict(zip(self.numbers, numbers, strict=True))
        return OPTIONS[self.option].from_arguments({**self.fixed, **self.words, **chosen})

    def least(self) -> "Option":
        """The option with the least value of each number."""
        return self.taken(*(low for low, _ in self.numbers.values()))

    def samples(self) -> list["Option"]:
        """The option at each of `steps`, or as near to it as the ranges allow, and at each of `examples`."""
        ranges = self.numbers.values()
        choices = dict.fromkeys(tuple(min(max(step, low), high) for low, high in ranges) for step in self.steps)
        return [self.taken(*numbers) for numbers in (*choices, *self.examples)]


def offers_from_schema(name: str, schema: Mapping[str, Any]) -> Iterator[Offer]:
    """An offer for each combination of an option's words, with the ranges of its numbers.

    An argument that is neither one of some names nor a bounded number keeps its default. If it has none, there is
    no offer.
    """
    words: dict[str, list[str]] = {}
    numbers: dict[str, tuple[int, int]] = {}
    for argument, allowed in schema["properties"].items():
        allowed = allowed.get("anyOf", [allowed])[0]  # the X of `X | None`
        if allowed.get("type") == "string" and "enum" in allowed:
            words[argument] = allowed["enum"]
        elif "minimum" in allowed and "maximum" in allowed:
            numbers[argument] = math.ceil(allowed["minimum"]), math.floor(allowed["maximum"])
        elif argument in schema["required"]:
            return
    for combination in itertools.islice(itertools.product(*words.values()), MAX_OFFERS):
        yield Offer(name, dict(zip(words, combination, strict=True)), numbers)

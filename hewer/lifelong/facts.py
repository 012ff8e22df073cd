"""The game's facts, as a player could look them up: how an item is got, and what is in the recipe book."""

from collections.abc import Collection, Iterable
from functools import cache
from typing import NamedTuple

from hewer.core.rules import GROUPS, members
from hewer.core.sources import PICKAXES, SOURCES, Source, best_source, obtainable

STATIONS = ("crafting_table", "furnace")
ITEMS = tuple(sorted(obtainable()))
_PLAIN = {"any_coal": "coal", "any_sand": "sand"}
_LOGS_A_TRIP = 8
_DEEP = ("diamond", "gold_ore", "redstone", "emerald")


class Need(NamedTuple):
    """An ingredient, a tool or a station."""

    item: str
    each: int = 0
    """How many a lot uses up; 0 for a thing that is only wanted at hand."""

    def __str__(self) -> str:
        return f"{self.each} {self.item}" if self.each else self.item


class Fact(NamedTuple):
    """How one item is got."""

    item: str
    how: str
    """collect, craft, smelt or use."""
    what: str
    """The block, mob or input."""
    lot: int
    """How many are got at a time."""
    needs: tuple[Need, ...]
    """In an order in which getting one does not use up another."""

    def __str__(self) -> str:
        how = f"{self.how} {self.lot}" if self.what == self.item else f"{self.how} {self.lot} from {self.what}"
        return f"{self.item}: {how}" + (f"; needs {', '.join(map(str, self.needs))}" if self.needs else "")


def _source(item: str) -> Source | None:
    if item == "planks":
        return Source(item, "craft", item, 4, 1, {"log": 1})
    return best_source(item)


@cache
def _depth(item: str) -> int:
    found = fact(item)
    return 1 + max((_depth(need.item) for need in found.needs), default=0) if found else 0


@cache
def fact(item: str) -> Fact | None:
    """The best way to get an item, or None if there is no way."""
    source = _source(item)
    if source is None:
        return None
    gathered = source.how in ("mine", "hunt", "farm")
    charring = item == "charcoal"
    needs = [Need("log" if charring else _PLAIN.get(name, name), n) for name, n in source.consumes.items()]
    needs += [Need(tool) for tool in source.tools]
    if source.how == "smelt":
        needs.append(Need("coal"))
    if item in _DEEP:
        needs.append(Need("stone_pickaxe"))  # to tunnel with
    lot = _LOGS_A_TRIP if item == "log" else 1 if gathered else int(source.gives)
    what = "log" if charring else item if item in GROUPS or source.how == "craft" else source.what
    needs.sort(key=lambda need: -_depth(need.item))
    return Fact(item, "collect" if gathered else source.how, what, lot, tuple(needs))


def _known(name: str, held: Collection[str]) -> bool:
    if name in PICKAXES:
        return any(better in held for better in PICKAXES[PICKAXES.index(name) :])
    return any(item in held for item in members(name))


def within_reach(item: str, held: Collection[str]) -> bool:
    """Whether all that an item needs has been held."""
    found = fact(item)
    return found is not None and all(_known(need.item, held) for need in found.needs)


def recipes_open(held: Collection[str]) -> list[str]:
    """The recipe book's new entries: what has never been held, and is made of things that have."""
    made = (item for item in ITEMS if (found := fact(item)) and found.how != "collect")
    return [item for item in made if item not in held and within_reach(item, held)]


def finds(seen: Iterable[str], held: Collection[str]) -> list[str]:
    """The new items that some blocks and mobs would give, with the tools that have been held."""
    there = set(seen)
    ways = (way for way in SOURCES if way.how in ("mine", "hunt") and way.what in there and way.gives >= 0.05)
    given = (way.item for way in ways if all(_known(tool, held) for tool in way.tools))
    return sorted({item for item in given if item not in held and within_reach(item, held)})

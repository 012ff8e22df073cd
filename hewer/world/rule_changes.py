"""The `rules` reset option: drops, crafts and smelts that give something else in one world."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from hewer.core.errors import HewerError
from hewer.core.rules import ITEM, RECIPES, SMELTING, item_name, item_or_group, members
from hewer.core.state_names import STATES_NAMED, state_name
from hewer.world.entries import check_keys

_CRAFTED = {recipe.result for recipe in RECIPES}
_SMELTED = set(SMELTING.values())


def _states(name: object) -> Iterable[int]:
    block = state_name(name)
    if block == "air":
        raise HewerError("air is never broken, so it cannot be given a drop")
    return STATES_NAMED[block]


def _crafted(name: object) -> Iterable[int]:
    item = item_or_group(name)
    if not (made := [ITEM[member] for member in members(item) if member in _CRAFTED]):
        raise HewerError(f"no recipe makes {item}, so 'crafts' cannot change it")
    return made


def _smelted(name: object) -> Iterable[int]:
    item = item_or_group(name)
    if not (made := [ITEM[member] for member in members(item) if member in _SMELTED]):
        advice = f"; name the product, {SMELTING[item]}" if item in SMELTING else ""
        raise HewerError(f"no smelting makes {item}, so 'smelts' cannot change it{advice}")
    return made


_KEYS: dict[str, Callable[[object], Iterable[int]]] = {"drops": _states, "crafts": _crafted, "smelts": _smelted}


def read_rules(rules: Any) -> dict[str, dict[int, int]]:
    """For each of a world's tables of rules, the item to put at each index that changes."""
    check_keys("rules", rules, (), tuple(_KEYS))
    tables = {}
    for table, changes in rules.items():
        if not isinstance(changes, Mapping):
            raise HewerError(f"{table} is a mapping of a name to the item that is had instead, not {changes!r:.60}")
        tables[table] = {index: ITEM[item_name(new)] for old, new in changes.items() for index in _KEYS[table](old)}
    return tables

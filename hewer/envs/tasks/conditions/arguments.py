"""The kinds of argument that conditions take, each with the check that spells it one way."""

from collections.abc import Callable
from functools import lru_cache
from typing import Annotated, Any

import numpy as np
from pydantic import PlainValidator

from hewer.core import rules
from hewer.core.errors import HewerError, choose
from hewer.core.names import nearest_item
from hewer.core.places import Place, read_place
from hewer.core.settings import between
from hewer.core.state_names import state_name, states_named
from hewer.world.state import CAUSES

MAX_NAMES = 128
MAX_COUNT = 1_000_000
MOBS = (*rules.ANIMALS, *rules.HOSTILES)
MOB_GROUPS = {"animal": rules.ANIMALS, "monster": rules.HOSTILES}
Names = tuple[str, ...]
"""Any one of these will do."""


def _text(name: Any) -> str:
    if not isinstance(name, str):
        raise HewerError(f"it must be a name or a list of names, not {name!r:.40}")
    return name


def _names(spell: Callable[[str], str]) -> PlainValidator:
    def read(value: Any) -> Names:
        given = value if isinstance(value, list | tuple) else [value]
        if not 0 < len(given) <= MAX_NAMES:
            raise HewerError(f"it must list 1 to {MAX_NAMES} names, not {len(given):,}")
        return tuple(dict.fromkeys(spell(_text(name)) for name in given))

    return PlainValidator(read)


def _block(name: str) -> str:
    return state_name("log" if name.strip().lower() == "logs" else name)


def _mob(name: str) -> str:
    return choose("mob", name, (*MOBS, *MOB_GROUPS, "player"))


def _in_hand(name: str) -> str:
    return "air" if name.strip().lower() in ("air", "hand") else nearest_item(name)


def entity_name(name: Any) -> str:
    """The name that a start gives to an entity, spelt one way."""
    if not isinstance(name, str) or not 0 < len(name.strip()) <= 40 or not name.isprintable():
        raise HewerError(f"an entity's name is 1 to 40 characters of text, not {name!r:.50}")
    return "_".join(name.lower().split())


Items = Annotated[Names, _names(nearest_item)]
Blocks = Annotated[Names, _names(_block)]
Mobs = Annotated[Names, _names(_mob)]
Tools = Annotated[Names, _names(_in_hand)]
Causes = Annotated[Names, _names(lambda name: choose("cause", name, (*CAUSES[1:], "monster")))]
Biomes = Annotated[Names, _names(lambda name: choose("biome", name, rules.BIOMES))]
EntityName = Annotated[str, PlainValidator(entity_name)]
EntityId = Annotated[int, between(1, 2**31 - 1)]
Point = Annotated[Place, PlainValidator(lambda value: read_place("the place", value))]
CellPlace = Annotated[Place, PlainValidator(lambda value: read_place("the place", value, cells=True))]
Count = Annotated[int, between(0, MAX_COUNT)]
Distance = Annotated[float, between(0.1, 100_000)]
Ticks = Annotated[int, between(1, 2**31)]


@lru_cache(maxsize=1024)
def members_of(names: Names) -> frozenset[str]:
    """The items, mobs or causes that some names and groups cover."""
    return frozenset(member for name in names for member in MOB_GROUPS.get(name) or rules.members(name))


@lru_cache(maxsize=1024)
def states_of(names: Names) -> np.ndarray:
    """As `states_named`, but kept, since a judge asks for the same table again and again."""
    return states_named(names)

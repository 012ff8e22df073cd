"""Annotations for the arguments that many options have."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BeforeValidator
from pydantic_core import CoreSchema, core_schema

from hewer.core.blocks import BLOCK
from hewer.core.errors import HewerError, choose
from hewer.core.rules import BORDER, GROUPS, ITEMS, item_or_group
from hewer.core.settings import between, one_of

MAX_AMOUNT = 36 * 64
"""The most of one item that an inventory holds."""
ALL = "all"
"""As `spare`, it says that nothing may be broken or placed on the way."""
_SPARABLE = (ALL, *BLOCK, *(name for name, group in GROUPS.items() if group[0] in BLOCK))


@dataclass(frozen=True, eq=False)
class read_by(one_of):
    """As `one_of`, with a function that finds the name meant, or raises `HewerError`."""

    read: Callable[[Any], str]

    def __get_pydantic_core_schema__(self, kind: Any, handler: Any) -> CoreSchema:
        return core_schema.no_info_before_validator_function(self.read, core_schema.str_schema())


Item = Annotated[str, read_by("item", (*ITEMS[1:], *GROUPS), item_or_group)]
"""The name of an item, or of a group such as `log`."""
Amount = Annotated[int, between(1, MAX_AMOUNT)]
"""A number of items."""
Coordinate = Annotated[float, between(-BORDER, BORDER)]
"""One of a point's x, y and z."""
CellCoordinate = Annotated[int, between(-BORDER, BORDER)]
"""One of a cell's x, y and z."""
Distance = Annotated[float, between(0.5, 10_000)]
"""A number of blocks."""
EntityId = Annotated[int, between(1, 2**24)]
"""The id that observations show for an entity."""


def _spared(value: Any) -> tuple[str, ...]:
    names = value.split(",") if isinstance(value, str) else value
    if not isinstance(names, list | tuple) or len(names) > len(_SPARABLE):
        raise HewerError(f"it must be a list of blocks, such as [leaves, glass], or all, not {value!r:.40}")
    return tuple(dict.fromkeys(choose("block", name, _SPARABLE) for name in names))


Spare = Annotated[tuple[str, ...], BeforeValidator(_spared)]
"""Names of blocks or of groups of them, or `all`. One name need not be in a list."""

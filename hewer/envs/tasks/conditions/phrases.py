"""The phrases from which conditions make their readings in English."""

import re
from collections.abc import Sequence

from hewer.core.names import spoken
from hewer.core.places import HOME, Place

_COUNTABLE = re.compile(
    r"(log|ingot|nugget|stick|axe|sword|shovel|hoe|helmet|plate|block|door|fence|gate|slab|table|furnace|chest|bed"
    r"|ladder|sapling|bucket|arrow|bow|apple|diamond|emerald|bone|feather|carrot|item|mob|animal|monster|player|cow"
    r"|pig|chicken|zombie|skeleton|creeper|spider|time|night|point|tick|cell)$"
)


def plural(name: str) -> str:
    """A name as it stands after a number over one. Stuffs such as dirt have no plural."""
    if name.endswith(("torch", "potato")):
        return f"{spoken(name)}es"
    return f"{spoken(name)}s" if _COUNTABLE.search(name) else spoken(name)


def listed(parts: Sequence[str], joint: str) -> str:
    """As in "a, b or c"."""
    return f"{', '.join(parts[:-1])} {joint} {parts[-1]}" if len(parts) > 1 else parts[0]


def either(names: Sequence[str]) -> str:
    """Some names, of which any will do."""
    return listed([spoken(name) for name in names], "or")


def bounds(least: int, most: int | None) -> str:
    """As in "at least 2" or "exactly 3"."""
    if most is None:
        return f"at least {least:,}"
    if least == most:
        return f"exactly {most:,}" if most else "no"
    return f"{least:,} to {most:,}" if least else f"at most {most:,}"


def amount(least: int, most: int | None, names: Sequence[str]) -> str:
    """As in "at least 2 cows or pigs"."""
    if (least, most) == (1, None) and not all(_COUNTABLE.search(name) for name in names):
        return f"some {either(names)}"
    is_one = (least if most is None else most) == 1
    return f"{bounds(least, most)} {either(names if is_one else [plural(name) for name in names])}"


def length(blocks: float) -> str:
    """As in "2 blocks"."""
    return "1 block" if blocks == 1 else f"{blocks:g} blocks"


def written(place: Place) -> str | list[str | float]:
    """A place as a task's file has it."""
    if place == HOME:
        return "home"
    numbers = [int(value) if value == int(value) else value for value in place.coordinates]
    offsets = [f"~{value:.9f}".rstrip("0").rstrip(".") if value else "~" for value in numbers]
    return [offsets[axis] if place.relative[axis] else numbers[axis] for axis in range(3)]


def spot(place: Place) -> str:
    """As in "home" or "(~3, 64, ~)"."""
    parts = written(place)
    return parts if isinstance(parts, str) else f"({', '.join(map(str, parts))})"

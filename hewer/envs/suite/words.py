"""Items, places and lists, as a goal's words give them."""

from collections.abc import Iterable, Mapping, Sequence

from hewer.core.names import spoken


def listed(parts: Iterable[str], last: str = "and") -> str:
    """Such as `a, b and c`."""
    *first, final = parts
    return f"{', '.join(first)} {last} {final}" if first else final


def amount(n: int, item: str) -> str:
    """Such as `3 oak log`. The name has no plural, so that it is the one that options take."""
    return f"{n} {spoken(item)}"


def amounts(items: Mapping[str, int]) -> str:
    """Such as `3 oak log and 1 stick`."""
    return listed(amount(n, item) for item, n in items.items())


def place(cell: Sequence[float]) -> str:
    """Such as `(3, 64, -2)`."""
    return f"({', '.join(f'{coordinate:g}' for coordinate in cell)})"


def seconds(ticks: int) -> str:
    """Such as `30 seconds (600 ticks)`."""
    return f"{ticks / 20:g} seconds ({ticks:,} ticks)"

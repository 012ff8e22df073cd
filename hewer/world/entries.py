"""Checks on the shape of what a reset option holds."""

from collections.abc import Mapping, Sequence
from typing import Any

from hewer.core import items
from hewer.core.errors import HewerError, unknown, whole
from hewer.core.rules import ITEM, item_name


def check_keys(what: str, entry: Any, required: Sequence[str], optional: Sequence[str] = ()) -> None:
    """Refuse what is not a mapping with all of the required keys, and none but those and the optional ones."""
    if not isinstance(entry, Mapping):
        raise HewerError(f"{what} is a mapping with {', '.join(required or optional)}, not {entry!r:.60}")
    for key in entry:
        if key not in (*required, *optional):
            raise unknown(f"key in {what}", key, [*required, *optional])
    for key in required:
        if key not in entry:
            raise HewerError(f"{what} needs {key!r}")


def list_of(what: str, value: Any, most: int) -> Sequence[Any]:
    """The value, if it is a list that is not too long."""
    if isinstance(value, (str, Mapping)) or not hasattr(value, "__len__") or len(value) > most:
        raise HewerError(f"{what} must be a list of at most {most:,}, not {value!r:.60}")
    return value


def read_stacks(what: str, counts: Any, slots: int) -> list[tuple[int, int, int]]:
    """A mapping of item to count, or to `{n, uses_left}`, as the item, count and wear of each slot that it fills."""
    if not isinstance(counts, Mapping):
        raise HewerError(f"{what} is a mapping of item to count, not {counts!r:.60}")
    stacks = []
    for name, wanted in counts.items():
        item = ITEM[item_name(name)]
        entry = wanted if isinstance(wanted, Mapping) else {"n": wanted}
        check_keys(f"the entry for {name}", entry, (), ("n", "uses_left"))
        count = whole(f"the count of {name}", entry.get("n", 1), 0, 64 * slots)
        most = int(items.STACK[item])
        wear = _wear(name, item, entry["uses_left"]) if "uses_left" in entry else 0
        stacks += [(item, min(most, count - done), wear) for done in range(0, count, most)]
    if len(stacks) > slots:
        raise HewerError(f"{what} needs {len(stacks)} slots, and there are {slots}")
    return stacks


def _wear(name: str, item: int, uses_left: Any) -> int:
    durability = int(items.DURABILITY[item])
    if not durability:
        raise HewerError(f"{name} does not wear out, so it takes no uses_left")
    return durability - whole(f"uses_left of {name}", uses_left, 1, durability)

"""What a task's conditions ask for, read from their canonical form: which items they use, and how many times."""

from collections.abc import Iterator, Mapping
from typing import Any

Condition = Mapping[str, Any]
_USING_AN_ITEM = ("holds", "wears", "in_hand", "placed", "dropped", "ate", "deposited")
_REPEATED = ("killed", "hit", "mined", "used", *_USING_AN_ITEM)


def parts_of(condition: Condition) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """The kind and the arguments of each plain condition that is to be brought about. Of a choice, it is the first."""
    ((kind, arguments),) = condition.items()
    if kind in ("all", "in_order"):
        inner = arguments
    elif kind == "any":
        inner = arguments[:1]
    elif kind == "some":
        inner = arguments["of"][: arguments["n"]]
    elif kind in ("ever", "at_end"):
        inner = [arguments]
    elif kind in ("by", "for") and arguments.get("is"):
        inner = [arguments["is"]]
    else:
        inner = []
        if kind != "not" and isinstance(arguments, Mapping):
            yield kind, arguments
    for part in inner:
        yield from parts_of(part)


def _first(names: Any) -> str | None:
    return names[0] if isinstance(names, list) and names else names or None


def items_used(condition: Condition) -> dict[str, int]:
    """What the player must have got in order to meet a condition, such as the blocks of a wall."""
    used: dict[str, int] = {}
    for kind, arguments in parts_of(condition):
        counts = []
        if kind in _USING_AN_ITEM:
            counts.append((_first(arguments.get("item") or arguments.get("block")), arguments.get("n", 1)))
        elif kind == "matches":
            drawing = "".join(row for layer in arguments["layers"] for row in layer)
            counts += [(_first(names), drawing.count(mark)) for mark, names in arguments["legend"].items()]
        elif kind in ("killed", "hit", "mined", "used"):
            counts.append((_first(arguments.get("using")), 1))
        for item, n in counts:
            if item and item != "air" and n:
                used[item] = max(used.get(item, 0), n)
    return used


def repeats(condition: Condition) -> int | None:
    """How many times a condition asks for one deed, if that is all that it asks."""
    ((kind, arguments),) = condition.items()
    return arguments.get("n") or None if kind in _REPEATED else None


def without_counts(condition: Any) -> Any:
    """What two tasks have in common if they are the same but for how many."""
    if isinstance(condition, Mapping):
        return {key: without_counts(value) for key, value in condition.items() if key != "n"}
    return [without_counts(part) for part in condition] if isinstance(condition, list) else condition

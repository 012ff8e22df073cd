"""The text interface's calls in a third of JSON's tokens, such as `withdraw gold ingot 1 (-7, 64, 5)`.

A call is its name and then its arguments. The first argument and `n` need no label, and coordinates are written as
goals write them, so that a small model can copy them. Any other argument follows its name, as in `within 0.5`.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from hewer.core.errors import HewerError
from hewer.core.names import spoken

Tool = Mapping[str, Any]
_COORDINATE = re.compile(r"[xyz][12]?")
_PLACE = re.compile(r"\(([^()]*)\)")
_LAST_NUMBER = re.compile(r"(?:^| )(-?\d[\d.]*)$")
_SPACE_IN_NAME = re.compile(r"(?<=[a-z]) (?=[a-z])")


def _unlabelled(properties: Mapping[str, Any]) -> tuple[str | None, str | None]:
    """The arguments that bare words, and a bare number, stand for."""
    first = next(iter(properties), "")
    kind = properties[first]["type"] if first and not _COORDINATE.fullmatch(first) else None
    number = "n" if "n" in properties else first if kind in ("integer", "number") else None
    return first if kind == "string" else None, number


def _written(value: Any, between: str = ", ") -> str:
    if isinstance(value, list | tuple):
        return between.join(_written(entry, " ") for entry in value)
    return spoken(value) if isinstance(value, str) else f"{value:.12g}"


def write_call(call: Mapping[str, Any], tools: Sequence[Tool]) -> str:
    """The shorthand of a call that is given as `{"option": name, **arguments}`."""
    properties = next(tool for tool in tools if tool["name"] == call["option"])["parameters"]["properties"]
    given = {name: call[name] for name in properties if call.get(name) not in (None, [], ())}
    bare = [given.pop(name) for name in _unlabelled(properties) if name in given]
    coordinates = [given.pop(name) for name in list(given) if _COORDINATE.fullmatch(name)]
    parts = [spoken(call["option"]), *map(_written, bare)]
    parts += [f"{name} {_written(given.pop(name))}" for name in list(given) if isinstance(given[name], str)]
    parts += [f"({_written(coordinates[at : at + 3])})" for at in range(0, len(coordinates), 3)]
    parts += [f"{name} {_written(value)}" for name, value in given.items()]
    return " ".join(parts)


def _coordinates(text: str, properties: Mapping[str, Any]) -> dict[str, str]:
    numbers = " ".join(_PLACE.findall(text)).replace(",", " ").split()
    names = [name for name in properties if _COORDINATE.fullmatch(name)]
    if len(numbers) == 2 and "x" in names:
        names = ["x", "z"]
    if numbers and len(numbers) != len(names):
        raise HewerError(f"this call takes {len(names)} coordinates, not {len(numbers)}")
    return dict(zip(names, numbers, strict=False))


def read_call(reply: str, tools: Sequence[Tool]) -> dict[str, Any]:
    """The call that some shorthand stands for. Its values are left for `TextInterface.read` to check.

    Raises:
        HewerError: If it has words or numbers that no argument can take.
    """
    text = " ".join(reply.lower().split()).removesuffix(".")
    named = [tool for tool in tools if re.match(rf"{re.escape(spoken(tool['name']))}\b", spoken(text))]
    if not named:
        return {"option": text.partition(" ")[0]}
    tool = max(named, key=lambda tool: len(tool["name"]))
    properties = tool["parameters"]["properties"]
    call: dict[str, Any] = {"option": tool["name"], **_coordinates(text, properties)}

    rest = _PLACE.sub(" ", text[len(tool["name"]) :])
    labels = "|".join(map(re.escape, properties)) or "$^"
    head, *labelled = (part.strip() for part in re.split(rf"(?<!\S)({labels})(?= )", rest))
    words, number = _unlabelled(properties)
    given = dict(zip(labelled[::2], labelled[1::2], strict=True))
    if number and (found := _LAST_NUMBER.search(head)):
        given[number] = found[1]
        head = head[: found.start()]
    if head and not words:
        raise HewerError(f"{spoken(tool['name'])} cannot take {head!r:.40}")
    if head and words:
        given[words] = head

    for name, value in given.items():
        joined = _SPACE_IN_NAME.sub("_", value)
        is_list = properties[name]["type"] == "array"
        call[name] = [entry.strip() for entry in joined.split(",")] if is_list else joined
    return call

"""Reads the calls that a model makes, in the shapes that models give them."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any

from hewer.core.errors import HewerError
from hewer.core.names import item_meant
from hewer.text.memory import Memory
from hewer.text.pointing import direction, pointed_at
from hewer.text.queries import Query
from hewer.text.schemas import ROW, Schema

MAX_TEXT = 65_536
"""The most characters in one turn's calls."""
MAX_CALLS_A_TURN = 32
EXAMPLE = '{"option": "collect", "item": "log", "n": 2}'
_NAME_KEYS = ("option", "name", "tool", "query")
_NUMBER = re.compile(r"-?\d{1,12}(\.\d{1,12})?", re.ASCII)
_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL)
_IN_FRONT = ("place", "build", "go_to")
"""Options for which a pixel means the cell before the block that it shows."""


class Observe(Query):
    """Show the goal and the present state again."""

    name = "observe"


class Done(Query):
    """Give up and end the episode. This never wins: the episode ends by itself once the goal is met."""

    name = "done"


def _decoded(text: str) -> Any:
    if len(text) > MAX_TEXT:
        raise HewerError(f"a turn may have {MAX_TEXT:,} characters, and this has {len(text):,}; split it")
    text = text.removeprefix("\ufeff").strip()
    if fenced := _FENCED.fullmatch(text):
        text = fenced[1]
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise HewerError(f"this is not JSON ({error!s:.80}); send a call such as {EXAMPLE}") from None


def _request(call: Any) -> dict[str, Any]:
    if isinstance(call, Mapping) and isinstance(call.get("function"), Mapping):
        call = call["function"]
    key = next((key for key in _NAME_KEYS if key in call), None) if isinstance(call, Mapping) else None
    if key is None:
        raise HewerError(f'a call is a JSON object that names its "option", such as {EXAMPLE}')
    arguments = {name: value for name, value in call.items() if name != key}
    if list(arguments) == ["arguments"]:
        arguments = arguments["arguments"] or {}
        arguments = _decoded(arguments) if isinstance(arguments, str) else arguments
        if not isinstance(arguments, Mapping):
            raise HewerError(f"arguments must be a JSON object, not {arguments!r:.40}")
    return {"option": call[key]} | {name: value for name, value in arguments.items() if name != "option"}


def calls_in(turn: Any) -> list[dict[str, Any]]:
    """The calls of one turn, each as `{"option": name, **arguments}`.

    Args:
        turn: One call or a list of them, as JSON or already decoded. A call may also have `name` and `arguments`,
            as a server's tool calls do.

    Raises:
        HewerError: If it is not that, or is too long.
    """
    decoded = _decoded(turn) if isinstance(turn, str) else turn
    listed = list(decoded) if isinstance(decoded, list | tuple) else [decoded]
    if not 1 <= len(listed) <= MAX_CALLS_A_TURN:
        raise HewerError(f"a turn has from 1 to {MAX_CALLS_A_TURN} calls, not {len(listed):,}")
    return [_request(call) for call in listed]


def _value(word: str) -> Any:
    """A number that was written as a string, or else the string."""
    if not _NUMBER.fullmatch(word.strip()):
        return word
    return float(word) if "." in word else int(word)


def _as_meant(value: Any, schema: Schema) -> Any:
    """Undo what the plain schema asked for, and what small models do to numbers and lists."""
    if schema["type"] == "array" and isinstance(value, str) and value.lstrip().startswith("["):
        value = _decoded(value)
    if schema["type"] == "array" and isinstance(value, list):
        return [_as_meant(entry, schema["items"]) for entry in value]
    if not isinstance(value, str):
        return value
    if schema.get("description") == ROW:
        return [_value(word) for word in re.findall(r"[^\s,()\[\]\"']+", value)]
    return _value(value) if schema["type"] in ("integer", "number") else value


def arguments_meant(request: Mapping[str, Any], tool: Schema) -> dict[str, Any]:
    """A call's arguments as its option or query takes them. A null is an argument left out."""
    schemas = tool["parameters"]["properties"]
    given = {name: value for name, value in request.items() if name != "option" and value is not None}
    arguments = {name: _as_meant(value, schemas[name]) if name in schemas else value for name, value in given.items()}
    if "item" in arguments and tool["name"] != "recipe_for":
        arguments["item"] = item_meant(arguments["item"]) or arguments["item"]
    return arguments


def takes_pixel(tool: Schema) -> bool:
    """Whether an option has a target that a pixel could name."""
    names = tool["parameters"]["properties"].keys()
    return "id" in names or names >= {"x", "y", "z"}


def target_at(pixel: Any, tool: Schema, memory: Memory) -> dict[str, Any]:
    """The arguments of an option that name what a pixel shows.

    Raises:
        HewerError: If the observations do not tell, or the option cannot take such a target.
    """
    if not isinstance(pixel, list | tuple) or len(pixel) != 2:
        raise HewerError(f"pixel is [column, row], not {pixel!r:.40}")
    name = tool["name"]
    takes = tool["parameters"]["properties"]
    if name == "look":
        x, y, z = direction(memory.now, *pixel)
        return {"yaw": round(math.degrees(math.atan2(-x, z)), 1), "pitch": round(-math.degrees(math.asin(y)), 1)}
    found = pointed_at(memory, *pixel)
    if found.entity and "id" in takes:
        return {"id": found.entity.id}
    if found.entity and name not in _IN_FRONT:
        raise HewerError(f"that pixel shows a {found.entity.kind}, and {name} needs a block")
    if "x" not in takes:
        raise HewerError(f"that pixel shows a block, and {name} needs a mob")
    return dict(zip("xyz", found.front if name in _IN_FRONT else found.cell, strict=True))

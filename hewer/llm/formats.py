"""What goes into a request and comes out of a reply, whoever is asking: pictures, schemas and JSON among prose."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from PIL import Image

from hewer.core.errors import HewerError
from hewer.llm.reasoning import without_thinking

MAX_REPLY = 200_000
_MAX_OBJECTS = 200


def png(frame: np.ndarray) -> bytes:
    """An RGB image as a PNG file."""
    out = io.BytesIO()
    Image.fromarray(frame).save(out, "PNG")
    return out.getvalue()


def object_schema(properties: dict[str, Any]) -> dict[str, Any]:
    """The JSON schema of an object with exactly these properties."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def answer_in(reply: str) -> str:
    """A reply without its thinking. Raises `HewerError` if nothing is left, or the reply is far too long."""
    if len(reply) > MAX_REPLY:
        raise HewerError("the reply is far too long")
    text = without_thinking(reply)
    if not text:
        raise HewerError("the reply holds no answer")
    return text


def values_in(text: str, openers: str = "{[") -> Iterator[Any]:
    """Each JSON object or list among some prose, in order."""
    decoder = json.JSONDecoder(strict=False, parse_int=lambda text: (int if len(text) < 16 else float)(text))
    opener = re.compile(f"[{re.escape(openers)}]")
    at = 0
    for _ in range(_MAX_OBJECTS):
        if not (start := opener.search(text, at)):
            return
        try:
            found, at = decoder.raw_decode(text, start.start())
            yield found
        except (ValueError, RecursionError):
            at = start.end()


def objects_in(text: str) -> Iterator[dict[str, Any]]:
    """Each JSON object among some prose, in order."""
    return values_in(text, "{")


def field_in(reply: str, key: str) -> str:
    """A text field of a reply's JSON, such as its thought; empty if there is none."""
    with suppress(HewerError):
        for found in objects_in(answer_in(reply)):
            if isinstance(found.get(key), str):
                return found[key]
    return ""

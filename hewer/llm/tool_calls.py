"""Tool calls in the form of OpenAI's chat API, and the same conversation in words, for a model that takes no tools."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from hewer.llm.model import Message, Request

REASONING_FIELDS = ("reasoning_content", "reasoning", "reasoning_details", "thinking_blocks", "reasoning_opaque")
"""What a provider may send beside its tool calls, and need to have back with them."""


def json_object(text: str) -> dict[str, Any] | None:
    """The object that some text is the JSON of, if it is."""
    try:
        found = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) else None


def as_text(function: Mapping[str, Any]) -> str:
    """A call as JSON. The function's name is the option, unless its arguments are an answer in themselves."""
    arguments = json_object(function["arguments"])
    if arguments is None:
        return f"{function['name']}, with arguments that are not JSON"
    if arguments.keys() & {"option", "action"}:
        return json.dumps(arguments)
    return json.dumps({"option": function["name"], **arguments})


def in_words(request: Request) -> Request:
    """A request without its tools: calls become JSON in the content, and their results the user's messages."""
    if not request.tools:
        return request
    messages: list[Message] = [{"role": "system", "content": request.instructions_in_words}]
    for message in request.messages[1:]:
        role = "user" if message["role"] == "tool" else message["role"]
        content = message["content"]
        if calls := message.get("tool_calls"):
            content = f"{content}\n[{', '.join(as_text(call['function']) for call in calls)}]".lstrip()
        # Some templates refuse two messages in a row from one side.
        if messages[-1]["role"] == role:
            content = f"{messages.pop()['content']}\n{content}"
        messages.append({"role": role, "content": content})
    return replace(request, messages=messages, tools=(), instructions_in_words="")

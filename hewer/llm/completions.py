"""Reads a chat completion: the answer, the thinking that came with it, and the tokens of both."""

import json
import re
from collections.abc import Mapping
from typing import Any

from hewer.llm.model import Reply, Request
from hewer.llm.tool_calls import REASONING_FIELDS, as_text, json_object

_REASONING = ("reasoning_content", "reasoning", "thinking", "reasoning_text")
_FINISHED = ("stop", "eos", "eos_token", "end_turn", "stop_sequence")
_CUT_OFF = ("length", "max_tokens", "max_output_tokens", "model_length")
_FENCED = re.compile(r"```\w*\n((?:(?!```).)*)```", re.DOTALL)


def _is_answer(part: Any) -> bool:
    """A part of any kind that is not known to be an answer is taken for thinking."""
    return isinstance(part, str) or (part.get("type", "text") in ("text", "output_text") and not part.get("thought"))


def _text_of(part: Any) -> str:
    if isinstance(part, list):
        return "".join(map(_text_of, part))
    if isinstance(part, dict):
        return _text_of([part.get(key) for key in ("text", "thinking", "reasoning", "summary", "content")])
    return "" if part is None else str(part)


def _is_one_answer(reasoning: str, request: Request) -> bool:
    """Whether it is one JSON object, or one block of code if no object was asked for, and not a word besides."""
    fenced = _FENCED.fullmatch(reasoning)
    if request.schema or request.conversation:
        return json_object(fenced[1] if fenced else reasoning) is not None
    return bool(fenced and "def " in fenced[1])


def _call(given: Mapping[str, Any]) -> dict[str, Any]:
    """A call in OpenAI's form, whichever it came in. Gemini signs its thinking in `extra_content`."""
    function = given.get("function") or given
    arguments = function.get("arguments") or function.get("input") or {}
    name = str(function.get("name")).removeprefix("functions.")
    call = {key: given[key] for key in ("id", "extra_content", "provider_specific_fields") if given.get(key)}
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return call | {"type": "function", "function": {"name": name, "arguments": text}}


def _tokens(usage: Mapping[str, Any], prompt: int, written: int) -> tuple[int, int]:
    """`prompt` and `written` are lengths in characters, for a server that counts nothing."""
    tokens_in = max(int(usage.get("prompt_tokens") or usage.get("input_tokens") or 0), 0)
    out = max(int(usage.get("completion_tokens") or usage.get("output_tokens") or 0), 0)
    # Most servers count thinking in the completion. Some count it beside that, and some in the total alone.
    thought = int((usage.get("completion_tokens_details") or usage).get("reasoning_tokens") or 0)
    if thought > out:
        out += thought
    if tokens_in:
        out = max(out, int(usage.get("total_tokens") or 0) - tokens_in)
    return tokens_in or prompt // 4, out or written // 4


def read_completion(body: Mapping[str, Any], request: Request) -> Reply:
    """The reply in a response's JSON. It raises one of Python's own errors if `body` is not a completion."""
    choice = body["choices"][0]
    message = choice["message"]
    finish = str(choice.get("finish_reason")).lower()
    content = message.get("content") or ""
    if isinstance(content, dict) and "type" not in content:
        content = json.dumps(content)
    parts = content if isinstance(content, list) else [content if isinstance(content, dict) else str(content)]
    text = _text_of([part for part in parts if _is_answer(part)])
    reasoning = next((_text_of(message[key]).strip() for key in _REASONING if message.get(key)), "")
    aside = _text_of([part for part in parts if not _is_answer(part)])
    calls = list(message.get("tool_calls") or ())
    calls += [message["function_call"]] if message.get("function_call") else []
    calls += [part for part in parts if isinstance(part, dict) and part.get("type") == "tool_use"]
    calls = [_call(call) for call in calls]
    written = len(text + reasoning + aside) + (len(json.dumps(calls)) if calls else 0)
    declined = ""
    carried = {}
    if calls and request.tools:
        carried = {key: message[key] for key in REASONING_FIELDS if message.get(key) is not None}
    elif calls:
        text = as_text(calls[0]["function"])  # calls are steps in order, and the first is the next
        calls = []
    elif not text.strip() and finish in _FINISHED and not aside and _is_one_answer(reasoning, request):
        text, reasoning = reasoning, ""
    elif not text.strip() and message.get("refusal"):
        declined = f"the model declined: {message['refusal']}"
    elif not text.strip() and reasoning and finish not in _CUT_OFF:
        declined = "the reply holds no answer outside its reasoning"
    tokens = _tokens(body.get("usage") or {}, request.characters, written)
    cut_off = finish in _CUT_OFF
    thinking = reasoning + aside
    return Reply(text, *tokens, cut_off=cut_off, thinking=thinking, declined=declined, calls=calls, carried=carried)

"""The form of request that a server takes, and what to try when it refuses one."""

import base64
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from hewer.llm.model import Request
from hewer.llm.server_errors import ErrorResponse
from hewer.llm.tool_calls import REASONING_FIELDS, in_words

FORMATS = ("strict schema", "strict schema, no bounds", "schema", "schema, no bounds", "json", "text")
"""From the one that holds a model most closely. Hewer checks every answer itself, whichever it is."""
_BOUNDS = ("minimum", "maximum", "minItems", "maxItems", "minLength", "maxLength")
_LIMIT_NAMES = ("max_tokens", "max_completion_tokens", "")
"""OpenAI's newer models take only the second, and Ollama only the first."""
_LEAST_LIMIT = 128
_SHORTEST_ALLOWED = 16
_FORMAT = r"response.?format|schema|\bstrict\b|grammar|structured.output|json.(mode|object)|\b(max|min)(Items|Length)\b"
_LIMIT = r"max.?(completion|output|new)?.?tokens"
_SIZE = r"too (large|big|high|long)|at most|less than|exceed|greater than the|maximum|[<>]|range|between"
_TOOLS = r"\btools?\b|tool.?(call|choice|use)|\bfunctions?(\b|_)|--jinja"
_SYSTEM = r"\bsystem\b.{0,20}(role|message|prompt|instruction)|role.{0,60}\bsystem\b|developer instruction|\broles?\b"


def _unbounded(schema: Any) -> Any:
    if isinstance(schema, Mapping):
        return {
            key: _unbounded(part) for key, part in schema.items() if not (key in _BOUNDS and type(part) in (int, float))
        }
    return [_unbounded(part) for part in schema] if isinstance(schema, list) else schema


def _limit_in(settings: Mapping[str, Any]) -> int:
    return next((settings[name] for name in _LIMIT_NAMES if type(settings.get(name)) is int), 0)


@dataclass(frozen=True)
class Dialect:
    """How requests are put to one server. It starts as the strictest form, and gives way as parts are refused."""

    form: int = 0
    """An index into `FORMATS`."""
    limit_name: int = 0
    dropped: frozenset[str] = frozenset()
    system_role: bool = True
    most_tokens: int | None = None
    least_tokens: int = 1
    most_logprobs: int = 20
    tools: bool = True
    """Whether tools go as tools. If not, they are described in words, and called in JSON."""
    reasoning: bool = True
    """Whether a model's reasoning goes back with its tool calls."""

    def worded(self, request: Request) -> Request:
        """The request that the server is really asked."""
        return request if self.tools else in_words(request)

    def messages(self, request: Request, images: bool) -> list[dict[str, Any]]:
        """A request's messages, with its image if the model takes `images`."""
        messages: list[dict[str, Any]] = [dict(message) for message in request.messages]
        for message in messages:
            if "tool_calls" in message:
                message["content"] = message["content"] or None  # some servers refuse an empty text
            for name in () if self.reasoning else REASONING_FIELDS:
                message.pop(name, None)
        if not self.system_role and messages[0]["role"] == "system" and messages[1:]:
            instructions = messages.pop(0)["content"]
            messages[0]["content"] = f"{instructions}\n\n{messages[0]['content']}"
        if request.image and images:
            if messages[-1]["role"] == "tool":  # whose content cannot hold an image
                messages.append({"role": "user", "content": "Your view now:"})
            shown = [message for message in messages if message["role"] == "user"][-1 if request.conversation else 0]
            url = "data:image/png;base64," + base64.b64encode(request.image).decode()
            shown["content"] = [
                {"type": "text", "text": shown["content"]},
                {"type": "image_url", "image_url": {"url": url}},
            ]
        return messages

    def settings(self, request: Request, wanted: Mapping[str, Any]) -> dict[str, Any]:
        """A body but for its model and messages. `wanted` is the user's own part, in which None leaves a field out."""
        settings: dict[str, Any] = {"seed": request.seed % 2**31}
        if name := _LIMIT_NAMES[self.limit_name]:
            settings[name] = max(min(request.max_tokens, self.most_tokens or request.max_tokens), self.least_tokens)
        form = FORMATS[self.form] if request.schema else "text"
        if request.tools:
            settings["tools"] = [{"type": "function", "function": tool} for tool in request.tools]
        elif form == "json":
            settings["response_format"] = {"type": "json_object"}
        elif form != "text":
            schema = {"name": "answer", "schema": _unbounded(request.schema) if "no bounds" in form else request.schema}
            schema |= {"strict": True} if "strict" in form else {}
            # Ollama and llama.cpp read a schema from this nested place alone, and ignore it anywhere else.
            settings["response_format"] = {"type": "json_schema", "json_schema": schema}
        settings |= wanted
        if settings.get("top_logprobs"):
            settings["top_logprobs"] = min(settings["top_logprobs"], self.most_logprobs)
        return {key: value for key, value in settings.items() if value is not None and key not in self.dropped}

    def log_fields(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """What was sent, for the log. A schema is named, and tools are counted."""
        sent = dict(settings)
        if "response_format" in sent:
            sent["response_format"] = FORMATS[self.form]
        if "tools" in sent:
            sent["tools"] = len(sent["tools"])
        if not self.tools:
            sent["tools"] = False
        if not self.reasoning:
            sent["reasoning_passed_back"] = False
        return sent if self.system_role else sent | {"system_role": False}

    def changes_made(self) -> list[str]:
        """How it differs from the first form, in words for the user."""
        made = [f"no {name}" for name in sorted(self.dropped)]
        if not self.tools:
            made.append("its tools in words, to be called in JSON")
        if not self.reasoning:
            made.append("none of its earlier reasoning")
        if self.form:
            made.append(f"the response_format '{FORMATS[self.form]}'")
        if self.limit_name:
            made.append(_LIMIT_NAMES[self.limit_name] or "no limit on the reply")
        if not self.system_role:
            made.append("the instructions in the user's message")
        if self.most_tokens:
            made.append("a lower limit on the reply")
        if self.most_logprobs < Dialect.most_logprobs:
            made.append(f"{self.most_logprobs} top_logprobs")
        return made

    def _without(self, name: str) -> "Dialect":
        return replace(self, dropped=self.dropped | {name})

    def shorter(self, refusal: ErrorResponse, settings: Mapping[str, Any]) -> "Dialect | None":
        """With half the limit on the reply, or with the room that the refusal's own numbers suggest."""
        limit = _limit_in(settings)
        numbers = {int(text) for text in re.findall(r"\d{2,7}", refusal.message.replace(",", ""))[:12]}
        rooms = numbers | {whole - part for whole in numbers for part in numbers}
        most = max(room for room in (limit // 2, *rooms) if room <= 0.95 * limit)
        shorter = replace(self, most_tokens=most)
        return shorter if most >= _LEAST_LIMIT and shorter != self else None

    def _other_limit(self, refusal: ErrorResponse, settings: Mapping[str, Any]) -> "Dialect | None":
        renamed = replace(self, limit_name=min(self.limit_name + 1, len(_LIMIT_NAMES) - 1))
        if refusal.says("unsupported param|not supported with|instead|unknown|unrecognized|extra input"):
            return renamed
        if 0 < _limit_in(settings) < _SHORTEST_ALLOWED:
            return replace(self, least_tokens=_SHORTEST_ALLOWED)
        return self.shorter(refusal, settings) if refusal.says(_SIZE) else renamed

    def adapted_to(self, refusal: ErrorResponse, settings: Mapping[str, Any]) -> "Dialect | None":
        """With the part that a refusal names first put another way; None if it names no part that can be."""
        if refusal.too_long:
            reply_counts = refusal.oversized or refusal.says(f"{_LIMIT}|completion|output")
            return self.shorter(refusal, settings) if reply_counts else None
        ways: dict[str, Dialect | None] = {_LIMIT: self._other_limit(refusal, settings)}
        ways[_SYSTEM] = replace(self, system_role=False)
        if "response_format" in settings:
            ways[_FORMAT] = replace(self, form=min(self.form + 1, len(FORMATS) - 1))
        if "tools" in settings:
            ways[_TOOLS] = replace(self, tools=False)
            ways[rf"messages.{{0,80}}({'|'.join(REASONING_FIELDS)})\b"] = replace(self, reasoning=False)
        if settings.get("top_logprobs", 0) > 5:
            ways["logprobs|log.prob"] = replace(self, most_logprobs=settings["top_logprobs"] // 2)
        for name in settings.keys() - {*_LIMIT_NAMES, "response_format", "tools", "logprobs", "top_logprobs"}:
            ways[rf"\b{re.escape(name)}\b"] = self._without(name)
        named = [
            (found.start(), way)
            for pattern, way in ways.items()
            if way and way != self and (found := re.search(pattern, refusal.message, re.IGNORECASE))
        ]
        return min(named, key=lambda pair: pair[0])[1] if named else None

    def guesses(self, request: Request, settings: Mapping[str, Any]) -> Iterator["Dialect"]:
        """For a server that does not say what it refuses: one change at a time, and then one on top of another."""
        forms: list[dict[str, Any]] = [{"form": form} for form in range(self.form + 1, len(FORMATS))]
        if "tools" in settings:
            forms = [{"tools": False} | form for form in ({}, *forms)]
            if any(name in message for message in request.messages for name in REASONING_FIELDS):
                forms.insert(0, {"reasoning": False})
        elif "response_format" not in settings:
            forms = []
        for cumulative in (False, True):
            base = self
            changes: list[Any] = [name for name in ("seed", "temperature") if name in settings]
            changes += [*forms, {"system_role": False}, {"limit_name": 1}]
            for change in changes:
                guess = base._without(change) if isinstance(change, str) else replace(base, **change)
                base = guess if cumulative else base
                yield guess

"""Reads what a server says when it gives no reply, and sorts what will pass from what will last."""

import json
import math
import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple

_PASSING = (408, 409, 423, 425, 429, 498, 499)
_NEVER_PASSING = (501, 505, 511)
_BUSY = (
    r"overload|rate.?limit|too many requests|busy|loading|timed? ?out|unavailable|try again|temporar|internal|"
    r"upstream|provider|capacity|server.?error"
)
_UNPAID = (
    r"insufficient.(quota|credit|balance|funds)|credit balance|billing.hard.limit|limit: 0\b|(out of|no more) credit|"
    r"(spend|spending|usage|monthly) limit|budget has been exceeded"
)
_TOO_LONG = (
    r"context.(length|size|window|limit)|(maximum|available|model's|of the) context|too long|too many (input )?tokens|"
    r"reduce the length|token count.*exceeds|max_model_len|`inputs` tokens"
)
_FLAGGED = r"flagged|moderation|content.(filter|policy|management)|usage polic|guardrail|prohibited.content"
_UNSUPPORTED = (
    r"not support|unsupported|not implemented|not allowed|must alternate|(parse|convert).*(grammar|schema)|"
    r"schema conversion|--jinja|pars(e|ing) tool.call"
)


class ErrorResponse(NamedTuple):
    """What a server said in place of a reply."""

    status: int
    """200 for an error that came in place of a reply, and has no status of its own."""
    message: str
    labels: str = ""
    """The error's code and type."""
    wait: float = 0.0

    def says(self, pattern: str) -> bool:
        return bool(re.search(pattern, f"{self.message} {self.labels}", re.IGNORECASE))

    @property
    def unpaid(self) -> bool:
        # Gemini words a limit by the minute as OpenAI words an empty account, but says when to come back.
        spent = self.says("exceeded your current quota") and not (self.wait or self.says("retry|rate.limit|exhausted"))
        return self.status == 402 or self.says(_UNPAID) or spent

    @property
    def flagged(self) -> bool:
        return self.status < 500 and self.says(_FLAGGED)

    @property
    def oversized(self) -> bool:
        """Whether the request alone is more than the server takes, in all or in a minute."""
        return self.status == 413 or self.says("request too large")

    @property
    def too_long(self) -> bool:
        return self.oversized or self.says(_TOO_LONG)

    @property
    def passing(self) -> bool:
        if self.oversized or self.status in _NEVER_PASSING:
            return False
        if self.status == 200:
            return self.says(_BUSY)
        return self.status >= 500 or self.status in _PASSING

    @property
    def about_the_request(self) -> bool:
        """llama.cpp and others answer 500 to a request that their template or grammar cannot take."""
        return not self.passing or (self.status == 500 and self.says(f"{_UNSUPPORTED}|maximum context length"))


def _seconds(retry_after: str) -> float:
    with suppress(ValueError):
        return float(retry_after) if math.isfinite(float(retry_after)) else 0.0
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    return 0.0


def _words(error: Any) -> str:
    """Without any copy of the request, which would name every part of it."""
    if isinstance(error, list):
        return "; ".join(map(_words, error))
    if not isinstance(error, dict):
        return str(error or "")
    message = _words(next((error[key] for key in ("error", "message", "detail", "msg") if error.get(key)), ""))
    place = error.get("param") or error.get("loc") or ""
    place = ".".join(map(str, place)) if isinstance(place, list) else str(place)
    # OpenRouter passes on a provider's own words under `metadata`.
    passed_on = error["metadata"].get("raw") if isinstance(error.get("metadata"), dict) else None
    return ": ".join(filter(None, (place if place not in message else "", message, _words(passed_on))))


def read_error(status: int, body: Any, retry_after: str = "") -> ErrorResponse:
    """Read a server's error.

    Args:
        status: The HTTP status.
        body: The response's text, or the error within it.
        retry_after: The `Retry-After` header.
    """
    given = body
    with suppress(ValueError, TypeError, RecursionError):
        body = json.loads(body)
    error = body[0] if isinstance(body, list) and body else body
    error = error["error"] if isinstance(error, dict) and isinstance(error.get("error"), dict) else error
    codes = [str(error[key]) for key in ("code", "status", "type") if key in error] if isinstance(error, dict) else []
    if status == 200:
        status = next((int(code) for code in codes if re.fullmatch(r"[45][0-9][0-9]", code)), 200)
    message = str(given)
    with suppress(RecursionError):
        message = _words(body) or message
    return ErrorResponse(status, " ".join(message[:4000].split()), " ".join(codes), max(_seconds(retry_after), 0.0))

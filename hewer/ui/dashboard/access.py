"""Who may reach Mission Control."""

import hmac
import ipaddress
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse

_HEADERS = {
    b"content-security-policy": b"default-src 'self'; frame-ancestors 'none'",
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"same-origin",  # the address may hold the token
}
_PUBLIC = ("/pages/", "/icons/")
"""What is the same in every run."""


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    return False


class Guard:
    """ASGI middleware. With no token, the Host must be loopback's, or another site could borrow the address by DNS."""

    def __init__(self, app: Any, token: str | None) -> None:
        self._app = app
        self._token = token

    def _refusal(self, request: HTTPConnection) -> str | None:
        host = request.headers.get("host", "")
        origin = request.headers.get("origin")
        try:
            name = urlsplit(f"//{host}").hostname
            foreign = origin is not None and urlsplit(origin).netloc != host
        except ValueError:
            return "that is not an address"
        if foreign:
            return "requests from other origins are refused"
        if not self._token:
            return None if is_loopback(name or "") else "without a token, the address must be loopback's"
        given = request.query_params.get("token") or request.headers.get("authorization", "").removeprefix("Bearer ")
        if request.scope["path"].startswith(_PUBLIC) or hmac.compare_digest(given.encode(), self._token.encode()):
            return None
        return "add ?token=... to the address"

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        async def send_with_headers(message: Any) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS.items()]
            await send(message)

        if not (refusal := self._refusal(HTTPConnection(scope))):
            await self._app(scope, receive, send_with_headers)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await PlainTextResponse(refusal, 403)(scope, receive, send)

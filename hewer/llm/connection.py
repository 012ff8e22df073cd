"""HTTP to one server. It alone holds the key, and decides which headers leave the machine."""

import re
import time
from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from hewer.core.errors import SetupError
from hewer.llm import keys
from hewer.llm.model import ModelError
from hewer.llm.server_errors import read_error
from hewer.llm.traffic import Passage
from hewer.runtime import turns
from hewer.runtime.extras import needing_extra

_MOST_BYTES = 32 << 20
_QUOTED = 200
_PLAIN_HEADERS = (
    "host",
    "accept",
    "accept-encoding",
    "connection",
    "content-type",
    "content-length",
    "user-agent",
    "x-stainless-raw-response",  # the openai package's note to itself, which it reads back from the request
)


class Unreachable(ModelError):
    """No connection could be made."""


class Response(NamedTuple):
    status: int
    text: str
    retry_after: str = ""


@cache
def _certificates(client: type) -> Any:
    """Reading them takes 30 ms, and every episode has a connection. Versions of openai differ in their HTTP library."""
    library = client.__mro__[1].__module__.partition(".")[0]
    return import_module(library).create_ssl_context()


class Connection:
    """Sends requests to one server.

    Args:
        base_url: The server's address.
        variable: The environment variable that holds its key, if it gets one.
    """

    def __init__(self, base_url: str, variable: str | None) -> None:
        with needing_extra("api"):
            import openai
        self._url = base_url
        self._origin = keys.origin_of(base_url)
        self._key = keys.key_in(variable, base_url) if variable else ""
        hooks: Any = {"request": [self._screen, self._step_aside]}
        http = openai.DefaultHttpxClient(event_hooks=hooks, verify=_certificates(openai.DefaultHttpxClient))
        self._client: Any = openai.OpenAI(base_url=base_url, api_key="none", max_retries=0, http_client=http)
        # These are imported on first use, which takes a second.
        self._create = self._client.chat.completions.with_streaming_response.create
        self._list = self._client.models.with_streaming_response.list

    def _screen(self, request: Any) -> None:
        """Before each request, a redirect's too. The openai package fills headers from the environment."""
        origin = keys.origin_of(str(request.url))
        if not origin == self._origin == keys.OPENAI:
            for name in [name for name in request.headers if name.lower() not in _PLAIN_HEADERS]:
                del request.headers[name]
        request.headers["Authorization"] = f"Bearer {self._key if self._key and origin == self._origin else 'none'}"

    @staticmethod
    def _step_aside(_: Any) -> None:
        """Only once the request is built. Episodes that built theirs side by side would add to each other's latency."""
        turns.leave()

    def complete(self, model: str, messages: list[Any], settings: Mapping[str, Any], timeout: float) -> Response:
        """Raises `ModelError` if no whole response comes in time."""
        with turns.waiting():
            passage = Passage(self._url, messages, settings)
            response = self._exchange(self._create, timeout, model=model, messages=messages, extra_body=settings)
            if response.status == 429 and (error := read_error(*response)).passing and not error.unpaid:
                passage.refused(error.wait)
            else:
                passage.answered(response.text)
            return response

    def models(self, timeout: float) -> Response:
        with turns.waiting():
            return self._exchange(self._list, timeout)

    def _exchange(self, send: Callable[..., Any], timeout: float, **arguments: Any) -> Response:
        import openai

        deadline = time.monotonic() + timeout
        body = bytearray()
        late = ModelError(f"{self._url} gave no answer within its timeout of {timeout:g} s")
        try:
            with send(timeout=openai.Timeout(timeout, connect=min(timeout, 10)), **arguments) as response:
                # The client's timeout is for each read, and a server can send spaces for ever.
                try:
                    for chunk in response.iter_bytes():
                        body += chunk
                        if time.monotonic() > deadline or len(body) > _MOST_BYTES:
                            break
                except Exception as error:  # of the HTTP library's own kinds, which openai does not wrap here
                    raise late if time.monotonic() > deadline else self._lost(error) from None
        except openai.APIStatusError as error:
            response = error.response
            return Response(response.status_code, self.scrubbed(response.text), response.headers.get("retry-after", ""))
        except openai.APIConnectionError as error:
            cause = error.__cause__ or error
            raise late if "ReadTimeout" in type(cause).__name__ else self._lost(cause) from None
        if len(body) > _MOST_BYTES:
            raise SetupError(f"{self._url} answered with over {_MOST_BYTES >> 20} MiB; check base_url")
        if time.monotonic() > deadline:
            raise late
        return Response(200, self.scrubbed(body.decode(errors="replace")), response.headers.get("retry-after", ""))

    def _lost(self, cause: BaseException) -> Exception:
        kind = type(cause).__name__
        if kind in ("TooManyRedirects", "UnsupportedProtocol"):
            return SetupError(f"{self._url} redirects to no answer; check base_url")
        if kind.startswith(("Connect", "Proxy")):
            return Unreachable(f"cannot reach {self._url}: {self.quoted(str(cause)) or 'no connection'}")
        return ModelError(f"{self._url} dropped the connection")

    def scrubbed(self, text: str) -> str:
        """Servers quote a bad key back. One of a few letters is a placeholder, and would match ordinary words."""
        return text.replace(self._key, "[key]") if len(self._key) > 7 else text

    def quoted(self, text: str) -> str:
        """A server's words, fit for one line of a terminal."""
        return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", self.scrubbed(text)).split())[:_QUOTED]

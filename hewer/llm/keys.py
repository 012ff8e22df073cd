"""Which key may go to which server."""

import ipaddress
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import urlsplit

from hewer.core.errors import HewerError, SetupError
from hewer.llm.notices import notice_once

OPENAI = "https://api.openai.com"
OPENAI_KEY = "OPENAI_API_KEY"
TIES = "HEWER_KEYS"
"""The variable in which a user ties keys to servers, as in `MY_KEY=https://example.com,OTHER=http://10.0.0.2:8000`."""
_VARIABLE = re.compile(r"[A-Za-z_]\w{0,127}", re.ASCII)
_PORTS = {"http": 80, "https": 443}


def checked_url(url: Any) -> str:
    """A `base_url` in one spelling. Raises `HewerError` if it is not an address, or holds a login or a query."""
    try:
        parts = urlsplit(str(url).strip())
        fit = parts.scheme in _PORTS and parts.hostname and parts.port != 0
    except ValueError:
        fit = False
    if "@" in str(url) or "?" in str(url):
        raise HewerError("base_url is saved with the run, so it may hold no login or query; use api_key_env for a key")
    if not fit or not re.fullmatch(r"[\w.:\[\]-]+", parts.netloc, re.ASCII):
        raise HewerError(f"base_url must be like http://127.0.0.1:11434/v1, not {url!r:.80}")
    return parts.geturl().rstrip("/").removesuffix("/chat/completions")


def origin_of(url: str) -> str:
    """Its scheme, host and port, spelt in one way."""
    parts = urlsplit(url)
    host = f"[{parts.hostname}]" if ":" in (parts.hostname or "") else parts.hostname
    port = "" if parts.port in (None, _PORTS.get(parts.scheme)) else f":{parts.port}"
    return f"{parts.scheme}://{host}{port}"


def is_private(url: str) -> bool:
    """Whether it is plainly this machine, or one on a private network."""
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_private
    except ValueError:
        return host == "localhost"


def variable_for(url: str, named: Any) -> str | None:
    """The variable whose key a server gets, if any. `named` is the setting `api_key_env`."""
    if named is None:
        return OPENAI_KEY if origin_of(url) == OPENAI else None
    if not isinstance(named, str) or not _VARIABLE.fullmatch(named):
        raise HewerError("api_key_env takes the name of an environment variable, and not the key itself")
    if named.upper() == OPENAI_KEY and origin_of(url) != OPENAI:
        raise HewerError(f"{OPENAI_KEY} goes only to {OPENAI}; keep the key for {origin_of(url)} in another variable")
    return named


def key_in(variable: str, url: str) -> str:
    """Reads a key that is about to be sent, and says so."""
    key = os.environ.get(variable, "").strip()
    if not key:
        # What was given as a name may be a key itself, so it is not repeated.
        which = OPENAI_KEY if variable == OPENAI_KEY else "that api_key_env names"
        raise SetupError(f"the environment variable {which} is not set")
    if not re.fullmatch(r"[!-~]*", key):
        raise SetupError(f"the key in {variable} holds a space or an odd character")
    notice_once(f"the key in {variable} goes to {origin_of(url)}")
    return key


def _sections(data: Any) -> Iterator[Mapping[str, Any]]:
    if isinstance(data, Mapping):
        yield data
        data = list(data.values())
    for part in data if isinstance(data, list | tuple) else ():
        yield from _sections(part)


def _given(data: Any, setting: str) -> list[Any]:
    return [value for part in _sections(data) for key, value in part.items() if key.split(".")[-1] == setting and value]


def _tied() -> set[tuple[str, str]]:
    ties = set()
    for entry in os.environ.get(TIES, "").replace(",", " ").split():
        variable, _, url = entry.partition("=")
        try:
            ties.add((variable, origin_of(checked_url(url if "://" in url else f"https://{url}"))))
        except HewerError:
            raise HewerError(f"{TIES} is a list such as MY_KEY=https://example.com, with commas between") from None
    return ties


def check_ties(configs: Any, typed: Iterable[Mapping[str, Any]]) -> None:
    """Refuse a file that would send a key where the user has not said that it may go.

    Args:
        configs: Plain data, with every model's settings as they will be used.
        typed: The settings that the user gave beside the file, each a dotted key and its value.

    Raises:
        HewerError: With the words that would allow it.
    """
    uses = set()
    for part in _sections(configs):
        if part.get("api_key_env") and part.get("base_url") and part.get("cache_mode") != "replay":
            url = checked_url(part["base_url"])
            uses.add((str(variable_for(url, part["api_key_env"])), origin_of(url)))
    uses.discard((OPENAI_KEY, OPENAI))
    if not uses:
        return
    typed = list(typed)
    variables = _given(typed, "api_key_env")
    servers = {origin_of(checked_url(url)) for url in _given(typed, "base_url")}
    for variable, server in sorted(uses - _tied()):
        # A user who names a key and no server means the config's server, so long as there is only one.
        only = not servers and sum(other == variable for other, _ in uses) == 1
        if variable in variables and (server in servers or only):
            continue
        if variable not in os.environ and not variable.isupper():
            variable = "VARIABLE"  # it may be a key, pasted in the wrong place
        raise HewerError(
            f"this config would send the key in {variable} to {server}; "
            f"to allow that, set {TIES}={variable}={server} in your environment"
        )

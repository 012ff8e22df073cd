"""Reads a Twitch channel's chat over IRC, anonymously or with the user's token. It never writes to the channel."""

import logging
import os
import random
import re
import socket
import ssl
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from hewer.core.errors import HewerError

SERVER = "ircs://irc.chat.twitch.tv:6697"
EVERY = 10.0
"""Seconds that a viewer must leave between messages. A subscriber, moderator or VIP waits a third of that."""
_QUIET = 60.0
_LONGEST_WAIT = 30.0
_JOINING = 15.0
"""Seconds in which a server must let the reader into the channel."""
_LONGEST_LINE = 16_384
_VIEWERS_KEPT = 10_000
_LINE = re.compile(r"(?:@(\S*) +)?(?::([^!@ ]*)\S* +)?(\S*) *(.*)", re.DOTALL)
_COMPLAINT = re.compile(r"NOTICE|ERROR|4(?!22)\d\d")
"""Where a server gives its reasons. 422 says only that it has no message of the day."""
_ESCAPES = {"s": " ", ":": ";", "r": "\r", "n": "\n"}
log = logging.getLogger("hewer")


class Message(NamedTuple):
    tags: dict[str, str]
    nick: str
    command: str
    text: str
    """The last parameter."""


def parse(line: str) -> Message:
    tags, nick, command, rest = _LINE.fullmatch(line.rstrip("\r\n")).groups("")  # type: ignore[union-attr]
    pairs = (tag.partition("=") for tag in tags.split(";") if tag)
    plain = {key: re.sub(r"\\(.?)", lambda found: _ESCAPES.get(found[1], found[1]), value) for key, _, value in pairs}
    _, colon, trailing = f" {rest}".partition(" :")
    return Message(plain, nick, command.upper(), trailing if colon else rest.rpartition(" ")[2])


class RateLimit:
    def __init__(self) -> None:
        self._last: OrderedDict[str, float] = OrderedDict()

    def allows(self, message: Message, now: float) -> bool:
        known = any(message.tags.get(key, "0") not in ("0", "") for key in ("subscriber", "mod", "vip", "bits"))
        viewer = message.tags.get("user-id") or message.nick.lower()
        if viewer in self._last and now - self._last[viewer] < EVERY / (3 if known else 1):
            return False
        self._last[viewer] = now
        self._last.move_to_end(viewer)
        if len(self._last) > _VIEWERS_KEPT:
            self._last.popitem(last=False)
        return True


def _login() -> tuple[str, str] | None:
    """The account and its token, if the user has given them."""
    user = os.environ.get("HEWER_TWITCH_USER", "").strip().lower()
    token = os.environ.get("HEWER_TWITCH_TOKEN", "").strip().removeprefix("oauth:")
    if not (user or token):
        return None
    if not (re.fullmatch(r"\w{1,25}", user, re.A) and re.fullmatch(r"\w+", token, re.A)):
        raise HewerError("HEWER_TWITCH_USER must be an account's name, and HEWER_TWITCH_TOKEN its chat:read token")
    return user, token


class ChatReader:
    """Calls `hear` with each viewer's name and message, from a thread of its own, until it is closed.

    It logs in if `HEWER_TWITCH_USER` and `HEWER_TWITCH_TOKEN` are set. Whatever keeps it from the chat is logged.
    """

    def __init__(self, channel: str, hear: Callable[[str, str], None], server: str = SERVER) -> None:
        if not (name := re.fullmatch(r"(?:#|(?:https://)?(?:www\.)?twitch\.tv/)?(\w{1,25})/?", channel.strip(), re.A)):
            raise HewerError(f"a Twitch channel's name is up to 25 letters, digits or underscores, not {channel!r:.40}")
        if not (address := re.fullmatch(r"irc(s?)://([\w.-]+):(\d{1,5})/?", server.strip(), re.A)):
            raise HewerError(f"a chat server is ircs://HOST:PORT, or irc://HOST:PORT without TLS, not {server!r:.60}")
        self._channel = name[1].lower()
        self._hear = hear
        self._limit = RateLimit()
        self._tls = bool(address[1])
        self._host = address[2]
        self._port = int(address[3])
        self._twitch = server.strip().rstrip("/") == SERVER
        self._login = _login() if self._twitch else None  # a token goes to Twitch's own server alone
        self._notice = ""
        self._socket: socket.socket | None = None
        self._closed = threading.Event()
        self.joined = threading.Event()
        self._thread = threading.Thread(target=self._work, name="hewer-chat", daemon=True)
        self._thread.start()

    def _lines(self, link: socket.socket) -> Iterator[str]:
        pending = b""
        pinged = False
        deadline = time.monotonic() + _JOINING
        while len(pending) <= _LONGEST_LINE:
            left = _QUIET if self.joined.is_set() else deadline - time.monotonic()
            if left <= 0:
                raise TimeoutError(f"it did not let the reader into #{self._channel}; is that the channel's name?")
            link.settimeout(min(left, _QUIET))
            try:
                received = link.recv(4096)
            except TimeoutError:
                if left < _QUIET:
                    continue
                if pinged:
                    raise
                link.sendall(b"PING :hewer\r\n")
                pinged = True
                continue
            if not received:
                return
            (*lines, pending) = (pending + received).split(b"\n")
            pinged = False
            yield from (line.decode(errors="replace") for line in lines)

    def _listen(self, link: socket.socket) -> None:
        # Twitch admits this name without a token, by a custom that it does not document.
        nick, token = self._login or (f"justinfan{random.SystemRandom().randrange(10_000, 99_999)}", "")
        greeting = ["CAP REQ :twitch.tv/tags twitch.tv/commands", *([f"PASS oauth:{token}"] if token else [])]
        greeting += [f"NICK {nick}", f"USER {nick} 0 * :{nick}", "CAP END"]
        link.sendall("".join(f"{line}\r\n" for line in greeting).encode())
        for message in map(parse, self._lines(link)):
            if message.command == "PING":
                link.sendall(f"PONG :{message.text.partition(chr(13))[0]}\r\n".encode())
            elif message.command == "001":
                link.sendall(f"JOIN #{self._channel}\r\n".encode())
            elif message.command == "JOIN" and message.nick.lower() == nick:
                self._notice = ""
                self.joined.set()
            elif message.command == "RECONNECT":
                return
            elif _COMPLAINT.fullmatch(message.command):
                self._notice = message.text.replace(token, "...") if token else message.text
                if message.command in ("ERROR", "433"):
                    return
            elif message.command == "PRIVMSG" and self._limit.allows(message, time.monotonic()):
                text = message.text.removeprefix("\x01ACTION ").rstrip("\x01")
                self._hear(message.tags.get("display-name") or message.nick, text)

    def _work(self) -> None:
        wait = 0.0
        last_cause = ""
        while not self._closed.wait(wait):
            cause = "the server closed the connection"
            self._notice = ""
            try:
                self._socket = link = socket.create_connection((self._host, self._port), _QUIET)
                if self._tls:
                    self._socket = link = ssl.create_default_context().wrap_socket(link, server_hostname=self._host)
                with link:
                    if not self._closed.is_set():
                        self._listen(link)
            except (OSError, OverflowError) as error:
                cause = str(error)
            first = self.joined.is_set() or not wait
            if self._notice:
                cause += f"; it said {self._notice[:200]!r}"
                if self._twitch and not self._login and not self.joined.is_set():
                    cause += "; to log in, set HEWER_TWITCH_USER and HEWER_TWITCH_TOKEN"
            if (first or cause != last_cause) and not self._closed.is_set():
                log.warning("hewer: no chat from %s (%s); trying again", self._host, cause)
            last_cause = cause
            wait = 1.0 if first else min(1.5 * wait, _LONGEST_WAIT)
            self.joined.clear()

    def close(self) -> None:
        self._closed.set()
        with suppress(OSError):
            if self._socket:
                self._socket.shutdown(socket.SHUT_RDWR)
        self._thread.join(2)

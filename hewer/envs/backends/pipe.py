"""A child process that is spoken to in frames of JSON and raw bytes. Nothing is pickled.

A frame is two little-endian 32-bit lengths, and then that much JSON and that many bytes.
"""

import json
import os
import secrets
import selectors
import struct
import subprocess
import sys
import tempfile
import time
import weakref
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from hewer.core.errors import SetupError

MAX_FRAME = 1 << 27
_LENGTHS = struct.Struct("<II")
_KEEPER = Path(__file__).parent / "programs/keeper.py"
_GOODBYE = 3.0


class Broken(Exception):
    """The child has ended, or has not answered in time."""


def _stop(child: subprocess.Popen, keeper: subprocess.Popen, owner: int) -> None:
    if os.getpid() == owner:
        for process in (child, keeper):
            with suppress(OSError, subprocess.TimeoutExpired):
                process.stdin.close()  # type: ignore[union-attr]
                process.wait(_GOODBYE if process is child else 30)
        child.kill()
        child.wait()
        child.stdout.close()  # type: ignore[union-attr]


class Pipe:
    """Nothing that the child starts outlives this, even if this process is killed: a keeper sees to it."""

    def __init__(self, command: Sequence[str], environment: Mapping[str, str] | None = None) -> None:
        mark, self._log = secrets.token_hex(8), tempfile.TemporaryFile()  # noqa: SIM115
        own: dict[str, Any] = {"stdin": subprocess.PIPE, "start_new_session": True}
        keeper = subprocess.Popen([sys.executable, "-P", _KEEPER, mark, str(os.getpid())], **own)
        try:
            marked = {**os.environ, **(environment or {}), "HEWER_GAME": mark}
            self.child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=self._log, env=marked, **own)
        except OSError as error:
            keeper.communicate()
            raise SetupError(f"cannot run {command[0]}: {error.strerror}") from None
        self.close = weakref.finalize(self, _stop, self.child, keeper, os.getpid())

    def last_words(self) -> str:
        """The last line that the child wrote as an error."""
        size = os.fstat(self._log.fileno()).st_size
        lines = os.pread(self._log.fileno(), 4000, max(size - 4000, 0)).decode(errors="replace").strip().splitlines()
        return lines[-1][:200] if lines else "it said nothing"

    def send(self, message: Mapping[str, Any]) -> None:
        text = json.dumps(message).encode()
        with suppress(OSError):  # the next read says why
            os.write(self.child.stdin.fileno(), _LENGTHS.pack(len(text), 0) + text)  # type: ignore[union-attr]

    def _read(self, count: int, seconds: float, deadline: float) -> bytes:
        data, out = bytearray(), self.child.stdout.fileno()  # type: ignore[union-attr]
        with selectors.DefaultSelector() as waiting:
            waiting.register(out, selectors.EVENT_READ)
            while len(data) < count:
                if not waiting.select(min(max(deadline - time.monotonic(), 0), 0.5)):
                    if time.monotonic() > deadline:
                        raise Broken(f"no answer in {seconds:g} s")
                    if self.child.poll() is None:
                        continue
                elif part := os.read(out, count - len(data)):
                    data += part
                    continue
                raise Broken(f"its process ended with code {self.child.wait()} ({self.last_words()})")
        return bytes(data)

    def receive(self, seconds: float) -> tuple[dict[str, Any], bytes]:
        deadline = time.monotonic() + seconds
        text, raw = _LENGTHS.unpack(self._read(_LENGTHS.size, seconds, deadline))
        if text + raw > MAX_FRAME:
            raise Broken("it wrote something that is not a message")
        data = self._read(text + raw, seconds, deadline)
        return json.loads(data[:text]), data[text:]

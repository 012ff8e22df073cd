"""A child process that is spoken to in frames of JSON and raw bytes. Nothing is pickled.

A frame is two little-endian 32-bit lengths, and then that much JSON and that many bytes. Threads do the reading, since
Windows cannot wait on a pipe with a time limit.
"""

import json
import os
import queue
import secrets
import struct
import subprocess
import sys
import threading
import weakref
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from hewer.core.errors import SetupError
from hewer.runtime import stopwatch

MAX_FRAME = 1 << 27
Frame = tuple[dict[str, Any], bytes]
_LENGTHS = struct.Struct("<II")
_KEEPER = Path(__file__).parent / "programs/keeper.py"
_EXIT_SECONDS = 3.0
_POLL_SECONDS = 0.25
# Ctrl-C is for this process alone, which then closes the others. Each system ignores the other's setting.
_OWN_PROCESS_GROUP: dict[str, Any] = {
    "start_new_session": True,
    "creationflags": getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
}


class Broken(Exception):
    """The child has ended, or cannot be understood."""


class Silent(Broken):
    """The child has not answered in time."""


def _exactly(stream: IO[bytes], count: int) -> bytes:
    data = bytearray()
    while len(data) < count:
        if not (part := stream.read(count - len(data))):
            raise EOFError
        data += part
    return bytes(data)


def _read_frames(stream: IO[bytes], frames: "queue.SimpleQueue[Frame | Exception]") -> None:
    with stream:
        try:
            while True:
                text, raw = _LENGTHS.unpack(_exactly(stream, _LENGTHS.size))
                if text + raw > MAX_FRAME:
                    raise ValueError
                frames.put((dict(json.loads(_exactly(stream, text))), _exactly(stream, raw)))
        except (EOFError, OSError, ValueError, TypeError) as error:
            frames.put(error)


def _keep_tail(stream: IO[bytes], tail: deque[bytes]) -> None:
    with stream, suppress(OSError):
        while part := stream.read(4096):
            tail.append(part)


def _stop(child: subprocess.Popen, keeper: subprocess.Popen, owner: int) -> None:
    if os.getpid() != owner:
        return
    with suppress(OSError, subprocess.TimeoutExpired):
        child.stdin.close()  # type: ignore[union-attr]
        child.wait(_EXIT_SECONDS)
    with suppress(OSError, subprocess.TimeoutExpired):
        keeper.communicate(b".", 30)
    child.kill()
    child.wait()


class Pipe:
    """Starts a child. Nothing that it starts outlives this, even if this process is killed: a keeper sees to that.

    Args:
        command: The program and its arguments.
        environment: Variables to add to this process's own.

    Raises:
        SetupError: If the program cannot be run.
    """

    def __init__(self, command: Sequence[str], environment: Mapping[str, str] | None = None) -> None:
        mark = secrets.token_hex(8)
        own: dict[str, Any] = {"stdin": subprocess.PIPE, "bufsize": 0, **_OWN_PROCESS_GROUP}
        keeper = subprocess.Popen([sys.executable, "-P", _KEEPER, mark, str(os.getpid())], **own)
        try:
            marked = {**os.environ, **(environment or {}), "HEWER_GAME": mark}
            self.child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=marked, **own)
        except OSError as error:
            keeper.communicate(b".")
            raise SetupError(f"cannot run {command[0]}: {error.strerror}") from None
        self.close = weakref.finalize(self, _stop, self.child, keeper, os.getpid())
        self._frames: queue.SimpleQueue[Frame | Exception] = queue.SimpleQueue()
        self._errors: deque[bytes] = deque(maxlen=64)
        self._error_reader = threading.Thread(target=_keep_tail, args=(self.child.stderr, self._errors), daemon=True)
        self._reader = threading.Thread(target=_read_frames, args=(self.child.stdout, self._frames), daemon=True)
        self._error_reader.start()
        self._reader.start()

    def _ended(self) -> Broken:
        """With the last line that the child wrote as an error. Node ends a crash with its own version."""
        try:
            code = self.child.wait(_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            return Broken("it closed its end of the pipe")
        self._error_reader.join(1)
        lines = b"".join(self._errors.copy()).decode(errors="replace").strip().splitlines()
        named = [line for line in lines if line.partition(":")[0].endswith("Error")]
        if named and lines[-1].startswith("Node.js v"):
            lines = named
        return Broken(f"its process ended with code {code} ({lines[-1][:200] if lines else 'it said nothing'})")

    def send(self, message: Mapping[str, Any]) -> None:
        """Write a frame. If the child has gone, the next `receive` says why."""
        text = json.dumps(message).encode()
        with suppress(OSError):
            unsent = memoryview(_LENGTHS.pack(len(text), 0) + text)
            while unsent:  # an unbuffered pipe may take only a part
                unsent = unsent[self.child.stdin.write(unsent) :]  # type: ignore[union-attr]

    def receive(self, seconds: float) -> Frame:
        """The next frame. Time for which this process is suspended does not count.

        Raises:
            Silent: None came in `seconds`.
            Broken: The child has ended, or wrote something else.
        """
        deadline = stopwatch.now() + seconds
        while True:
            # What the child has started may hold the pipe open after the child itself has gone.
            if gone := self.child.poll() is not None:
                self._reader.join(1)
            try:
                frame = self._frames.get(timeout=min(seconds, _POLL_SECONDS))
            except queue.Empty:
                if gone:
                    raise self._ended() from None
                if stopwatch.now() > deadline:
                    raise Silent(f"no answer in {seconds:g} s") from None
                continue
            if isinstance(frame, EOFError | OSError):
                raise self._ended()
            if isinstance(frame, Exception):
                raise Broken("it wrote something that is not a message")
            return frame

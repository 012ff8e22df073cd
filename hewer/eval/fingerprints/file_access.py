"""Notes which files the user's code reads and writes, since a prompt or weights may be in any of them."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import source_from_cache
from types import FrameType
from typing import Any

from hewer.eval.fingerprints.user_code import file_digest, is_library, portable

_SYSTEM = ("/dev/", "/etc/", "/proc/", "/run/", "/sys/", "/usr/")
_WRITING = os.O_WRONLY | os.O_RDWR
_listening: list["FileAccess"] = []


class FileAccess:
    """What has been opened inside its `watching` blocks, by the user's code or by a library on its behalf."""

    def __init__(self) -> None:
        self._read: set[str] = set()
        self.written: set[str] = set()
        self._caller: FrameType | None = None

    def read(self) -> dict[str, str]:
        """The digest of each file that was read and never written."""
        return {path: file_digest(path) for path in sorted(self._read - self.written)}

    @contextmanager
    def watching(self) -> Iterator[None]:
        _install()
        self._caller = sys._getframe(2)
        _listening.append(self)
        try:
            yield
        finally:
            _listening.remove(self)
            self._caller = None

    def _by_user(self) -> bool:
        frame = sys._getframe().f_back
        while frame is not None and frame is not self._caller:
            if not is_library(frame.f_code.co_filename):
                return True
            frame = frame.f_back
        return False

    def note(self, file: Any, writing: bool) -> None:
        if not isinstance(file, str | bytes | os.PathLike):
            return
        name = os.fsdecode(file)
        if "__pycache__" in name:
            if writing or not name.endswith(".pyc") or "pytest" in os.path.basename(name):
                return
            name = source_from_cache(name)
        if is_library(name) or not self._by_user():
            return
        path = portable(name)
        hidden = "/." in f"/{path}"  # caches, and files of keys
        if not hidden and not path.startswith(_SYSTEM):
            (self.written if writing else self._read).add(path)


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if not _listening:
        return
    if event == "open":
        _listening[-1].note(arguments[0], bool(arguments[2] & _WRITING))
    elif event == "os.rename":
        _listening[-1].note(arguments[1], True)
    elif event == "sqlite3.connect":
        _listening[-1].note(arguments[0], True)


@cache
def _install() -> None:
    sys.addaudithook(_hear)

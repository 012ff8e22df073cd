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
from hewer.runtime import turns

_SYSTEM = ("/dev/", "/etc/", "/proc/", "/run/", "/sys/", "/usr/")
_WRITING = os.O_WRONLY | os.O_RDWR
_listening: dict[turns.Sharer | None, tuple["FileAccess", FrameType]] = {}
"""For each episode of a shared process, or else under None: who listens, and the frame that asked it to."""


class FileAccess:
    """What has been opened inside its `watching` blocks, by the user's code or by a library on its behalf."""

    def __init__(self) -> None:
        self._read: set[str] = set()
        self.written: set[str] = set()

    def read(self) -> dict[str, str]:
        """The digest of each file that was read and never written."""
        return {path: file_digest(path) for path in sorted(self._read - self.written)}

    @contextmanager
    def watching(self) -> Iterator[None]:
        _install()
        sharer = turns.current()
        outer = _listening.get(sharer)
        _listening[sharer] = self, sys._getframe(2)
        try:
            yield
        finally:
            del _listening[sharer]
            if outer:
                _listening[sharer] = outer

    def note(self, file: Any, writing: bool, caller: FrameType) -> None:
        if not isinstance(file, str | bytes | os.PathLike):
            return
        name = os.fsdecode(file)
        if "__pycache__" in name:
            if writing or not name.endswith(".pyc") or "pytest" in os.path.basename(name):
                return
            name = source_from_cache(name)
        if is_library(name) or not _by_user(caller):
            return
        path = portable(name)
        hidden = "/." in f"/{path}"  # caches, and files of keys
        if not hidden and not path.startswith(_SYSTEM):
            (self.written if writing else self._read).add(path)


def _by_user(caller: FrameType) -> bool:
    frame = sys._getframe().f_back
    while frame is not None and frame is not caller:
        if not is_library(frame.f_code.co_filename):
            return True
        frame = frame.f_back
    return False


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if not _listening or event not in ("open", "os.rename", "sqlite3.connect"):
        return
    for sharer, (access, caller) in list(_listening.items()):
        if turns.current() not in (None, sharer):  # a thread of the user's own could be working for any episode
            continue
        if event == "open":
            access.note(arguments[0], bool(arguments[2] & _WRITING), caller)
        else:
            access.note(arguments[1 if event == "os.rename" else 0], True, caller)


@cache
def _install() -> None:
    sys.addaudithook(_hear)

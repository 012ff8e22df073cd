"""Atomic writes, and the one container format that snapshots and replays are stored in."""

import io
import json
import os
import sys
import time
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from hewer.core.errors import HewerError

MAX_UNPACKED = 2**30
_MEMBER_COUNT = slice(-12, -10)
"""Where a zip's closing record says how many members it has."""
_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 1, 2)
"""Seconds between tries to replace a file that is in use."""


def _replace(source: Path, target: Path) -> None:
    """Windows will not replace a file while a reader or a virus scanner has it open, so there this tries again."""
    for pause in _PAUSES if sys.platform == "win32" else ():
        try:
            source.replace(target)
        except PermissionError:
            time.sleep(pause)
        else:
            return
    source.replace(target)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.stem}.{os.getpid()}.partial{path.suffix}")
    try:
        yield partial
        _replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write a whole file or nothing, as UTF-8, with the same line ends on every system."""
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="\n")


def pack(kind: str, version: int, meta: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> bytes:
    """A zip of one JSON header and plain arrays. The same content always gives the same bytes."""
    members = {"header.json": json.dumps({"kind": kind, "version": version, **meta}).encode()}
    for name, array in arrays.items():
        member = io.BytesIO()
        np.save(member, array, allow_pickle=False)
        members[f"{name}.npy"] = member.getvalue()
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, compresslevel=3)
    return out.getvalue()


def _members(data: bytes) -> dict[str, bytes]:
    """A zip's checksums cover each member and not its index, so the index is checked against all else."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        index = archive.infolist()
        if sum(member.file_size for member in index) > MAX_UNPACKED:
            raise ValueError("it unpacks to more than 1 GiB")
        if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in index):
            raise ValueError("its index names a strange compression")
        # Reading a member also checks its name in the index against the one beside its data.
        members = {member.filename: archive.read(member) for member in index}
    if len(members) != int.from_bytes(data[_MEMBER_COUNT], "little"):
        raise ValueError("its index has lost a member")
    return members


def unpack(kind: str, newest: int, data: bytes) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The header and arrays that `pack` stored. Nothing is unpickled."""
    try:
        members = _members(data)
        meta = json.loads(members.pop("header.json"))
        found, version = meta["kind"], int(meta["version"])
        arrays = {
            name.removesuffix(".npy"): np.load(io.BytesIO(member), allow_pickle=False)
            for name, member in members.items()
        }
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError, EOFError, RuntimeError) as error:
        raise HewerError(f"not a Hewer {kind}, or a damaged one ({error!s:.100})") from None
    if found != kind:
        raise HewerError(f"this is a Hewer {found}, not a {kind}")
    if version > newest:
        raise HewerError(f"this {kind} has format version {version} and this Hewer reads up to {newest}; upgrade Hewer")
    return meta, arrays

"""Atomic writes, and the one container format that snapshots and replays are stored in."""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from hewer.core.errors import HewerError

MAX_UNPACKED = 2**30


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.stem}.{os.getpid()}.partial{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8")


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


def unpack(kind: str, newest: int, data: bytes) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The header and arrays that `pack` stored. Nothing is unpickled."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
                raise ValueError("it unpacks to more than 1 GiB")
            meta = json.loads(archive.read("header.json"))
            found, version = meta["kind"], int(meta["version"])
            arrays = {
                name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
                for name in archive.namelist()
                if name.endswith(".npy")
            }
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError, EOFError, RuntimeError) as error:
        raise HewerError(f"not a Hewer {kind}, or a damaged one ({error})") from None
    if found != kind:
        raise HewerError(f"this is a Hewer {found}, not a {kind}")
    if version > newest:
        raise HewerError(f"this {kind} has format version {version} and this Hewer reads up to {newest}; upgrade Hewer")
    return meta, arrays

"""Keeps compiled entry points on disk, where processes share them: one compiles each, and the others wait for it."""

import atexit
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numba
import platformdirs

from hewer._jit import progress

_config: Any = numba.config


def cache_root() -> Path:
    """The folder that holds a folder of machine code for each cache key."""
    return Path(os.environ.get("HEWER_CACHE") or platformdirs.user_cache_dir("hewer")) / "kernels"


@contextmanager
def numba_caching_in(folder: Path) -> Iterator[None]:
    """Points Numba's cache at a folder for a while, so that the user's own functions are cached where they were."""
    before = _config.CACHE_DIR
    _config.CACHE_DIR = str(folder)
    try:
        yield
    finally:
        _config.CACHE_DIR = before


def _writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


def _stored(function: Any, folder: Path) -> bool:
    return any(folder.rglob(f"*.{function.__name__}-*.nbc"))


@contextmanager
def turn_to_compile(function: Any, key: str) -> Iterator[Path | None]:
    """Waits while another process compiles a function, and then keeps the others waiting.

    Yields:
        The folder to cache it in. With nowhere to write it is None, and every start compiles afresh.
    """
    folder = cache_root() / key
    if not _writable(folder):
        yield None
        return
    if _stored(function, folder):
        yield folder
        return
    from filelock import FileLock, Timeout

    lock = FileLock(folder / f"{function.__name__}.lock")
    try:
        lock.acquire(timeout=2)
    except Timeout:
        progress.notice.show()
        lock.acquire()
    try:
        yield folder
    finally:
        lock.release()


@cache
def compile_aside(function: Any, key: str) -> None:
    """Compile an entry point in a process that ends with this one. If that fails, its first call compiles it."""
    folder = cache_root() / key
    begun = (folder / f"{function.__name__}.lock").exists()
    if _config.NUMBA_DEFAULT_NUM_THREADS < 2 or begun or _stored(function, folder) or not _writable(folder):
        return
    helper = subprocess.Popen(
        [sys.executable, "-c", f"from {function.__module__} import {function.__name__} as f; f.prepare()"],
        cwd=Path(function.__code__.co_filename).parents[function.__module__.count(".")],
        env=os.environ | {"HEWER_CACHE": str(cache_root().absolute().parent)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    atexit.register(helper.wait)
    atexit.register(helper.kill)

"""Keeps compiled entry points on disk, where processes share them: one compiles each, and the others wait for it."""

import atexit
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys

_config: Any = numba.config


class _Cache(FunctionCache):
    def __init__(self, function: Any, folder: Path) -> None:
        before, _config.CACHE_DIR = _config.CACHE_DIR, str(folder)
        try:
            super().__init__(function)
        finally:
            _config.CACHE_DIR = before
        # The folder's name already vouches for the source. Numba would also tie the code to the file's
        # place and date, and compile it all again for each new install.
        self._cache_file = IndexDataCacheFile(str(folder), self._impl.filename_base, 0)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba would first import all that it can compile, and SciPy with it, which loading has no use for.
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)


def _writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


def _stored(function: Any, folder: Path) -> bool:
    return any(folder.glob(f"*.{function.__name__}-*.nbc"))


@contextmanager
def opened(dispatcher: Any, folder: Path, on_waiting: Callable[[], None]) -> Iterator[None]:
    """Gives a dispatcher its cache, and the turn to fill it. With nowhere to write, every start compiles afresh."""
    function = dispatcher.py_func
    if writable := _writable(folder):
        dispatcher._cache = _Cache(function, folder)
    if not writable or _stored(function, folder):
        yield
        return
    from filelock import FileLock, Timeout

    lock = FileLock(folder / f"{function.__name__}.lock")
    try:
        lock.acquire(timeout=2)
    except Timeout:
        on_waiting()
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


@cache
def compile_aside(function: Any, folder: Path) -> None:
    """In a process that ends with this one. If it fails, this one compiles the function when it is called."""
    begun = (folder / f"{function.__name__}.lock").exists()
    if _config.NUMBA_DEFAULT_NUM_THREADS < 2 or begun or _stored(function, folder) or not _writable(folder):
        return
    root = Path(function.__code__.co_filename).parents[function.__module__.count(".")]
    script, quiet = f"from {function.__module__} import {function.__name__} as f; f.prepare()", subprocess.DEVNULL
    same_cache = os.environ | {"HEWER_CACHE": str(folder.absolute().parents[1])}
    helper = subprocess.Popen(
        [sys.executable, "-c", script], cwd=root, env=same_cache, stdin=quiet, stdout=quiet, stderr=quiet
    )
    atexit.register(helper.wait)
    atexit.register(helper.kill)

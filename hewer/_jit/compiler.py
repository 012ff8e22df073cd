"""Compiles annotated Python functions with Numba, once per signature, into a cache keyed on their sources.

A kernel's signature is read from its annotations. Left to itself, Numba would compile a copy of
a function for every literal and integer width that it is called with.
"""

import ast
import hashlib
import inspect
import math
import os
import re
import sys
import time
import typing
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, TypeAlias, TypeVar, cast

import numba
import platformdirs
from numba import types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from hewer._jit import disk_cache
from hewer._jit.linking import PartCompiler, WholeCompiler

F = TypeVar("F", bound=Callable[..., Any])

Bytes: TypeAlias = Annotated[Any, types.uint8[::1]]
Bytes2: TypeAlias = Annotated[Any, types.uint8[:, ::1]]
Shorts: TypeAlias = Annotated[Any, types.int16[::1]]
Words: TypeAlias = Annotated[Any, types.int32[::1]]
Ints: TypeAlias = Annotated[Any, types.int64[::1]]
Ints2: TypeAlias = Annotated[Any, types.int64[:, ::1]]
Singles: TypeAlias = Annotated[Any, types.float32[::1]]
Floats: TypeAlias = Annotated[Any, types.float64[::1]]
Floats2: TypeAlias = Annotated[Any, types.float64[:, ::1]]

_PACKAGE = Path(__file__).parent.parent
SCALARS = {int: types.int64, float: types.float64, bool: types.boolean, type(None): types.none}
_PATIENCE = 2.0
"""Seconds that one entry point may spend compiling before the user is told why."""


def cache_root() -> Path:
    return Path(os.environ.get("HEWER_CACHE") or platformdirs.user_cache_dir("hewer")) / "kernels"


def _files_of(module: str) -> list[Path]:
    """The file that defines a dotted name, if that is one of Hewer's modules or packages."""
    package, *parts = module.split(".")
    base = _PACKAGE.joinpath(*parts)
    return [path for path in (base.with_suffix(".py"), base / "__init__.py") if package == "hewer" and path.is_file()]


def _absolute(node: ast.ImportFrom, path: Path) -> str:
    if not node.level or not path.is_relative_to(_PACKAGE):
        return node.module or ""
    package = ("hewer", *path.relative_to(_PACKAGE).parts)[: -node.level]
    return ".".join([*package, node.module] if node.module else package)


@cache
def _imports(path: Path) -> list[Path]:
    """The files of Hewer's that a module imports as it loads. A kernel can use no name that is imported later."""
    modules = []
    # The linter keeps imports above the first definition, and parsing the rest would slow every start.
    head = re.split(r"\n\n\n(?=def |class |@)", path.read_text("utf-8"), maxsplit=1)[0]
    for node in ast.parse(head).body:
        for statement in ast.walk(node) if isinstance(node, ast.If | ast.Try | ast.With) else [node]:
            if isinstance(statement, ast.Import):
                modules += [alias.name for alias in statement.names]
            elif isinstance(statement, ast.ImportFrom):
                source = _absolute(statement, path)
                modules += [source, *(f"{source}.{alias.name}" for alias in statement.names)]
    return [file for module in modules for file in _files_of(module)]


def source_hash(path: Path) -> str:
    """A hash of a module, all of Hewer that it imports, and the game data: Numba's own cache sees one file only."""
    seen, todo = {path}, [path]
    while todo:
        fresh = set(_imports(todo.pop())) - seen
        seen |= fresh
        todo += fresh
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())  # type: ignore[attr-defined]
    for source in [*sorted(seen), _PACKAGE / "core/data/rules.json"]:
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


def numba_type(hint: Any, scalars: Mapping[Any, Any]) -> Any:
    if typing.get_origin(hint) is Annotated:
        return hint.__metadata__[0]
    if typing.get_origin(hint) is tuple:
        return types.Tuple([numba_type(part, scalars) for part in typing.get_args(hint)])
    return scalars[hint]


class _Notice:
    """Inner kernels compile only when the cache has missed, so they alone look at the clock."""

    since, shown = math.inf, False

    def show(self) -> None:
        if not self.shown:
            self.shown = True
            print("hewer: compiling kernels; this takes about a minute, once.", file=sys.stderr, flush=True)

    def show_if_slow(self) -> None:
        if time.monotonic() - self.since > _PATIENCE:
            self.show()


_notice = _Notice()


class _Typed(CPUDispatcher):
    """A function with the one signature that its annotations give."""

    scalars: Mapping[Any, Any] = SCALARS

    def prepare(self) -> None:
        with global_compiler_lock:
            if not self.overloads:
                hints = typing.get_type_hints(self.py_func, include_extras=True)
                result = numba_type(hints.pop("return"), self.scalars)
                # Kernels allocate nothing, so they need no reference counts; but Numba returns no view without them.
                self.targetoptions["_nrt"] = isinstance(result, types.Array)
                self.compile(result(*(numba_type(hint, self.scalars) for hint in hints.values())))
                self.disable_compile()

    def get_call_template(self, args: Any, kws: Any) -> Any:
        self.prepare()
        return super().get_call_template(args, kws)


class _Kernel(_Typed):
    def add_overload(self, result: Any) -> None:
        self.overloads[tuple(result.signature.args)] = result

    def prepare(self) -> None:
        if not self.overloads:
            _notice.show_if_slow()
        super().prepare()

    def __call__(self, *args: Any, **kws: Any) -> Any:
        raise TypeError(f"only kernels can call {self.py_func.__name__}; Python calls an @entry")


class _Entry(_Typed):
    sources: str

    def prepare(self) -> None:
        with global_compiler_lock:
            if not self.overloads:
                with disk_cache.opened(self, cache_root() / self.sources, _notice.show):
                    _notice.since = time.monotonic()
                    super().prepare()

    def _compile_for_args(self, *args: Any, **kws: Any) -> Any:
        self.prepare()
        return self


_OPTIONS = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_INNER = {**_OPTIONS, "no_cpython_wrapper": True}


def kernel(function: F) -> F:
    """A compiled function that only other kernels call."""
    return cast(F, _Kernel(function, targetoptions={**_INNER, "forceinline": False}, pipeline_class=PartCompiler))


def inline(function: F) -> F:
    """A kernel on a hot path, always inlined into its callers."""
    return cast(F, _Kernel(function, targetoptions={**_INNER, "forceinline": True}, pipeline_class=PartCompiler))


def entry(function: F) -> F:
    """A compiled function that Python calls. It releases the GIL and is cached on disk."""
    compiled = _Entry(function, targetoptions={**_OPTIONS, "nogil": True}, pipeline_class=WholeCompiler)
    # Hashed now, not at the first call: by then the files may no longer be the code that was imported.
    compiled.sources = source_hash(Path(inspect.getfile(function)))
    return cast(F, compiled)


def begin_aside(compiled: Any) -> None:
    """If a large entry will soon need compiling, let another core begin on it."""
    if not compiled.overloads:
        disk_cache.compile_aside(compiled.py_func, cache_root() / compiled.sources)

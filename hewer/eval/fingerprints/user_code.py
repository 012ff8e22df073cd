"""Finds the user's own code behind a class, and the files that this code names."""

import ast
import hashlib
import os
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import resolve_name
from pathlib import Path

import hewer
from hewer.core.provenance import digest_of

MISSING = "missing"
WEIGHTS = (".safetensors", ".pt", ".pth", ".ckpt", ".bin", ".onnx", ".gguf", ".h5", ".keras", ".npz", ".npy", ".zip")
_PROMPTS = (".txt", ".j2", ".jinja", ".prompt")
_LONGEST_PATH = 255


@cache
def _library_folders() -> tuple[str, ...]:
    installed = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib", "scripts")]
    folders = [*installed, *site.getsitepackages(), site.getusersitepackages(), os.path.dirname(hewer.__file__)]
    return tuple(os.path.abspath(folder) + os.sep for folder in folders)


def is_library(path: str) -> bool:
    """Whether a file is Python's, Hewer's or an installed package's."""
    # A cluster's modules, Spack and Nix put packages in such folders outside the interpreter's own.
    if path.startswith("<") or "site-packages" in path or "dist-packages" in path:
        return True
    return os.path.abspath(path).startswith(_library_folders())


@lru_cache(maxsize=4096)
def _digest(path: Path, size: int, changed_at: int) -> str:
    if path.suffix == ".py" and (tree := _syntax(path)):
        # Comments and layout cannot alter a result. Docstrings can, as prompts.
        with suppress(RecursionError):
            return hashlib.sha256(ast.unparse(tree).encode()).hexdigest()[:12]
    return digest_of(path)


def file_digest(path: str | Path) -> str:
    """A file's digest, or `MISSING`. It is read again only if it has changed."""
    if not os.path.isfile(path):
        return MISSING
    status = os.stat(path)
    return _digest(Path(path).absolute(), status.st_size, status.st_ctime_ns + status.st_mtime_ns)


def portable(path: str | Path) -> str:
    """Relative to the working folder if it is inside it, so that a project can be moved."""
    whole = Path(os.path.abspath(path))
    return (whole.relative_to(Path.cwd()) if whole.is_relative_to(Path.cwd()) else whole).as_posix()


def _syntax(path: Path) -> ast.Module | None:
    try:
        return ast.parse(path.read_bytes())
    except (SyntaxError, ValueError, RecursionError):  # a compiled extension, or a module that would not import
        return None


def _spec(name: str) -> ModuleSpec | None:
    """Where a module is, found without importing it or its packages."""
    if loaded := sys.modules.get(name):
        file = getattr(loaded, "__file__", None)
        return loaded.__spec__ or ModuleSpec(name, None, origin=file)
    package = name.rpartition(".")[0]
    if not package:
        return PathFinder.find_spec(name)
    parent = _spec(package)
    folders = parent and parent.submodule_search_locations
    return PathFinder.find_spec(name.rpartition(".")[2], list(folders)) if folders else None


def _imported(tree: ast.Module, package: str) -> Iterator[str]:
    """Also what is imported inside a function, which may not have run yet."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level <= (package.count(".") + 1 if package else 0):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def modules_of(classes: Iterable[type], named: Iterable[str] = ()) -> dict[str, Path]:
    """The user's modules that define some classes or their bases, and those that these import, by name.

    An installed package counts as the user's if one of the classes is defined in it, or it is among those `named`.
    """
    classes = list(classes)
    named = list(named)
    own_packages = {name.partition(".")[0] for name in (*named, *(kind.__module__ for kind in classes))}
    own_packages -= {"hewer", "gymnasium", *sys.stdlib_module_names}
    todo = [*named, *(base.__module__ for kind in classes for base in kind.__mro__)]
    seen: set[str] = set()
    found: dict[str, Path] = {}
    while todo:
        name = todo.pop()
        if not name or name in seen:
            continue
        seen.add(name)
        package = name.rpartition(".")[0]
        todo.append(package)
        spec = _spec(name)
        if not (spec and spec.origin and os.path.isfile(spec.origin)):
            continue
        if is_library(spec.origin) and name.partition(".")[0] not in own_packages:
            continue
        path = Path(spec.origin)
        found["__main__" if name == "__mp_main__" else name] = path  # a worker's name for the script
        if tree := _syntax(path):
            todo += _imported(tree, name if path.stem == "__init__" else package)
    return dict(sorted(found.items()))


def _could_be_path(text: object) -> bool:
    return isinstance(text, str) and 0 < len(text) <= _LONGEST_PATH and text.isprintable()


def _weights_in(folder: Path) -> list[Path]:
    if not os.path.isdir(folder):
        return []
    return [path for path in folder.iterdir() if path.suffix.lower() in WEIGHTS]


def files_in_code(modules: Iterable[Path]) -> Iterator[Path]:
    """The weights and prompts that some modules spell out, beside themselves or in the working folder."""
    for module in modules:
        tree = _syntax(module)
        constants = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)) if tree else ()
        for text in {str(value) for value in constants if _could_be_path(value)}:
            for path in (Path(os.path.expanduser(text)), module.parent / text):
                if path.suffix.lower() in WEIGHTS + _PROMPTS:
                    yield path
                elif text.strip("./\\ "):
                    yield from _weights_in(path)


def files_in_settings(settings: object) -> Iterator[Path]:
    """The files, and the weights in folders, that any value among some settings names."""
    if isinstance(settings, dict | list | tuple):
        for value in settings.values() if isinstance(settings, dict) else settings:
            yield from files_in_settings(value)
    elif _could_be_path(settings):
        path = Path(os.path.expanduser(str(settings)))
        yield from [path] if path.suffix.lower() in WEIGHTS else []
        yield from _weights_in(path)
        # Stable-Baselines3 adds `.zip` to the name that it is given.
        yield from (Path(name) for name in (str(path), f"{path}.zip") if os.path.isfile(name))

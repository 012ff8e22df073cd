"""The key under which a kernel's machine code is cached. Numba's own key misses a change in another file."""

import ast
import hashlib
import os
import re
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent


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


def source_hash(path: Path, compiler: str = "") -> str:
    """A hash of a module, all of Hewer that it imports, and the game data, with any blocks that the user adds.

    Args:
        path: The module's file.
        compiler: Whatever else decides the machine code, such as Numba's version.
    """
    seen = {path}
    todo = [path]
    while todo:
        fresh = set(_imports(todo.pop())) - seen
        seen |= fresh
        todo += fresh
    digest = hashlib.sha256(compiler.encode())
    for source in [*sorted(seen), *sorted(_PACKAGE.glob("core/data/*.json"))]:
        digest.update(source.read_bytes())
    added_blocks = Path(os.environ.get("HEWER_BLOCKS", "").strip()).expanduser()
    if added_blocks.is_file():  # if it is not, `core.rules` says so
        digest.update(added_blocks.read_bytes())
    return digest.hexdigest()[:16]

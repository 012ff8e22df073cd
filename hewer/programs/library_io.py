"""Libraries as readable files, and finding the library that a user names."""

import ast
import hashlib
import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

from hewer.core.errors import HewerError
from hewer.core.names import item_meant
from hewer.core.versions import check_version
from hewer.programs.library import Library
from hewer.programs.source import Program, read_program, syntax_tree
from hewer.storage import files

VERSION = 1
FILE = "skills.sqlite"
INDEX = "skills.json"
_EXPORTED = ".exported"
"""The digests of all that exports have written to a folder, by which edits are told."""
STARTER = Path(__file__).parent / "starter.py"
MAX_BYTES = 16 << 20


def _digest(data: bytes) -> str:
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()


def export(library: Library, folder: Path) -> int:
    """Write a file for each skill in use, with earlier versions and retired skills under `history/`.

    Returns:
        How many skills are in use.

    Raises:
        HewerError: If that would replace a file that Hewer did not write, or that has been edited since.
    """
    if folder.exists() and not (folder / INDEX).exists() and any(folder.iterdir()):
        raise HewerError(f"{folder} holds other files; export to a new folder")
    texts = {}
    index = {}
    for skill in library.skills():
        for version in library.versions(skill.name):
            in_use = version.version == skill.version and not skill.retired
            texts[f"{skill.name}.py" if in_use else f"history/{skill.name}.{version.version}.py"] = version.code
        index[skill.name] = {key: value for key, value in vars(skill).items() if key not in ("name", "code")}
    texts[INDEX] = json.dumps({"version": VERSION, "skills": index}, indent=2) + "\n"
    record = folder / _EXPORTED
    digests = {_digest(text.encode()) for text in texts.values()}
    digests |= set(record.read_text("utf-8").split() if record.exists() else ())
    for name in texts:
        if (folder / name).exists() and _digest((folder / name).read_bytes()) not in digests:
            raise HewerError(f"{folder / name} has been edited, and this would replace it; export to a new folder")
    for name, text in reversed(texts.items()):  # the index first, since it marks the folder as an export
        files.write_text(folder / name, text)
    files.write_text(record, "\n".join(sorted(digests)) + "\n")
    return len(library)


def _text(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise HewerError("it is over 16 MiB")
    return path.read_text("utf-8-sig")


def _functions(code: str) -> list[Program]:
    lines = code.split("\n")
    tree = syntax_tree(code)
    for node in tree.body:
        if not isinstance(node, ast.FunctionDef | ast.Expr):
            raise HewerError(f"line {node.lineno}: each function here is a skill, so nothing may stand outside one")
    defined = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
    return [read_program("\n".join(lines[node.lineno - 1 : node.end_lineno])) for node in defined]


def _read_files(library: Library, source: Path) -> None:
    """A folder has a skill in each file, and a lone file has one in each function."""
    path = source / INDEX
    whole_files = source.is_dir()
    try:
        index: Any = json.loads(_text(path)) if whole_files and path.exists() else {"version": VERSION, "skills": {}}
        check_version("it", index["version"], VERSION)
        for path in sorted(source.glob("*.[pP][yY]")) if whole_files else [source]:
            exported = path.stem in index["skills"]
            for program in [read_program(_text(path), stored=exported)] if whole_files else _functions(_text(path)):
                about = index["skills"].get(program.name, {})
                if not about.get("retired"):
                    named = item_meant(program.name.removeprefix("get_")) if program.name.startswith("get_") else None
                    author, state = ("starter", "verified") if source == STARTER else (path.name, "imported")
                    description = str(about.get("description") or program.doc or program.name)
                    library.add(program, description, about.get("gives", named), about.get("author", author), state)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        cause = "it is not UTF-8 text" if isinstance(error, UnicodeError) else error
        raise HewerError(f"{path}: {cause}") from None
    if not len(library):
        raise HewerError(f"{source} holds no skills")


def add_starters(library: Library, names: Collection[str]) -> None:
    """Add the starter skills with these names, unless the library has had them before."""
    for program in _functions(_text(STARTER)):
        if program.name in names and not library.get(program.name):
            library.add(program, program.doc, author="starter")


def stored_at(source: str | Path) -> Path | None:
    """The library's own file, if `source` is one or is a run's folder."""
    path = Path(source).expanduser()
    path = path / FILE if (path / FILE).is_file() else path
    return path if path.is_file() and path.suffix.lower() != ".py" else None


def load(source: str | Path) -> Library:
    """Copy a library into memory.

    Args:
        source: `starter`, a run's folder, an exported folder, or a file of functions.

    Raises:
        HewerError: If there is no such library, or it cannot be read.
    """
    library = Library()
    path = STARTER if str(source).strip().lower() == "starter" else Path(source).expanduser()
    if stored := stored_at(path):
        library.take_in(original := Library(stored))
        original.close()
    elif path.exists():
        _read_files(library, path)
    else:
        raise HewerError(f"there is no library {str(source)!r:.80}; give starter, a run's folder or an exported one")
    return library

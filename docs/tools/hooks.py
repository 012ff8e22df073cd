"""MkDocs hooks, which let one set of pages serve both a code host and the site.

A page may link to any file in the repository. The site gets a page that shows that file, under `source/`.
"""

import inspect
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files, InclusionLevel

from docs.tools.public_api import ROOT, public

DOCS = ROOT / "docs"
_LINK = re.compile(r"(?<=\]\()(?!\w+:|#)[^)#\s]+")
_FENCED = re.compile(r"(^```.*?^```)", re.MULTILINE | re.DOTALL)
_PICTURES = (".gif", ".jpg", ".png", ".svg")


def _place(path: Path) -> str:
    """Where a file of the repository is in the site."""
    if path.is_relative_to(DOCS) and path.is_file() and path.parent.name != "tools":
        return path.relative_to(DOCS).as_posix()
    name = path.relative_to(ROOT).as_posix().removeprefix(".")
    return f"source/{name}" if path.suffix in (".md", *_PICTURES) else f"source/{name}.md"


def _as_markdown(path: Path) -> str:
    title = f"# {path.relative_to(ROOT).as_posix()}\n\n"
    if path.is_dir():
        names = [entry.name for entry in sorted(path.iterdir()) if not entry.name.startswith(("_", "."))]
        return title + "\n".join(f"- `{name}`" for name in names)
    text = path.read_text("utf-8")
    return text if path.suffix == ".md" else f"{title}````{path.suffix[1:]}\n{text}````\n"


def _relinked(text: str, path: Path, on_link: Callable[[Path], None]) -> str:
    """A file's Markdown, with its links as the site needs them. A broken one is left for MkDocs to report."""

    def relink(link: re.Match[str]) -> str:
        target = Path(os.path.normpath(path.parent / link[0]))
        if not (target.exists() and target.is_relative_to(ROOT)):
            return link[0]
        on_link(target)
        return Path(os.path.relpath(_place(target), Path(_place(path)).parent)).as_posix()

    if path.suffix != ".md":
        return text
    return "".join(part if part.startswith("```") else _LINK.sub(relink, part) for part in _FENCED.split(text))


def _full_api() -> Iterator[str]:
    yield "# Python API"
    for module, things in public().items():
        yield f"## {module}"
        for name, thing in things.items():
            if inspect.ismethod(thing):
                yield f"### `{name}`\n\nThis is [`{thing.__qualname__}`][{thing.__module__}.{thing.__qualname__}]."
            else:
                yield f"::: {thing.__module__}.{thing.__qualname__}"


def on_files(files: Files, config: Any) -> Files:
    """Rewrites each page's links, and adds a page for each file that they lead to outside docs/."""
    todo: list[Path] = []
    for page in files.documentation_pages():
        text = "\n\n".join(_full_api()) if page.src_uri == "reference/api.md" else page.content_string
        page.content_string = _relinked(text, DOCS / page.src_uri, todo.append)
    todo += [ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md"]
    while todo:
        path = todo.pop()
        if _place(path) not in files.src_uris:
            is_picture = path.suffix in _PICTURES
            content = path.read_bytes() if is_picture else _relinked(_as_markdown(path), path, todo.append)
            files.append(File.generated(config, _place(path), content=content, inclusion=InclusionLevel.NOT_IN_NAV))
    return files

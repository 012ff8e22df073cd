"""Writes docs/reference/ from the code. `make docs` runs it, as `python -m docs.tools.reference`."""

import inspect
import pkgutil
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

from docs.tools.public_api import ROOT, public
from docs.tools.settings_tables import classes_in, settings, settings_table, summary, table
from hewer.core.options import described
from hewer.core.registry import OPTIONS, REGISTRIES
from hewer.storage import files

FOLDER = ROOT / "docs/reference"
NOTICE = "<!-- `make docs` writes this page from the code. To change it, edit the docstrings. -->"
CONFIGS = {
    "Run": "hewer.eval.config:Config",
    "Study": "hewer.eval.study.config:Study",
    "Exploration": "hewer.eval.explore.config:Exploration",
    "Team": "hewer.eval.team.config:Team",
}
WHERE = {
    "task": "A task's settings are keys of a config's `env` section, and keyword arguments of `gym.make`.",
    "planner": "Give these as `agent.planner: {kind: NAME, SETTING: VALUE}`, or in the same form to `make_agent`.",
    "controller": "Give these as `agent.controller: {kind: NAME, SETTING: VALUE}`, or in that form to `make_agent`.",
    "backend": "Give these as `env.backend: {kind: NAME, SETTING: VALUE}`, or in the same form to `gym.make`.",
    "stage": "These are the keys of a stage in a config of `hewer train`.",
}


def _source(thing: object) -> str:
    file = Path(inspect.getfile(inspect.unwrap(thing)))  # type: ignore[arg-type]
    return "../../" + file.relative_to(ROOT).as_posix()


def api() -> Iterator[str]:
    yield "# Python API"
    yield "Each name links to its source. The site that `make docs` builds shows their arguments and members here."
    for module, things in public().items():
        yield f"## {module}"
        rows = [(f"[`{name}`]({_source(thing)})", summary(thing)) for name, thing in things.items()]
        yield table(("name", "what it is"), rows)


def options() -> Iterator[str]:
    yield "# Options"
    yield "These are the options that a planner can choose. Each is also a class in `hewer.core.options`."
    rows = [(f"[`{call}`](#{name})", text) for name, (call, text) in zip(OPTIONS, described(), strict=True)]
    yield table(("option", "what it does"), rows)
    for name, kind in OPTIONS.items():
        yield f"## {name}"
        yield summary(kind)
        yield settings_table(kind, "argument")


def _sections_of(kind: type, name: str, found: dict[type, str]) -> dict[type, str]:
    """Names a class, and each section under it that has no name yet, by its dotted key."""
    fresh = {kind: name}
    for setting in settings(kind):
        for inner in classes_in(setting.annotation):
            if issubclass(inner, BaseModel) and inner not in found | fresh:
                fresh |= _sections_of(inner, f"{name}.{setting.name}", found | fresh)
    return fresh


def _with_sections(kind: type, name: str, level: int, found: dict[type, str]) -> Iterator[str]:
    """A class's table, and those of its sections. A section that is in `found` already is only linked to."""
    fresh = _sections_of(kind, name, found)
    found |= fresh
    links = {one: "#" + title.lower().replace(".", "") for one, title in found.items() if issubclass(one, BaseModel)}
    for section, title in fresh.items():
        yield f"{'#' * (level if section is kind else level + 1)} {title}"
        yield summary(section)
        yield settings_table(section, "setting", links)


def parts() -> Iterator[str]:
    yield "# Settings of the built-in parts"
    found: dict[type, str] = {}
    for registry in REGISTRIES:
        if registry.role in WHERE:
            yield f"## {registry.role.capitalize()}s"
            yield WHERE[registry.role]
            for name, kind in registry.items():
                yield from _with_sections(kind, name, 3, found)


def configs() -> Iterator[str]:
    yield "# Config files"
    yield "These are the keys of each kind of config. `--set dotted.key=value` changes any of them from the shell."
    yield "Tasks, planners, controllers, backends and training stages have [settings of their own](settings.md)."
    found: dict[type, str] = {}
    for name, path in CONFIGS.items():
        yield from _with_sections(pkgutil.resolve_name(path), name, 2, found)


def pages() -> dict[Path, str]:
    """The text that each page should have."""
    writers = {"api": api, "options": options, "settings": parts, "config": configs}
    return {
        FOLDER / f"{name}.md": "\n\n".join([*filter(None, write()), NOTICE]) + "\n" for name, write in writers.items()
    }


if __name__ == "__main__":
    for page, text in pages().items():
        files.write_text(page, text)

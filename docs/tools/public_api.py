"""Finds Hewer's public classes and functions: those that it exports, and those that the manual and examples name."""

import ast
import inspect
import logging
import pkgutil
import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from hewer.core.registry import OPTIONS

ROOT = Path(__file__).parents[2]
EXPORTERS = ("hewer", "hewer.testing", "hewer.core.options", "hewer.wrappers", "hewer.policies.scripted.toolkit")
"""All that these export is public."""
OTHERS = (
    "hewer.agent.agent.Agent",
    "hewer.core.registry.Registry",
    "hewer.core.roles.Part",
    "hewer.core.settings.between",
    "hewer.core.settings.one_of",
    "hewer.envs.env.HewerEnv",
    "hewer.envs.sb3.HewerVecEnv",
    "hewer.envs.tasks.state_field",
    "hewer.envs.vector.HewerVectorEnv",
    "hewer.eval.evaluate.evaluate",
    "hewer.llm.model.Model",
    "hewer.world.truth.Truth",
)
"""What users are handed, or name without its module."""


def _exported(name: str) -> Iterator[str]:
    members = vars(import_module(name))
    own = [key for key, value in members.items() if getattr(value, "__module__", "").startswith(name)]
    yield from (f"{name}.{key}" for key in members.get("__all__", own) if not key.startswith("_"))


def _named_in(text: str) -> Iterator[str]:
    for statement in re.findall(r"^from hewer[\w.]* import (?:\([^)]*\)|.*)", text, re.MULTILINE):
        (node,) = ast.parse(statement).body
        assert isinstance(node, ast.ImportFrom)
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    yield from re.findall(r"`(hewer(?:\.\w+)+)[`(]", text)


def _is_listed(thing: Any) -> bool:
    if inspect.ismethod(thing):
        return inspect.getmodule(thing.__self__) is not None and not isinstance(thing.__self__, type)
    if not (inspect.isclass(thing) or inspect.isfunction(thing)) or "." in thing.__qualname__:
        return False
    return thing.__module__.startswith("hewer.") and thing not in OPTIONS.values()  # the options have their own page


@cache
def public() -> dict[str, dict[str, Any]]:
    """Each public class and function, by the module to import it from and then by its name.

    A name in the manual that Hewer does not have is logged as a warning, which fails `make docs`.
    """
    pages = [page for page in sorted(ROOT.glob("docs/**/*.md")) if page.parent.name != "reference"]
    paths = dict.fromkeys([path for module in EXPORTERS for path in _exported(module)] + list(OTHERS), Path(__file__))
    for file in [ROOT / "README.md", *pages, *sorted(ROOT.glob("examples/*.py"))]:
        paths |= dict.fromkeys(_named_in(file.read_text("utf-8")), file)
    found: dict[Any, str] = {}
    for path, file in paths.items():
        if path.removeprefix("hewer.") in ("tasks", "options", "planners", "controllers", "backends", "stages"):
            continue  # a group of entry points
        try:
            thing = pkgutil.resolve_name(path)
        except (ImportError, AttributeError):
            logging.getLogger("mkdocs.hewer").warning(
                f"{file.relative_to(ROOT)} names {path}, which cannot be imported"
            )
            continue
        if _is_listed(thing):
            found.setdefault(thing, path)
    modules: dict[str, dict[str, Any]] = {module: {} for module in EXPORTERS}
    for thing, path in sorted(found.items(), key=lambda pair: pair[1].lower()):
        module, _, name = path.rpartition(".")
        modules.setdefault(module, {})[name] = thing
    return {module: things for module, things in modules.items() if things}

"""Loads the user's own modules, here and in workers, so that the parts which they register can be named."""

import re
from collections.abc import Iterable
from importlib import import_module
from typing import NamedTuple

from hewer.core.errors import HewerError, where_and_why
from hewer.core.registry import REGISTRIES, is_path


class Registration(NamedTuple):
    role: str
    name: str
    path: str


def import_modules(names: Iterable[str]) -> None:
    """Import modules by their dotted names.

    Raises:
        HewerError: If one is missing or throws.
    """
    for name in names:
        if name.endswith(".py") or not re.fullmatch(r"[A-Za-z_]\w*(\.\w+)*", name):
            meant = re.sub(r"[/\\]", ".", name.removesuffix(".py")).strip(".")
            raise HewerError(f"a module is named as Python imports it, such as {meant!r:.60}, not {name!r:.60}")
        try:
            import_module(name)
        except ModuleNotFoundError as error:
            raise HewerError(f"cannot import {name!r:.60}: {error}; run this in the folder that holds it") from error
        except Exception as error:
            raise HewerError(f"cannot import {name!r:.60}: {where_and_why(error)}") from error


def user_registrations() -> list[Registration]:
    """What this process has registered beyond Hewer's own parts, as far as another process could import it."""
    return [
        Registration(registry.role, name, path)
        for registry in REGISTRIES
        for name, path in registry.paths().items()
        if is_path(path) and not path.startswith("hewer.")
    ]


def adopt(registrations: Iterable[Registration]) -> None:
    """Register, in a worker, what the process that started it had registered."""
    registries = {registry.role: registry for registry in REGISTRIES}
    for role, name, path in registrations:
        if name not in registries[role]:
            registries[role].register(path, name=name)

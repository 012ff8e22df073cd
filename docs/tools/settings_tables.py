"""Describes the settings of a class or a config's section as a Markdown table, from its annotations and docstrings."""

import ast
import dataclasses
import inspect
import itertools
import json
import textwrap
import typing
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import griffe
from pydantic import BaseModel, PydanticUserError
from pydantic_core import to_jsonable_python

from hewer.core.registry import REGISTRIES
from hewer.core.settings import REQUIRED, Setting, settings_from, settings_of

_MOST_NAMES = 12
_KINDS = {
    "array": "a list",
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number",
    "object": "a mapping",
    "string": "text",
}
_BOUNDS = {
    "minimum": "from",
    "ge": "from",
    "exclusiveMinimum": "over",
    "maximum": "up to",
    "le": "up to",
    "exclusiveMaximum": "under",
}
_NO_REAL_BOUND = 1e9
_LONGEST_DEFAULT = 80


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in row) + " |" for row in rows]
    return "\n".join(["| " + " | ".join(header) + " |", "|---" * len(header) + "|", *lines])


def summary(thing: Any) -> str:
    """The first paragraph of a class's or function's own docstring."""
    text = inspect.cleandoc(thing.__doc__ or "")
    if text.startswith(f"{thing.__name__}("):  # a dataclass with no docstring is given its signature
        return ""
    return " ".join(text.partition("\n\n")[0].split())


def _attribute_docs(kind: type) -> Iterator[tuple[str, str]]:
    (definition,) = ast.parse(textwrap.dedent(inspect.getsource(kind))).body
    assert isinstance(definition, ast.ClassDef)
    for statement, following in itertools.pairwise(definition.body):
        match statement, following:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                yield name, text


def _argument_docs(thing: Any) -> Iterator[tuple[str, str]]:
    for section in griffe.Docstring(inspect.cleandoc(thing.__doc__ or "")).parse("google", warnings=False):
        if section.kind.value in ("parameters", "attributes"):
            for entry in section.value:
                yield from ((name.strip(), entry.description) for name in entry.name.split(","))


def meanings(kind: type) -> dict[str, str]:
    """What the docstrings of a class, its bases and the classes that it takes settings from say of each setting."""
    found: dict[str, str] = {}
    for base in [base for base in reversed(kind.__mro__) if base.__module__.startswith("hewer.")]:
        constructor = vars(base).get("__init__")
        for hint in getattr(constructor, "__annotations__", {}).values():
            for mark in getattr(hint, "__metadata__", ()):
                if isinstance(mark, settings_from):
                    found |= meanings(mark.kind)
        if dataclasses.is_dataclass(base) or issubclass(base, BaseModel):
            found.update(_attribute_docs(base))
        found.update(_argument_docs(base))
        if constructor and not issubclass(base, BaseModel):
            found.update(_argument_docs(constructor))
    return found


def classes_in(annotation: Any) -> Iterator[type]:
    """Each class that an annotation mentions."""
    if isinstance(annotation, type) and not typing.get_origin(annotation):
        yield annotation
    for part in typing.get_args(annotation):
        yield from classes_in(part)


def _in_words(schema: dict[str, Any]) -> str:
    if "anyOf" in schema:
        return ", or ".join(dict.fromkeys(filter(None, map(_in_words, schema["anyOf"]))))
    if names := schema.get("enum", [schema["const"]] if "const" in schema else None):
        if len(names) > _MOST_NAMES:
            return f"a name, such as `{names[1]}`"
        return ", ".join(f"`{name}`" for name in names)
    if "$ref" in schema:
        return "a mapping"
    stated = [key for key in _BOUNDS if schema.get(key, _NO_REAL_BOUND) < _NO_REAL_BOUND]
    bounds = [f"{_BOUNDS[key]} {schema[key]:,.12g}" for key in stated]
    return " ".join([_KINDS.get(schema.get("type", ""), ""), *bounds]).strip()


def _values(setting: Setting) -> str:
    for registry in REGISTRIES:
        if registry.base in classes_in(setting.annotation):
            return f"another {registry.role}"
    try:
        return _in_words(setting.adapter.json_schema())
    except PydanticUserError:  # it holds a Python object, which JSON cannot describe
        return ", or ".join(f"`{kind.__name__}`" for kind in classes_in(setting.annotation) if kind is not type(None))


def _default(value: Any) -> str:
    if value is REQUIRED:
        return "required"
    if isinstance(value, BaseModel) or dataclasses.is_dataclass(value):
        return ""
    if isinstance(value, set | frozenset):
        value = sorted(value)
    plain = to_jsonable_python(value, fallback=lambda other: getattr(other, "__name__", type(other).__name__))
    text = plain if plain and isinstance(plain, str) else json.dumps(plain)
    return f"`{textwrap.shorten(text, _LONGEST_DEFAULT, placeholder=' ...')}`"


def settings(kind: Any) -> list[Setting]:
    """The settings that a config may give a class."""
    if issubclass(kind, BaseModel):
        return [
            Setting(
                field.alias or name,
                field.rebuild_annotation(),
                REQUIRED if field.is_required() else field.get_default(call_default_factory=True),
            )
            for name, field in kind.model_fields.items()
        ]
    found = [setting for setting in settings_of(kind).values() if not setting.supplied]
    factories = {field.name: field.default_factory for field in getattr(kind, "__dataclass_fields__", {}).values()}
    return [
        dataclasses.replace(one, default=factories[one.name]()) if callable(factories.get(one.name)) else one
        for one in found
    ]


def settings_table(kind: type, noun: str, links: dict[type, str] | None = None) -> str:
    """A row for each setting. `links` gives the anchors of the sections that a setting may hold."""
    described = meanings(kind)
    rows = []
    for setting in settings(kind):
        meaning = described.get(setting.name, "")
        values = _values(setting)
        for section in classes_in(setting.annotation):
            if links and section in links:
                values = f"[see its keys]({links[section]})"
                meaning = meaning or summary(section)
        default = _default(setting.default)
        if setting.default is REQUIRED and meaning.startswith("By default"):  # the config's loader fills it in
            default = ""
        rows.append((f"`{setting.name}`", default, values, meaning))
    if not rows:
        return f"It has no {noun}s."
    width = 4 if any(meaning for *_, meaning in rows) else 3
    return table((noun, "default", "values", "meaning")[:width], [row[:width] for row in rows])

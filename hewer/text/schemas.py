"""Options and queries as tools, in the small part of JSON Schema that every provider accepts."""

import inspect
import json
import re
from collections.abc import Mapping
from typing import Any

from hewer.core.settings import REQUIRED, Setting

Schema = dict[str, Any]
MAX_ENUM = 24
"""A longer list of names is left out. A wrong name is answered with the nearest right one."""
ROW = "One row's values in order, with a space between them."
_WORTH_BOUNDING = 100_000
_ARGUMENT = re.compile(r"^    (\w+): (.*(?:\n        .*)*)", re.MULTILINE)
_DEFAULT = re.compile(r" Default: (.+)\.$")


def _argument_notes(kind: type) -> dict[str, str]:
    """What the `Args:` sections of a class and its bases say."""
    notes: dict[str, str] = {}
    for base in reversed(kind.__mro__):
        section = inspect.cleandoc(base.__doc__ or "").partition("\nArgs:\n")[2].partition("\n\n")[0]
        notes |= {name: " ".join(note.split()) for name, note in _ARGUMENT.findall(section)}
    return notes


def _one_form(schema: Schema, definitions: Mapping[str, Schema]) -> Schema:
    """A schema with its reference followed. Of several forms it is the list, if there is one, and else the first."""
    if "$ref" in schema:
        return _one_form(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    forms = [_one_form(form, definitions) for form in schema.get("anyOf") or schema.get("oneOf", ())]
    forms = [form for form in forms if form.get("type") != "null"]
    return next((form for form in forms if form.get("type") == "array"), forms[0]) if forms else schema


def plain(schema: Schema, definitions: Mapping[str, Schema], depth: int = 0) -> Schema:
    """A schema with one type to each value, and no references.

    Providers differ on lists whose entries have several types, so such a row is offered as a string of its values.
    """
    schema = _one_form(schema, definitions)
    kind = schema.get("type", "string")
    if depth > 4:
        return {"type": "string"}
    if kind == "array":
        entries = [plain(one, definitions, depth + 1) for one in schema.get("prefixItems") or [schema.get("items", {})]]
        types = {entry["type"] for entry in entries}
        if len(types) > 1:
            return {"type": "string", "description": ROW}
        return {"type": "array", "items": entries[0] if len(entries) == 1 else {"type": types.pop()}}
    if kind == "object":
        properties = {name: plain(one, definitions, depth + 1) for name, one in schema.get("properties", {}).items()}
        return {"type": "object", "properties": properties}
    result = {"type": kind}
    if kind == "string" and 0 < len(schema.get("enum", ())) <= MAX_ENUM:
        result["enum"] = list(schema["enum"])
    bounds = {key: schema[key] for key in ("minimum", "maximum") if key in schema}
    return result | {key: bound for key, bound in bounds.items() if abs(bound) < _WORTH_BOUNDING}


def argument_schema(argument: Setting) -> Schema:
    """The plain schema of one argument."""
    schema = argument.adapter.json_schema()
    return plain(schema, schema.get("$defs", {}))


def tool(name: str, kind: Any) -> Schema:
    """An option's class or a query's, as a mapping of `name`, `description` and `parameters`."""
    notes = _argument_notes(kind)
    properties = {}
    required = []
    for key, argument in kind.arguments().items():
        note = notes.get(key, f"The {key.replace('_', ' ')}.")
        if isinstance(argument.default, str | int | float):
            note += f" Default: {json.dumps(argument.default)}."
        properties[key] = argument_schema(argument) | {"description": note}
        may_be_null = {"type": "null"} in argument.adapter.json_schema().get("anyOf", ())
        if argument.default is REQUIRED and not may_be_null:
            required.append(key)
    summary = " ".join((inspect.getdoc(kind) or name).partition("\n\n")[0].split())
    parameters = {"type": "object", "properties": properties, "required": required}
    return {"name": name, "description": summary, "parameters": parameters}


def signature(described: Schema) -> str:
    """A tool on one line, for a model that is not given schemas.

    An argument that may be left out has its default, or `?` if it has none.
    """
    parameters = described["parameters"]
    names = []
    for name, schema in parameters["properties"].items():
        if default := _DEFAULT.search(schema.get("description", "")):
            names.append(f"{name}={default[1]}")
        else:
            names.append(name if name in parameters["required"] else f"{name}?")
    return f"{described['name']}({', '.join(names)}): {described['description']}"

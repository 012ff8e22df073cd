"""All that a conversation offers a model: the text interface's tools, the planner's own, and the instructions."""

from collections.abc import Mapping
from typing import Any

from hewer.core.errors import HewerError
from hewer.core.options.arguments import MAX_AMOUNT
from hewer.llm.formats import object_schema
from hewer.planners.llm.phrases import UseSkill
from hewer.text import TextInterface
from hewer.text.schemas import Schema, signature

NOTE = "note"
PROGRAM = "run_program"
MAX_NOTES = 4000
_CALLS_IN_SCHEMA = 8
"""A small model that is held to a schema tends to fill any list to its end."""
_TURNS = "You may make several calls in a turn. They are made in order, until one is refused or fails."
_JSON_FORM = 'Your reasons may go first: {"thought": "why, briefly", "calls": [...]}.'
_PROGRAM_HELP = (
    "Run a short Python program. Each option and query is a function with the same arguments, and an option that "
    "fails raises an error. Queries return lists and dicts. There are also position(), inventory(), count(item) and "
    "block_at(x, y, z). Nothing can be imported. You are told what it prints."
)
_NOTE_HELP = "Replace your notes. Old turns are dropped in time and notes are kept, so put your plan and places here."


def _tool(name: str, description: str, **properties: Schema) -> Schema:
    """Its first argument is required."""
    parameters = {"type": "object", "properties": properties, "required": list(properties)[:1]}
    return {"name": name, "description": description, "parameters": parameters}


def _text(description: str) -> Schema:
    return {"type": "string", "description": description}


def text_argument(call: Mapping[str, Any], key: str) -> str:
    """The one argument of `note` or `run_program`. Raises `HewerError` if it is missing."""
    if not isinstance(call.get(key), str):
        raise HewerError(f"{call['option']} needs {key!r}, as a string")
    return str(call[key])


class Toolset:
    """The fixed part of a conversation's requests. It is the same in every episode.

    Args:
        interface: The text interface.
        programs: Whether to offer `run_program`.
        skills: Whether to offer a library's skills.
    """

    def __init__(self, interface: TextInterface, programs: bool, skills: bool) -> None:
        own = [_tool(NOTE, _NOTE_HELP, text=_text(f"All of your notes, in up to {MAX_NOTES:,} characters."))]
        if programs:
            own.append(_tool(PROGRAM, _PROGRAM_HELP, code=_text("The program's statements.")))
        if skills:
            n = {"type": "integer", "minimum": 1, "maximum": MAX_AMOUNT, "description": "How many, if it takes n."}
            own.append(_tool(UseSkill.name, "Use a skill that the state lists.", skill=_text("Its name."), n=n))
        shared = interface.tools
        # A user's option keeps its name, even one that a tool of the planner's has too.
        own = [tool for tool in own if tool["name"] not in {other["name"] for other in shared}]
        self.own = {tool["name"] for tool in own}
        self.tools = [*shared, *own]
        self.arguments = {tool["name"]: tool["parameters"]["properties"] for tool in self.tools}
        self.instructions = f"{interface.instructions()}\n{_TURNS}"
        lines = [interface.instructions(with_tools=True), "Others:", *(f"- {signature(tool)}" for tool in own)]
        self.instructions_in_words = "\n".join([*lines, f"{_TURNS} {_JSON_FORM}"])
        calls = {"type": "array", "items": {"anyOf": [_shape(tool) for tool in self.tools]}}
        calls |= {"minItems": 1, "maxItems": _CALLS_IN_SCHEMA}  # type: ignore[dict-item]
        self.schema = object_schema({"thought": {"type": "string", "maxLength": 200}, "calls": calls})
        """The JSON schema of a turn, for a model that is not given the tools."""


def _shape(tool: Schema) -> Schema:
    parameters = tool["parameters"]
    properties = {"option": {"type": "string", "enum": [tool["name"]]}} | parameters["properties"]
    return object_schema(properties) | {"required": ["option", *parameters["required"]]}

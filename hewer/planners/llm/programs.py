"""Runs a program that a model has sent as one of its calls."""

import ast
import re
import textwrap
from collections.abc import Callable
from importlib.util import find_spec

from hewer.core.errors import HewerError
from hewer.core.options import Option
from hewer.programs.sandbox import Callee, Execution
from hewer.programs.source import MAX_CODE, Program, read_program, syntax_tree
from hewer.text import TextInterface

_FENCED = re.compile(r"\s*```\w*\n(.*)```\s*", re.DOTALL)


def sandbox_installed() -> bool:
    """Whether the extra that runs programs is there. It imports nothing."""
    return find_spec("pydantic_monty") is not None


def _renumbered(text: str, by: int) -> str:
    return re.sub(r"^line (\d+)", lambda found: f"line {int(found[1]) - by}", text)


class SentProgram:
    """Plain statements are run as they stand. If there are only functions, the last is called.

    Raises:
        HewerError: If the code will not do.
    """

    def __init__(self, code: str, interface: TextInterface, refuse: Callable[[Option], str | None]) -> None:
        if len(code) > MAX_CODE:
            raise HewerError(f"the code is over {MAX_CODE:,} characters; send less at a time")
        fenced = _FENCED.fullmatch(code)
        program = self._read(textwrap.dedent(fenced[1] if fenced else code))
        self.execution = Execution(Callee(program), {}, interface.mission, refuse=refuse, memory=interface.memory)

    def _read(self, code: str) -> Program:
        self._added_lines = 0
        if not all(isinstance(node, ast.FunctionDef) for node in syntax_tree(code).body):
            code = f"def program():\n{textwrap.indent(code, '    ')}"
            self._added_lines = 1
        try:
            return read_program(code)
        except HewerError as error:
            raise HewerError(_renumbered(str(error), self._added_lines)) from None

    def ending(self) -> tuple[bool, str]:
        """Whether it ran to its end, and if not then why, by the model's own numbers for the lines."""
        ending = self.execution.ending
        assert ending is not None
        return ending.result in ("succeeded", "idle"), _renumbered(ending.reason, self._added_lines)

"""Reads text as a program: some functions, of which the last is the one to call. Nothing here runs it."""

import ast
import re
import textwrap
import warnings
from dataclasses import dataclass

from hewer.core.errors import HewerError
from hewer.core.options import OPTIONS
from hewer.llm.formats import answer_in
from hewer.programs.queries import QUERIES
from hewer.text import QUERIES as SHARED_QUERIES

MAX_CODE = 16_000
_NAME = re.compile(r"[A-Za-z]\w{0,59}", re.ASCII)
_BARRED = frozenset({"eval", "exec", "compile", "__import__"})


@dataclass(frozen=True)
class Program:
    """Checked code, with what is known of the function to call."""

    code: str
    name: str
    parameters: tuple[str, ...] = ()
    signature: str = ""
    doc: str = ""
    needs_arguments: bool = False

    def arguments_for(self, n: int | None) -> dict[str, int]:
        """A function with a parameter named `n` is told how many are wanted."""
        return {"n": n} if n is not None and "n" in self.parameters else {}


def syntax_tree(code: str) -> ast.Module:
    """Parse code. A syntax error is raised as a `HewerError` that names its line."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except SyntaxError as error:
        raise HewerError(f"line {error.lineno or 1}: SyntaxError: {error.msg}") from None
    except (ValueError, RecursionError, MemoryError):
        raise HewerError("the code is not text, or is too deeply nested") from None


def read_program(code: str, stored: bool = False) -> Program:
    """Check some code. Calls at the top level, which models like to add, are dropped, and lines keep their numbers.

    Args:
        code: The functions.
        stored: Whether it is from a library, where a skill keeps its name even if an option has since been given it.

    Raises:
        HewerError: If it is too long, does not parse, imports anything, or defines no usable function.
    """
    if len(code) > MAX_CODE:
        raise HewerError(f"the code is over {MAX_CODE:,} characters; split it into skills")
    lines = re.split(r"\r\n?|\n", code)
    tree = syntax_tree("\n".join(lines))
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            raise HewerError(f"line {node.lineno}: nothing can be imported; the options and queries need no import")
        if isinstance(node, ast.Name) and node.id in _BARRED:
            raise HewerError(f"line {node.lineno}: {node.id} is not available")
        if isinstance(node, ast.AsyncFunctionDef | ast.Await):
            raise HewerError(f"line {node.lineno}: use plain functions; an option returns when it is done")
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
    if not functions:
        raise HewerError("there is no function; write one with def")
    for node in tree.body:
        shares_a_line = lines[node.lineno - 1][: node.col_offset].strip()
        if not (isinstance(node, ast.FunctionDef | ast.Assign | ast.AnnAssign) or shares_a_line):
            for number in range(node.lineno - 1, node.end_lineno or node.lineno):
                lines[number] = ""
    entry = functions[-1]
    given = entry.args
    taken = entry.name in QUERIES or (not stored and (entry.name in OPTIONS or entry.name in SHARED_QUERIES))
    if taken or not _NAME.fullmatch(entry.name):
        raise HewerError(f"line {entry.lineno}: give the function a plain name of its own, not {entry.name:.60}")
    names = tuple(argument.arg for argument in (*given.posonlyargs, *given.args, *given.kwonlyargs))
    unset = [*names[: len(given.posonlyargs) + len(given.args) - len(given.defaults)]]
    unset += [argument.arg for argument, value in zip(given.kwonlyargs, given.kw_defaults, strict=True) if not value]
    return Program(
        "\n".join(lines).rstrip() + "\n",
        entry.name,
        names,
        f"{entry.name}({', '.join(names)})",
        " ".join((ast.get_docstring(entry) or "").split()),
        bool(set(unset) - {"n"}),
    )


def program_in(reply: str) -> Program:
    """From a model's reply: its last block of code that defines a function, or else the whole of it."""
    text = answer_in(reply)
    blocks = [block.partition("\n")[2] for block in text.split("```")[1::2] if "def " in block]
    return read_program(textwrap.dedent(blocks[-1]) if blocks else text)

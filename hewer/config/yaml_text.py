"""Reads and writes YAML. The text is data and nothing more."""

import io
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.error import MarkedYAMLError

from hewer.core.errors import HewerError

MAX_BYTES = 1 << 20
MAX_VALUES = 500_000


def _check_plain(data: Any) -> None:
    """Only what JSON can hold, and not too much of it once aliases are expanded."""
    todo, seen = [(data, 0)], 0
    while todo:
        value, depth = todo.pop()
        seen += 1
        if seen > MAX_VALUES or depth > 32:
            raise ValueError("it is too large or too deeply nested")
        if isinstance(value, dict):
            if odd := [key for key in value if not isinstance(key, str)]:
                raise ValueError(f"the key {odd[0]!r:.40} is not a name")
            todo += [(part, depth + 1) for part in value.values()]
        elif isinstance(value, list):
            todo += [(part, depth + 1) for part in value]
        elif not isinstance(value, str | int | None) and not (isinstance(value, float) and math.isfinite(value)):
            raise ValueError(f"{value!s:.40} is not a number or text; put it in quotes")


def parse_yaml(text: str | bytes, where: str) -> Any:
    """YAML 1.2, in which `off` is a word and `10:20` is not a number of seconds."""
    try:
        data = YAML(typ="safe", pure=True).load(text)
        _check_plain(data)
    except MarkedYAMLError as error:
        problem = str(error.problem).partition(" with value")[0]
        hint = "; indent with spaces, not tabs" if "'\\t'" in problem else ""
        if "\xa0" in (text if isinstance(text, str) else text.decode("utf-8", "ignore")):
            hint += "; the text has no-break spaces, as a web page gives them, and YAML needs plain ones"
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise HewerError(f"{where}{line}: {problem}{hint}") from None
    except (YAMLError, ValueError, TypeError, RecursionError) as error:
        raise HewerError(f"{where} cannot be read as YAML in UTF-8: {str(error).splitlines()[0]}") from None
    return data


def dump_yaml(data: Mapping[str, Any]) -> str:
    yaml, out = YAML(pure=True), io.StringIO()
    yaml.version = (1, 1)  # quote whatever a reader of either version could take for something else
    yaml.dump(data, out)
    return out.getvalue().partition("---\n")[2]


def read_yaml(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        text = file.read(MAX_BYTES + 1)
    if len(text) > MAX_BYTES:
        raise HewerError(f"{path} is over 1 MiB, too large for a config")
    data = parse_yaml(text, str(path))
    if not isinstance(data, dict):
        raise HewerError(f"{path} must hold 'key: value' lines, such as 'env: {{id: hewer/Harvest-v0}}'")
    return data

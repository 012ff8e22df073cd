"""Tables as CSV and as Markdown, in which text stays text."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from hewer.storage import files


def _inert(value: Any) -> Any:
    """A spreadsheet would run text that begins like a formula."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return int(value) if isinstance(value, bool) else value


def write_csv(path: Path, rows: Iterator[dict[str, Any]]) -> None:
    """The first row's keys are the head."""
    with files.atomic(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        for n, row in enumerate(rows):
            if n == 0:
                writer.writerow(row)
            writer.writerow(map(_inert, row.values()))


def plain(text: str) -> str:
    """Text on one line, with nothing that Markdown would act on."""
    return re.sub(r"([\\`*\[\]<>|#&!~]|(?<!\w)_|_(?!\w))", r"\\\1", " ".join(text.split()))


def _line(cells: Iterable[str]) -> str:
    return "| " + " | ".join(map(plain, cells)) + " |"


def markdown_table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join([_line(head), "|" + "---|" * len(head), *map(_line, rows)])

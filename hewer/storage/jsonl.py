"""JSONL logs, which a kill may cut at any byte."""

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from hewer.core.errors import HewerError
from hewer.core.versions import check_version
from hewer.storage import files

VERSION = 1
Row = dict[str, Any]


def iter_rows(path: Path) -> Iterator[Row]:
    """The rows of a log, if there is one. A last line that a kill has cut off is left out.

    Raises:
        HewerError: If any other line is damaged, or is from a newer Hewer.
    """
    if not path.exists():
        return
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            try:
                row = json.loads(line)
                version = int(row["version"])
                row["seed"] = int(row["seed"])
            except (ValueError, KeyError, TypeError):
                if not line.endswith(b"\n"):
                    return
                advice = "delete that line to run its episode again"
                raise HewerError(f"{path}, line {number} is damaged; {advice}") from None
            check_version(path, version, VERSION)
            yield row


def read_rows(path: Path) -> list[Row]:
    return list(iter_rows(path))


def write_rows(path: Path, rows: Iterable[Row]) -> None:
    """Replace a log, atomically. `rows` may still be reading from it."""
    with files.atomic(path) as partial, partial.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)


def append_rows(path: Path, rows: Iterable[Row]) -> None:
    """They are on the disk when this returns."""
    with path.open("a", encoding="utf-8", newline="\n") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
        file.flush()
        os.fsync(file.fileno())

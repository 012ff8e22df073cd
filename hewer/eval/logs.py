"""Reads a run's logs."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from hewer.core import files
from hewer.core.errors import HewerError

VERSION = 1
Row = dict[str, Any]


def _lines(path: Path) -> Iterator[bytes]:
    if path.exists():
        with path.open("rb") as file:
            yield from (line for line in file if line.endswith(b"\n"))


def iter_rows(path: Path) -> Iterator[Row]:
    """The whole lines of a JSONL file. What follows the last newline was cut off by a kill."""
    for number, line in enumerate(_lines(path), 1):
        try:
            row = json.loads(line)
            newer = row["version"] > VERSION
            row["seed"] = int(row["seed"])
        except (ValueError, KeyError, TypeError):
            raise HewerError(f"{path}, line {number} is damaged; delete that line to run its episode again") from None
        if newer:
            raise HewerError(f"{path} was written by a newer Hewer; upgrade Hewer")
        yield row


def read_rows(path: Path) -> list[Row]:
    return list(iter_rows(path))


def keep_rows(path: Path, wanted: Callable[[Row], bool]) -> None:
    """Rewrite a log with only some of its whole lines."""
    with files.atomic(path) as partial, partial.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row) + "\n" for row in iter_rows(path) if wanted(row))


def logged_waits(clock: Any) -> dict[int, list[int]] | None:
    """For a clock that is `like` a run: the ticks that each of its decisions waited, by seed."""
    if not isinstance(clock, dict) or "like" not in clock:
        return None
    if clock.keys() - {"like", "kind"} or clock.get("kind") == "realtime":
        raise HewerError("a clock that is like another run's is charged, and takes no other setting")
    path = Path(str(clock["like"]), "decisions.jsonl").expanduser()
    if not path.is_file():
        raise HewerError(f"{clock['like']} is not a run's folder: it has no {path.name}")
    if path.with_name("protocol.json").exists():
        raise HewerError(
            f"{clock['like']} holds a study, whose conditions each waited differently; give a run's folder"
        )
    waits: dict[int, list[int]] = {}
    for row in read_rows(path):
        waits.setdefault(row["seed"], []).extend([row["waited"]] if "waited" in row else [])
    return waits

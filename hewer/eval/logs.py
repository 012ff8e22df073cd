"""Reads a run's logs."""

import json
from pathlib import Path
from typing import Any

from hewer.core.errors import HewerError

VERSION = 1
Row = dict[str, Any]


def read_rows(path: Path) -> list[Row]:
    """The whole lines of a JSONL file. What follows the last newline was cut off by a kill."""
    rows = []
    for number, line in enumerate(path.read_bytes().split(b"\n")[:-1] if path.exists() else [], 1):
        try:
            row = json.loads(line)
            newer = row["version"] > VERSION
            row["seed"] = int(row["seed"])
        except (ValueError, KeyError, TypeError):
            raise HewerError(f"{path}, line {number} is damaged; delete that line to run its episode again") from None
        if newer:
            raise HewerError(f"{path} was written by a newer Hewer; upgrade Hewer")
        rows.append(row)
    return rows


def logged_waits(clock: Any) -> dict[int, list[int]] | None:
    """For a clock that is `like` a run: the ticks that each of its decisions waited, by seed."""
    if not isinstance(clock, dict) or "like" not in clock:
        return None
    if clock.keys() - {"like", "kind"} or clock.get("kind") == "realtime":
        raise HewerError("a clock that is like another run's is charged, and takes no other setting")
    path = Path(str(clock["like"]), "decisions.jsonl").expanduser()
    if not path.is_file():
        raise HewerError(f"{clock['like']} is not a run's folder: it has no {path.name}")
    waits: dict[int, list[int]] = {}
    for row in read_rows(path):
        waits.setdefault(row["seed"], []).extend([row["waited"]] if "waited" in row else [])
    return waits

"""The ticks that an earlier run's decisions waited, for a clock that is to be like that run's."""

from pathlib import Path
from typing import Any

from hewer.core.errors import HewerError
from hewer.eval.instances import Instance
from hewer.storage.jsonl import iter_rows


def logged_waits(clock: Any) -> dict[str, list[int]] | None:
    """For a clock that is `like` a run: the ticks that each of its decisions waited, by the name of its episode."""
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
    waits: dict[str, list[int]] = {}
    episodes = iter_rows(path.with_name("episodes.jsonl"))
    missing = {str(Instance.of(row)): row["metrics"].get("decisions", 0) for row in episodes}
    for row in iter_rows(path):
        name = str(Instance.of(row))
        waits.setdefault(name, []).extend([row["waited"]] if "waited" in row else [])
        missing[name] = missing.get(name, 0) - 1
    if any(count > 0 for count in missing.values()):
        raise HewerError(f"{path} has lost some lines; run that config again with --out {path.parent} to repair it")
    return waits

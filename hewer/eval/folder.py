"""A run's folder, which can be killed at any moment and taken up again."""

import hashlib
import json
import os
import platform
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

import hewer
from hewer.core import files, rules
from hewer.core.errors import HewerError
from hewer.envs.replay import SUFFIX
from hewer.eval.config import Config
from hewer.eval.loading import dump_yaml, read_yaml
from hewer.eval.logs import VERSION, Row, read_rows
from hewer.eval.runner import Result

_DECIDING = ("name", "env", "delay", "noise", "agent", "clock", "timeout")
"""The keys that decide an episode's line. The others may change from one sitting to the next."""


@cache
def versions() -> dict[str, Any]:
    package, digest = Path(hewer.__file__).parent, hashlib.sha256()
    for path in sorted([*package.rglob("*.py"), *package.rglob("*.js*"), *package.rglob("*.safetensors")]):
        digest.update(path.read_bytes())
    return {
        "hewer": hewer.__version__,
        "source": digest.hexdigest()[:12],
        "rules": rules.VERSION,
        "python": platform.python_version(),
        **{name: version(name) for name in ("numpy", "numba", "gymnasium")},
    }


def flatten(data: Any, prefix: str = "") -> dict[str, Any]:
    if not isinstance(data, Mapping) or not data:
        return {prefix[:-1]: data}
    return {key: value for name, part in data.items() for key, value in flatten(part, f"{prefix}{name}.").items()}


def identity(stored: Mapping[str, Any]) -> dict[str, Any]:
    """What must be equal for two sittings' episodes to make one result."""
    made_with = flatten(stored.get("versions"), "versions.")
    code = {key: made_with.get(key) for key in ("versions.rules", "versions.source")}
    return flatten({key: stored.get(key) for key in _DECIDING}) | code


def stored_form(config: Config) -> dict[str, Any]:
    return {**config.model_dump(mode="json"), "versions": dict(versions())}


def _lines(rows: list[Row]) -> str:
    return "".join(json.dumps(row) + "\n" for row in rows)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise HewerError(f"another run is writing to {folder}") from None
    with lock:
        yield


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.config_file, self.report_file = path / "config.yaml", path / "report.html"
        self.episodes_file, self.decisions_file = path / "episodes.jsonl", path / "decisions.jsonl"

    def replay_file(self, seed: int) -> Path:
        return self.path / "replays" / f"seed-{seed}{SUFFIX}"

    def video_file(self, seed: int) -> Path:
        return self.path / "videos" / f"seed-{seed}.mp4"

    @contextmanager
    def opened(self, config: Config) -> Iterator[set[int]]:
        """Hold the folder for a run of `config`. Yields the seeds that are already done."""
        with locked(self.path):
            done = {row["seed"] for row in read_rows(self.episodes_file)}
            if done or self.config_file.exists():
                self._check_same(config, done)
            files.write_text(self.config_file, dump_yaml(stored_form(config)))
            self.tidy()
            yield done

    def _check_same(self, config: Config, done: set[int]) -> None:
        advice = "give another --out, or delete that folder"
        before = read_yaml(self.config_file) if self.config_file.exists() else {}
        if "versions" not in before or "conditions" in before:
            raise HewerError(f"{self.path} holds files that a run would overwrite; give another --out")
        if not done and "stage" not in before:
            return  # a run that a wrong key or address stopped has nothing to lose
        old, new = identity(before), identity(stored_form(config))
        for key in old | new:
            if old.get(key) != new.get(key):
                change = f"{key} was {old.get(key)!r:.40} and is now {new.get(key)!r:.40}"
                raise HewerError(f"{self.path} holds a run with a different config ({change}); {advice}")
        if outside := [seed for seed in sorted(done) if seed not in config.seed_range]:
            raise HewerError(f"{self.path} holds seed {outside[0]}, which is not in {config.seeds}; {advice}")

    def add(self, result: Result, labels: Mapping[str, Any]) -> None:
        """The episode's own line goes last: once it is whole, the episode is done."""
        body = asdict(result)
        head = {"version": VERSION, "seed": body.pop("seed"), "condition": labels["condition"]}
        decisions, info = body.pop("decisions"), body.pop("info")
        if body["traceback"] is None:
            del body["traceback"]
        for path, rows in (
            (self.decisions_file, [head | decision for decision in decisions]),
            (self.episodes_file, [{**head, **body, **info, **labels}]),
        ):
            with path.open("a", encoding="utf-8") as file:
                file.write(_lines(rows))
                file.flush()
                os.fsync(file.fileno())

    def tidy(self) -> tuple[list[Row], list[Row]]:
        """Sort both logs by seed, and drop what an unfinished episode left. Returns episodes and decisions."""
        episodes = {row["seed"]: row for row in read_rows(self.episodes_file)}
        decisions = [row for row in read_rows(self.decisions_file) if row["seed"] in episodes]
        logs = tuple(sorted(rows, key=lambda row: row["seed"]) for rows in (episodes.values(), decisions))
        for path, rows in zip((self.episodes_file, self.decisions_file), logs, strict=True):
            files.write_text(path, _lines(rows))
        return logs[0], logs[1]

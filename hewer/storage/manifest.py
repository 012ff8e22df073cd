"""`manifest.json`: what kind of run a folder holds, and exactly what made its results."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from hewer.config.yaml_text import read_yaml
from hewer.core.errors import HewerError
from hewer.core.versions import check_version
from hewer.storage import files

VERSION = 1
FILE = "manifest.json"
_KIND_BY_KEY = {"conditions": "compare", "stage": "train", "roles": "team", "mind": "explore"}


def timestamp() -> str:
    return f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"


class Fingerprint(BaseModel):
    """All that decides the results of one agent on one task."""

    id: str = ""
    """What its rows carry as their `fingerprint`."""
    parts: dict[str, Any] = Field(default_factory=dict)
    """Hewer's behaviour, the config, the user's code, weights, prompts and servers."""
    files: dict[str, str] = Field(default_factory=dict)
    """The digest of each file that the user's code names, or has been seen to read."""
    outputs: list[str] = Field(default_factory=list)
    """Files that it has been seen to write, which are therefore not among its inputs."""


class Change(BaseModel):
    """A sitting that began under another fingerprint than the one before."""

    at: str = Field(default_factory=timestamp)
    after: str
    """How far the run had come, such as `iteration 12`."""
    differences: list[str]
    kept_in: str | None = None
    """The folder that has the episodes which were played again."""


class Void(BaseModel):
    """An episode that a fault of the setup spoiled. It has no row."""

    condition: str
    seed: int
    task: str = ""
    """Its name in the suite."""
    cause: str


class Manifest(BaseModel):
    version: int = VERSION
    kind: str
    """The command that writes the folder: `eval`, `compare`, `explore`, `team`, `train` or `bench`."""
    config: dict[str, Any] = Field(default_factory=dict)
    """The resolved config. `config.yaml` is a copy, which the user may edit."""
    fingerprints: dict[str, Fingerprint] = Field(default_factory=dict)
    """By condition."""
    changes: list[Change] = Field(default_factory=list)
    voided: list[Void] = Field(default_factory=list)
    spent: dict[str, float] = Field(default_factory=dict)
    """Calls, tokens and cost over all sittings, with episodes that were voided or played again."""
    warnings: list[str] = Field(default_factory=list)
    result: dict[str, Any] | None = None
    """The figures of a training that has finished."""

    def save(self, folder: Path) -> None:
        files.write_text(folder / FILE, self.model_dump_json(indent=1) + "\n")


def read_manifest(folder: Path) -> Manifest | None:
    """A folder's manifest, or None if it holds no run.

    Raises:
        HewerError: If the manifest is damaged, or is from a newer Hewer.
    """
    path = folder / FILE
    if not path.is_file():
        return _from_first_release(folder)
    try:
        stored = json.loads(path.read_bytes())
        version = int(stored["version"])
    except (ValueError, KeyError, TypeError):
        raise HewerError(f"{path} is damaged, or is not Hewer's; give another folder") from None
    check_version(path, version, VERSION)
    try:
        return Manifest.model_validate(stored)
    except ValidationError:
        raise HewerError(f"{path} is damaged, or is not Hewer's; give another folder") from None


def _from_first_release(folder: Path) -> Manifest | None:
    """Migration: those folders had only `config.yaml`, whose keys tell the kind."""
    path = folder / "config.yaml"
    if (folder / "bench.json").is_file() and not path.exists() and b'"figures"' in (folder / "bench.json").read_bytes():
        return Manifest(kind="bench")
    config = read_yaml(path) if path.is_file() else {}
    kind = next((kind for key, kind in _KIND_BY_KEY.items() if key in config), "eval")
    life = _kind_of_life(folder / "run.sqlite")
    if life and life != kind:  # that release let `eval` replace such a folder's config
        return Manifest(kind=life)
    # A config that the user has copied from a run has `versions` too, but nothing beside it.
    logs = ("episodes.jsonl", "run.sqlite", "curves.jsonl", "lessons/episodes.jsonl")
    logged = any((folder / name).exists() for name in logs)
    return Manifest(kind=kind, config=config) if "versions" in config and logged else None


def _kind_of_life(path: Path) -> str | None:
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
            return next((kind for (kind,) in database.execute("select kind from state")), None)
    except sqlite3.Error:
        return None

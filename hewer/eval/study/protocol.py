"""Freezes a study before it runs, and records each later change as a patch."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hewer.core.errors import HewerError
from hewer.core.versions import check_version
from hewer.eval.fingerprints.fingerprint import differences, short_hash
from hewer.eval.study.config import SHARED, Study
from hewer.storage import files
from hewer.storage.manifest import Fingerprint, timestamp

VERSION = 1
FILE = "protocol.json"
_PRESENTATION = {
    "workers",
    "ray",
    "videos",
    "video_size",
    "versions",
    "rates",
    "budget",
    "replays",
    "imports",
    "debug",
    "processes",
    "rate_limit",
    "attribution",
}
"""Settings that cannot change a result, that only price it, or that are in each fingerprint."""


def contents(study: Study, fingerprints: Mapping[str, Fingerprint]) -> dict[str, Any]:
    """All that is frozen, under the four heads that each have a hash."""
    declared = study.model_dump(mode="json", exclude={*_PRESENTATION, *SHARED, "sweep", "cross", "varies"})
    if not study.suite:
        del declared["suite"]  # as in a study that was frozen before there was one
    declared["comparisons"] = {pair.name: pair.varies for pair in study.pairs}
    frozen: dict[str, Any] = {"config": declared | {"conditions": {}}, "code": {}, "weights": {}, "prompts": {}}
    for name, fingerprint in fingerprints.items():
        parts = fingerprint.parts
        frozen["config"]["conditions"][name] = parts["config"] | {"timeout": study.arms[name].config.timeout}
        frozen["code"] |= parts["hewer"] | parts["code"]
        # The id follows every file that the user's code reads, even one that only its episodes have shown.
        if weights := [*parts["weights"], *parts["servers"], *([fingerprint.id] if parts["code"] else [])]:
            frozen["weights"][name] = weights
        if parts["prompts"]:
            frozen["prompts"][name] = parts["prompts"]
    return frozen


class Protocol:
    """`protocol.json`: the first entry is the study as frozen, and each one after it is a patch."""

    def __init__(self, path: Path) -> None:
        self.path, self.entries = path, []
        if path.exists():
            try:
                stored = json.loads(path.read_bytes())
                version, self.entries = int(stored["version"]), list(stored["entries"])
                self.entries[-1]["contents"].items()
            except (ValueError, KeyError, TypeError, IndexError, AttributeError):
                raise HewerError(f"{path} is damaged, so the study cannot be shown to be as it was frozen") from None
            check_version(path, version, VERSION)

    @property
    def hash(self) -> str:
        return str(self.entries[-1]["hash"])

    def declare(self, now: dict[str, Any], episodes_done: int) -> list[str]:
        """Freeze this, or note how it differs from what was last declared. Returns those changes."""
        if self.entries and short_hash(now) == self.hash:
            return []
        changes = differences(self.entries[-1]["contents"], now) if self.entries else []
        entry = {
            "hash": short_hash(now),
            "hashes": {head: short_hash(part) for head, part in now.items()},
            "changes": changes,
        }
        entry |= {"at": timestamp(), "after_episodes": episodes_done, "contents": now}  # type: ignore[dict-item]
        self.entries.append(entry)
        files.write_text(self.path, json.dumps({"version": VERSION, "entries": self.entries}, indent=1) + "\n")
        return changes

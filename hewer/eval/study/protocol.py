"""Freezes a study before it runs, and records each later change as a patch."""

import hashlib
import inspect
import json
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from hewer.agent.agent import parts_of
from hewer.core import files
from hewer.core.errors import HewerError
from hewer.core.provenance import Provenance, digest_of
from hewer.eval.folder import flatten, versions
from hewer.eval.study.design import SHARED, Study

VERSION = 1
_PRESENTATION = {"workers", "ray", "videos", "video_size", "versions", "rates"}
"""Settings that cannot change a result, or that only price it."""


def _hash(data: Any) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:12]


def _own_code(agents: Iterable[Any]) -> dict[str, str]:
    """The files that define any planner or controller which is not Hewer's."""
    kinds = {type(one) for agent in agents for part in (agent.planner, agent.controller) for one in parts_of(part)}
    own = (kind for kind in kinds if not kind.__module__.startswith("hewer."))
    return {kind.__module__: digest_of(Path(inspect.getfile(kind))) for kind in own}


def contents(study: Study, agents: Mapping[str, Any]) -> dict[str, Any]:
    """All that is frozen, under the four heads that each have a hash."""
    made_from = {name: Provenance.of_all((agent.planner, agent.controller)) for name, agent in agents.items()}
    declared = study.model_dump(mode="json", exclude={*_PRESENTATION, *SHARED, "sweep", "varies"})
    declared["conditions"] = {
        n: arm.config.model_dump(mode="json", include=set(SHARED)) for n, arm in study.arms.items()
    }
    declared["comparisons"] = {pair.name: pair.varies for pair in study.pairs}
    return {
        "config": declared,
        "code": {**versions(), **_own_code(agents.values())},
        "weights": {name: list(made.weights) for name, made in made_from.items() if made.weights},
        "prompts": {name: _hash(made.prompts) for name, made in made_from.items() if made.prompts},
    }


class Protocol:
    """`protocol.json`: the first entry is the study as frozen, and each one after it is a patch."""

    def __init__(self, path: Path) -> None:
        self.path, self.entries = path, []
        if path.exists():
            try:
                stored = json.loads(path.read_bytes())
                newer, self.entries = stored["version"] > VERSION, list(stored["entries"])
                self.entries[-1]["contents"].items()
            except (ValueError, KeyError, TypeError, IndexError, AttributeError):
                raise HewerError(f"{path} is damaged, so the study cannot be shown to be as it was frozen") from None
            if newer:
                raise HewerError(f"{path} was written by a newer Hewer; upgrade Hewer")

    @property
    def hash(self) -> str:
        return str(self.entries[-1]["hash"])

    def declare(self, now: dict[str, Any], episodes_done: int) -> list[str]:
        """Freeze this, or note how it differs from what was last declared. Returns those changes."""
        if self.entries and _hash(now) == self.hash:
            return []
        changes = []
        if self.entries:
            old, new = flatten(self.entries[-1]["contents"]), flatten(now)
            differing = (key for key in old | new if old.get(key) != new.get(key))
            changes = [f"{key} was {old.get(key)!s:.80} and is now {new.get(key)!s:.80}" for key in differing]
        entry = {"hash": _hash(now), "hashes": {head: _hash(part) for head, part in now.items()}, "changes": changes}
        entry |= {"at": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC", "after_episodes": episodes_done, "contents": now}  # type: ignore[dict-item]
        self.entries.append(entry)
        files.write_text(self.path, json.dumps({"version": VERSION, "entries": self.entries}, indent=1) + "\n")
        return changes

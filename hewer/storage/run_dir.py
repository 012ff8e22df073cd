"""The folder that every command writes to. It takes over no file that is not its own, and loses none that is."""

import hashlib
import itertools
import platform
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

import hewer
from hewer.config.yaml_text import dump_yaml
from hewer.core import rules
from hewer.core.errors import HewerError
from hewer.core.versions import BEHAVIOUR
from hewer.storage import files
from hewer.storage import manifest as manifests
from hewer.storage.manifest import Manifest, read_manifest

SUPERSEDED = "superseded"
_LOGS = ("episodes.jsonl", "decisions.jsonl")
_ATTRIBUTION = ("attribution.html", "attribution.md", "attribution.csv")
REPORTS = ("report.html", "report.md", "episodes.csv", "pairs.csv", "comparisons.csv", *_ATTRIBUTION)
PLOTS = ("conditions.png", "differences.png", "curves.png", "attribution.png")
TRAINED = (
    "policy.safetensors",
    "idm.safetensors",
    "plain.safetensors",
    "planner.safetensors",
    "adapter/adapter_model.safetensors",
)
_LIFE = ("run.sqlite", "skills.sqlite", "summary.json", "decisions.jsonl", "report.html")
CHECKPOINT = "checkpoint.safetensors"
_TRAINING = (CHECKPOINT, "curves.jsonl", "held-out.json", "examples.jsonl", "training-episodes.jsonl")
WRITES = {
    "eval": (*_LOGS, "report.html", "score.json", "replays", "videos"),
    "compare": (*_LOGS, *REPORTS, *PLOTS, "protocol.json", "replays", "videos"),
    "explore": (*_LIFE, "iterations.jsonl", "replays", "videos"),
    "team": _LIFE,
    "train": (*_TRAINING, *TRAINED, "adapter", "frames", "lessons", "tensorboard"),
    "bench": ("bench.json", "bench.png"),
}
"""What each kind of run writes, besides its manifest and its config."""


@cache
def versions() -> dict[str, Any]:
    """What a run was made with, for the record. Only `behaviour` and `rules` enter its fingerprint."""
    digest = hashlib.sha256()
    for path in sorted(Path(hewer.__file__).parent.rglob("*.py")):
        digest.update(path.read_bytes())
    return {
        "hewer": hewer.__version__,
        "source": digest.hexdigest()[:12],
        "behaviour": BEHAVIOUR,
        "rules": rules.VERSION,
        "python": platform.python_version(),
        **{name: version(name) for name in ("numpy", "numba", "gymnasium")},
    }


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise HewerError(f"another run is writing to {folder}") from None
    with lock:
        yield


def _holds_something(path: Path) -> bool:
    return any(path.iterdir()) if path.is_dir() else path.exists()


class RunDir:
    """A run's folder, which can be killed at any moment and taken up again.

    Args:
        path: The folder. It need not exist yet.
        kind: A key of `WRITES`.
    """

    def __init__(self, path: str | Path, kind: str) -> None:
        self.path = Path(path)
        self.kind = kind
        self.manifest = Manifest(kind=kind)
        self.config_file = self.path / "config.yaml"
        self.report_file = self.path / "report.html"

    @classmethod
    def existing(cls, path: str | Path) -> Self:
        """The run in a folder, whatever its kind.

        Raises:
            HewerError: If the folder holds none.
        """
        manifest = read_manifest(Path(path))
        if manifest is None:
            raise HewerError(f"{path} is not a run's folder; give the one that `hewer eval` or another command wrote")
        folder = cls(path, manifest.kind)
        folder.manifest = manifest
        return folder

    @contextmanager
    def held(self) -> Iterator[Self]:
        """Lock the folder for one sitting, and read its manifest.

        Raises:
            HewerError: If it is in use, or holds another kind of run, or files that this one would overwrite.
        """
        self.read_own_manifest()  # before the lock's file is made, so that a refusal leaves no trace
        with locked(self.path):
            self.manifest = self.read_own_manifest()
            yield self

    def read_own_manifest(self) -> Manifest:
        """The folder's manifest, or a new one. It changes nothing, and refuses what `held` does."""
        manifest = read_manifest(self.path)
        if manifest and manifest.kind != self.kind:
            raise HewerError(f"{self.path} holds a run of `hewer {manifest.kind}`; give another --out")
        if manifest:
            return manifest
        for name in (self.config_file.name, SUPERSEDED, *WRITES[self.kind]):
            if _holds_something(self.path / name):
                raise HewerError(f"{self.path} holds {name}, which this would overwrite; give another --out")
        return Manifest(kind=self.kind)

    def begin(self, config: dict[str, Any]) -> None:
        """Record the config of this sitting. Call it once nothing is left to refuse."""
        self.manifest.config = config | {"versions": dict(versions())}
        self.save()
        files.write_text(self.config_file, dump_yaml(self.manifest.config))

    def save(self) -> None:
        self.manifest.save(self.path)

    def set_aside(self, copied: Iterable[str], moved: Iterable[Path]) -> Path:
        """Keep results that are about to be replaced, in a folder that opens like any other run's.

        Args:
            copied: Names of files that this folder still needs.
            moved: Files that it must no longer show.
        """
        numbered = (self.path / SUPERSEDED / str(n) for n in itertools.count(1))
        aside = next(path for path in numbered if not path.exists())
        aside.mkdir(parents=True)
        for name in (manifests.FILE, *copied):
            if (self.path / name).exists():
                shutil.copy2(self.path / name, aside / name)
        files.write_text(aside / self.config_file.name, dump_yaml(self.manifest.config))
        for path in moved:
            if path.exists():
                target = aside / path.relative_to(self.path)
                target.parent.mkdir(parents=True, exist_ok=True)
                path.replace(target)
        return aside

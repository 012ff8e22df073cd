"""The base class of training stages, and loading and running the one that a config names."""

import json
import os
from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field

from hewer.config.imports import import_modules
from hewer.config.overrides import apply_sets
from hewer.config.presets import locate, presets_in
from hewer.config.sections import Names, Section
from hewer.config.yaml_text import read_yaml
from hewer.core.errors import HewerError, whole
from hewer.core.registry import STAGES
from hewer.core.settings import Setting
from hewer.core.versions import check_version
from hewer.eval.episodes import Progress
from hewer.eval.fingerprints.fingerprint import changes_since, flatten, short_hash
from hewer.eval.fingerprints.user_code import (
    WEIGHTS,
    file_digest,
    files_in_code,
    files_in_settings,
    modules_of,
    portable,
)
from hewer.storage import manifest as manifests
from hewer.storage.manifest import Fingerprint
from hewer.storage.run_dir import CHECKPOINT, SUPERSEDED, TRAINED, RunDir

VERSION = 1
PRESETS = presets_in("train")
_RESERVED_KEYS = ("stage", "version", "versions")
"""Keys of a training config that are not settings of its stage."""
_BOOKKEEPING = (manifests.FILE, "config.yaml")
_DATA = (".replay", ".clip", ".jsonl")


def files_under(name: str, suffixes: Collection[str]) -> Iterator[Path]:
    """The files of some kinds in a folder, at any depth, or the one file that `name` is."""
    path = Path(name).expanduser()
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        wanted = file.suffix.lower() in suffixes and file.name != CHECKPOINT
        if wanted and SUPERSEDED not in file.relative_to(path).parts:
            yield file


def _holds_other_files(out: Path) -> bool:
    return any(not path.name.startswith(".") and path.name not in _BOOKKEEPING for path in out.glob("*"))


class Stage(Section):
    """One kind of training. Its fields are the keys of its config, and `train` does the work.

    A config names it under `stage`, as `module:Class` or by the name that `hewer.register_stage` gave it.
    """

    name: ClassVar[str]
    """What `hewer.register_stage` calls it. By default, the name of the class."""
    imports: Names = Field(default=(), exclude=True)
    """Your own modules to load first, so that the stages, tasks and options which they register can be named."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "name" not in vars(cls) and "name" not in vars(cls).get("__annotations__", ()):
            cls.name = cls.__name__

    @abstractmethod
    def train(self, out: Path, progress: Progress) -> dict[str, Any]:
        """Train, and write the result. If this is interrupted, it is called again with the same folder.

        Args:
            out: The folder to write to. It exists, and no other run is using it.
            progress: Call it as `progress(what, done, total)` to move the progress bar.

        Returns:
            Figures to print and to keep in the folder's manifest, by name.
        """

    def input_files(self) -> Iterable[Path]:
        """The files that decide the result. A folder is not taken up again once one of them has changed.

        By default these are the files that the settings name, and the weights and play in the folders that they name.
        """
        settings = self.model_dump(mode="json")
        yield from files_in_settings(settings)
        for value in flatten(settings).values():
            for name in value if isinstance(value, list) else [value]:
                if isinstance(name, str) and name.strip("./\\~ ") and os.path.isdir(os.path.expanduser(name)):
                    yield from files_under(name, (*WEIGHTS, *_DATA))

    def code_classes(self) -> list[type]:
        """The classes whose code decides the result. Those that are not Hewer's own enter the fingerprint."""
        return [type(self)]

    def has_begun(self, out: Path) -> bool:
        """Whether a folder holds work that training with other settings would spoil."""
        return _holds_other_files(out)

    def check_result(self, out: Path) -> None:
        """Raise `HewerError` if the result of a finished training is missing or damaged. By default, do nothing."""


class CheckpointedStage(Stage):
    """The base of Hewer's own stages, which keep a `Checkpointer`'s file and write their weights as safetensors."""

    def has_begun(self, out: Path) -> bool:
        return any((out / name).exists() for name in (CHECKPOINT, *TRAINED))

    def check_result(self, out: Path) -> None:
        from safetensors import SafetensorError, safe_open

        advice = f"restore it, or train afresh with another --out; {CHECKPOINT} has its last weights"
        results = [out / name for name in TRAINED if (out / name).exists()]
        if not results:
            raise HewerError(f"{out} has finished training, and its result is missing; {advice}")
        for path in results:
            try:
                safe_open(path, "numpy")
            except SafetensorError:
                raise HewerError(f"{path} is damaged; {advice}") from None


def stage_class(spec: Any) -> type[Stage]:
    """The class that a name, a `module:Class` or a mapping with `kind` stands for.

    Raises:
        HewerError: If it is unknown, or could not be trained from a config.
    """
    kind: type[Stage] = STAGES.class_in(spec)
    if kind.__abstractmethods__:
        raise HewerError(f"{kind.__name__} needs a method train(self, out, progress)")
    if taken := [key for key in _RESERVED_KEYS if key in kind.model_fields]:
        raise HewerError(f"{kind.__name__} has a setting {taken[0]!r}, a key that every config has; rename it")
    return kind


def load_training(source: str, sets: Iterable[str] = ()) -> tuple[str, Stage]:
    """Read a training config.

    Args:
        source: A preset's name, or the path of a YAML file.
        sets: Overrides, each as `dotted.key=value`.

    Returns:
        The stage's registered name or its `module:Class`, and the stage.

    Raises:
        HewerError: If the config will not do.
    """
    path = locate(source, PRESETS)
    data = apply_sets(read_yaml(path), sets)
    data.pop("versions", None)
    check_version(path, whole("version", data.pop("version", VERSION), 1, 2**31), VERSION)
    if "stage" not in data:
        raise HewerError(f"{path} needs a stage: one of {', '.join(STAGES)}, or your own as module:Class")
    import_modules(Setting("imports", Names).check(data.get("imports") or ()))
    name = STAGES.name_in(str(data.pop("stage")))
    return name, stage_class(name).parse(data)


def _fingerprint(stage: Stage, out: Path) -> Fingerprint:
    """Hewer's own behaviour is left out: weights that were learned stay what they are, and may be trained on."""
    modules = modules_of(stage.code_classes(), stage.imports)
    parts = {
        "config": stage.model_dump(mode="json", exclude={"workers"} if isinstance(stage, CheckpointedStage) else None),
        "code": {name: file_digest(path) for name, path in modules.items()},
    }
    inputs = [*stage.input_files(), *files_in_code(modules.values())]
    if not isinstance(stage, CheckpointedStage):  # its code and its settings may name what it writes
        inputs = [path for path in inputs if not path.resolve().is_relative_to(out.resolve())]
    digests = {portable(path): file_digest(path) for path in inputs}
    return Fingerprint(id=short_hash([parts, digests]), parts=parts, files=digests)


def run_training(name: str, stage: Stage, out: str | Path, progress: Progress = lambda *_: None) -> dict[str, Any]:
    """Train, going on from what a folder holds.

    Args:
        name: The stage's name, as `load_training` returned it.
        stage: The stage.
        out: The folder.
        progress: Called as `progress(what, done, total)`.

    Returns:
        The stage's figures.

    Raises:
        HewerError: If the folder holds other training, or files that this could replace.
    """
    out = Path(out)
    checkpointed = isinstance(stage, CheckpointedStage)
    # There is no telling what a user's stage will write, so its folder must be its own.
    if not checkpointed and _holds_other_files(out) and manifests.read_manifest(out) is None:
        raise HewerError(f"{out} holds files that {name} could overwrite; give a new or empty folder as --out")
    config = {"version": VERSION, "stage": name, **stage.model_dump(mode="json")}
    if stage.imports:
        config["imports"] = list(stage.imports)
    with RunDir(out, "train").held() as folder:
        manifest = folder.manifest
        fingerprint = _fingerprint(stage, out)
        stored = manifest.fingerprints.get(name)
        resumable = checkpointed and (out / CHECKPOINT).exists()
        finished = manifest.result is not None
        if manifest.config.get("stage", name) != name and (finished or _holds_other_files(out)):
            raise HewerError(f"{out} holds something other than {name} training; give another --out")
        if stage.has_begun(out) or (finished and not checkpointed):
            if stored and (changes := changes_since(stored, fingerprint)):
                raise HewerError(f"{out} holds training with other settings or data ({changes[0]}); give another --out")
            if not resumable and not stored:
                raise HewerError(f"{out} holds a trained model, which this would replace; give another --out")
            if not resumable and manifest.result is not None:
                stage.check_result(out)
                return manifest.result
        # The first release kept no fingerprint, so it is for that checkpoint to say first whether it fits.
        if stored or not resumable:
            manifest.fingerprints = {name: fingerprint}
            if not resumable:
                manifest.result = None
            folder.begin(config)
        figures = _figures(stage.train(out, progress))
        stage.check_result(out)
        manifest.fingerprints = {name: fingerprint}
        manifest.result = json.loads(json.dumps(figures, default=_as_json))
        folder.begin(config)
    return figures


def _figures(returned: Any) -> dict[str, Any]:
    """Whatever a stage returns, the work that it did is not thrown away."""
    if returned is None:
        return {}
    if isinstance(returned, Mapping):
        return {str(key): value for key, value in returned.items()}
    return {"result": returned}


def _as_json(value: Any) -> Any:
    """NumPy's and PyTorch's numbers stay numbers. Anything else, such as a path, becomes text."""
    return value.tolist() if hasattr(value, "tolist") else str(value)

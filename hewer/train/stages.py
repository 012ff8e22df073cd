"""Finds the stage that a training config names, and runs it.

A stage is a module with a `Settings` section and `train(settings, out, progress)`, which returns figures to print.
"""

import json
import pkgutil
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import Any

from hewer.config.overrides import apply_sets
from hewer.config.presets import locate, presets_in
from hewer.config.yaml_text import read_yaml
from hewer.core import registry
from hewer.core.errors import HewerError, choose, whole
from hewer.core.versions import check_version
from hewer.eval.episodes import Progress
from hewer.eval.fingerprints.fingerprint import changes_since, short_hash
from hewer.eval.fingerprints.user_code import file_digest, portable
from hewer.runtime.extras import needing_extra
from hewer.storage.manifest import Fingerprint
from hewer.storage.run_dir import CHECKPOINT, SUPERSEDED, TRAINED, RunDir

VERSION = 1
STAGES = {
    "idm": "hewer.train.visual.idm",
    "bc": "hewer.train.visual.bc",
    "dagger": "hewer.train.visual.dagger",
    "ppo": "hewer.train.visual.ppo",
    "lora": "hewer.train.llm.lora",
}
_PLAY = (".replay", ".clip")
PRESETS = presets_in("train")


def load_training(source: str, sets: Iterable[str] = ()) -> tuple[str, Any]:
    """A preset or a YAML file, as a stage's name and its settings."""
    path = locate(source, PRESETS)
    data = apply_sets(read_yaml(path), sets)
    data.pop("versions", None)
    check_version(path, whole("version", data.pop("version", VERSION), 1, 2**31), VERSION)
    if "stage" not in data:
        raise HewerError(f"{path} needs a stage: one of {', '.join(STAGES)}")
    stage = choose("stage", data.pop("stage"), STAGES)
    with needing_extra("llm" if stage == "lora" else "train"):
        return stage, pkgutil.resolve_name(registry.STAGES.paths()[stage]).parse(data)


def _inputs(settings: Any) -> list[Path]:
    """The weights and the play that a stage learns from. Runs that teach a language model are in its checkpoint."""
    given = settings.model_dump()
    found = []
    for key, endings in (("start_from", (".safetensors",)), ("labels", (".safetensors",)), ("data", _PLAY)):
        names = given.get(key) or []
        for path in (Path(name).expanduser() for name in ([names] if isinstance(names, str) else names)):
            inside = path.rglob("*") if path.is_dir() else [path]
            wanted = (one for one in inside if one.suffix.lower() in endings and one.name != CHECKPOINT)
            found += [one for one in wanted if SUPERSEDED not in one.relative_to(path).parts]
    return found


def _fingerprint(settings: Any) -> Fingerprint:
    """Hewer's own behaviour is left out: weights that were learned stay what they are, and may be trained on."""
    parts = {"config": settings.model_dump(mode="json", exclude={"workers"})}
    digests = {portable(path): file_digest(path) for path in _inputs(settings)}
    return Fingerprint(id=short_hash([parts, digests]), parts=parts, files=digests)


def _check_results(out: Path) -> None:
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


def run_training(stage: str, settings: Any, out: str | Path, progress: Progress = lambda *_: None) -> dict[str, Any]:
    """Train, going on from what a folder holds.

    Returns:
        The stage's figures.

    Raises:
        HewerError: If the folder holds other training, or a result that this would replace.
    """
    config = {"version": VERSION, "stage": stage, **settings.model_dump(mode="json")}
    with RunDir(out, "train").held() as folder:
        manifest = folder.manifest
        fingerprint = _fingerprint(settings)
        stored = manifest.fingerprints.get(stage)
        resumable = (folder.path / CHECKPOINT).exists()
        if resumable or any((folder.path / name).exists() for name in TRAINED):
            if manifest.config.get("stage") != stage:
                raise HewerError(f"{out} holds something other than {stage} training; give another --out")
            if stored and (changes := changes_since(stored, fingerprint)):
                raise HewerError(f"{out} holds training with other settings or data ({changes[0]}); give another --out")
            if not resumable and not stored:
                raise HewerError(f"{out} holds a trained model, which this would replace; give another --out")
            if not resumable and manifest.result is not None:
                _check_results(folder.path)
                return manifest.result
        # The first release kept no fingerprint, so it is for that checkpoint to say first whether it fits.
        if stored or not resumable:
            manifest.fingerprints = {stage: fingerprint}
            manifest.result = None if not resumable else manifest.result
            folder.begin(config)
        figures: dict[str, Any] = import_module(STAGES[stage]).train(settings, folder.path, progress)
        _check_results(folder.path)
        manifest.fingerprints = {stage: fingerprint}
        manifest.result = json.loads(json.dumps(figures, default=str))
        folder.begin(config)
    return figures

"""Finds the stage that a training config names, and runs it.

A stage is a module with a `Settings` section and `train(settings, out, progress)`, which returns figures to print.
"""

from collections.abc import Callable, Iterable
from importlib import import_module
from pathlib import Path
from typing import Any

from hewer.core import files
from hewer.core.errors import HewerError, choose
from hewer.core.extras import needing_extra
from hewer.eval.folder import locked, versions
from hewer.eval.loading import apply_sets, dump_yaml, locate, read_yaml

VERSION = 1
STAGES = {
    "idm": "hewer.train.inverse",
    "bc": "hewer.train.cloning",
    "dagger": "hewer.train.dagger",
    "ppo": "hewer.train.reinforcement",
    "lora": "hewer.train.lora",
}
PRESETS = {path.stem: path for path in sorted((Path(__file__).parent.parent / "presets/train").glob("*.yaml"))}


def load_training(source: str, sets: Iterable[str] = ()) -> tuple[str, Any]:
    """A preset or a YAML file, as a stage's name and its settings."""
    path = locate(source, PRESETS)
    data = apply_sets(read_yaml(path), sets)
    data.pop("versions", None)
    if data.pop("version", VERSION) != VERSION:
        raise HewerError(f"{path} has a format version that this Hewer cannot read; upgrade Hewer")
    if "stage" not in data:
        raise HewerError(f"{path} needs a stage: one of {', '.join(STAGES)}")
    stage = choose("stage", data.pop("stage"), STAGES)
    with needing_extra("llm" if stage == "lora" else "train"):
        return stage, import_module(STAGES[stage]).Settings.parse(data)


def run_training(
    stage: str, settings: Any, out: Path, progress: Callable[[str, int, int], None] = lambda *_: None
) -> dict[str, Any]:
    config = out / "config.yaml"
    if config.exists() and read_yaml(config).get("stage") != stage:
        raise HewerError(f"{out} holds something other than {stage} training; give another --out")
    with locked(out):
        text = dump_yaml(
            {"version": VERSION, "stage": stage, **settings.model_dump(mode="json"), "versions": versions()}
        )
        # A stage refuses to resume under other settings, and the folder must then keep its own.
        if not config.exists():
            files.write_text(config, text)
        figures: dict[str, Any] = import_module(STAGES[stage]).train(settings, out, progress)
        files.write_text(config, text)
    return figures

"""`hewer train`."""

import hashlib
from pathlib import Path
from typing import Annotated

import typer

from hewer.cli.arguments import (
    Out,
    Sets,
)
from hewer.cli.folders import default_folder, resumable
from hewer.cli.terminal import print_rows, progress_bar
from hewer.config.presets import presets_in

_PRESETS = ", ".join(presets_in("train"))
Training = Annotated[str, typer.Argument(metavar="CONFIG", help=f"A YAML file, or a preset: {_PRESETS}.")]


def train(config: Training, sets: Sets = None, out: Out = None) -> None:
    """Train a model; repeat it to resume."""
    from hewer.train.stages import load_training, run_training

    stage, settings = load_training(config, sets or [])
    out = out or default_folder(Path(config).stem, hashlib.sha256(settings.model_dump_json().encode()).hexdigest()[:8])
    with resumable(out), progress_bar() as progress:
        figures = run_training(stage, settings, out, progress)
    print_rows(figures)

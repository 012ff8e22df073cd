"""`hewer explore`."""

import hashlib
from typing import Annotated

import typer

from hewer.cli.arguments import (
    Out,
    Seed,
    Sets,
    overrides,
)
from hewer.cli.folders import default_folder, resumable
from hewer.cli.summaries import print_exploration
from hewer.cli.terminal import progress_bar


def explore(
    config: Annotated[str, typer.Argument(metavar="CONFIG", help="A YAML file, or a preset: llm, rules.")] = "llm",
    sets: Sets = None,
    out: Out = None,
    seed: Seed = None,
) -> None:
    """Let an agent set its own tasks and write its own skills; repeat it to resume."""
    from hewer.eval import explore as library

    settings = library.load_exploration(config, overrides(sets, seed=seed))
    asked = hashlib.sha256(settings.model_dump_json(exclude={"iterations"}).encode()).hexdigest()[:8]
    out = out or default_folder(f"explore-{settings.name}", asked)
    with resumable(out), progress_bar() as progress:
        summary = library.explore(settings, out, progress)
    print_exploration(summary, out)

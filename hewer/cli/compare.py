"""`hewer compare`."""

import hashlib
from pathlib import Path
from typing import Annotated

import typer

from hewer.cli.arguments import (
    Debug,
    DryRun,
    Families,
    Levels,
    Out,
    Ray,
    Rerun,
    Seeds,
    Sets,
    Workers,
    overrides,
)
from hewer.cli.folders import debug_folder, default_folder, resumable
from hewer.cli.summaries import print_study
from hewer.cli.terminal import progress_bar
from hewer.config.presets import presets_in
from hewer.core.errors import HewerError

_PRESETS = ", ".join(presets_in("studies"))
_NOT_DECIDING = ("budget", "timeout", "workers", "processes", "rate_limit", "replays")
_PILOT_SEED = 1_900_000


def compare(
    given: Annotated[list[str], typer.Argument(metavar="STUDY", help=f"A YAML file, or a preset: {_PRESETS}.")],
    sets: Sets = None,
    out: Out = None,
    families: Families = None,
    levels: Levels = None,
    seeds: Seeds = None,
    workers: Workers = None,
    ray: Ray = None,
    pilot: Annotated[
        int | None, typer.Option(metavar="N", min=2, help="Run N tuning worlds, and say how many the study needs.")
    ] = None,
    freeze: Annotated[bool, typer.Option("--freeze", help="Check and freeze the study, and run nothing.")] = False,
    rerun: Rerun = False,
    dry_run: DryRun = False,
    debug: Debug = False,
) -> None:
    """Run a matched, paired study and write its report; repeat it to resume."""
    from hewer.eval import study as studies
    from hewer.eval.study.runner import estimate

    study, *others = given
    if others or (Path(study, "manifest.json").is_file() and study not in presets_in("studies")):
        raise HewerError("compare plays one study; to compare finished runs, use `hewer report RUN_A RUN_B`")
    part = {"suite.families": families, "suite.levels": levels}
    sets = overrides(sets, **part)
    seeds = seeds or (f"{_PILOT_SEED}:{_PILOT_SEED + pilot}" if pilot else None)
    changes = overrides(sets, seeds=seeds, workers=workers, ray=ray, videos=0 if pilot else None, debug=debug or None)
    design = studies.load_study(study, changes)
    # An edited study must find the folder that it was frozen in, so only the command line picks another.
    deciding = [text for text in sets if not text.startswith(_NOT_DECIDING)]
    asked = " ".join(overrides(deciding, seeds=seeds))
    if design.debug:
        out = debug_folder(design.name, out)
    out = out or default_folder(design.name, hashlib.sha256(asked.encode()).hexdigest()[:8] if asked else "study")
    if dry_run:
        print(estimate(design, out))
        return
    with resumable(out), progress_bar() as progress:
        findings = studies.compare(design, out, progress, freeze_only=freeze, rerun=rerun, meter=progress.show_spending)
    if findings is not None:
        print_study(findings, pilot=bool(pilot))

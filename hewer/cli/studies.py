"""`hewer compare`."""

import hashlib
import sys
from pathlib import Path
from typing import Annotated

import typer

from hewer.cli.common import (
    Out,
    Ray,
    Seeds,
    Sets,
    Workers,
    default_folder,
    overrides,
    print_table,
    progress_bar,
    resumable,
)

_PRESETS = ", ".join(sorted(path.stem for path in (Path(__file__).parent.parent / "presets/studies").glob("*.yaml")))
_PILOT_SEED = 1_900_000


def compare(
    study: Annotated[str, typer.Argument(metavar="STUDY", help=f"A YAML file, or a preset: {_PRESETS}.")],
    sets: Sets = None,
    out: Out = None,
    seeds: Seeds = None,
    workers: Workers = None,
    ray: Ray = None,
    pilot: Annotated[
        int | None, typer.Option(metavar="N", min=2, help="Run N tuning worlds, and say how many the study needs.")
    ] = None,
    freeze: Annotated[bool, typer.Option("--freeze", help="Check and freeze the study, and run nothing.")] = False,
) -> None:
    """Run a matched, paired study and write its report; repeat it to resume."""
    from hewer.eval import study as studies
    from hewer.eval.study import wording

    seeds = seeds or (f"{_PILOT_SEED}:{_PILOT_SEED + pilot}" if pilot else None)
    changes = overrides(sets, seeds=seeds, workers=workers, ray=ray, videos=0 if pilot else None)
    design = studies.load_study(study, changes)
    # An edited study must find the folder that it was frozen in, so only the command line picks another.
    asked = " ".join(overrides(sets, seeds=seeds))
    out = out or default_folder(design.name, hashlib.sha256(asked.encode()).hexdigest()[:8] if asked else "study")
    with resumable(out), progress_bar() as progress:
        findings = studies.compare(design, out, progress, lambda line: print(line, file=sys.stderr), freeze)
    if findings is None:
        return
    print(wording.verdict(findings), wording.standing(findings), *wording.caveats(findings), sep="\n")
    outcome, timing, *_ = wording.measure_grids(findings)
    told = {name: findings.interfaces[name] | findings.names[name] for name in findings.rows}
    named = ["planner", "controller", "observations", "assists"]
    print_table(["condition", *named], [[name, *(own[key] for key in named)] for name, own in told.items()])
    print_table(outcome.head + timing.head[1:2], [a + b[1:2] for a, b in zip(outcome.rows, timing.rows, strict=True)])
    print_table(*(wording.size_grid if pilot else wording.verdict_grid)(findings)[2:])
    print("\nwrote", findings.folder.run.report_file, "with report.md and CSV files beside it")

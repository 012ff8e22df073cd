"""`hewer suite`."""

from typing import Annotated

import typer

from hewer.cli.arguments import Debug, DryRun, Families, Levels, Out, Ray, Rerun, Seeds, Sets, Workers, overrides
from hewer.cli.eval import play_and_print
from hewer.cli.folders import folder_of


def suite(
    config: Annotated[
        str, typer.Argument(metavar="CONFIG", help="A YAML file or a preset. Its agent is used, and not its task.")
    ] = "suite",
    families: Families = None,
    levels: Levels = None,
    seeds: Seeds = None,
    repeats: Annotated[int | None, typer.Option(metavar="N", help="Play each instance N times.")] = None,
    sets: Sets = None,
    workers: Workers = None,
    ray: Ray = None,
    out: Out = None,
    rerun: Rerun = False,
    dry_run: DryRun = False,
    debug: Debug = False,
) -> None:
    """Score an agent on the benchmark suite (seeds 0:5); repeat it to resume."""
    from hewer.eval.loading import load_suite

    part = {"suite.families": families, "suite.levels": levels, "suite.repeats": repeats}
    resolved = load_suite(config, overrides(sets, seeds=seeds, workers=workers, ray=ray, debug=debug or None, **part))
    play_and_print(resolved, out or folder_of(resolved), rerun, dry_run=dry_run)

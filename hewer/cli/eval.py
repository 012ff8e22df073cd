"""`hewer eval`."""

from pathlib import Path
from typing import TYPE_CHECKING

from hewer.cli.arguments import Debug, DryRun, Goal, Out, Ray, Rerun, Seeds, Sets, Source, Workers, overrides
from hewer.cli.folders import debug_folder, folder_of, resumable
from hewer.cli.summaries import print_eval
from hewer.cli.terminal import progress_bar

if TYPE_CHECKING:
    from hewer.eval.config import Config
    from hewer.eval.reports.watcher import Watcher


def evaluate(
    config: Source,
    sets: Sets = None,
    out: Out = None,
    seeds: Seeds = None,
    workers: Workers = None,
    goal: Goal = None,
    ray: Ray = None,
    rerun: Rerun = False,
    dry_run: DryRun = False,
    debug: Debug = False,
) -> None:
    """Measure an agent over many seeds (0:100); repeat it to resume."""
    from hewer.eval.loading import load_config

    changes = overrides(sets, seeds=seeds, workers=workers, ray=ray, debug=debug or None)
    resolved = load_config(config, changes, goal, seeds="0:100")
    play_and_print(resolved, out or folder_of(resolved), rerun, dry_run=dry_run)


def play_and_print(
    config: "Config", out: Path, rerun: bool, watcher: "Watcher | None" = None, dry_run: bool = False
) -> None:
    from hewer.eval.evaluate import estimate, evaluate

    out = debug_folder(config.name, out) if config.debug else out
    if dry_run:
        print(estimate(config, out))
        return
    with resumable(out), progress_bar() as progress:
        summary = evaluate(config, out, progress, watcher, rerun=rerun, meter=progress.show_spending)
    print_eval(summary, out)

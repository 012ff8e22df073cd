"""`hewer record`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from hewer.cli.arguments import DryRun, Out, Ray, Rerun, Seeds, Sets, Source, Workers, overrides
from hewer.cli.eval import play_and_print
from hewer.cli.folders import folder_of
from hewer.cli.play import play
from hewer.core.errors import HewerError


def record(
    config: Source = "demos",
    sets: Sets = None,
    out: Out = None,
    seeds: Seeds = None,
    workers: Workers = None,
    human: Annotated[bool, typer.Option("--human", help="Play the first seed yourself, in a window.")] = False,
    ray: Ray = None,
    rerun: Rerun = False,
    dry_run: DryRun = False,
) -> None:
    """Record demonstrations as a dataset (seeds 1000000:1000050); repeat it to resume."""
    from hewer.envs.backends.base import backend_name
    from hewer.eval.loading import load_config

    changes = overrides(sets, seeds=seeds, workers=workers, ray=ray, replays=True)
    resolved = load_config(config, changes, seeds="1000000:1000050")
    if human and dry_run:
        raise HewerError("--human calls no model, so --dry-run has nothing to estimate")
    if human:
        play(config, sets, out or Path("runs", "played"), resolved.seed_range[0])
        return
    if backend_name(resolved.env.extras.get("backend", "sim")) != "sim":
        raise HewerError("demonstrations are kept as replays, which only the simulator can play again")
    if resolved.env.obs in ("state", "both"):
        print(
            "hewer: this teacher sees through terrain, so it is hard to imitate; try env.obs=visible", file=sys.stderr
        )
    play_and_print(resolved, out or folder_of(resolved), rerun, dry_run=dry_run)

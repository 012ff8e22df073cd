"""`hewer score`."""

from pathlib import Path
from typing import Annotated

import typer

from hewer.cli.terminal import print_table

_RUNS = "One learner's runs, a folder for each training seed, or the folder that holds those."


def score(
    runs: Annotated[list[Path] | None, typer.Argument(help=_RUNS)] = None,
    name: Annotated[str, typer.Option(help="What to call the learner.")] = "yours",
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the curves, as PNG, SVG or PDF.")] = None,
    rates: Annotated[bool, typer.Option("--rates", help="Also list each achievement's success rate.")] = False,
) -> None:
    """Score training runs on Achievements, beside the baselines."""
    from hewer.eval import achievements

    results = achievements.baselines()
    if runs:
        results[f"{name} (yours)" if name in results else name] = achievements.score(runs)
    rows = [[key, f"{one.reward:.1f}", f"{one.episodes:,}", str(one)] for key, one in results.items()]
    print_table(["learner", "achievements each", "episodes", "score"], rows)
    if rates:
        columns = [one.rates for one in results.values()]
        rows = [[key, *(f"{column[key]:.1f}" for column in columns)] for key in columns[0]]
        print_table(["% of episodes", *results], rows)
    if plot:
        from hewer.eval.achievements import plots

        plots.plot(results, plot)
        print(f"\nwrote {plot}")

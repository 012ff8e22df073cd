"""`hewer report`."""

from pathlib import Path
from typing import Annotated

import typer

from hewer.cli.summaries import print_eval, print_exploration, print_study, print_team
from hewer.cli.terminal import print_rows, progress_bar


def report(run: Annotated[Path, typer.Argument(help="The folder of a finished run, from any release.")]) -> None:
    """Print a finished run's results and write its report again, without playing anything."""
    from hewer.eval.reports.rebuild import rebuild_report

    with progress_bar() as progress:
        kind, results = rebuild_report(run, progress)
    if kind == "eval":
        print_eval(results, run)
    elif kind == "compare":
        print_study(results)
    elif kind == "explore":
        print_exploration(results, run)
    elif kind == "team":
        print_team(results, run)
    else:
        print_rows(results)

"""`hewer report`."""

from pathlib import Path
from typing import Annotated

import typer

from hewer.cli.summaries import print_eval, print_exploration, print_study, print_team
from hewer.cli.terminal import print_rows, print_table, progress_bar
from hewer.core.errors import HewerError


def _leaderboard(runs: list[Path], out: Path) -> None:
    from hewer.eval.leaderboard.ranking import rank
    from hewer.eval.leaderboard.report import PAGE, headline, tables, write_leaderboard

    ranking = rank(runs)
    write_leaderboard(ranking, out)
    print(headline(ranking))
    head, *rows = tables(ranking)["Ranking"]
    shown = [head.index(column) for column in ("", "agent", "score", "interval", "lead", "assists")]
    print_table([head[n] for n in shown], [[row[n] for n in shown] for row in rows])
    print(f"\nwrote {out / PAGE} with Markdown and CSV beside it")


def report(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Folders of finished runs, from any release.")],
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Rank runs of the suite, into this folder.")] = None,
) -> None:
    """Print a finished run's results and write its report again; or with --out, make a leaderboard."""
    if out:
        _leaderboard(runs, out)
        return
    if len(runs) > 1:
        raise HewerError("several runs make a leaderboard; give --out a folder for it")
    run = runs[0]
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

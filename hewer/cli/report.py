"""`hewer report`."""

from pathlib import Path
from typing import Annotated

import typer

from hewer.cli.folders import default_folder
from hewer.cli.summaries import print_eval, print_exploration, print_study, print_team
from hewer.cli.terminal import print_rows, print_table, progress_bar
from hewer.core.errors import HewerError


def _leaderboard(runs: list[Path], out: Path | None) -> None:
    from hewer.eval.fingerprints.fingerprint import short_hash
    from hewer.eval.leaderboard.ranking import rank
    from hewer.eval.leaderboard.report import PAGE, headline, tables, write_leaderboard

    # `runs/*` also finds the leaderboards that were made from it.
    runs = [run for run in runs if not (run / PAGE).exists()] or runs
    out = out or default_folder("leaderboard", short_hash(sorted(str(run.resolve()) for run in runs))[:8])
    ranking = rank(runs)
    write_leaderboard(ranking, out)
    print(headline(ranking))
    head, *rows = tables(ranking)["Ranking"]
    shown = [head.index(column) for column in ("", "agent", "score", "interval", "lead", "assists")]
    print_table([head[n] for n in shown], [[row[n] for n in shown] for row in rows])
    print(f"\nwrote {out / PAGE} with Markdown and CSV beside it")


def report(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Folders of finished runs, from any release.")],
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The folder for the leaderboard.")] = None,
    videos: Annotated[int, typer.Option(metavar="N", min=0, help="Film so many episodes, failures first.")] = 0,
) -> None:
    """Print a finished run's results and write its report again; or compare several in a leaderboard."""
    if out or len(runs) > 1:
        if videos:
            raise HewerError("a leaderboard has no videos; give --videos to one run, without --out")
        _leaderboard(runs, out)
        return
    run = runs[0]
    from hewer.eval.reports.rebuild import rebuild_report

    with progress_bar() as progress:
        kind, results = rebuild_report(run, progress, videos)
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

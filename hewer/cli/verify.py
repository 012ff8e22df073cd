"""`hewer verify`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from hewer.cli.terminal import progress_bar

_LISTED = 20
_EXIT_CODES = {"edited": 1, "cannot verify": 3}


def _verify(run: Path) -> Counter[str]:
    from hewer.eval.verification import verify_run

    with progress_bar() as progress:
        checks = verify_run(run, progress)
    for standing in _EXIT_CODES:
        faults = [check for check in checks if check.standing == standing]
        for check in faults[:_LISTED]:
            print("".join(filter(str.isprintable, str(check))))
        if len(faults) > _LISTED:
            print(f"and {len(faults) - _LISTED:,} more")
    return Counter(check.standing for check in checks)


def verify(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Folders of evaluations, suites or studies.")],
) -> None:
    """Check a run's results by playing its actions again. Exits with 1 if one was edited, 3 if one cannot be told."""
    found: set[str] = set()
    for run in runs:
        counts = _verify(run)
        found |= counts.keys()
        tally = "; ".join(f"{standing}: {count:,}" for standing, count in counts.most_common())
        print(f"{run}: {tally}" if len(runs) > 1 else tally)
    if found == {"verified"}:
        print("The actions earn these results. That does not show who chose them, with what help, or at what cost.")
    raise typer.Exit(next((code for standing, code in _EXIT_CODES.items() if standing in found), 0))

"""`hewer verify`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from hewer.cli.terminal import progress_bar

_LISTED = 20
_EXIT_CODES = {"edited": 1, "cannot verify": 3}


def verify(run: Annotated[Path, typer.Argument(help="The folder of an evaluation, a suite or a study.")]) -> None:
    """Check a run's results by playing its actions again. Exits with 1 if one was edited, 3 if one cannot be told."""
    from hewer.eval.verification import verify_run

    with progress_bar() as progress:
        checks = verify_run(run, progress)
    counts = Counter(check.standing for check in checks)
    for standing in _EXIT_CODES:
        faults = [check for check in checks if check.standing == standing]
        for check in faults[:_LISTED]:
            print("".join(filter(str.isprintable, str(check))))
        if len(faults) > _LISTED:
            print(f"and {len(faults) - _LISTED:,} more")
    print("; ".join(f"{standing}: {count:,}" for standing, count in counts.most_common()))
    raise typer.Exit(next((code for standing, code in _EXIT_CODES.items() if standing in counts), 0))

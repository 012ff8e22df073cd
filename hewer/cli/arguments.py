"""The arguments and flags that commands share."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from hewer.config.presets import presets_in
from hewer.core.errors import HewerError

_PRESETS = ", ".join(presets_in())

Source = Annotated[str, typer.Argument(metavar="CONFIG", help=f"A YAML file, or a preset: {_PRESETS}.")]
Sets = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a key, as in env.obs=visible.")
]
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="The folder to write to; by default one under runs/.")]
Seeds = Annotated[str | None, typer.Option(metavar="A:B", help="Seeds from A up to but not including B.")]
Seed = Annotated[int | None, typer.Option(metavar="N", help="One seed.")]
Families = Annotated[str | None, typer.Option(metavar="A,B", help="Only these families of the suite.")]
Levels = Annotated[str | None, typer.Option(metavar="1,2", help="Only these levels of the suite.")]
Workers = Annotated[int | None, typer.Option(metavar="N", help="How many episodes to play at once.")]
Ray = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run the workers on Ray: local, auto or HOST:PORT.")]
Rerun = Annotated[bool, typer.Option("--rerun", help="Play out-of-date episodes again even where that spends money.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Estimate the calls, tokens and cost, and play nothing.")]
Size = Annotated[str | None, typer.Option(metavar="WIDTHxHEIGHT", help="The frame's size, such as 640x360.")]
Goal = Annotated[str | None, typer.Option(metavar="TEXT", help="A goal in plain words, for a language model.")]
JsonOut = Annotated[Path | None, typer.Option(metavar="DIR", help="Also write the results here, as JSON.")]
Debug = Annotated[
    bool, typer.Option("--debug", help="Play afresh in this process, with no watchdog, and let exceptions through.")
]


def overrides(sets: list[str] | None, **options: Any) -> list[str]:
    """`--set`s, followed by the options that were given, which are short for more of them."""
    return [*(sets or []), *(f"{key}={value}" for key, value in options.items() if value is not None)]


def height_and_width(size: str) -> list[int]:
    match = re.fullmatch(r"(\d{1,9})[x,](\d{1,9})", size.lower().replace(" ", ""))
    if not match:
        raise HewerError(f"--size is WIDTHxHEIGHT, such as 640x360, not {size!r:.40}")
    return [int(match[2]), int(match[1])]

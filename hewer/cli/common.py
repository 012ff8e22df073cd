"""The arguments and output that commands share."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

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
Workers = Annotated[int | None, typer.Option(metavar="N", help="Processes to run episodes in.")]
Ray = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run the workers on Ray: local, auto or HOST:PORT.")]
Rerun = Annotated[bool, typer.Option("--rerun", help="Play out-of-date episodes again even where that spends money.")]
Size = Annotated[str | None, typer.Option(metavar="WIDTHxHEIGHT", help="The frame's size, such as 640x360.")]


def overrides(sets: list[str] | None, **options: Any) -> list[str]:
    """`--set`s, followed by the options that were given, which are short for more of them."""
    return [*(sets or []), *(f"{key}={value}" for key, value in options.items() if value is not None)]


def height_and_width(size: str) -> list[int]:
    match = re.fullmatch(r"(\d{1,9})[x,](\d{1,9})", size.lower().replace(" ", ""))
    if not match:
        raise HewerError(f"--size is WIDTHxHEIGHT, such as 640x360, not {size!r:.40}")
    return [int(match[2]), int(match[1])]


def default_folder(name: str, tag: str | None = None) -> Path:
    return Path("runs", re.sub(r"[^\w-]+", "-", name) + "-" + (tag or f"{datetime.now():%Y%m%d-%H%M%S}"))


@contextmanager
def resumable(out: Path) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        print(f"hewer: stopped; run the command again with --out {out} to go on", file=sys.stderr)
        raise typer.Exit(130) from None


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Yields a function of a stage's name, its steps done and its steps in all. A log gets a line every tenth."""
    console = Console(stderr=True)
    parts = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*parts, console=console, transient=True, disable=not console.is_terminal) as bar:
        task, shown = bar.add_task("", visible=False), ("", 0)

        def update(stage: str, done: int, total: int) -> None:
            nonlocal shown
            if stage != shown[0]:
                bar.reset(task, description=stage, total=total, completed=done, visible=True)
            bar.update(task, completed=done)
            before, shown = shown, (stage, (1 if stage.startswith("video") else 10) * done // max(total, 1))
            if bar.disable and shown != before:
                console.print(f"{stage}: {done}/{total}", markup=False, highlight=False)

        yield update


def print_rows(rows: dict[str, Any]) -> None:
    width = max(map(len, rows))
    for key, value in rows.items():
        print(f"{key:{width}}  {value}")


def print_table(head: list[str], rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(head, *rows, strict=True)]
    print("", *("  ".join(map(str.ljust, row, widths)).rstrip() for row in (head, *rows)), sep="\n")

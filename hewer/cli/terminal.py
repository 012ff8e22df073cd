"""Progress bars and tables."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn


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

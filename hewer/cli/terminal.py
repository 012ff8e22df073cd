"""Progress bars and tables."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

_LOG_SECONDS = 30
"""How often a log gets a line while only the spending moves."""


class ProgressBar:
    """Call it with a stage's name, its steps done and its steps in all. A log gets a line every tenth."""

    def __init__(self, bar: Progress) -> None:
        self._bar = bar
        self._task = bar.add_task("", visible=False, spending="")
        self._shown = "", 0
        self._count = ""
        self._spending = ""
        self._logged_at = time.monotonic()

    def __call__(self, stage: str, done: int, total: int) -> None:
        if stage != self._shown[0]:
            self._spending = ""
            self._bar.reset(self._task, description=stage, total=total, completed=done, visible=True, spending="")
        self._bar.update(self._task, completed=done)
        self._count = f"{stage}: {done}/{total}"
        shown = stage, (1 if stage.startswith("video") else 10) * done // max(total, 1)
        if shown != self._shown:
            self._log()
        self._shown = shown

    def show_spending(self, spent: Mapping[str, float]) -> None:
        """Show a run's `calls`, `tokens` and `cost` beside its progress, once it has called a model."""
        if not spent.get("calls"):
            return
        before = self._spending
        self._spending = f"{spent['calls']:,.0f} calls, {spent.get('tokens', 0):,.0f} tokens"
        if spent.get("cost"):
            self._spending += f", cost {spent['cost']:,.4f}"
        self._bar.update(self._task, spending=self._spending)
        if self._spending != before and time.monotonic() - self._logged_at > _LOG_SECONDS:
            self._log()

    def _log(self) -> None:
        self._logged_at = time.monotonic()
        if self._bar.disable:
            line = ", ".join(filter(None, (self._count, self._spending)))
            self._bar.console.print(line, markup=False, highlight=False)


@contextmanager
def progress_bar() -> Iterator[ProgressBar]:
    console = Console(stderr=True)
    stage, spending = (TextColumn(text, markup=False) for text in ("{task.description}", "{task.fields[spending]}"))
    parts = stage, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), spending
    with Progress(*parts, console=console, transient=True, disable=not console.is_terminal) as bar:
        yield ProgressBar(bar)


def print_rows(rows: dict[str, Any]) -> None:
    width = max(map(len, rows))
    for key, value in rows.items():
        print(f"{key:{width}}  {value}")


def print_table(head: list[str], rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(head, *rows, strict=True)]
    print("", *("  ".join(map(str.ljust, row, widths)).rstrip() for row in (head, *rows)), sep="\n")

"""The flags that serve Mission Control beside a run."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from hewer.eval.reports.watcher import Watcher

Watch = Annotated[bool, typer.Option("--watch", help="Play in real time, and serve Mission Control.")]
Host = Annotated[str | None, typer.Option(help="Its address: 127.0.0.1. Any other needs a secret in HEWER_TOKEN.")]
Port = Annotated[int | None, typer.Option(help="Its port: 8420.")]
Speak = Annotated[bool, typer.Option("--speak", help="Speak the thoughts, on its pages.")]


@contextmanager
def watched(watch: bool, **flags: Any) -> Iterator["Watcher | None"]:
    """Any of Mission Control's flags is as good as `--watch`."""
    given = {name: value for name, value in flags.items() if value is not None and value is not False}
    if not (watch or given):
        yield None
        return
    from hewer.ui.dashboard import mission_control

    with mission_control(token=os.environ.get("HEWER_TOKEN", "").strip(), **given) as (control, address):
        print(f"Mission Control is at {address}", file=sys.stderr, flush=True)
        yield control

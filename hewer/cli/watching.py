"""The flags of Mission Control, and `hewer team`."""

import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hewer.cli.common import Out, Seed, Sets, default_folder, overrides, progress_bar, resumable
from hewer.cli.results import print_team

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


def team(
    config: Annotated[str, typer.Argument(metavar="CONFIG", help="A YAML file, or a preset: rules, llm.")] = "rules",
    sets: Sets = None,
    out: Out = None,
    seed: Seed = None,
    watch: Watch = False,
    host: Host = None,
    port: Port = None,
    speak: Speak = False,
    twitch: Annotated[str | None, typer.Option(metavar="CHANNEL", help="Read this channel's chat.")] = None,
    twitch_server: Annotated[str | None, typer.Option(metavar="URL", help="Another IRC server than Twitch's.")] = None,
) -> None:
    """Run five bots in one world; repeat it to resume."""
    from hewer.eval.team import load_team, run_team

    settings = load_team(config, overrides(sets, seed=seed))
    asked = hashlib.sha256(settings.model_dump_json(exclude={"ticks", "clock"}).encode()).hexdigest()[:8]
    out = out or default_folder(f"team-{settings.name}", asked)
    flags = {"host": host, "port": port, "speak": speak, "twitch": twitch, "twitch_server": twitch_server}
    with resumable(out), watched(watch, **flags) as watcher, progress_bar() as progress:
        summary = run_team(settings, out, progress, watcher)
    print_team(summary, out)

"""`hewer team`."""

import hashlib
from typing import Annotated

import typer

from hewer.cli.arguments import (
    Out,
    Seed,
    Sets,
    overrides,
)
from hewer.cli.folders import default_folder, resumable
from hewer.cli.mission_control import Host, Port, Speak, Watch, watched
from hewer.cli.summaries import print_team
from hewer.cli.terminal import progress_bar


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

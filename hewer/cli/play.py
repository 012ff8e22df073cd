"""`hewer play`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from hewer.cli.arguments import Seed, Sets, Size, Source, height_and_width, overrides


def play(
    config: Source = "sandbox",
    sets: Sets = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Save a replay in this folder.")] = None,
    seed: Seed = None,
    size: Size = None,
    ticks: Annotated[int | None, typer.Option(metavar="N", min=1, help="Close the window after N ticks.")] = None,
) -> None:
    """Play with keyboard and mouse in a window."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

    from hewer.core.observation import frame_size
    from hewer.eval.loading import load_config
    from hewer.ui import play as window
    from hewer.wrappers import Record

    resolved = load_config(config, overrides(sets, seed=seed))
    # A person needs the HUD only, and in the sandbox no clock.
    changes = {"max_ticks": None} if resolved.env.id == "hewer/Sandbox-v0" else {}
    env = resolved.env.make(obs="state", **changes)
    with Record(env, out) if out else env as played:
        info = window.play(played, resolved.seed_range[0], frame_size(height_and_width(size or "480x270")), ticks)
    print(info.get("stop_reason", "stopped") + (f"; the replay is in {out}" if out else ""))

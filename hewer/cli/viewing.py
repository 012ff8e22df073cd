"""`hewer replay` and `hewer play`."""

import os
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from hewer.cli.common import Seed, Sets, Size, Source, height_and_width, overrides, progress_bar
from hewer.core.errors import HewerError


def _replay_files(path: Path, seed: int | None) -> list[Path]:
    if not path.exists():
        raise HewerError(f"there is no replay or run folder {str(path)!r}; `hewer run` makes one")
    pattern = "*.replay" if seed is None else f"seed-{seed}.replay"
    found = sorted([*path.glob(pattern), *path.glob(f"replays/{pattern}")]) if path.is_dir() else [path]
    if not found:
        raise HewerError(f"{path} holds no {pattern}; `hewer eval` keeps replays only with --set replays=true")
    return found


def replay(
    path: Annotated[Path, typer.Argument(help="A .replay file, or a run folder.")],
    sets: Annotated[list[str] | None, typer.Option("--set", metavar="video.KEY=VALUE", help="A video setting.")] = None,
    out: Annotated[Path | None, typer.Option(help="An .mp4 or .gif file, or a folder.")] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Only this episode of a run folder.")] = None,
    size: Size = None,
    speed: Annotated[int | None, typer.Option(metavar="N", help="Times real time; by default, to last 30 s.")] = None,
    gif: Annotated[bool, typer.Option("--gif", help="Write GIFs into the folder, not MP4s.")] = False,
) -> None:
    """Turn replays into videos, with the running option captioned."""
    from hewer.envs.replay import Replay
    from hewer.eval.config import Section, Video
    from hewer.eval.loading import apply_sets
    from hewer.eval.video import write_video

    class Settings(Section):
        video: Video = Video()

    given = {"video.size": size and height_and_width(size), "video.speed": speed}
    settings = Settings.parse(apply_sets({}, overrides(sets, **given))).video
    sources, one_file = _replay_files(path, seed), out is not None and out.suffix != "" and not out.is_dir()
    if one_file and len(sources) > 1:
        raise HewerError(f"{path} holds {len(sources)} replays; choose one with --seed, or give a folder as --out")
    for source in sources:
        folder = out or (source.parent.with_name("videos") if source.parent.name == "replays" else source.parent)
        target = folder if one_file else folder / f"{source.stem}.{'gif' if gif else 'mp4'}"
        with progress_bar() as progress:
            warning = write_video(Replay.load(source), target, settings, partial(progress, f"video of {source.name}"))
        if warning:
            print(f"hewer: {warning}", file=sys.stderr)
        print("wrote", target)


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
    import gymnasium as gym

    from hewer.core.observation import frame_size
    from hewer.eval.loading import load_config
    from hewer.ui import play as window
    from hewer.wrappers import Record

    resolved = load_config(config, overrides(sets, seed=seed))
    # A person needs the HUD only, and in the sandbox no clock.
    arguments = resolved.env.arguments()
    arguments["obs"] = "state"
    if resolved.env.id == "hewer/Sandbox-v0":
        arguments["max_ticks"] = None
    env = gym.make(resolved.env.id, **arguments)
    with Record(env, out) if out else env as played:
        info = window.play(played, resolved.seed_range[0], frame_size(height_and_width(size or "480x270")), ticks)
    print(info.get("stop_reason", "stopped") + (f"; the replay is in {out}" if out else ""))

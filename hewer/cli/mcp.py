"""`hewer mcp`."""

import itertools
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import Annotated, TextIO

import typer

from hewer.cli.arguments import Out, Rerun, Seed, Seeds, Sets, overrides
from hewer.cli.folders import default_folder
from hewer.core.errors import HewerError

_CONFIG = "A YAML file, a preset, or a task of the suite such as build/3. Its planner is not used."
_IMAGES = "Send each frame. By default, if env.obs is pixels or both."


@contextmanager
def _stdout_kept_for_protocol() -> Iterator[TextIO]:
    """Yields the real stdout. All else that is written there goes to stderr, also by C code and at the exit."""
    sys.stdout.flush()
    wire = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield os.fdopen(wire, "w", encoding="utf-8", newline="\n", closefd=False)
    except HewerError:
        os.dup2(wire, 1)  # for a program that calls `main` and goes on
        raise


def _new_folder(name: str) -> Path:
    """Clients may start several servers in the same second."""
    wanted = default_folder(f"{name}-mcp").absolute()
    for path in itertools.chain([wanted], (wanted.with_name(f"{wanted.name}-{n}") for n in itertools.count(2))):
        try:
            with suppress(FileExistsError):
                path.mkdir(parents=True)
                break
        except OSError as error:
            raise HewerError(f"cannot write to {path.parent} ({error.strerror}); give --out a full path") from None
    return path


def mcp(
    config: Annotated[str, typer.Argument(metavar="CONFIG", help=_CONFIG)] = "harvest",
    sets: Sets = None,
    out: Out = None,
    seed: Seed = None,
    seeds: Seeds = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="The client's model, for the results.")] = None,
    images: Annotated[bool | None, typer.Option("--images/--no-images", help=_IMAGES)] = None,
    max_calls: Annotated[int | None, typer.Option(metavar="N", help="The most calls in the episode (300).")] = None,
    rerun: Rerun = False,
) -> None:
    """Serve one episode to an MCP client over stdio; of several, the first that --out lacks."""
    with _stdout_kept_for_protocol() as wire:
        from hewer.agent.text_env import MAX_CALLS
        from hewer.envs.suite.catalogue import family_and_level, looks_like_task_name
        from hewer.eval.loading import load_config
        from hewer.eval.outside import check_room
        from hewer.integrations.mcp_server import Session, serve
        from hewer.integrations.tool_calls import shows_images

        changes = overrides(sets, seed=seed, seeds=seeds)
        if looks_like_task_name(config) and not Path(config).exists():
            family, level = family_and_level(config)
            resolved = load_config("harvest", [f"name={family}-{level}", f"env={{task: {family}/{level}}}", *changes])
        else:
            resolved = load_config(config, changes)
        if out is None and len(resolved.instances) > 1:
            raise HewerError(
                f"this config has {len(resolved.instances):,} episodes, and a server plays one; give --seed and one "
                "task, or give --out so that each start plays the next"
            )
        if out and not rerun:
            check_room(resolved, out)
        session = Session(
            resolved,
            lambda: out or _new_folder(resolved.name),
            model,
            shows_images(resolved, images),
            MAX_CALLS if max_calls is None else max_calls,
            rerun,
        )
        serve(session, wire)

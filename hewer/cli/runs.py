"""`hewer run`, `eval` and `record`. Like every command, they import the library when called, to keep help quick."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hewer.cli import viewing
from hewer.cli.common import (
    Out,
    Ray,
    Rerun,
    Seed,
    Seeds,
    Sets,
    Source,
    Workers,
    default_folder,
    overrides,
    progress_bar,
    resumable,
)
from hewer.cli.results import print_eval
from hewer.cli.watching import Host, Port, Speak, Watch, watched
from hewer.core.errors import HewerError

if TYPE_CHECKING:
    from hewer.eval.config import Config
    from hewer.eval.reports.watcher import Watcher

Goal = Annotated[str | None, typer.Option(metavar="TEXT", help="A goal in plain words, for a language model.")]


def _carry_out(config: "Config", out: Path, rerun: bool, watcher: "Watcher | None" = None) -> None:
    from hewer.eval.evaluate import evaluate

    with resumable(out), progress_bar() as progress:
        summary = evaluate(config, out, progress, watcher, rerun=rerun)
    print_eval(summary, out)


def run(
    config: Source = "",
    sets: Sets = None,
    out: Out = None,
    seed: Seed = None,
    seeds: Seeds = None,
    workers: Workers = None,
    goal: Goal = None,
    watch: Watch = False,
    host: Host = None,
    port: Port = None,
    speak: Speak = False,
    rerun: Rerun = False,
) -> None:
    """Run an agent through an episode, and write its video and results."""
    from hewer.eval.loading import load_config

    changes = overrides(sets, seed=seed, seeds=seeds, workers=workers)
    resolved = load_config(config or ("harvest" if goal is None else "goal"), changes, goal, replays=True, videos=3)
    with watched(watch, host=host, port=port, speak=speak) as watcher:
        _carry_out(resolved, out or default_folder(resolved.name), rerun, watcher)


def evaluate(
    config: Source,
    sets: Sets = None,
    out: Out = None,
    seeds: Seeds = None,
    workers: Workers = None,
    goal: Goal = None,
    ray: Ray = None,
    rerun: Rerun = False,
) -> None:
    """Measure an agent over many seeds (0:100); repeat it to resume."""
    from hewer.eval.loading import load_config

    resolved = load_config(config, overrides(sets, seeds=seeds, workers=workers, ray=ray), goal, seeds="0:100")
    _carry_out(resolved, out or _own_folder(resolved), rerun)


def record(
    config: Source = "demos",
    sets: Sets = None,
    out: Out = None,
    seeds: Seeds = None,
    workers: Workers = None,
    human: Annotated[bool, typer.Option("--human", help="Play the first seed yourself, in a window.")] = False,
    ray: Ray = None,
    rerun: Rerun = False,
) -> None:
    """Record demonstrations as a dataset (seeds 1000000:1000050); repeat it to resume."""
    from hewer.envs.backends.base import backend_name
    from hewer.eval.loading import load_config

    changes = overrides(sets, seeds=seeds, workers=workers, ray=ray, replays=True)
    resolved = load_config(config, changes, seeds="1000000:1000050")
    if human:
        viewing.play(config, sets, out or Path("runs", "played"), resolved.seed_range[0])
        return
    if backend_name(getattr(resolved.env, "backend", "sim")) != "sim":
        raise HewerError("demonstrations are kept as replays, which only the simulator can play again")
    if resolved.env.obs in ("state", "both"):
        print(
            "hewer: this teacher sees through terrain, so it is hard to imitate; try env.obs=visible", file=sys.stderr
        )
    _carry_out(resolved, out or _own_folder(resolved), rerun)


def _own_folder(config: "Config") -> Path:
    """The same command finds the same folder, and any other gets its own."""
    from hewer.eval.fingerprints.fingerprint import canonical, short_hash

    deciding = config.model_dump(mode="json", include={"name", "env", "delay", "noise", "clock", "seeds"})
    deciding["agent"] = {key: canonical(spec) for key, spec in config.agent}
    return default_folder(config.name, short_hash(deciding)[:8])

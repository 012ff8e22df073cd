"""`hewer run`."""

from hewer.cli.arguments import Debug, Goal, Out, Rerun, Seed, Seeds, Sets, Source, Workers, overrides
from hewer.cli.eval import play_and_print
from hewer.cli.folders import default_folder
from hewer.cli.mission_control import Host, Port, Speak, Watch, watched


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
    debug: Debug = False,
) -> None:
    """Run an agent through an episode, and write its video and results."""
    from hewer.eval.loading import load_config

    changes = overrides(sets, seed=seed, seeds=seeds, workers=workers, debug=debug or None)
    resolved = load_config(config or ("harvest" if goal is None else "goal"), changes, goal, replays=True, videos=3)
    with watched(watch, host=host, port=port, speak=speak) as watcher:
        play_and_print(resolved, out or default_folder(resolved.name), rerun, watcher)

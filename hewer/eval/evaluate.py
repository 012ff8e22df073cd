"""Runs a config over its seeds into a run folder."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from hewer.envs.replay import Replay
from hewer.eval.config import Config
from hewer.eval.folder import RunFolder
from hewer.eval.report import write_report
from hewer.eval.runner import Trial
from hewer.eval.summary import Summary
from hewer.eval.video import write_video
from hewer.eval.watching import Watcher
from hewer.eval.workers import run_jobs


def evaluate(
    config: Config,
    out: Path,
    progress: Callable[[str, int, int], None] = lambda *_: None,
    watcher: Watcher | None = None,
) -> Summary:
    """Run the episodes that `out` does not hold yet. `progress` hears a stage's name, its steps done and in all.

    With a `watcher` they are played in this process, one at a time and in real time.
    """
    trial = Trial(config)
    labels = trial.describe()
    folder, seeds = RunFolder(out), config.seed_range
    filmed = seeds[: config.videos]
    with folder.opened(config) as done:
        kept, every = (folder.replay_file, config.replays) if labels["backend"] == "sim" else (folder.video_file, False)
        jobs = [(seed, kept(seed) if every or seed in filmed else None) for seed in seeds if seed not in done]
        progress("episodes", len(done), len(seeds))
        results = (trial.run(*job, watcher=watcher) for job in jobs) if watcher else run_jobs(config, jobs)
        for finished, result in enumerate(results, len(done) + 1):
            folder.add(result, labels)
            progress("episodes", finished, len(seeds))
        for seed in filmed:
            if folder.replay_file(seed).exists() and not folder.video_file(seed).exists():
                replay = Replay.load(folder.replay_file(seed))
                write_video(replay, folder.video_file(seed), config.video, partial(progress, f"video of seed {seed}"))
        episodes, decisions = folder.tidy()
        write_report(folder, episodes, decisions)
    return Summary(episodes)

"""Runs a config over its seeds into a run folder."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path

from hewer.core.errors import HewerError
from hewer.envs.replay import Replay
from hewer.eval.config import Config
from hewer.eval.episode_folder import EpisodeFolder, PreparedCondition
from hewer.eval.episodes import Allowances, Progress, prepare_condition, record_episodes, tell_stderr
from hewer.eval.fingerprints.fingerprint import changes_since
from hewer.eval.instances import Instance
from hewer.eval.reports.html import write_report
from hewer.eval.reports.summary import Summary
from hewer.eval.reports.video import write_video
from hewer.eval.reports.watcher import Watcher
from hewer.eval.runner import EpisodeRunner
from hewer.eval.workers.local import EpisodeJob
from hewer.eval.workers.pool import run_here, run_jobs
from hewer.runtime.extras import installed
from hewer.storage.jsonl import iter_rows, write_rows


def evaluate(
    config: Config,
    out: str | Path,
    progress: Progress = lambda *_: None,
    watcher: Watcher | None = None,
    *,
    rerun: bool = False,
    tell: Callable[[str], None] = tell_stderr,
) -> Summary:
    """Play the episodes that a folder lacks, and write its report.

    Episodes that another version of the agent or the task played are set aside, and played again.

    Args:
        config: The env, the agent and the seeds.
        out: The run's folder.
        progress: Hears a stage's name, its steps done and its steps in all.
        watcher: With one, episodes are played in this process, one at a time and in real time.
        rerun: Whether episodes may be played again even where that spends money.
        tell: Hears what is played again, and why.

    Returns:
        What all the folder's episodes add up to.

    Raises:
        HewerError: If the config cannot be run, or the folder holds something else.
        SetupError: If a fault of the setup stops the run. Calling again goes on with it.
    """
    runner = EpisodeRunner(config)
    conditions = {config.name: prepare_condition(runner)}
    instances = config.instances
    filmed = list(islice(instances, config.videos if installed("video") else 0))
    with EpisodeFolder(out).held() as folder:
        _check_same_run(folder, conditions[config.name])
        done = folder.take_up(conditions, rerun, tell)
        folder.begin(config.model_dump(mode="json"))
        if len(done) < len(instances):
            folder.score_file.unlink(missing_ok=True)  # it is the score of a smaller run
        simulated = runner.base.backend == "sim"
        parts = conditions[config.name].fingerprint.parts
        todo = (
            EpisodeJob(config, instance, parts, keep_more=config.replays if simulated else instance in filmed)
            for instance in instances
            if (config.name, instance) not in done
        )
        here = watcher is not None or config.debug
        allowances = Allowances(config.budget, folder, 1 if here else min(config.workers, len(instances) - len(done)))
        if here:
            answers = run_here(todo, allowances.grant, watcher)
        else:
            answers = run_jobs(todo, config.workers, config.ray, allowances.grant)
        progress("episodes", len(done), len(instances))
        for finished, _ in enumerate(record_episodes(folder, conditions, answers, allowances), len(done) + 1):
            progress("episodes", finished, len(instances))
        folder.tidy()
        for _, instance in sorted(done) if config.replays else ():
            _add_snapshots(folder.replay_file(instance))
        for instance in filmed:
            if folder.replay_file(instance).exists() and not folder.video_file(instance).exists():
                replay = Replay.load(folder.replay_file(instance))
                write_video(
                    replay, folder.video_file(instance), config.video, partial(progress, f"video of {instance}")
                )
        return write_report(folder)


def _add_snapshots(path: Path) -> None:
    if path.exists() and not (replay := Replay.load(path)).snapshots:
        replay.with_snapshots().save(path)


def _check_same_run(folder: EpisodeFolder, condition: PreparedCondition) -> None:
    """Refuse a folder whose episodes are of another run altogether. One that has only been renamed is taken over."""
    config = condition.config
    advice = "give another --out"
    renamed = None
    instances = config.instances
    for row in iter_rows(folder.episodes_file):
        if row["seed"] not in config.seed_range:
            raise HewerError(f"{folder.path} holds seed {row['seed']}, which is not in {config.seeds}; {advice}")
        if row["task"] != config.env.label:
            raise HewerError(f"{folder.path} holds a run with a different config, of {row['task']}; {advice}")
        if Instance.of(row) not in instances:
            raise HewerError(f"{folder.path} holds {Instance.of(row)}, which this run would leave out; {advice}")
        if row["condition"] != config.name:
            renamed = row["condition"]
    if renamed is None:
        return
    stored = folder.manifest.fingerprints.get(renamed)
    if stored is None or changes_since(stored, condition.fingerprint):
        raise HewerError(f"{folder.path} holds a run with a different config, named {renamed!r}; {advice}")
    folder.manifest.fingerprints[config.name] = stored
    folder.save()
    for log in (folder.decisions_file, folder.episodes_file):
        write_rows(log, (row | {"condition": config.name} for row in iter_rows(log)))

"""Runs a config over its seeds into a run folder."""

from collections.abc import Callable
from itertools import islice
from pathlib import Path

from hewer.core.errors import HewerError
from hewer.envs.replay import Replay
from hewer.eval.config import Config
from hewer.eval.episode_folder import EpisodeFolder, PreparedCondition
from hewer.eval.episodes import Meter, Progress, play_episodes, prepare_condition, tell_stderr
from hewer.eval.estimate import Estimate, estimate_episodes
from hewer.eval.fingerprints.fingerprint import changes_since
from hewer.eval.instances import Instance
from hewer.eval.reports.filming import film_run
from hewer.eval.reports.html import write_report
from hewer.eval.reports.summary import Summary
from hewer.eval.reports.watcher import Watcher
from hewer.eval.runner import EpisodeRunner
from hewer.eval.workers.local import EpisodeJob
from hewer.eval.workers.sharing import may_share
from hewer.llm.budget import previewing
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
    meter: Meter = lambda _: None,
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
        meter: Hears the `calls`, `tokens` and `cost` so far, twice a second.

    Returns:
        What all the folder's episodes add up to.

    Raises:
        HewerError: If the config cannot be run, or the folder holds something else.
        SetupError: If a fault of the setup stops the run. Calling again goes on with it.
    """
    runner = EpisodeRunner(config)
    conditions = {config.name: prepare_condition(runner)}
    instances = config.instances
    first_few = list(islice(instances, config.videos if installed("video") else 0))
    with EpisodeFolder(out).held() as folder:
        if renamed := _check_same_run(folder, conditions[config.name]):
            _take_over(folder, renamed, config.name)
        done = folder.take_up(conditions, rerun, tell)
        folder.begin(config.model_dump(mode="json"))
        if len(done) < len(instances):
            folder.score_file.unlink(missing_ok=True)  # it is the score of a smaller run
        simulated = runner.base.backend == "sim"
        parts = conditions[config.name].fingerprint.parts
        shared = watcher is None and may_share(config, runner, parts["code"], tell)
        todo = (
            EpisodeJob(config, instance, parts, config.replays if simulated else instance in first_few, shared=shared)
            for instance in instances
            if (config.name, instance) not in done
        )
        play_episodes(config, folder, conditions, todo, len(done), progress, meter, watcher)
        if watcher:
            if len(done) == len(instances):
                tell(f"{folder.path} has all its episodes, so there is nothing to watch; for more, give another --out")
            watcher.end_run("finished", f"The report will be {folder.report_file}.")
        folder.tidy()
        for _, instance in sorted(done) if config.replays else ():
            _add_snapshots(folder.replay_file(instance))
        warnings = film_run(folder, len(first_few), config.video, progress)
        return write_report(folder, warnings)


@previewing()
def estimate(config: Config, out: str | Path) -> Estimate:
    """What `evaluate` would spend on models. This calls none, and writes nothing.

    Raises:
        HewerError: If the config cannot be run, or the folder holds something else.
    """
    condition = prepare_condition(EpisodeRunner(config))
    folder = EpisodeFolder(out)
    folder.manifest = folder.read_own_manifest()
    return estimate_episodes(config, folder, {_check_same_run(folder, condition) or config.name: condition})


def _add_snapshots(path: Path) -> None:
    if path.exists() and not (replay := Replay.load(path)).snapshots:
        replay.with_snapshots().save(path)


def _check_same_run(folder: EpisodeFolder, condition: PreparedCondition) -> str | None:
    """Refuse a folder whose episodes are of another run altogether. Returns its name, if only that has changed."""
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
        return None
    stored = folder.manifest.fingerprints.get(renamed)
    if stored is None or changes_since(stored, condition.fingerprint):
        raise HewerError(f"{folder.path} holds a run with a different config, named {renamed!r}; {advice}")
    return renamed


def _take_over(folder: EpisodeFolder, old_name: str, name: str) -> None:
    folder.manifest.fingerprints[name] = folder.manifest.fingerprints[old_name]
    folder.save()
    for log in (folder.decisions_file, folder.episodes_file):
        write_rows(log, (row | {"condition": name} for row in iter_rows(log)))

"""Freezes a study, runs the episodes that its folder lacks, and reports."""

import hashlib
import random
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from hewer.core.errors import HewerError
from hewer.core.provenance import Provenance
from hewer.eval.attribution.report import write_attribution
from hewer.eval.episode_folder import EpisodeFolder, Key, PreparedCondition, key_of
from hewer.eval.episodes import Meter, Progress, play_episodes, prepare_condition, tell_stderr
from hewer.eval.estimate import Estimate, estimate_episodes
from hewer.eval.instances import Instance
from hewer.eval.runner import EpisodeRunner
from hewer.eval.study import protocol as protocols
from hewer.eval.study.config import Study
from hewer.eval.study.findings import Findings, mismatch_lines
from hewer.eval.study.interfaces import interface_of, unmatched
from hewer.eval.study.report import write_reports
from hewer.eval.study.reuse import EarlierRun
from hewer.eval.workers.local import EpisodeJob
from hewer.eval.workers.sharing import may_share
from hewer.llm.budget import previewing
from hewer.storage.jsonl import iter_rows


class _Prepared:
    """Every condition, built once here so that one which cannot run is refused before any other has."""

    def __init__(self, study: Study, progress: Progress, tell: Callable[[str], None]) -> None:
        self.conditions: dict[str, PreparedCondition] = {}
        self.runners: dict[str, EpisodeRunner] = {}
        """One for each task, to show that its conditions start alike."""
        self.warnings: list[str] = []
        self.shared: set[str] = set()
        """The conditions whose episodes may share a process."""
        for n, (name, arm) in enumerate(study.arms.items()):
            progress("conditions", n, len(study.arms))
            try:
                runner = EpisodeRunner(arm.config)
                runner.base.snapshot()  # which a real game refuses
            except HewerError as error:
                advice = "; to leave it out, list it under cross.exclude" if study.cross else ""
                raise type(error)(f"condition {name!r:.60}: {error}{advice}") from None
            agent = runner.new_agent()
            interface = interface_of(runner, agent)
            self.conditions[name] = prepare_condition(runner, interface=interface)
            modules = self.conditions[name].fingerprint.parts["code"]
            if may_share(study, runner, modules, tell, timed=study.endpoint == "task_seconds"):
                self.shared.add(name)
            self.runners.setdefault(interface["task"], runner)
            trained = Provenance.of_all((agent.planner, agent.controller)).seeds
            if overlap := sum(any(low <= seed < high for low, high in trained) for seed in study.seed_range):
                self.warnings.append(f"{overlap} of the worlds are in the range of seeds that {name} was trained on")


def running_order(study: Study, instance: Instance) -> list[str]:
    """The conditions, shuffled afresh for each world."""
    shuffle = random.Random(f"{study.order_seed} {instance.seed} {instance.task}".strip())
    return shuffle.sample(list(study.arms), len(study.arms))


def _start_of(runner: EpisodeRunner, instance: Instance) -> dict[str, Any]:
    """The keys of a row that say how its episode began."""
    runner.select(instance.task)
    _, info = runner.env.reset(seed=instance.seed)
    return {"start": hashlib.sha256(runner.base.snapshot()).hexdigest()[:12], "time_limit": info["mission"].max_ticks}


def _jobs(study: Study, prepared: _Prepared, done: set[Key], protocol: str) -> Iterator[EpisodeJob]:
    """World by world, so that a study which is stopped early still holds whole pairs."""
    for instance in study.instances:
        starts: dict[str, dict[str, Any]] = {}
        for order, name in enumerate(running_order(study, instance)):
            if (name, instance) in done:
                continue
            condition = prepared.conditions[name]
            task = condition.labels["interface"]["task"]
            if task not in starts:
                starts[task] = _start_of(prepared.runners[task], instance)
            labels = starts[task] | {"order": order, "protocol": protocol}
            parts = condition.fingerprint.parts
            yield EpisodeJob(condition.config, instance, parts, study.replays, labels, name in prepared.shared)


def _mismatches(study: Study, conditions: Mapping[str, PreparedCondition]) -> Iterator[str]:
    for pair in study.pairs:
        baseline, candidate = (conditions[name].labels["interface"] for name in (pair.baseline, pair.candidate))
        yield from mismatch_lines(pair, unmatched(baseline, candidate, pair.varies or ""))


def _check_nothing_dropped(study: Study, folder: EpisodeFolder) -> None:
    instances = study.instances
    for name, instance in map(key_of, iter_rows(folder.episodes_file)):
        if name not in study.arms or instance not in instances:
            raise HewerError(
                f"{folder.path} holds {name!r} on {instance}, which this study lacks; "
                "a result cannot be dropped from a study, so give another --out"
            )


@previewing()
def estimate(study: Study, out: str | Path, reuse: str | Path | None = None) -> Estimate:
    """What `compare` would spend on models, given the same arguments. This calls none, and writes nothing.

    Raises:
        HewerError: If a condition cannot be run, or the folder holds something else.
    """
    conditions = _Prepared(study, lambda *_: None, lambda _: None).conditions
    folder = EpisodeFolder(out, "compare")
    folder.manifest = folder.read_own_manifest()
    _check_nothing_dropped(study, folder)
    reused = EarlierRun(reuse, study, conditions).rows.values() if reuse else ()
    return estimate_episodes(study, folder, conditions, reused)


def compare(
    study: Study,
    out: str | Path,
    progress: Progress = lambda *_: None,
    tell: Callable[[str], None] = tell_stderr,
    freeze_only: bool = False,
    *,
    rerun: bool = False,
    meter: Meter = lambda _: None,
    reuse: str | Path | None = None,
) -> Findings | None:
    """Play the episodes that a study's folder lacks, and write its reports.

    A condition that has changed since its episodes were played is played again, and the old ones are set aside.

    Args:
        study: From `load_study`.
        out: The study's folder.
        progress: Hears a stage's name, its steps done and its steps in all.
        tell: Hears, before the first episode, what is played again and anything that weakens the study.
        freeze_only: Check and freeze the study, and play nothing.
        rerun: Whether episodes may be played again even where that spends money.
        meter: Hears the `calls`, `tokens` and `cost` so far, twice a second.
        reuse: The folder of an evaluation or a run of the suite, by the very agent of one of the conditions. Its
            episodes are copied, and not played again.

    Returns:
        The findings, or None under `freeze_only`.

    Raises:
        HewerError: If a condition cannot be run, or the folder holds something else.
        SetupError: If a fault of the setup stops the study. Calling again goes on with it.
    """
    prepared = _Prepared(study, progress, tell)
    conditions = prepared.conditions
    earlier = EarlierRun(reuse, study, conditions) if reuse else None
    with EpisodeFolder(out, "compare").held() as folder:
        _check_nothing_dropped(study, folder)
        protocol = protocols.Protocol(folder.path / protocols.FILE)
        played = sum(1 for _ in iter_rows(folder.episodes_file))
        if played and not protocol.entries:
            raise HewerError(f"{protocol.path} is missing, so the study cannot be shown to be as it was frozen")
        done = folder.take_up(conditions, rerun, tell)
        folder.manifest.warnings = prepared.warnings
        folder.begin(study.model_dump(mode="json"))
        changes = protocol.declare(protocols.contents(study, folder.manifest.fingerprints), played)
        patch = [f"patch: {change}" for change in changes]
        for line in (*patch, *_mismatches(study, conditions), *(f"warning: {w}" for w in prepared.warnings)):
            tell(line)
        if freeze_only:
            tell(f"frozen as {protocol.hash}")
            return None
        if earlier:
            others = {(name, one) for name in study.arms for one in study.instances} - earlier.rows.keys()
            done |= earlier.copy_into(folder, _jobs(study, prepared, done | others, protocol.hash))
        play_episodes(
            study, folder, conditions, _jobs(study, prepared, done, protocol.hash), len(done), progress, meter
        )
        findings = Findings(study, folder, protocol)
        write_reports(findings, progress)
        write_attribution(findings)
    return findings

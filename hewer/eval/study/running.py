"""Freezes a study, runs the episodes that its folder lacks, and reports."""

import hashlib
import random
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import gymnasium as gym

from hewer.core.errors import HewerError
from hewer.core.provenance import Provenance
from hewer.envs.env import base_of
from hewer.eval.runner import Trial
from hewer.eval.study.design import Study
from hewer.eval.study.findings import Findings, mismatch_lines
from hewer.eval.study.folder import Key, StudyFolder
from hewer.eval.study.interfaces import interface_of, unmatched
from hewer.eval.study.protocol import Protocol, contents
from hewer.eval.study.report import write_reports
from hewer.eval.workers import Assignment, run_assignments

Progress = Callable[[str, int, int], None]


class _Prepared:
    """Every condition, built once here so that one which cannot run is refused before any other has."""

    def __init__(self, study: Study, progress: Progress) -> None:
        self.labels: dict[str, dict[str, Any]] = {}
        self.worlds: dict[str, gym.Env] = {}
        """An env for each task, from which snapshots are taken."""
        self.warnings: list[str] = []
        agents, seeds = {}, study.seed_range
        for n, (name, arm) in enumerate(study.arms.items()):
            progress("conditions", n, len(study.arms))
            try:
                trial = Trial(arm.config)
                trial.base.snapshot()  # which a real game refuses
            except HewerError as error:
                raise type(error)(f"condition {name!r:.60}: {error}") from None
            agent = agents[name] = trial.new_agent()
            interface, limit = interface_of(trial, agent), base_of(trial.env).episode.mission.max_ticks
            self.worlds.setdefault(interface["task"], trial.env)
            trained = Provenance.of_all((agent.planner, agent.controller)).seeds
            overlap = sum(any(low <= seed < high for low, high in trained) for seed in seeds)
            self.labels[name] = trial.describe() | {"interface": interface, "time_limit": limit}
            if overlap:
                self.warnings.append(f"{overlap} of the worlds are in the range of seeds that {name} was trained on")
        self.contents = contents(study, agents)


def running_order(study: Study, seed: int) -> list[str]:
    return random.Random(f"{study.order_seed} {seed}").sample(list(study.arms), len(study.arms))


def _assignments(study: Study, prepared: _Prepared, folder: StudyFolder, done: set[Key]) -> Iterator[Assignment]:
    """World by world, so that a study which is stopped early still holds whole pairs."""
    for seed in study.seed_range:
        snapshots: dict[str, bytes] = {}
        for name in running_order(study, seed):
            if (name, seed) not in done:
                if (task := prepared.labels[name]["interface"]["task"]) not in snapshots:
                    prepared.worlds[task].reset(seed=seed)
                    snapshots[task] = base_of(prepared.worlds[task]).snapshot()
                yield Assignment(study.arms[name].config, seed, folder.replay_file(name, seed), snapshots[task])


def _mismatches(study: Study, labels: Mapping[str, Mapping[str, Any]]) -> Iterator[str]:
    for pair in study.pairs:
        sides = (labels[name]["interface"] for name in (pair.baseline, pair.candidate))
        yield from mismatch_lines(pair, unmatched(*sides, pair.varies or ""))  # type: ignore[call-arg]


def compare(
    study: Study,
    out: Path,
    progress: Progress = lambda *_: None,
    tell: Callable[[str], None] = lambda _: None,
    freeze_only: bool = False,
) -> Findings | None:
    """`tell` hears, before the first episode, of anything that weakens the study. With `freeze_only`, none is run."""
    prepared, folder = _Prepared(study, progress), StudyFolder(out)
    with folder.opened(study) as done:
        protocol = Protocol(folder.protocol_file)
        patch = [f"patch: {change}" for change in protocol.declare(prepared.contents, len(done))]
        for line in (*patch, *_mismatches(study, prepared.labels), *(f"warning: {w}" for w in prepared.warnings)):
            tell(line)
        if freeze_only:
            tell(f"frozen as {protocol.hash}")
            return None
        total = len(study.arms) * len(study.seed_range)
        progress("episodes", len(done), total)
        results = run_assignments(_assignments(study, prepared, folder, done), study.workers, study.ray)
        for finished, (task, result) in enumerate(results if len(done) < total else (), len(done) + 1):
            name, start = task.config.name, hashlib.sha256(task.snapshot or b"").hexdigest()[:12]
            own = {"start": start, "order": running_order(study, task.seed).index(name), "protocol": protocol.hash}
            folder.run.add(result, prepared.labels[name] | own)
            progress("episodes", finished, total)
        findings = Findings(study, folder, protocol, prepared.warnings)
        write_reports(findings, progress)
    return findings

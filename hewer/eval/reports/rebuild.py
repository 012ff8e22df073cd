"""Writes a finished run's report again from its folder alone. No agent is built, and no result changes."""

import json
from pathlib import Path
from typing import Any

from hewer.config.sections import seed_range
from hewer.core.errors import HewerError
from hewer.eval.attribution.report import write_attribution
from hewer.eval.config import Video
from hewer.eval.episode_folder import EpisodeFolder
from hewer.eval.episodes import Progress
from hewer.eval.instances import Instances, SuiteConfig
from hewer.eval.reports.filming import film_run
from hewer.eval.reports.html import write_report
from hewer.eval.study import protocol as protocols
from hewer.eval.study.config import Study
from hewer.eval.study.findings import Findings
from hewer.eval.study.report import write_reports
from hewer.storage.jsonl import iter_rows
from hewer.storage.run_dir import SUPERSEDED, locked


def _figures(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except FileNotFoundError:
        raise HewerError(f"{path.parent} has no {path.name}; run its command again to finish it") from None
    except (ValueError, TypeError):
        raise HewerError(f"{path} is damaged; run its command again to write it afresh") from None


def planned_episodes(folder: EpisodeFolder) -> tuple[int, Instances]:
    """How many conditions an evaluation or a study has, and the episodes that each plays."""
    config = folder.manifest.config
    if folder.kind == "compare":
        study = Study.parse(config)
        return len(study.arms), study.instances
    suite = config.get("suite")
    return 1, Instances(seed_range(config.get("seeds", "0:1")), SuiteConfig.parse(suite) if suite else None)


def _exploration(folder: EpisodeFolder) -> dict[str, Any]:
    from hewer.eval.explore.report import write_report
    from hewer.eval.sqlite_state import Journal

    summary = _figures(folder.path / "summary.json")
    journal = Journal(folder)
    try:
        if summary["iterations"] != journal.state()[0].get("progress", {}).get("iteration", 0):
            raise HewerError(f"{folder.path} was stopped before its summary was written; run its command again")
        write_report(folder.path, summary, journal.rows(), journal.library)
    finally:
        journal.library.close()
    return summary


def _team(folder: EpisodeFolder) -> dict[str, Any]:
    from hewer.eval.team.report import write_report

    summary = _figures(folder.path / "summary.json")
    write_report(folder, summary)
    return summary


def rebuild_report(path: str | Path, progress: Progress = lambda *_: None, videos: int = 0) -> tuple[str, Any]:
    """Write the report of any finished run, from this or an earlier release.

    Args:
        path: The run's folder.
        progress: Hears a stage's name, its steps done and its steps in all.
        videos: How many of an evaluation's episodes, or of a study's worlds, to film first. Failures come first.

    Returns:
        The run's kind, and its results: an eval's `Summary`, a study's `Findings`, or else a mapping of figures.

    Raises:
        HewerError: If the folder holds no run, or one that is unfinished or damaged.
    """
    folder = EpisodeFolder.existing(path)
    config = folder.manifest.config
    if videos and folder.kind not in ("eval", "compare"):
        raise HewerError(f"only evaluations and studies take --videos, and {folder.path} is of `hewer {folder.kind}`")
    with locked(folder.path):
        if folder.kind == "eval":
            kept_aside = folder.path.resolve().parent.name == SUPERSEDED  # and so never to be finished
            played = sum(1 for _ in iter_rows(folder.episodes_file))
            folder.check_whole(max(played, 1) if kept_aside else len(planned_episodes(folder)[1]))
            warnings = film_run(folder, videos, Video.parse(config.get("video", {})), progress)
            return folder.kind, write_report(folder, warnings)
        if folder.kind == "compare":
            study = Study.parse(config)
            folder.check_whole(len(study.arms) * len(study.instances))
            protocol = protocols.Protocol(folder.path / protocols.FILE)
            if not protocol.entries:
                raise HewerError(f"{protocol.path} is missing, so the study cannot be shown to be as it was frozen")
            findings = Findings(study, folder, protocol)
            write_reports(findings, progress, videos)
            write_attribution(findings)
            return folder.kind, findings
        if folder.kind == "explore":
            return folder.kind, _exploration(folder)
        if folder.kind == "team":
            return folder.kind, _team(folder)
        if folder.kind == "bench":
            figures = _figures(folder.path / "bench.json")["figures"]
            return folder.kind, {one["name"]: f"{one['value']:,.2f} {one['unit']}" for one in figures}
        return folder.kind, folder.manifest.result or _last_round(folder.path / "curves.jsonl")


def _last_round(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes().splitlines()[-1]))
    except (OSError, ValueError, IndexError):
        raise HewerError(f"{path.parent} holds no finished round of training") from None

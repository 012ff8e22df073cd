"""A study's reports. `report.html` holds its plots and videos, so it can be sent on its own."""

import base64
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from hewer.config.yaml_text import dump_yaml
from hewer.core import rules
from hewer.core.options import OPTIONS
from hewer.eval.config import Video
from hewer.eval.episode_folder import Key, key_of
from hewer.eval.instances import Instance
from hewer.eval.reports.templates import render
from hewer.eval.reports.video import write_side_by_side
from hewer.eval.study import exports, tables
from hewer.eval.study.config import Study
from hewer.eval.study.findings import Findings
from hewer.runtime.extras import installed, left_out
from hewer.storage import files
from hewer.storage.jsonl import Row, iter_rows

MAX_WORLDS_SHOWN = 20
_SIDE_BY_SIDE = 6
_SECONDS = 15
_SEGMENTS = 400


def chosen_worlds(findings: Findings) -> list[Instance]:
    """Those that the study names, or else the first in which conditions differ in success, and then the first."""
    wanted = findings.study.videos
    if isinstance(wanted, list):
        return [one for seed in wanted for one in findings.instances if one.seed == seed][:MAX_WORLDS_SHOWN]
    paired = zip(findings.instances, *findings.rows.values(), strict=True)
    agreed = {instance: len({row["success"] for row in rows}) == 1 for instance, *rows in paired}
    return sorted(agreed, key=agreed.__getitem__)[: min(max(wanted, 0), MAX_WORLDS_SHOWN)]


def filmed_conditions(study: Study) -> list[str]:
    """Of a sweep, its first series; of many, an even spread."""
    arms = study.arms
    first = next(iter(arms.values())).series
    names = [name for name, arm in arms.items() if not study.sweep or arm.series == first]
    shown = min(len(names), _SIDE_BY_SIDE)
    return [names[round(n * (len(names) - 1) / (shown - 1))] for n in range(shown)]


def _film(findings: Findings, instance: Instance, progress: Callable[[str, int, int], None]) -> bytes | None:
    path = findings.folder.video_file(instance)
    found = {name: findings.replay(name, instance) for name in filmed_conditions(findings.study)}
    # Under later rules the keys alone would show another episode, so the video that was made at the time stays.
    replays = {name: one for name, one in found.items() if one and (one.snapshots or one.rules == rules.VERSION)}
    if replays and installed("video") and (len(replays) == len(found) or not path.exists()):
        settings = Video(size=findings.study.video_size, seconds=_SECONDS)
        write_side_by_side(replays, path, settings, partial(progress, f"video of {instance}"))
    return path.read_bytes() if path.exists() else None


def _timelines(findings: Findings, shown: Sequence[Instance]) -> dict[Key, list[Row]]:
    found: dict[Key, list[Row]] = defaultdict(list)
    for row in iter_rows(findings.folder.decisions_file):
        if Instance.of(row) in shown and row["ticks"] and len(lane := found[key_of(row)]) < _SEGMENTS:
            kept = {key: row[key] for key in ("option", "status", "reason", "start_tick", "ticks")}
            lane.append(kept | {"kind": row["request"]["option"]})
    return found


def _embedded(kind: str, data: bytes | None) -> str | None:
    return data and f"data:{kind};base64,{base64.b64encode(data).decode()}"  # type: ignore[return-value]


def _plots(findings: Findings) -> dict[str, bytes]:
    if not installed("plots"):
        return {}
    from hewer.eval.study.plots import plots

    return dict(plots(findings))


def missing_parts(study: Study) -> list[str]:
    """A sentence for each part of the report that this installation cannot make."""
    wanted = ("plots", "video") if study.videos else ("plots",)
    return [left_out(extra) for extra in wanted if not installed(extra)]


def write_reports(findings: Findings, progress: Callable[[str, int, int], None] = lambda *_: None) -> None:
    """Write a study's page, its Markdown, its CSV files and its plots."""
    folder = findings.folder
    pictures = _plots(findings)
    shown = chosen_worlds(findings)
    for name, picture in pictures.items():
        with files.atomic(folder.path / f"{name}.png") as part:
            part.write_bytes(picture)
    exports.write_csvs(findings)
    files.write_text(folder.path / "report.md", exports.markdown(findings, list(pictures)))
    timelines = _timelines(findings, shown)
    worlds: list[dict[str, Any]] = []
    for instance in shown:
        place = findings.instances.index(instance)
        lanes = [(name, rows[place], timelines[name, instance]) for name, rows in findings.rows.items()]
        video = _embedded("video/mp4", _film(findings, instance, progress))
        longest = max(1, *(row["ticks"] for _, row, _ in lanes))
        worlds.append({"instance": instance, "video": video, "lanes": lanes, "ticks": longest})
    used = {segment["kind"] for lane in timelines.values() for segment in lane}
    page = render(
        "hewer.eval.study",
        "report.html",
        study=findings.study,
        verdict=tables.verdict(findings),
        standing=tables.standing(findings),
        caveats=list(tables.caveats(findings)),
        pictures={name: _embedded("image/png", picture) for name, picture in pictures.items()},
        missing=missing_parts(findings.study),
        tables=tables.all_tables(findings),
        worlds=worlds,
        hues={name: (130 + 137 * n) % 360 for n, name in enumerate(name for name in OPTIONS if name in used)},
        config=dump_yaml(folder.manifest.config),
    )
    files.write_text(folder.report_file, page)

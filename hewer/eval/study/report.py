"""A study's reports. `report.html` holds its plots and videos, so it can be sent on its own."""

import base64
from collections.abc import Callable, Sequence

from hewer.config.yaml_text import dump_yaml
from hewer.eval.config import Video
from hewer.eval.episode_folder import slug
from hewer.eval.instances import Instance
from hewer.eval.reports.charts import rate_bar
from hewer.eval.reports.filming import film_world
from hewer.eval.reports.templates import render
from hewer.eval.reports.viewer import Viewer, episodes_of
from hewer.eval.study import exports, tables
from hewer.eval.study.config import Study
from hewer.eval.study.findings import Findings
from hewer.eval.study.verdict import verdict_of
from hewer.runtime.extras import installed, left_out
from hewer.storage import files

MAX_WORLDS_SHOWN = 20
_SIDE_BY_SIDE = 6
_SECONDS = 15


def chosen_worlds(findings: Findings, wanted: int | list[int]) -> list[Instance]:
    """Those with these seeds; or so many, first where conditions differ in success, and then where all failed."""
    if isinstance(wanted, list):
        return [one for seed in wanted for one in findings.instances if one.seed == seed][:MAX_WORLDS_SHOWN]
    paired = zip(findings.instances, *findings.rows.values(), strict=True)
    outcomes = {instance: {row["success"] for row in rows} for instance, *rows in paired}
    ranked = sorted(outcomes, key=lambda instance: (len(outcomes[instance]) == 1, all(outcomes[instance])))
    return ranked[: min(max(wanted, 0), MAX_WORLDS_SHOWN)]


def filmed_conditions(study: Study) -> list[str]:
    """Of a sweep, its first series; of many, an even spread."""
    arms = study.arms
    first = next(iter(arms.values())).series
    names = [name for name, arm in arms.items() if not study.sweep or arm.series == first]
    shown = min(len(names), _SIDE_BY_SIDE)
    return [names[round(n * (len(names) - 1) / (shown - 1))] for n in range(shown)]


def video_settings(study: Study) -> Video:
    """Those of the videos that play side by side in its report."""
    return Video(size=study.video_size, seconds=_SECONDS)


def _viewer(findings: Findings, embedded: Sequence[Instance]) -> Viewer:
    places = {name: place for place, name in enumerate(findings.rows)}
    worlds = {str(instance): place for place, instance in enumerate(findings.instances)}
    episodes = episodes_of(findings.folder, lambda row: findings.explained(row["condition"], row))
    episodes.sort(key=lambda one: (worlds[one.world], places[one.name]))
    inside = set(map(str, embedded))
    usual = filmed_conditions(findings.study)
    for episode in episodes:
        episode.embed_video = episode.world in inside
        if episode.how_to_film and episode.name not in usual:
            episode.how_to_film += f" --condition={slug(episode.name)}"
    return Viewer(episodes, findings.folder.path, most_panes=len(usual))


def _plots(findings: Findings) -> dict[str, bytes]:
    if not installed("plots"):
        return {}
    from hewer.eval.study.plots import plots

    return dict(plots(findings))


def missing_parts(study: Study) -> list[str]:
    """A sentence for each part of the report that this installation cannot make."""
    wanted = ("plots", "video") if study.videos else ("plots",)
    return [left_out(extra) for extra in wanted if not installed(extra)]


def write_reports(
    findings: Findings, progress: Callable[[str, int, int], None] = lambda *_: None, videos: int = 0
) -> None:
    """Write a study's page, its Markdown, its CSV files and its plots.

    Args:
        findings: What the study shows.
        progress: Hears a stage's name, its steps done and its steps in all.
        videos: How many worlds to film, if not those that the study asks for.
    """
    folder = findings.folder
    study = findings.study
    shown = chosen_worlds(findings, videos or study.videos)
    for instance in shown if videos or installed("video") else ():
        findings.notes += film_world(folder, instance, filmed_conditions(study), video_settings(study), progress)
    pictures = _plots(findings)
    for name, picture in pictures.items():
        with files.atomic(folder.path / f"{name}.png") as part:
            part.write_bytes(picture)
    exports.write_csvs(findings)
    files.write_text(folder.path / "report.md", exports.markdown(findings, list(pictures)))
    page = render(
        "hewer.eval.study",
        "report.html",
        study=study,
        verdict=verdict_of(findings),
        standing=tables.standing(findings),
        caveats=list(tables.caveats(findings)),
        rates=[rate_bar(name, sum(row["success"] for row in rows), len(rows)) for name, rows in findings.rows.items()],
        pictures={name: f"data:image/png;base64,{base64.b64encode(data).decode()}" for name, data in pictures.items()},
        missing=missing_parts(study),
        viewer=_viewer(findings, shown),
        tables=tables.all_tables(findings),
        config=dump_yaml(folder.manifest.config),
    )
    files.write_text(folder.report_file, page)

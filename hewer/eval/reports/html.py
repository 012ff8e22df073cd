"""A run's `report.html`: one page that loads nothing from outside its folder."""

import json
from collections import Counter, defaultdict

from hewer.config.yaml_text import dump_yaml
from hewer.eval.episode_folder import EpisodeFolder
from hewer.eval.instances import Instance
from hewer.eval.reports.summary import Summary, wilson
from hewer.eval.reports.templates import render
from hewer.eval.score import breakdown
from hewer.runtime.extras import installed, left_out
from hewer.storage import files
from hewer.storage.jsonl import Row, iter_rows, read_rows

STATUSES = ("succeeded", "failed", "timed_out", "interrupted")
_DETAILED = 50
"""How many episodes, failures first, have their decisions listed."""
_LAST_DECISIONS = 60


def write_report(folder: EpisodeFolder) -> Summary:
    """Write a run's page, and a suite's score, from the folder's manifest and logs alone."""
    episodes = sorted(iter_rows(folder.episodes_file), key=Instance.of)
    decisions = read_rows(folder.decisions_file)
    by_episode: dict[Instance, list[Row]] = defaultdict(list)
    options: dict[str, Counter[str]] = defaultdict(Counter)
    for decision in decisions:
        by_episode[Instance.of(decision)].append(decision)
        tally = options[str(decision["option"]).partition("(")[0]]
        tally[decision["status"]] += 1
        tally["ticks"] += decision["ticks"]
        tally["false"] += decision["status"] == "succeeded" and decision["verdict"] is False
    instances = [Instance.of(episode) for episode in episodes]
    videos = {one: f"videos/{folder.video_file(one).name}" for one in instances if folder.video_file(one).exists()}
    notes = folder.notes()
    if folder.manifest.config.get("videos") and not videos and not installed("video"):
        notes.append(left_out("video"))
    summary = Summary(episodes, notes)
    interval = wilson(summary.successes, len(summary.judged) or 1)
    if summary.score:
        files.write_text(folder.score_file, json.dumps(summary.score, indent=1) + "\n")
        interval = (summary.score["interval"][0] / 100, summary.score["interval"][1] / 100)
    detailed = [Instance.of(row) for row in sorted(episodes, key=lambda episode: episode["success"])[:_DETAILED]]
    page = render(
        "hewer.eval.reports",
        "report.html",
        name=episodes[0]["condition"],
        summary=summary,
        instances=instances,
        interval=interval,
        breakdown=breakdown(episodes) if summary.score else None,
        options=options,
        statuses=list(dict.fromkeys([*STATUSES, *(decision["status"] for decision in decisions)])),
        details={one: by_episode[one][-_LAST_DECISIONS:] for one in detailed},
        videos=videos,
        config=dump_yaml(folder.manifest.config),
    )
    files.write_text(folder.report_file, page)
    return summary

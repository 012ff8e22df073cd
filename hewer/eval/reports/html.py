"""A run's `report.html`: one page that loads nothing from outside its folder."""

from collections import Counter, defaultdict

from hewer.config.yaml_text import dump_yaml
from hewer.eval.episode_folder import EpisodeFolder
from hewer.eval.reports.summary import Summary, wilson
from hewer.eval.reports.templates import render
from hewer.runtime.extras import installed, left_out
from hewer.storage import files
from hewer.storage.jsonl import Row, iter_rows, read_rows

STATUSES = ("succeeded", "failed", "timed_out", "interrupted")
_DETAILED = 50
"""How many episodes, failures first, have their decisions listed."""
_LAST_DECISIONS = 60


def write_report(folder: EpisodeFolder) -> Summary:
    """From the folder's manifest and logs alone."""
    episodes = sorted(iter_rows(folder.episodes_file), key=lambda row: row["seed"])
    decisions = read_rows(folder.decisions_file)
    by_seed: dict[int, list[Row]] = defaultdict(list)
    options: dict[str, Counter[str]] = defaultdict(Counter)
    for decision in decisions:
        by_seed[decision["seed"]].append(decision)
        tally = options[str(decision["option"]).partition("(")[0]]
        tally[decision["status"]] += 1
        tally["ticks"] += decision["ticks"]
        tally["false"] += decision["status"] == "succeeded" and decision["verdict"] is False
    seeds = [episode["seed"] for episode in episodes]
    videos = {seed: f"videos/{folder.video_file(seed).name}" for seed in seeds if folder.video_file(seed).exists()}
    notes = folder.notes()
    if folder.manifest.config.get("videos") and not videos and not installed("video"):
        notes.append(left_out("video"))
    summary = Summary(episodes, notes)
    detailed = sorted(episodes, key=lambda episode: episode["success"])[:_DETAILED]
    page = render(
        "hewer.eval.reports",
        "report.html",
        name=episodes[0]["condition"],
        summary=summary,
        interval=wilson(summary.successes, len(episodes)),
        options=options,
        statuses=list(dict.fromkeys([*STATUSES, *(decision["status"] for decision in decisions)])),
        details={episode["seed"]: by_seed[episode["seed"]][-_LAST_DECISIONS:] for episode in detailed},
        videos=videos,
        config=dump_yaml(folder.manifest.config),
    )
    files.write_text(folder.report_file, page)
    return summary

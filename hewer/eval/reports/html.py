"""A run's `report.html`: one page that loads nothing from outside its folder."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from hewer.config.yaml_text import dump_yaml
from hewer.eval.episode_folder import EpisodeFolder
from hewer.eval.instances import Instance
from hewer.eval.reports.charts import ending_bars, score_bars
from hewer.eval.reports.headline import commonest_failure, headline, too_few
from hewer.eval.reports.summary import Summary
from hewer.eval.reports.templates import render
from hewer.eval.reports.viewer import Viewer, episodes_of
from hewer.eval.score import breakdown
from hewer.runtime.extras import installed, left_out
from hewer.storage import files
from hewer.storage.jsonl import Row, iter_rows

STATUSES = ("succeeded", "failed", "timed_out", "interrupted")


def _option_table(decisions: Iterable[Row]) -> tuple[list[str], list[list[Any]]]:
    """The head and rows of a table of how each kind of option ended."""
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    statuses = dict.fromkeys(STATUSES)
    for decision in decisions:
        statuses[decision["status"]] = None
        tally = tallies[str(decision["option"]).partition("(")[0]]
        tally[decision["status"]] += 1
        tally["ticks"] += decision["ticks"]
        tally["false"] += decision["status"] == "succeeded" and decision["verdict"] is False
    head = ["option", *(status.replace("_", " ") for status in statuses), "ticks", "successes the world denies"]
    return head, [[name, *(tally[key] for key in (*statuses, "ticks", "false"))] for name, tally in tallies.items()]


def write_report(folder: EpisodeFolder, warnings: Iterable[str] = ()) -> Summary:
    """Write a run's page, and a suite's score, from the folder's manifest, logs, replays and videos."""
    rows = sorted(iter_rows(folder.episodes_file), key=Instance.of)
    episodes = episodes_of(folder)
    notes = [*folder.notes(), *warnings]
    if folder.manifest.config.get("videos") and not any(one.video for one in episodes) and not installed("video"):
        notes.append(left_out("video"))
    summary = Summary(rows, notes)
    if summary.score:
        files.write_text(folder.score_file, json.dumps(summary.score, indent=1) + "\n")
    charted = len(summary.judged) > 1
    page = render(
        "hewer.eval.reports",
        "report.html",
        name=rows[0]["condition"],
        summary=summary,
        headline=headline(summary),
        commonest=commonest_failure(summary),
        too_few=too_few(summary),
        warnings=[note for note in notes if note.startswith("warning")],
        notes=[note for note in notes if not note.startswith("warning")],
        scores=score_bars(summary) if charted else [],
        endings=ending_bars(summary) if charted else [],
        viewer=Viewer(episodes, folder.path),
        breakdown=breakdown(rows) if summary.score else None,
        options=_option_table(decision for episode in episodes for decision in episode.decisions),
        metrics=[[name, *values] for name, values in summary.metrics.items()],
        config=dump_yaml(folder.manifest.config),
    )
    files.write_text(folder.report_file, page)
    return summary

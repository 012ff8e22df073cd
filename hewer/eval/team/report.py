"""A team's summary in words, for the terminal and for its page."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from hewer.config.yaml_text import dump_yaml
from hewer.eval.reports.summary import outage_rows
from hewer.eval.reports.templates import render
from hewer.eval.reports.viewer import ShownEpisode, Viewer
from hewer.eval.reports.wording import counted, game_time
from hewer.storage import files
from hewer.storage.jsonl import iter_rows
from hewer.storage.run_dir import RunDir

_LABELS = ("planner", "controller", "observations", "world")


def _counted(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{n} {name}" for name, n in counts.items()) or "none"


def summary_rows(summary: Mapping[str, Any]) -> dict[str, Any]:
    """The lines of a summary that people read, by their labels."""
    rows = {key: summary[key] for key in _LABELS}
    rows["assists"] = "; ".join(summary["assists"])
    rows["decisions by"] = _counted(summary["decisions"])
    if task := summary.get("task"):
        rows["task"] = task["goal"]
        rows["judged as"] = task["judged_as"] or f"not judged, since {task['not_judged']}"
        if task["judged_as"]:
            rows["success"] = (
                f"yes, at tick {task['tick']:,}" if task["success"] else f"no; progress {task['progress']:.0%}"
            )
    for key in ("ticks", "stop_reason", "stash_transfers", "house_stands", "wheat_reaped"):
        rows[key.replace("_", " ")] = summary[key]
    rows["with iron tools"] = ", ".join(summary["with_iron_tools"]) or "none"
    rows["deaths"] = _counted(summary["deaths"])
    rows["stash"] = _counted(summary["stash"])
    if summary.get("limits_met"):
        rows["world's limits met"] = summary["limits_met"]
    if resumed := summary.get("resumed_at"):
        ticks = ", ".join(f"{tick:,}" for tick in resumed)
        rows["resumed"] = f"at tick {ticks}; the bots chose afresh there, so an unbroken run would differ"
    if changes := summary.get("changes"):
        rows["agent changed"] = "; and ".join(changes)
    return rows | outage_rows(summary["metrics"])


def headline(summary: Mapping[str, Any]) -> str:
    """How the team's task went, or without one, how far the team got."""
    played = f"{game_time(summary['ticks'])} of game time"
    task = summary.get("task")
    if task and task["success"]:
        return f"The team won its task, after {played}."
    if task and task["judged_as"]:
        return f"The team has not won its task: it was {task['progress']:.0%} done after {played}."
    tools = f"{len(summary['with_iron_tools'])} of its {counted(len(summary['inventories']), 'bot')} had iron tools"
    house = "the house stood" if summary["house_stands"] else "no house stood"
    return f"After the team had played for {played}, {tools} and {house}."


def _bots(folder: RunDir, summary: Mapping[str, Any]) -> list[ShownEpisode]:
    """A team keeps no replay, so the viewer has each bot's decisions and no picture."""
    decisions = defaultdict(list)
    for row in iter_rows(folder.path / "decisions.jsonl"):
        decisions[row["bot"]].append(row)
    return [
        ShownEpisode(
            key=f"bot-{place}",
            world=f"seed {summary['seed']}",
            group="bots",
            won=None,
            ending=counted(len(decisions[name]), "decision"),
            ticks=summary["ticks"],
            decisions=decisions[name],
            name=name,
            goal=summary["task"]["goal"] if "task" in summary else "",
        )
        for place, name in enumerate(summary["inventories"], 1)
    ]


def write_report(folder: RunDir, summary: Mapping[str, Any]) -> None:
    """Write the team's `report.html` from its summary and its log."""
    rows = summary_rows(summary)
    bots = _bots(folder, summary)
    page = render(
        "hewer.eval.team",
        "report.html",
        name=folder.manifest.config.get("name", "team"),
        headline=headline(summary),
        labels={key: rows.pop(key) for key in (*_LABELS, "assists")},
        viewer=Viewer(bots, folder.path, most_panes=len(bots)),
        rows=rows,
        inventories={name: _counted(items) for name, items in summary["inventories"].items()},
        config=dump_yaml(folder.manifest.config),
    )
    files.write_text(folder.report_file, page)

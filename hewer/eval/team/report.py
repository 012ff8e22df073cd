"""A team's summary in words, for the terminal and for its page."""

from collections.abc import Mapping
from typing import Any

from hewer.config.yaml_text import dump_yaml
from hewer.eval.reports.summary import outage_rows
from hewer.eval.reports.templates import render
from hewer.storage import files
from hewer.storage.run_dir import RunDir


def _counted(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{n} {name}" for name, n in counts.items()) or "none"


def summary_rows(summary: Mapping[str, Any]) -> dict[str, Any]:
    """The lines of a summary that people read, by their labels."""
    rows = {key: summary[key] for key in ("planner", "controller", "observations", "world")}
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


def write_report(folder: RunDir, summary: Mapping[str, Any]) -> None:
    """Write the team's `report.html` from its summary."""
    page = render(
        "hewer.eval.team",
        "report.html",
        name=folder.manifest.config.get("name", "team"),
        rows=summary_rows(summary),
        inventories={name: _counted(items) for name, items in summary["inventories"].items()},
        config=dump_yaml(folder.manifest.config),
    )
    files.write_text(folder.report_file, page)

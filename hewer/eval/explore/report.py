"""An exploration's summary, and its page."""

import base64
import io
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hewer.core.rules import tool_class
from hewer.eval.explore.config import Exploration
from hewer.eval.explore.iterations import shown_iteration
from hewer.eval.reports.templates import render
from hewer.eval.reports.viewer import Viewer
from hewer.eval.reports.wording import counted
from hewer.programs.library import Library, ranked
from hewer.runtime.extras import needing_extra
from hewer.storage import files
from hewer.storage.jsonl import Row

with needing_extra("lifelong"):
    import matplotlib
    from matplotlib.figure import Figure

    from hewer.eval.study.plots import STYLE

VERSION = 1
TIERS = ("wooden", "stone", "iron", "diamond")
_LISTED = 1000


def summarise(config: Exploration, rows: Iterable[Row], labels: Row) -> Row:
    """What goes in `summary.json`. Items, deaths and ground covered come from the world's true state."""
    first: dict[str, int] = {}
    counts: Counter[str] = Counter()
    chunks = set()
    tasks = {}
    deeds: dict[str, int] = {}
    not_judged = {}
    last: Row = {"iteration": 0, "skills": 0}
    for row in rows:
        last = row
        first |= {item: row["iteration"] for item in row["items"] if item not in first}
        chunks |= {(x >> 4, z >> 4) for x, z in row["track"]}
        compared = row["world"] is not None and row["critic"] is not None
        counts.update(ticks=row["ticks"], deaths=bool(row["death"]), chores=row["by"] == "chore", compared=compared)
        counts.update(agreed=compared and row["world"] == row["critic"], successes=row["success"])
        counts.update(wrongly_passed=compared and row["critic"] and not row["world"])
        if row.get("not_judged"):
            not_judged[row["task"]] = row["not_judged"]
        elif row.get("judged_as"):
            not_judged.pop(row["task"], None)
        if row.get("deed") and row["world"]:
            deeds.setdefault(row["task"], row["iteration"])
        if row["by"] == "user":
            done = row["success"] if row["world"] is None else row["world"]
            tasks[row["task"]] = row["iteration"] if done else None
    tools = [item for item in first if tool_class(item) not in ("none", "shears")]
    milestones = {tier: next((first[item] for item in tools if item.startswith(tier)), None) for tier in TIERS}
    return {
        "version": VERSION,
        "seed": config.seed,
        "iterations": last["iteration"],
        "unique_items": list(first),
        "first_held": first,
        "milestones": milestones,
        "chunks_visited": len(chunks),
        "skills": last["skills"],
        **{key: counts[key] for key in ("ticks", "successes", "deaths", "chores")},
        "critic": {key: counts[key] for key in ("compared", "agreed", "wrongly_passed")},
        "tasks": {task: tasks.get(task) for task in config.tasks},
        "deeds": deeds,
        "not_judged": not_judged,
        "started_from": config.skills,
        "without": [part for part in ("library", "curriculum", "critic") if not getattr(config, part)],
        **labels,
    }


def task_rows(summary: Mapping[str, Any]) -> dict[str, str]:
    """How the tasks went, for people to read: the user's own, and any that were not items."""
    not_judged = summary.get("not_judged", {})
    rows = {}
    if deeds := summary.get("deeds"):
        rows["deeds done"] = "; ".join(deeds)
    if others := not_judged.keys() - summary["tasks"].keys():
        rows["not judged"] = f"{len(others)} of its own tasks, which the critic decided"
    for task, at in summary["tasks"].items():
        rows[task] = f"done at {at}" if at else "not done"
        if task in not_judged:
            rows[task] = f"not judged ({not_judged[task]}); the learner took it as {rows[task]}"
    return rows


def _picture(summary: Row, tracks: list[tuple[int, list[list[int]]]]) -> str:
    with matplotlib.rc_context(STYLE):
        figure = Figure((11, 4.2), layout="constrained")
        curve, land = figure.subplots(1, 2, width_ratios=(3, 2))
        steps = np.arange(summary["iterations"] + 1)
        held = np.searchsorted(sorted(summary["first_held"].values()), steps, side="right")
        curve.step(steps, held, where="post", color="#2563a8")
        for tier, iteration in summary["milestones"].items():
            if iteration:
                curve.plot(iteration, held[iteration], "o", color="#c8452f")
                curve.annotate(f"{tier} tool", (iteration, held[iteration]), (8, -10), textcoords="offset points")
        curve.set(xlabel="iteration", ylabel="unique items ever held", xlim=0, ylim=0)
        colours = matplotlib.colormaps["viridis"]
        for iteration, points in tracks:
            land.plot(*np.transpose(points), ".-", ms=2, lw=1, color=colours(iteration / max(summary["iterations"], 1)))
        land.set(xlabel="x", ylabel="z", title=f"{summary['chunks_visited']} chunks visited; early is dark")
        land.set_aspect("equal", "datalim")
        land.invert_yaxis()
        figure.savefig(picture := io.BytesIO(), format="png", dpi=120, metadata={"Software": None})
    return base64.b64encode(picture.getvalue()).decode()


def write_report(folder: Path, summary: Row, rows: Iterable[Row], library: Library) -> None:
    """Write an exploration's `report.html` from its summary, its log and its skills."""
    tracks = []
    iterations = []
    for row in rows:
        if row["track"]:
            tracks.append((row["iteration"], row["track"]))
        iterations.append(shown_iteration(folder, row))
    skills = ranked(library.skills())[:_LISTED]
    found = counted(len(summary["unique_items"]), "unique item")
    page = render(
        "hewer.eval.explore",
        "report.html",
        s=summary,
        headline=f"The agent found {found} in {counted(summary['iterations'], 'iteration')}.",
        plot=_picture(summary, tracks),
        viewer=Viewer(iterations, folder),
        tasks=task_rows(summary),
        skills=skills,
    )
    files.write_text(folder / "report.html", page)

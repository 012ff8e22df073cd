"""Writes a ranking as a page, as Markdown and as CSV."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hewer.core.errors import HewerError
from hewer.envs.env import SIMULATOR
from hewer.eval.leaderboard.ranking import Ranking
from hewer.eval.reports.table_files import markdown_table, plain, write_csv
from hewer.eval.reports.templates import render
from hewer.runtime.extras import installed, left_out
from hewer.storage import files
from hewer.storage.manifest import read_manifest

PAGE = "leaderboard.html"
_PICTURE = "leaderboard.png"
_PARTS = ("planner", "controller", "observations", "assists", "clock")
_METRICS = ("cost", "tokens", "wall_seconds")
METHOD = (
    "Intervals are 95%. A lead is over the agent in the next row, from pairs of episodes on the same instances. Cost, "
    "tokens and seconds are means for an episode; seconds depend on the machine. A hollow mark had assists. "
    "The figures are as the runs' logs give them, and hewer verify checks the scores."
)


def headline(ranking: Ranking) -> str:
    """The result, in a sentence or two."""
    first, *others = ranking.entries
    instances = ranking.instances
    tasks = len({one.task for one in instances})
    where = f"{len(instances):,} worlds of {first.labels['task']}"
    if ranking.of_the_suite:
        where = (
            f"{len(instances):,} instances of {tasks} task{'s' if tasks > 1 else ''} of {ranking.scores[0]['suite']}"
        )
    world = "the simulator" if first.labels["world"] == SIMULATOR else first.labels["world"]
    text = f"On {where}, in {world}, {first.name} scores {ranking.scores[0]['score']:.1f}"
    if others:
        lead = ranking.leads[0]
        how = "is ahead of" if lead.is_clear else "cannot yet be told from"
        text += f", and {how} {others[0].name}: {lead} points"
    said = [f"{text}."]
    if seeds := ranking.seeds_needed():
        said.append(f"It would take about {seeds:,} seeds to show a lead of that size.")
    if ranking.left_out:
        said.append(f"{ranking.left_out:,} episodes are left out, as not every agent played their instances.")
    if other := next((entry for entry in others if entry.made_by != first.made_by), None):
        said.append(f"{first.name} and {other.name} were played by versions of Hewer that may behave differently.")
    return " ".join(said)


def _amount(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def tables(ranking: Ranking) -> dict[str, list[list[str]]]:
    """By title. The first row of each is its head."""
    metrics = [metric for metric in _METRICS if any(entry.mean(metric) is not None for entry in ranking.entries)]
    ranks = [["", "agent", "score", "interval", "lead", *(one.removeprefix("wall_") for one in metrics), "assists"]]
    first = ranking.scores[0]
    shares = [["", "agent", *(f"level {level}" for level in first["levels"]), *first["families"]]]
    agents = [["", "agent", *_PARTS]]
    leads = [*map(str, ranking.leads), ""]
    for place, (entry, score, lead) in enumerate(zip(ranking.entries, ranking.scores, leads, strict=True), 1):
        named = [str(place), entry.name]
        figures = [f"{score['score']:.1f}", "{:.1f} to {:.1f}".format(*score["interval"]), lead]
        ranks.append([*named, *figures, *(_amount(entry.mean(metric)) for metric in metrics), entry.labels["assists"]])
        shares.append([*named, *(f"{share:.0f}" for share in (*score["levels"].values(), *score["families"].values()))])
        agents.append([*named, *(entry.labels[part] for part in _PARTS)])
    if not ranking.of_the_suite:
        return {"Ranking": ranks, "Agents": agents}
    return {"Ranking": ranks, "By level and family": shares, "Agents": agents}


def _records(ranking: Ranking) -> Iterator[dict[str, Any]]:
    leads: list[Any] = [*ranking.leads, (None, None, None)]
    for entry, score, lead in zip(ranking.entries, ranking.scores, leads, strict=True):
        record = {"agent": entry.name, "suite": score["suite"], "episodes": len(entry.rows), "score": score["score"]}
        record |= dict(zip(("low", "high", "lead", "lead_low", "lead_high"), (*score["interval"], *lead), strict=True))
        record |= {metric: entry.mean(metric) for metric in _METRICS}
        record |= {part: entry.labels[part] for part in _PARTS}
        yield record | {f"level_{level}": share for level, share in score["levels"].items()} | score["families"]


def write_leaderboard(ranking: Ranking, folder: Path) -> None:
    """Write `leaderboard.html`, `.md`, `.csv` and `.png`.

    Raises:
        HewerError: If the folder holds a run.
    """
    if folder.exists() and not folder.is_dir():
        raise HewerError(f"{folder} is a file; give the leaderboard a folder")
    if folder.is_dir() and read_manifest(folder):
        raise HewerError(f"{folder} holds a run; give the leaderboard a folder of its own")
    folder.mkdir(parents=True, exist_ok=True)
    picture = None
    if installed("plots"):
        from hewer.eval.leaderboard.plot import plot

        picture = _PICTURE
        with files.atomic(folder / picture) as partial:
            partial.write_bytes(plot(ranking))
    notes = [METHOD] if picture else [METHOD, left_out("plots")]
    write_csv(folder / "leaderboard.csv", _records(ranking))
    found = tables(ranking)
    parts = ["# Leaderboard", plain(headline(ranking)), f"![Score against cost and time]({picture})" if picture else ""]
    for title, (head, *rows) in found.items():
        parts += [f"## {title}", markdown_table(head, rows)]
    files.write_text(folder / "leaderboard.md", "\n\n".join(filter(None, [*parts, *notes])) + "\n")
    values = {"headline": headline(ranking), "picture": picture, "tables": found, "notes": notes}
    files.write_text(folder / PAGE, render("hewer.eval.leaderboard", PAGE, **values))

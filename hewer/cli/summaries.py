"""How each kind of run's results are printed."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hewer.cli.terminal import print_rows, print_table

if TYPE_CHECKING:
    from hewer.eval.reports.summary import Summary
    from hewer.eval.study.findings import Findings

_LISTED = 10
_STEPS_LISTED = 24


def _some(values: list[Any], most: int) -> str:
    return ", ".join(map(str, values[:most])) + (", ..." if len(values) > most else "")


def print_eval(summary: "Summary", out: Path) -> None:
    from hewer.eval.instances import Instance
    from hewer.eval.reports.headline import too_few
    from hewer.eval.score import breakdown
    from hewer.storage.jsonl import iter_rows

    episodes = summary.episodes
    rows = summary.labels
    if len(episodes) <= _LISTED:
        rows |= {str(Instance.of(e)): f"{e['stop_reason']}, after {e['ticks']:,} ticks" for e in episodes}
    if len(episodes) == 1:
        told = [
            row["option"] if row["status"] in ("succeeded", "ended") else f"{row['option']} [{row['status']}]"
            for row in iter_rows(out / "decisions.jsonl")
        ]
        rows["options"] = _some(told, _STEPS_LISTED) or "none"
        rows["inventory"] = ", ".join(f"{n} {item}" for item, n in episodes[0]["inventory"].items()) or "empty"
    print_rows(rows | summary.rates)
    if summary.score:
        print_table(*breakdown(episodes))
    for cause, failed in list(summary.failures.items())[:_LISTED] if len(episodes) > _LISTED else ():
        which = _some(failed, 3) if summary.score else f"seeds {_some(failed, 8)}"
        print(f"{len(failed):6} failed: {cause} ({which})")
    if len(episodes) > 1 and (advice := too_few(summary)):
        print(advice)
    for note in summary.notes:
        print(note)
    if thrown := next((episode for episode in episodes if "traceback" in episode), None):
        print(f"In {Instance.of(thrown)}:\n{thrown['traceback']}", end="", file=sys.stderr)
    print("wrote", out / "report.html", *sorted(out.glob("videos/*.mp4"))[:_LISTED])


def _print_attribution(findings: "Findings") -> None:
    from hewer.eval.attribution import wording
    from hewer.eval.attribution.losses import Attribution
    from hewer.eval.attribution.report import PAGE

    attribution = Attribution(findings)
    print(wording.headline(attribution), wording.setting(attribution), sep="\n")
    for table in (wording.loss_table, wording.family_table, wording.condition_table):
        _, _, head, rows = table(attribution)
        print_table(head, rows)
    print("", *wording.caveats(attribution), sep="\n")
    print("\nwrote", findings.folder.path / PAGE, "and, for the episodes,", findings.folder.report_file)


def print_study(findings: "Findings", pilot: bool = False) -> None:
    from hewer.eval.study import tables
    from hewer.eval.study.report import missing_parts
    from hewer.eval.study.verdict import verdict_of
    from hewer.storage.jsonl import iter_rows

    if findings.study.attribution and not pilot:
        _print_attribution(findings)
        return
    print(verdict_of(findings), tables.standing(findings), *tables.caveats(findings), sep="\n")
    outcome, timing, *_ = tables.measure_tables(findings)
    parts = tables.parts_table(findings)
    print_table(parts.head, parts.rows)
    print_table(outcome.head + timing.head[1:2], [a + b[1:2] for a, b in zip(outcome.rows, timing.rows, strict=True)])
    for scores in tables.suite_tables(findings):
        print_table(scores.head, scores.rows)
    table = tables.size_table(findings) if pilot else tables.verdict_table(findings)
    print_table(table.head, table.rows)
    if thrown := next((row for row in iter_rows(findings.folder.episodes_file) if "traceback" in row), None):
        print(f"In {thrown['condition']}, on world {thrown['seed']}:\n{thrown['traceback']}", end="", file=sys.stderr)
    for line in missing_parts(findings.study):
        print(line)
    print("\nwrote", findings.folder.report_file, "with report.md and CSV files beside it")


def print_exploration(summary: Mapping[str, Any], out: Path) -> None:
    from hewer.eval.explore.report import task_rows
    from hewer.eval.reports.summary import outage_rows

    rows = {key: summary[key] for key in ("planner", "controller", "observations", "world")}
    rows["assists"] = "; ".join(summary["assists"])
    rows["unique items"] = len(summary["unique_items"])
    rows["first tools"] = ", ".join(f"{tier} {at or 'never'}" for tier, at in summary["milestones"].items())
    rows |= {key: summary[key] for key in ("iterations", "ticks", "deaths", "skills", "stop_reason")}
    rows["critic"] = "agreed with the world on {agreed} of {compared}".format(**summary["critic"])
    rows |= outage_rows(summary["metrics"])
    if changes := summary.get("changes"):
        rows["agent changed"] = "; and ".join(changes)
    print_rows(rows | task_rows(summary))
    print("wrote", out / "report.html", out / "summary.json")


def print_team(summary: Mapping[str, Any], out: Path) -> None:
    from hewer.eval.team.report import summary_rows

    print_rows(summary_rows(summary))
    print("wrote", out / "report.html", out / "summary.json")

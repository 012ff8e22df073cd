"""A study as CSV and as Markdown."""

from collections.abc import Iterator, Sequence
from typing import Any

from hewer.eval.reports.table_files import markdown_table, plain, write_csv
from hewer.eval.study import tables
from hewer.eval.study.findings import Contrast, Findings
from hewer.eval.study.measures import MEASURES
from hewer.eval.study.verdict import verdict_of

_INSTANCE = ("seed", "family", "level")


def _episodes(findings: Findings) -> Iterator[dict[str, Any]]:
    for name, rows in findings.rows.items():
        told = findings.interfaces[name] | findings.names[name]
        labels = {"backend": "sim"} | {key: told[key] for key in ("planner", "controller", "observations", "assists")}
        for row in rows:
            own = {key: row[key] for key in (*_INSTANCE, "order", "stop_reason", "start", "protocol") if key in row}
            yield {"condition": name, **own, **{key: measure.read(row) for key, measure in MEASURES.items()}, **labels}


def _pairs(findings: Findings) -> Iterator[dict[str, Any]]:
    for contrast in findings.contrasts:
        pair = contrast.pair
        sides = (findings.rows[name] for name in (pair.baseline, pair.candidate))
        for a, b, tick in zip(*sides, contrast.diverged, strict=True):
            instance = {key: a[key] for key in _INSTANCE if key in a}
            outcomes = {"baseline_success": a["success"], "candidate_success": b["success"], "diverged_at": tick}
            yield {"baseline": pair.baseline, "candidate": pair.candidate, **instance, **outcomes}


def _comparison(contrast: Contrast) -> dict[str, Any]:
    row = contrast.pair.model_dump() | {"matched": not contrast.unmatched, **contrast.table._asdict()}
    for name, estimate in (*contrast.differences.items(), ("success_simultaneous", contrast.simultaneous)):
        row |= dict(zip((name, f"{name}_low", f"{name}_high"), estimate, strict=True))
    others = ("p", "adjusted_p", "non_inferiority", "worlds_for_margin", "worlds_for_difference", "break_even")
    return row | {key: getattr(contrast, key) for key in others}


def write_csvs(findings: Findings) -> None:
    folder = findings.folder.path
    write_csv(folder / "episodes.csv", _episodes(findings))
    write_csv(folder / "pairs.csv", _pairs(findings))
    write_csv(folder / "comparisons.csv", map(_comparison, findings.contrasts))


def markdown(findings: Findings, pictures: Sequence[str]) -> str:
    study = findings.study
    verdict = verdict_of(findings)
    parts = [f"# {plain(study.name)}", plain(study.question), f"**{plain(verdict.headline)}**"]
    parts += ["\n".join(f"- {plain(line)}" for line in verdict.findings), verdict.too_few, verdict.setting]
    parts += [tables.standing(findings), "\n".join(f"- {plain(line)}" for line in tables.caveats(findings))]
    parts += [f"![{name}]({name}.png)" for name in pictures]
    for table in tables.all_tables(findings):
        parts += [f"## {table.title}", plain(table.note), markdown_table(table.head, table.rows) if table.rows else ""]
    return "\n\n".join(filter(None, parts)) + "\n"

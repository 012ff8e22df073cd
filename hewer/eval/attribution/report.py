"""Writes an attribution as a page, as Markdown and as CSV, beside its study's own report."""

import base64
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from hewer.eval.reports.table_files import markdown_table, plain, write_csv
from hewer.eval.reports.templates import render
from hewer.runtime.extras import installed, left_out
from hewer.storage import files

if TYPE_CHECKING:
    from hewer.eval.attribution.losses import Attribution
    from hewer.eval.study.findings import Findings

PAGE = "attribution.html"
_PICTURE = "attribution.png"


def _records(attribution: "Attribution") -> Iterator[dict[str, Any]]:
    for loss in (*attribution.losses.values(), attribution.total):
        for family, points in {"all": loss.points, **loss.families}.items():
            record: dict[str, Any] = {"part": loss.part, "family": family, "status": loss.status}
            record |= dict(
                zip(("points", "low", "high"), [round(end, 2) for end in points] if points else [None] * 3, strict=True)
            )
            yield record | {"baseline": loss.baseline, "candidate": loss.candidate, "note": loss.note}


def write_attribution(findings: "Findings") -> None:
    """Write `attribution.html`, `.md`, `.csv` and `.png`, if the study is an attribution."""
    if not findings.study.attribution:
        return
    # These import the study's package, whose runner imports this module.
    from hewer.eval.attribution import wording
    from hewer.eval.attribution.losses import Attribution

    attribution = Attribution(findings)
    folder = findings.folder.path
    headline = wording.headline(attribution)
    setting = wording.setting(attribution)
    caveats = list(wording.caveats(attribution))
    tables = wording.all_tables(attribution)
    parts = [f"# Where the agent loses its points ({plain(findings.study.name)})", f"**{plain(headline)}**"]
    embedded = None
    if installed("plots"):
        from hewer.eval.attribution.plot import plot

        picture = plot(attribution)
        with files.atomic(folder / _PICTURE) as partial:
            partial.write_bytes(picture)
        parts.append(f"![The points lost to each part]({_PICTURE})")
        embedded = f"data:image/png;base64,{base64.b64encode(picture).decode()}"
    else:
        caveats.append(left_out("plots"))
    parts += [plain(setting), "\n".join(f"- {plain(line)}" for line in caveats)]
    for table in tables:
        parts += [f"## {table.title}", plain(table.note), markdown_table(table.head, table.rows) if table.rows else ""]
    files.write_text(folder / "attribution.md", "\n\n".join(filter(None, parts)) + "\n")
    write_csv(folder / "attribution.csv", _records(attribution))
    page = render(
        "hewer.eval.attribution",
        PAGE,
        name=findings.study.name,
        headline=headline,
        picture=embedded,
        setting=setting,
        caveats=caveats,
        tables=tables,
        episodes=findings.folder.report_file.name,
    )
    files.write_text(folder / PAGE, page)

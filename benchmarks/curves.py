"""Draws the learning curves in docs/results.md from training folders."""

import argparse
import json
from pathlib import Path

from matplotlib.figure import Figure

PANELS = {"treechop_logs": "logs in 300 ticks of Treechop (4 worlds)", "loss_buttons": "loss of the buttons head"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--out", type=Path, default=Path("docs/curves.png"))
    given = parser.parse_args()
    figure = Figure((9, 3), layout="constrained")
    for n, (key, title) in enumerate(PANELS.items(), 1):
        axes = figure.add_subplot(1, len(PANELS), n, title=title, xlabel="CPU minutes")
        for folder in given.folders:
            rows = [json.loads(line) for line in (folder / "curves.jsonl").read_text("utf-8").splitlines()]
            rows = [row for row in rows if key in row]
            axes.plot([row["cpu_seconds"] / 60 for row in rows], [row[key] for row in rows], ".-", label=folder.name)
        axes.set_ylim(bottom=0)
        axes.legend()
    figure.savefig(given.out, dpi=100)


if __name__ == "__main__":
    main()

"""The benchmark's plot."""

import re
from collections.abc import Mapping
from pathlib import Path

from hewer.bench.workloads import PLACES, SENSORS
from hewer.runtime.extras import needing_extra
from hewer.storage import files

with needing_extra("bench"):
    from matplotlib.figure import Figure


def plot(rates: Mapping[str, float], path: Path) -> None:
    """`rates` are steps a second, by their figures' names."""
    figure = Figure((11, 3.9), layout="constrained")
    one, many = figure.subplots(1, 2, width_ratios=(3, 2))
    peers = [name for name in rates if name.startswith("Craft")]
    for n, place in enumerate(PLACES):
        bars = [rates[f"{sensor}, {place}"] for sensor in SENSORS]
        one.barh([row + 0.27 * (n - 1) for row in range(len(SENSORS))], bars, 0.27, label=f"Hewer, {place}")
    if peers:
        rows = range(len(SENSORS), len(SENSORS) + len(peers))
        one.barh(rows, [rates[name] for name in peers], 0.5, color="grey", label="2D games")
    one.set_yticks(range(len(SENSORS) + len(peers)), [*SENSORS, *(name.partition(", batch")[0] for name in peers)])
    one.set(xscale="log", xlabel="steps a second, on one core")
    one.invert_yaxis()
    lines: dict[str, dict[int, float]] = {}
    for name, rate in rates.items():
        if parts := re.fullmatch(r"(\w+), (\d+) worlds, (.*)", name):
            lines.setdefault(f"{parts[1]}, {parts[3]}", {})[int(parts[2])] = rate
    for label, points in lines.items():
        many.plot(*zip(*sorted(points.items()), strict=True), ".-", label=label)
    many.set(xscale="log", yscale="log", xlabel="worlds, in forest", ylabel="steps a second")
    for axes in (one, many):
        axes.legend(fontsize="small")
        axes.grid(alpha=0.3)
        axes.set_axisbelow(True)
    with files.atomic(path) as partial:
        figure.savefig(partial, dpi=100, format="png")

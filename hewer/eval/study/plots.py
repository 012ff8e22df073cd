"""A study's plots, each with its intervals."""

import io
from collections.abc import Iterator, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter
from matplotlib.transforms import ScaledTranslation

from hewer.eval.reports.summary import wilson
from hewer.eval.study.findings import Findings
from hewer.eval.study.measures import MEASURES
from hewer.eval.study.stats import Estimate, mean_of

STYLE: Any = {
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.titlesize": 10.5,
    "grid.alpha": 0.25,
    "legend.frameon": False,
}
_MARKERS = "osD^v<>P"
_DODGE = 3.5
"""Points between the series of a sweep, sideways, so that equal results do not hide each other."""
_ENDS = {"not inferior": "#2e8b47", "inferior": "#c8452f", "inconclusive": "#777777"}
_SHOWN = ("success", "task_seconds", "damage")


def _estimate(findings: Findings, condition: str, measure: str) -> Estimate:
    values = findings.values(condition, measure)
    if MEASURES[measure].how == "rate":
        return Estimate(*(100 * share for share in (np.mean(values), *wilson(round(sum(values)), len(values)))))
    mean, low, high = mean_of(values)
    return Estimate(mean, max(low, 0), high if len(values) > 1 else mean)


def _bars(estimates: Sequence[Estimate]) -> tuple[np.ndarray, np.ndarray]:
    value, low, high = np.array(estimates).T
    return value, np.maximum([value - low, high - value], 0)


def _title(measure: str) -> str:
    label = MEASURES[measure].label
    return f"{label}, %" if MEASURES[measure].how == "rate" else label


def _conditions(findings: Findings) -> Figure:
    names = list(findings.rows)
    figure = Figure((10, 0.9 + 0.42 * len(names)), layout="constrained")
    for axes, measure in zip(figure.subplots(1, 3, sharey=True), _SHOWN, strict=True):
        value, errors = _bars([_estimate(findings, name, measure) for name in names])
        axes.errorbar(value, range(len(names)), xerr=errors, fmt="o", capsize=3, color="#2563a8", clip_on=False)
        axes.set(title=_title(measure), ylim=(len(names) - 0.5, -0.5))
        axes.set_xlim(0, 100 if measure == "success" else max(1.05 * (value + errors[1]).max(), 1))
        axes.set_yticks(range(len(names)), [name[:40] for name in names])
    return figure


def _differences(findings: Findings) -> Figure:
    contrasts, margin = findings.contrasts, 100 * findings.study.margin
    figure = Figure((10, 1.1 + 0.3 * len(contrasts)), layout="constrained")
    axes = figure.add_subplot(title=f"difference in success, points; the dashed line is the margin of {margin:g}")
    for row, contrast in enumerate(contrasts):
        value, errors = _bars([contrast.simultaneous])
        axes.errorbar(100 * value, row, xerr=100 * errors, fmt="o", capsize=3, color=_ENDS[contrast.non_inferiority])
    axes.axvline(0, color="black", linewidth=0.8)
    axes.axvline(-margin, color=_ENDS["inferior"], linestyle="--", linewidth=1)
    axes.set_yticks(range(len(contrasts)), [contrast.pair.name[:70] for contrast in contrasts])
    axes.set_ylim(len(contrasts) - 0.5, -0.5)
    return figure


def _curves(findings: Findings) -> Figure:
    study = findings.study
    assert study.sweep
    figure = Figure((10, 3.6), layout="constrained")
    values = study.sweep.values
    slowed = study.sweep.key.endswith("controller.seconds")
    swept = "seconds between the controller's looks" if slowed else f"{study.sweep.key} {study.sweep.unit}"
    plain = FuncFormatter(lambda value, _: f"{value:g}")
    for axes, measure in zip(figure.subplots(1, 3), _SHOWN, strict=True):
        axes.set(title=_title(measure), xlabel=swept)
        relative = slowed and measure == "task_seconds"
        if relative:
            axes.plot(values, np.divide(values, values[0]), "k:", label="if time grew as the wait does")
            axes.set(title="task time, as a multiple of the first", yscale="log")
            axes.yaxis.set(major_formatter=plain, minor_formatter=NullFormatter())
        if min(values) > 0:
            axes.set_xscale("log")
            axes.xaxis.set(major_formatter=plain, minor_formatter=NullFormatter())
        for n, series in enumerate(study.series):
            names = [name for name, arm in study.arms.items() if arm.series == series]
            value, errors = _bars([_estimate(findings, name, measure) for name in names])
            scale = value[0] if relative and value[0] else 1
            style = f"{_MARKERS[n % len(_MARKERS)]}-"
            drawn = axes.errorbar(values, value / scale, errors / scale, fmt=style, markersize=4, label=series)
            inches = (n - (len(study.series) - 1) / 2) * _DODGE / 72
            for artist in drawn.get_children():
                artist.set_transform(axes.transData + ScaledTranslation(inches, 0, figure.dpi_scale_trans))
    figure.legend(*figure.axes[1].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return figure


def plots(findings: Findings) -> Iterator[tuple[str, bytes]]:
    """Each one's name, and a PNG."""
    first = ("curves", _curves) if findings.study.sweep else ("conditions", _conditions)
    for name, draw in (first, ("differences", _differences)):
        with matplotlib.rc_context(STYLE):
            draw(findings).savefig(picture := io.BytesIO(), format="png", dpi=120, metadata={"Software": None})
        yield name, picture.getvalue()

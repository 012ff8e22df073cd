"""An attribution's picture: the points lost to each part, in all and by family."""

import io

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hewer.eval.attribution import wording
from hewer.eval.attribution.losses import Attribution, Loss
from hewer.eval.study.plots import STYLE

_CLEAR = "#c8452f"
_UNCLEAR = "#e6b8af"
_TOTAL = "#8a8f98"


def _bars(axes: Axes, losses: list[Loss]) -> None:
    for row, loss in enumerate(losses):
        if loss.points is None:
            axes.text(2, row, wording.figure(loss), va="center", color="#666666", style="italic")
            continue
        value, low, high = loss.points
        colour = _TOTAL if loss.part == "all" else _CLEAR if loss.is_clear else _UNCLEAR
        axes.barh(row, value, 0.6, color=colour)
        axes.errorbar(
            value,
            row,
            xerr=[[value - low], [high - value]],
            fmt="o",
            color="black",
            markersize=3,
            capsize=3,
            linewidth=1,
            clip_on=False,
        )
        axes.text(1.03, row, f"{round(value)}", transform=axes.get_yaxis_transform(), va="center", weight="bold")
    lowest = min((loss.points.low for loss in losses if loss.points), default=0)
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set(xlim=(min(lowest, 0) - 2, 100), ylim=(len(losses) - 0.5, -0.5), axisbelow=True)
    axes.set_title("Points lost, with intervals. A pale bar is not yet clear.", loc="left")
    axes.set_yticks(range(len(losses)), [wording.label(loss) for loss in losses])
    axes.grid(axis="y", visible=False)


def _grid(axes: Axes, losses: list[Loss]) -> None:
    families = list(losses[0].families)
    values = [[points.value for points in loss.families.values()] for loss in losses]
    axes.imshow(values, cmap="RdBu_r", vmin=-125, vmax=125, aspect="auto")
    for row, loss in enumerate(losses):
        for column, points in enumerate(loss.families.values()):
            colour = "white" if abs(points.value) > 70 else "black"
            weight = "bold" if points.is_clear else "normal"
            axes.text(column, row, f"{round(points.value)}", ha="center", va="center", color=colour, weight=weight)
    axes.set_title("By family. A bold figure is clear by its own interval.", loc="left")
    axes.set_xticks(range(len(families)), families, fontsize=9, rotation=30 if len(families) > 8 else 0)
    axes.set_yticks(range(len(losses)), [wording.label(loss) for loss in losses])
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.grid(visible=False)


def _figure(attribution: Attribution) -> Figure:
    losses = [*attribution.losses.values(), attribution.total]
    by_family = [loss for loss in losses if len(loss.families) > 1]
    heights = [0.7 + 0.36 * len(rows) for rows in (losses, by_family) if rows]
    figure = Figure((8, sum(heights) + 0.4), layout="constrained")
    spacing = {"height_ratios": [height - 0.7 for height in heights], "hspace": 0.08}
    axes = figure.subplots(len(heights), squeeze=False, gridspec_kw=spacing)[:, 0]
    _bars(axes[0], losses)
    if by_family:
        _grid(axes[1], by_family)
    return figure


def plot(attribution: Attribution) -> bytes:
    """A PNG."""
    with matplotlib.rc_context(STYLE):
        _figure(attribution).savefig(picture := io.BytesIO(), format="png", dpi=150, metadata={"Software": None})
    return picture.getvalue()

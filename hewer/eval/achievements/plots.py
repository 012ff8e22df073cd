"""Learning curves and success rates of several learners, in one figure."""

from collections.abc import Callable, Mapping
from itertools import pairwise
from pathlib import Path

import numpy as np

from hewer.core.errors import HewerError
from hewer.envs.tasks.achievements import ACHIEVEMENTS
from hewer.eval.achievements.scoring import Score, Training, crafter_score
from hewer.runtime.extras import needing_extra
from hewer.storage import files

with needing_extra("plots"):
    import matplotlib
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.ticker import EngFormatter, NullFormatter, ScalarFormatter

    from hewer.eval.study.plots import STYLE

POINTS = 16
"""The points of the longest curve. Each sums up the episodes that ended since the one before."""
_RAREST = 0.03
"""The least success rate on the logarithmic axis, in percent."""
_FORMATS = (".png", ".svg", ".pdf")
Measure = Callable[[Training, float, float], float]


def _achievements_each(run: Training, first: float, last: float) -> float:
    table = run.between(first, last)
    return float(table.sum(axis=1).mean()) if len(table) else np.nan


def _score_so_far(run: Training, first: float, last: float) -> float:
    table = run.between(0, last)
    return crafter_score(table) if len(table) else np.nan


def _draw_curve(axes: Axes, result: Score, measure: Measure, step: float, colour: str, label: str) -> None:
    edges = np.linspace(0, result.ticks, max(round(result.ticks / step), 1) + 1)
    values = np.array([[measure(run, *span) for span in pairwise(edges)] for run in result.runs])
    known = ~np.isnan(values).any(axis=0)
    ticks = edges[1:][known]
    values = values[:, known]
    axes.plot(ticks, values.mean(axis=0), color=colour, marker=".", markersize=4, label=label)
    axes.fill_between(ticks, values.min(axis=0), values.max(axis=0), color=colour, alpha=0.2, linewidth=0)


def _figure(results: Mapping[str, Score]) -> Figure:
    figure = Figure((11, 7.5), layout="constrained")
    panels = figure.subplot_mosaic([["each", "score"], ["rates", "rates"]])
    longest = max(result.ticks for result in results.values())
    width = 0.8 / len(results)
    for n, (name, result) in enumerate(results.items()):
        seeds = f"{len(result.runs)} seed{'s' if len(result.runs) > 1 else ''}"
        _draw_curve(panels["each"], result, _achievements_each, longest / POINTS, f"C{n}", f"{name} ({seeds})")
        _draw_curve(panels["score"], result, _score_so_far, longest / POINTS, f"C{n}", name)
        places = np.arange(len(ACHIEVEMENTS)) - 0.4 + (n + 0.5) * width
        panels["rates"].bar(places, list(result.rates.values()), width, color=f"C{n}")
    panels["each"].set(title="achievements in an episode; the band spans the training seeds", ylim=0)
    panels["score"].set(title="the score of all episodes so far", yscale="symlog", ylim=(0, 100))
    panels["score"].set_yticks([0, 1, 2, 5, 10, 20, 50, 100])
    for axes in (panels["each"], panels["score"]):
        axes.set(xlabel="ticks of training", xlim=(0, 1.02 * longest))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    panels["rates"].set(title="success rate, % of episodes", yscale="log", ylim=(_RAREST, 100))
    panels["rates"].set_xlim(-0.6, len(ACHIEVEMENTS) - 0.4)
    names = [name.replace("_", " ") for name in ACHIEVEMENTS]
    panels["rates"].set_xticks(range(len(names)), names, rotation=50, ha="right", rotation_mode="anchor")
    panels["rates"].set_yticks([0.1, 1, 10, 100], ["0.1", "1", "10", "100"])
    panels["score"].yaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
    figure.legend(*panels["each"].get_legend_handles_labels(), loc="outside upper center", ncols=min(len(results), 6))
    return figure


def plot(results: Mapping[str, Score], path: str | Path) -> None:
    """Draw learners' curves and success rates. Needs the `plots` extra.

    Args:
        results: What `score` gave for each learner, by its name, as in `{**baselines(), "mine": score(runs)}`.
        path: A PNG, SVG or PDF file to write.

    Raises:
        HewerError: If there is nothing to draw, or the file is of another kind.
    """
    path = Path(path).expanduser()
    if path.suffix.lower() not in _FORMATS:
        raise HewerError(f"a plot's name ends in {', '.join(_FORMATS)}, and {path.name} does not")
    if not results:
        raise HewerError("there is no result to plot")
    with matplotlib.rc_context(STYLE), files.atomic(path) as partial:
        _figure(results).savefig(partial, dpi=100)

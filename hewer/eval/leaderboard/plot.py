"""A ranking's scores, against cost and against time."""

import io

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from hewer.eval.leaderboard.ranking import Ranking
from hewer.eval.study.plots import STYLE

_AXES = {"cost": "cost of an episode", "tokens": "tokens in an episode", "wall_seconds": "seconds for an episode"}
_MARKERS = "osD^v<>P"


def _figure(ranking: Ranking) -> Figure:
    entries = ranking.entries
    # Where nobody gave prices, tokens stand for the cost.
    spending = [metric for metric in ("cost", "tokens") if any(entry.mean(metric) for entry in entries)][:1]
    metrics = [*spending, "wall_seconds"]
    figure = Figure((10, 3.8 + 0.22 * (len(entries) // 3)), layout="constrained")
    for axes, metric in zip(figure.subplots(1, len(metrics), sharey=True, squeeze=False)[0], metrics, strict=True):
        for n, (entry, score) in enumerate(zip(entries, ranking.scores, strict=True)):
            spent = entry.mean(metric)
            if spent is None and (entry.mean("tokens") or entry.mean("model_calls")):
                continue  # it used a model, at a cost that is not known
            low, high = score["interval"]
            axes.errorbar(
                spent or 0,
                score["score"],
                [[score["score"] - low], [high - score["score"]]],
                fmt=_MARKERS[n % len(_MARKERS)],
                color=f"C{n}",
                markerfacecolor="white" if entry.rows[0]["assists"] else None,
                capsize=3,
                clip_on=False,
                label=f"{n + 1}. {entry.name[:36]}",
            )
        axes.set(xlabel=_AXES[metric], ylim=(0, 100))
        amounts = [entry.mean(metric) or 0 for entry in entries]
        if min(amounts) > 0 and max(amounts) > 20 * min(amounts):
            axes.set_xscale("log")
            axes.xaxis.set(
                major_formatter=FuncFormatter(lambda value, _: f"{value:g}"), minor_formatter=NullFormatter()
            )
        else:
            axes.set_xlim(left=0)
    figure.axes[0].set_ylabel("score")
    figure.legend(*figure.axes[-1].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def plot(ranking: Ranking) -> bytes:
    """A PNG. An agent that had assists has a hollow mark."""
    with matplotlib.rc_context(STYLE):
        _figure(ranking).savefig(picture := io.BytesIO(), format="png", dpi=120, metadata={"Software": None})
    return picture.getvalue()

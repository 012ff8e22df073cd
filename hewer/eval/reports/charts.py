"""The rows of the charts at the top of a report. They are drawn in HTML, so they fit any screen and need no extra."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from hewer.eval.reports.summary import Summary, causes_in_words, wilson
from hewer.eval.score import cells_of

_CAUSES = 6


class Bar(NamedTuple):
    """A row of the `chart` in `parts.html`."""

    name: str
    share: float
    """From 0 to 1."""
    text: str
    interval: Sequence[float] | None = None
    tone: str = ""
    """`good`, `bad` or nothing."""


def rate_bar(name: str, successes: int, trials: int) -> Bar:
    """A success rate, with Wilson's interval."""
    return Bar(name, successes / trials, f"{successes:,} of {trials:,}", wilson(successes, trials))


def score_bars(summary: Summary) -> list[Bar]:
    """The success rate; or the suite's score, and then that of each family."""
    if not (score := summary.score):
        return [rate_bar("won", summary.successes, len(summary.judged))]
    bars = [Bar("all", score["score"] / 100, f"{score['score']:.0f}", [end / 100 for end in score["interval"]], "good")]
    worlds: Counter[str] = Counter()
    for (family, _), values in cells_of(summary.episodes).items():
        worlds[family] += len(values)
    for family, points in score["families"].items():
        interval = wilson(points / 100 * worlds[family], worlds[family])
        bars.append(Bar(family, points / 100, f"{points:.0f}", interval))
    return bars


def ending_bars(summary: Summary) -> list[Bar]:
    """The share of episodes that were won, and that were lost to each of the commonest causes."""
    words = causes_in_words(summary.judged)
    counts = [(words[cause], len(failed)) for cause, failed in summary.failures.items()]
    if len(counts) > _CAUSES:
        rest = counts[_CAUSES - 1 :]
        counts = [*counts[: _CAUSES - 1], (f"{len(rest)} other causes", sum(count for _, count in rest))]
    total = len(summary.judged)
    won = Bar("won", summary.successes / total, f"{summary.successes:,}", tone="good")
    return [won, *(Bar(cause, count / total, f"{count:,}", tone="bad") for cause, count in counts)]

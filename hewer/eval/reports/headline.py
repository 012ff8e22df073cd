"""One agent's result in plain sentences, which its page and the terminal share."""

import math
from itertools import count

from hewer.eval.reports.summary import Summary, cause_of, causes_in_words, wilson
from hewer.eval.reports.wording import counted, ending_in_words, game_time
from hewer.eval.score import cells_of

PRECISION = 0.1
"""A run has too few worlds while its interval is wider than this much either way."""


def headline(summary: Summary) -> str:
    """What was won."""
    judged = summary.judged
    if not judged:
        return "Nothing was judged, so this run has no success rate."
    if summary.score:
        won = f"won {summary.successes:,} of {counted(len(judged), 'episode')}"
        return f"The agent {won} of the suite, for a score of {summary.score['score']:.0f} out of 100."
    if len(judged) > 1:
        return f"The agent won {summary.successes:,} of {len(judged):,} worlds ({summary.successes / len(judged):.0%})."
    (only,) = judged
    after = f"after {game_time(only['ticks'])} of game time"
    if only["success"]:
        return f"The agent won, {after}."
    cause = cause_of(only) if only.get("protected_removed") else only["stop_reason"]
    return f"The agent lost, {after} ({ending_in_words(cause):.200})."


def commonest_failure(summary: Summary) -> str:
    """Why most was lost, or nothing if there is no more to say than the headline does."""
    if len(summary.judged) < 2 or not summary.failures:
        return ""
    (cause, failed), *others = summary.failures.items()
    words = causes_in_words(summary.judged)[cause]
    if others:
        lost = len(summary.judged) - summary.successes
        return f"The commonest failure, in {len(failed):,} of the {lost:,} that it lost: {words}."
    return f"{'Every failure had the same cause' if len(failed) > 1 else 'The one failure'}: {words}."


def worlds_for_precision(successes: float, trials: int) -> int:
    """The worlds that would bring a rate's interval within `PRECISION` either way.

    Two wins and two losses are added, so that a small run which won all or nothing does not promise too much.
    """
    rate = (successes + 2) / (trials + 4)

    def is_enough(worlds: int) -> bool:
        low, high = wilson(rate * worlds, worlds)
        return high - low <= 2 * PRECISION

    return next(filter(is_enough, count(trials + 1)))


def too_few(summary: Summary) -> str:
    """How many worlds it would take, or nothing if the run has enough."""
    if not summary.judged:
        return ""
    aim = f"would narrow that to {100 * PRECISION:.0f} points either way"
    if score := summary.score:
        low, high = score["interval"]
        if high - low <= 200 * PRECISION:
            return ""
        cells = cells_of(summary.episodes)
        worlds = sum(map(len, cells.values()))
        seeds = math.ceil(worlds_for_precision(score["score"] / 100 * worlds, worlds) / len(cells))
        doubt = f"the true score could be anywhere from {low:.0f} to {high:.0f}"
        return f"{_are_too_few(worlds)}: {doubt}. About {counted(seeds, 'seed')} for each task {aim}."
    worlds = len(summary.judged)
    low, high = wilson(summary.successes, worlds)
    if high - low <= 2 * PRECISION:
        return ""
    doubt = f"the true rate could be anywhere from {low:.0%} to {high:.0%}"
    return f"{_are_too_few(worlds)}: {doubt}. About {worlds_for_precision(summary.successes, worlds):,} worlds {aim}."


def _are_too_few(worlds: int) -> str:
    return "One world is too few to measure by" if worlds == 1 else f"{worlds:,} worlds are too few to be sure"

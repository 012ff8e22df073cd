"""Counts, times and endings in the plain words that reports and Mission Control use."""

from collections.abc import Mapping, Sequence

_ENDINGS = {
    "success": "won",
    "time_limit": "ran out of time",
    "timeout": "took longer than the run's timeout",
    "agent: finished": "said that it was done, and had not won",
    "declared impossible": "wrongly declared the task impossible",
}
_OPENINGS = {"death: ": "died: ", "crash: ": "crashed: ", "agent: gave up": "gave up", "agent: ": "stopped: "}


def counted(count: int, noun: str) -> str:
    """As in "1 world" and "1,200 worlds"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(parts: Sequence[str]) -> str:
    """As in "a, b and c"."""
    return " and ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))


def goods(inventory: Mapping[str, int]) -> str:
    """As in "3 oak log, 1 stick"."""
    return ", ".join(f"{count} {item.replace('_', ' ')}" for item, count in inventory.items()) or "nothing"


def game_time(ticks: int) -> str:
    """In minutes and seconds, as a video shows it."""
    return f"{ticks // 1200}:{ticks // 20 % 60:02}"


def ending_in_words(stop_reason: str) -> str:
    """A `stop_reason`, or a cause of failure, as a phrase such as "ran out of time"."""
    if stop_reason in _ENDINGS:
        return _ENDINGS[stop_reason]
    for opening, words in _OPENINGS.items():
        if stop_reason.startswith(opening):
            return words + stop_reason.removeprefix(opening)
    return stop_reason

"""The tokens that can come next in an answer which must be one of some phrases."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from hewer.llm.model import Phrase

Tokens = tuple[int, ...]


class Prefix(NamedTuple):
    """A point part-way through one phrase."""

    pending: Tokens
    numbers: tuple[tuple[int, int], ...]
    digits: str | None = None
    """What has been written of the first of `numbers`; None before its leading space."""


def shared_length(*rows: Sequence[Hashable]) -> int:
    """How many tokens, or pieces, all the rows begin with."""
    return next((n for n, column in enumerate(zip(*rows, strict=False)) if len(set(column)) > 1), min(map(len, rows)))


def can_begin(digits: str, low: int, high: int) -> bool:
    """Whether some number from low to high is written with these characters first."""
    if digits.startswith("-"):
        return low < 0 and digits[1:2] != "0" and (digits == "-" or can_begin(digits[1:], max(-high, 1), -low))
    if digits.startswith("0"):
        return digits == "0" and low <= 0 <= high
    if not digits:
        return high >= 0
    least = most = int(digits)
    while most < low:
        least, most = least * 10, most * 10 + 9
    return least <= high


class TokenConstraint:
    """Words are tokenised whole and numbers a digit at a time, in training and in play alike."""

    def __init__(self, encode: Callable[[str], Sequence[int]], end: int) -> None:
        self._encode = cache(lambda text: tuple(encode(text)))
        self.end = end
        self.after_words = list({end, self._encode(" ")[0], self._encode(" -")[0]})
        """The tokens that can follow the last word of a phrase."""

    def spell(self, answer: str) -> Tokens:
        """The tokens of a whole answer, with the one that ends it."""
        words = answer.split(" ")
        numbers = [word for word in words if word.lstrip("-").isdigit()]
        pieces = [" ".join(words[: len(words) - len(numbers)])]
        for number in numbers:
            pieces += [" -" if number.startswith("-") else " ", *number.lstrip("-")]
        return (*(token for piece in pieces for token in self._encode(piece)), self.end)

    def start(self, phrases: Sequence[Phrase]) -> list[Prefix]:
        return [Prefix(self._encode(phrase.words), phrase.numbers) for phrase in phrases]

    def following(self, places: Sequence[Prefix]) -> dict[int, list[Prefix]]:
        """Where each allowed token leads. The end token leads nowhere."""
        onward: dict[int, list[Prefix]] = defaultdict(list)
        for place in places:
            for token, after in self._steps(place):
                onward[token] += [after] if after else []
        return onward

    def _steps(self, place: Prefix) -> Iterator[tuple[int, Prefix | None]]:
        pending, numbers, digits = place
        if pending:
            yield pending[0], Prefix(pending[1:], numbers, digits)
        elif not numbers:
            yield self.end, None
        else:
            low, high = numbers[0]
            pieces = {"": " ", "-": " -"} if digits is None else {digits + digit: digit for digit in "0123456789"}
            for written, piece in pieces.items():
                if can_begin(written, low, high):
                    yield from self._steps(Prefix(self._encode(piece), numbers, written))
            if digits and digits != "-" and low <= int(digits) <= high:
                yield from self._steps(Prefix((), numbers[1:]))

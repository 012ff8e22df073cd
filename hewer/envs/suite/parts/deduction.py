"""Clues that leave one possibility out of very many. A set of possibilities is an int, with a bit for each."""

from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

import numpy as np

from hewer.envs.suite.arena import NoRoom

_MOST_LET_THROUGH = 0.75
"""A clue that rules out less would only make the words longer."""
_LEAST_OVERLAP = 0.15
"""A clue that shares less with the false one all but contradicts it, and so would point to it."""


class Clue(NamedTuple):
    """A statement, and the possibilities that agree with it."""

    words: str
    fits: int


def as_bits(table: np.ndarray) -> int:
    """The set of a table's true entries."""
    return int.from_bytes(np.packbits(table, axis=None, bitorder="little").tobytes(), "little")


def tally(sets: Iterable[int], everything: int) -> list[int]:
    """For each count from 0 up, the possibilities that are in exactly so many of some sets."""
    counts = [everything]
    for one in sets:
        counts = [(same & ~one) | (fewer & one) for same, fewer in zip([*counts, 0], [0, *counts], strict=True)]
    return counts


class _Field(NamedTuple):
    """The possibilities that agree with every clue so far, and those that agree with all but one."""

    with_all: int
    with_all_but_one: int = 0

    def after(self, clue: Clue) -> "_Field":
        return _Field(self.with_all & clue.fits, (self.with_all_but_one & clue.fits) | (self.with_all & ~clue.fits))

    @property
    def left(self) -> int:
        return self.with_all | self.with_all_but_one


def just_enough(possible: int, false_clue: Clue, true_clues: Iterable[Clue], most: int) -> list[Clue]:
    """Clues that leave one possibility to someone who knows that one of them is false, but not which.

    Since no clue can be trusted by itself, the answer cannot be had by a chain of small steps. It takes a search.

    Args:
        possible: The possibilities before any clue.
        false_clue: One that the answer does not agree with.
        true_clues: Some that it does. They are taken in turn, and then each is dropped that the rest can do without.
        most: The most clues, in all.

    Returns:
        The false clue, and then the true ones.

    Raises:
        NoRoom: If the clues run out, or too many are needed.
    """
    start = field = _Field(possible).after(false_clue)
    taken: list[Clue] = []
    for clue in true_clues:
        tells_much = (field.left & clue.fits).bit_count() <= _MOST_LET_THROUGH * field.left.bit_count()
        contradicts = (start.with_all & clue.fits).bit_count() < _LEAST_OVERLAP * start.with_all.bit_count()
        if tells_much and not contradicts and all(clue.fits != other.fits for other in taken):
            taken.append(clue)
            field = field.after(clue)
        if field.left.bit_count() == 1:
            break
    else:
        raise NoRoom
    for clue in list(taken):
        others = [other for other in taken if other is not clue]
        if reduce(_Field.after, others, start).left.bit_count() == 1:
            taken = others
    if len(taken) >= most:
        raise NoRoom
    return [false_clue, *taken]

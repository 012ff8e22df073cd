"""Statements about how some things stand to each other, which tell which things they are."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations, permutations

import numpy as np

from hewer.envs.suite.arena import NoRoom
from hewer.envs.suite.draw import Draw
from hewer.envs.suite.parts.deduction import Clue, as_bits, just_enough
from hewer.envs.suite.parts.descriptions import COMPASS, Thing, along

Relation = Callable[[Thing, Thing], bool]
_MOST_CLUES = 22


def _apart(a: Thing, b: Thing) -> float:
    return math.dist(a.cell, b.cell)


def _relations(a: Thing, b: Thing) -> Iterator[tuple[str, Relation]]:
    """What is plainly so of two things. Each relation also admits a near miss, so that no close call settles it."""
    for way in COMPASS:
        if along(way, a.cell) >= along(way, b.cell) + 2:
            yield f"is further {way} than", lambda c, d, way=way: along(way, c.cell) >= along(way, d.cell)  # type: ignore[misc]
    above = 5 * math.ceil((_apart(a, b) + 1) / 5)
    below = 5 * math.floor((_apart(a, b) - 1) / 5)
    if above <= 15:
        yield f"is less than {above} blocks from", lambda c, d: _apart(c, d) < above + 1
    if below >= 15:
        yield f"is more than {below} blocks from", lambda c, d: _apart(c, d) > below - 1
    if a.kind == b.kind == "post":
        likenesses: dict[str, Relation] = {
            "is made of the same block as": lambda c, d: c.material == d.material,
            "has the same cap as": lambda c, d: c.cap == d.cap,
            "is just as tall as": lambda c, d: c.height == d.height,
            "is taller than": lambda c, d: c.height > d.height,
        }
        yield from ((words, holds) for words, holds in likenesses.items() if holds(a, b))


def riddle(draw: Draw, choices: Mapping[str, Sequence[Thing]], answer: Mapping[str, Thing]) -> list[str]:
    """Statements, each about two letters, of which all but one are true of the answer, and of no other choice.

    Args:
        draw: The instance's random stream.
        choices: The things that each letter might stand for. No two letters stand for one thing.
        answer: The thing that each does stand for.

    Raises:
        NoRoom: If too many statements would be needed.
    """
    letters = list(choices)
    shape = [len(things) for things in choices.values()]

    def where(first: str, second: str, holds: Relation) -> int:
        table = np.array([[holds(a, b) for b in choices[second]] for a in choices[first]])
        if letters.index(first) > letters.index(second):
            table = table.T
        table = table.reshape([len(choices[letter]) if letter in (first, second) else 1 for letter in letters])
        return as_bits(np.broadcast_to(table, shape))

    possible = (1 << math.prod(shape)) - 1
    for first, second in combinations(letters, 2):
        if any(thing in choices[second] for thing in choices[first]):
            possible &= where(first, second, lambda a, b: a != b)
    true = [(a, b, *relation) for a, b in permutations(letters, 2) for relation in _relations(answer[a], answer[b])]
    clues = (Clue(f"{a} {words} {b}", where(a, b, holds)) for a, b, words, holds in draw.shuffled(true))
    a, b = draw.sample(letters, 2)
    of_others = _relations(draw.choice(choices[a]), draw.choice(choices[b]))
    false = [(words, holds) for words, holds in of_others if not holds(answer[a], answer[b])]
    if not false:
        raise NoRoom
    words, holds = draw.choice(false)
    false_clue = Clue(f"{a} {words} {b}", where(a, b, holds))
    return [clue.words for clue in draw.shuffled(just_enough(possible, false_clue, clues, _MOST_CLUES))]

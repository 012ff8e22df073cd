"""Words that pick out one of many things by its looks and by where it stands among the others."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from hewer.core.geometry import Cell
from hewer.core.names import spoken
from hewer.envs.suite.arena import HOME, NoRoom
from hewer.envs.suite.draw import Draw
from hewer.envs.suite.words import listed

_COMPASS = {"north": (0, -1), "south": (0, 1), "east": (1, 0), "west": (-1, 0)}
_MARGIN = 1.5
"""How many blocks nearer or further a thing must be than its rivals, so that the eye can tell."""
_TRIES = 300


class Thing(NamedTuple):
    """A post with a cap on it, or an animal in a stall."""

    kind: str
    """`post`, or the animal's kind."""
    cell: Cell
    """Where it stands on the ground."""
    material: str = ""
    cap: str = ""
    height: int = 0
    """With the cap."""
    id: int = 0


class Quality(NamedTuple):
    """Something that a thing has or lacks, with the words that follow `that`."""

    words: str
    holds: Callable[[Thing], bool]
    mentions: str = ""


class Ranking(NamedTuple):
    """An order of things, least `key` first, with the superlative that names it."""

    words: str
    key: Callable[[Thing], float]
    margin: float
    mentions: str = ""


def _along(way: str, cell: Cell) -> int:
    dx, dz = _COMPASS[way]
    return dx * cell[0] + dz * cell[2]


def _looks(draw: Draw, like: Thing) -> list[Quality]:
    qualities = [
        Quality(f"are made of {spoken(like.material)}", lambda thing: thing.material == like.material),
        Quality(f"are capped with {spoken(like.cap)}", lambda thing: thing.cap == like.cap),
    ]
    return draw.shuffled(qualities) if like.kind == "post" else []


def _relations(draw: Draw, kind: str, letter: str, other: Thing) -> list[Quality]:
    way = draw.choice(list(_COMPASS))
    line = _along(way, other.cell)
    qualities = [Quality(f"are further {way} than {letter}", lambda thing: _along(way, thing.cell) > line, letter)]
    if kind == other.kind == "post":
        qualities += [
            Quality(f"are made of the same block as {letter}", lambda thing: thing.material == other.material, letter),
            Quality(f"have the same cap as {letter}", lambda thing: thing.cap == other.cap, letter),
            Quality(f"are taller than {letter}", lambda thing: thing.height > other.height, letter),
            Quality(f"are shorter than {letter}", lambda thing: thing.height < other.height, letter),
        ]
    return qualities


def _ranking(draw: Draw, kind: str, named: Mapping[str, Thing]) -> Ranking:
    way = draw.choice(list(_COMPASS))
    letter = draw.choice(list(named)[-2:]) if named else ""
    x, _, z = named[letter].cell if letter else HOME
    anchor = letter or "where you start"

    def distance(thing: Thing) -> float:
        return math.hypot(thing.cell[0] - x, thing.cell[2] - z)

    rankings = [
        Ranking(f"nearest to {anchor}", distance, _MARGIN, letter),
        Ranking(f"furthest from {anchor}", lambda thing: -distance(thing), _MARGIN, letter),
        Ranking(f"furthest {way}", lambda thing: -_along(way, thing.cell), _MARGIN),
    ]
    if kind == "post":
        by_height = [
            Ranking("tallest", lambda thing: -thing.height, 1),
            Ranking("shortest", lambda thing: thing.height, 1),
        ]
        rankings.append(draw.choice(by_height))
    return draw.choice(rankings)


def _meant(things: Sequence[Thing], qualities: Sequence[Quality], ranking: Ranking, rank: int) -> Thing | None:
    """The thing at a rank among those with the qualities, if it has a rival and is clear of its neighbours."""
    order = sorted((thing for thing in things if all(one.holds(thing) for one in qualities)), key=ranking.key)
    if len(order) < rank + 2:
        return None
    neighbours = [*order[:rank], order[rank + 1]]
    is_clear = all(abs(ranking.key(other) - ranking.key(order[rank])) >= ranking.margin for other in neighbours)
    return order[rank] if is_clear else None


def describe(
    draw: Draw,
    things: Sequence[Thing],
    choices: Sequence[Thing],
    n_qualities: int,
    named: Mapping[str, Thing],
    rank: int = 0,
) -> tuple[Thing, str]:
    """One thing, and words that fit it alone. With any quality left out, they would not pick it.

    Args:
        draw: The instance's random stream.
        things: All that there are.
        choices: Those that may be picked, which are of one kind.
        n_qualities: How many qualities narrow the field, before a superlative settles it.
        named: Things that have been given letters. If there are any, the words depend on the last of them.
        rank: 0 for the first by the superlative, or 1 for the second.

    Raises:
        NoRoom: If no such words are found.
    """
    for _ in range(_TRIES if choices else 0):
        like = draw.choice(choices)
        possible = _looks(draw, like)
        for letter in list(named)[-2:]:
            possible += _relations(draw, like.kind, letter, named[letter])
        qualities = draw.sample(possible, min(n_qualities, len(possible)))
        ranking = _ranking(draw, like.kind, named)
        letters = [quality.mentions for quality in qualities] + [ranking.mentions]
        letters = [letter for letter in letters if letter]
        if named and list(named)[-1] not in letters:
            continue
        mentioned = [named[letter] for letter in letters]
        field = [thing for thing in things if thing.kind == like.kind and thing not in mentioned]
        thing = _meant(field, qualities, ranking, rank)
        if thing is None or thing not in choices:
            continue
        if any(
            _meant(field, [one for one in qualities if one is not left], ranking, rank) == thing for left in qualities
        ):
            continue
        among = f" among those that {listed(one.words for one in qualities)}" if qualities else ""
        return thing, f"the {like.kind} that is {'second ' if rank else ''}{ranking.words}{among}"
    raise NoRoom

"""Words that pick out one of many things by its looks and by where it stands among the others."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from hewer.core.geometry import Cell
from hewer.core.names import spoken
from hewer.envs.suite.arena import HOME, NoRoom
from hewer.envs.suite.draw import Draw
from hewer.envs.suite.words import listed

COMPASS = {"north": (0, -1), "south": (0, 1), "east": (1, 0), "west": (-1, 0)}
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


class Ranking(NamedTuple):
    """An order of things, least `key` first, with the superlative that names it."""

    words: str
    key: Callable[[Thing], float]
    margin: float


def along(way: str, cell: Cell) -> int:
    """How far a cell is toward a point of the compass."""
    dx, dz = COMPASS[way]
    return dx * cell[0] + dz * cell[2]


def _looks(draw: Draw, like: Thing) -> list[Quality]:
    qualities = [
        Quality(f"are made of {spoken(like.material)}", lambda thing: thing.material == like.material),
        Quality(f"are capped with {spoken(like.cap)}", lambda thing: thing.cap == like.cap),
    ]
    return draw.shuffled(qualities) if like.kind == "post" else []


def _ranking(draw: Draw, kind: str) -> Ranking:
    way = draw.choice(list(COMPASS))

    def distance(thing: Thing) -> float:
        return math.dist(thing.cell, HOME)

    rankings = [
        Ranking("nearest to where you start", distance, _MARGIN),
        Ranking("furthest from where you start", lambda thing: -distance(thing), _MARGIN),
        Ranking(f"furthest {way}", lambda thing: -along(way, thing.cell), _MARGIN),
    ]
    if kind == "post":
        by_height = [
            Ranking("tallest", lambda thing: -thing.height, 1),
            Ranking("shortest", lambda thing: thing.height, 1),
        ]
        rankings.append(draw.choice(by_height))
    return draw.choice(rankings)


def _meant(things: Sequence[Thing], qualities: Sequence[Quality], ranking: Ranking) -> Thing | None:
    """The first of the things with the qualities, if it has a rival and is clear of it."""
    order = sorted((thing for thing in things if all(one.holds(thing) for one in qualities)), key=ranking.key)
    is_clear = len(order) > 1 and ranking.key(order[1]) - ranking.key(order[0]) >= ranking.margin
    return order[0] if is_clear else None


def describe(draw: Draw, things: Sequence[Thing], choices: Sequence[Thing], n_qualities: int) -> tuple[Thing, str]:
    """One thing, and words that fit it alone. With any quality left out, they would not pick it.

    Args:
        draw: The instance's random stream.
        things: All that there are.
        choices: Those that may be picked, which are of one kind.
        n_qualities: How many qualities narrow the field, before a superlative settles it.

    Raises:
        NoRoom: If no such words are found.
    """
    for _ in range(_TRIES if choices else 0):
        like = draw.choice(choices)
        possible = _looks(draw, like)
        qualities = draw.sample(possible, min(n_qualities, len(possible)))
        ranking = _ranking(draw, like.kind)
        field = [thing for thing in things if thing.kind == like.kind]
        thing = _meant(field, qualities, ranking)
        if thing is None or thing not in choices:
            continue
        if any(_meant(field, [one for one in qualities if one is not left], ranking) == thing for left in qualities):
            continue
        among = f" among those that {listed(one.words for one in qualities)}" if qualities else ""
        return thing, f"the {like.kind} that is {ranking.words}{among}"
    raise NoRoom

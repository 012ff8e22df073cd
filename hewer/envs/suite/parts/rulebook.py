"""Twelve pillars, and rules for what becomes of their caps of which all but one can be kept, in only one way."""

from collections.abc import Iterator, Sequence
from functools import cache, reduce
from itertools import pairwise, product
from operator import or_
from typing import NamedTuple

import numpy as np

from hewer.core.geometry import Cell
from hewer.core.names import spoken
from hewer.envs.suite.arena import LEVEL, NoRoom, above
from hewer.envs.suite.draw import Draw
from hewer.envs.suite.parts.deduction import Clue, as_bits, just_enough, tally
from hewer.envs.suite.parts.errands import COVERS, Yard, breaking, placing

FATES = ("kept", "bared", "recapped")
_FEET = ("cobblestone", "sandstone", "dark_oak_planks", "terracotta")
_CAPS = ("pumpkin", "melon", "hay_block")
_PILLARS = len(_FEET) * len(_CAPS)
_EVERY_WAY = (1 << len(FATES) ** _PILLARS) - 1
_MOST_RULES = 19
_RULES_DRAWN = 600


class Pillar(NamedTuple):
    """A foot in a cell, with a cap on it."""

    cell: Cell
    foot: str
    cap: str
    has_torch: bool

    @property
    def name(self) -> str:
        return f"the {spoken(self.cap)} on {spoken(self.foot)}"


def put_up_pillars(yard: Yard) -> list[Pillar]:
    """A pillar of each foot and cap. No two share an x or a z, so that they have an order along each."""
    draw = yard.draw
    span = range(2 - yard.radius, yard.radius - 1)
    columns = draw.shuffled(list(product(span, span)))
    lit = draw.sample(range(_PILLARS), 5)
    pillars: list[Pillar] = []
    for foot, cap in draw.shuffled(list(product(_FEET, _CAPS))):
        apart = (
            (x, LEVEL, z)
            for x, z in columns
            if all(x != other.cell[0] and z != other.cell[2] for other in pillars)
            and yard.taken.isdisjoint(product(range(x - 2, x + 3), range(z - 2, z + 3)))
        )
        if (cell := next(apart, None)) is None:
            raise NoRoom
        pillars.append(Pillar(cell, foot, cap, len(pillars) in lit))
        yard.put(cell, foot)
        yard.put(above(cell), cap)
        yard.possible += [breaking(cell), breaking(above(cell)), placing(above(cell), COVERS[0])]
        if pillars[-1].has_torch:
            yard.possible.append(breaking(yard.put((cell[0] + 1, LEVEL, cell[2]), "torch")))
    return pillars


@cache
def _ways_with(pillar: int, fate: int) -> int:
    """A way is a number with a digit for each pillar's fate, in base 3."""
    run = len(FATES) ** pillar
    pattern = np.repeat(np.arange(len(FATES)) == fate, run)
    return as_bits(np.tile(pattern, len(FATES) ** (_PILLARS - pillar - 1)))


def _groups(pillars: Sequence[Pillar]) -> dict[str, list[int]]:
    """The pillars that some words pick out."""
    everyone = range(_PILLARS)
    groups = {f"the pillars with a foot of {spoken(f)}": [n for n in everyone if pillars[n].foot == f] for f in _FEET}
    groups |= {f"the pillars with a cap of {spoken(c)}": [n for n in everyone if pillars[n].cap == c] for c in _CAPS}
    groups["the pillars with a torch beside them"] = [n for n in everyone if pillars[n].has_torch]
    for axis, low, high in ((0, "west", "east"), (2, "north", "south")):
        order = sorted(everyone, key=lambda n: pillars[n].cell[axis])
        groups |= {f"the five pillars furthest {low}": order[:5], f"the five pillars furthest {high}": order[-5:]}
    return groups


def _any_rules(draw: Draw, pillars: Sequence[Pillar]) -> Iterator[Clue]:
    """Rules drawn at random, whether or not they can be kept together. None settles a pillar by itself."""
    groups = _groups(pillars)
    for _ in range(_RULES_DRAWN):
        form = draw.choice(("count", "count", "count", "alike", "neighbours"))
        fate = draw.randrange(len(FATES))
        if form == "count":
            words = draw.choice(list(groups))
            n = draw.randint(1, 2)
            counts = tally((_ways_with(pillar, fate) for pillar in groups[words]), _EVERY_WAY)
            yield Clue(f"of {words}, exactly {('one is', 'two are')[n - 1]} {FATES[fate]}", counts[n])
        elif form == "alike":
            a, b = draw.sample(range(_PILLARS), 2)
            alike = reduce(or_, (_ways_with(a, one) & _ways_with(b, one) for one in range(len(FATES))))
            if draw.random() < 0.2:
                yield Clue(f"{pillars[a].name} and {pillars[b].name} are treated alike", alike)
            else:
                yield Clue(f"{pillars[a].name} and {pillars[b].name} are treated differently", _EVERY_WAY & ~alike)
        else:
            axis, direction = draw.choice(((0, "west to east"), (2, "north to south")))
            order = sorted(range(_PILLARS), key=lambda n: pillars[n].cell[axis])
            both = reduce(or_, (_ways_with(a, fate) & _ways_with(b, fate) for a, b in pairwise(order)))
            yield Clue(f"counting from {direction}, no two pillars in a row are {FATES[fate]}", _EVERY_WAY & ~both)


def draw_rules(draw: Draw, pillars: Sequence[Pillar]) -> tuple[list[str], list[str], str]:
    """Each pillar's fate, some rules of which those fates alone break just one, and a further rule that they break.

    Raises:
        NoRoom: If too many rules would be needed.
    """
    fates = draw.shuffled([*range(len(FATES))] * 3 + draw.choices(range(len(FATES)), k=_PILLARS - 9))
    way = 1 << sum(fate * len(FATES) ** n for n, fate in enumerate(fates))
    false = (rule for rule in _any_rules(draw, pillars) if not rule.fits & way)
    mistake = next(false)
    broken = next(rule for rule in false if rule.words != mistake.words)
    true = (rule for rule in _any_rules(draw, pillars) if rule.fits & way)
    rules = just_enough(_EVERY_WAY, mistake, true, _MOST_RULES)
    return [FATES[fate] for fate in fates], [rule.words for rule in draw.shuffled(rules)], broken.words

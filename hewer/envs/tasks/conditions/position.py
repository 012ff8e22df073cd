"""Conditions on where the player is."""

import math
from bisect import bisect_left
from typing import Annotated

import numpy as np

from hewer.core import blocks
from hewer.core.errors import HewerError
from hewer.core.geometry import Vec
from hewer.core.places import HOME
from hewer.core.rules import HEIGHT
from hewer.core.settings import between
from hewer.envs.tasks.base import state_field
from hewer.envs.tasks.conditions import phrases
from hewer.envs.tasks.conditions.arguments import Biomes, Blocks, Distance, Mobs, Point, members_of, states_of
from hewer.envs.tasks.conditions.base import BLOCK_CHANGES, Boxed, Condition, one_of_two
from hewer.envs.tasks.conditions.moment import STEPS, Moment, cell_of

_LONGEST_HOP = 1.5
"""A jump on level ground falls less than this."""
_HOLDS_UP = blocks.any_of("water", "ladder")
_LEAST_STEP = 0.04
"""A player who sneaks moves further than this in a tick."""
_LOOK_AHEAD = 6
"""How far the player may move before the judge looks again, where nothing else sets a bound."""
Level = Annotated[int, between(0, HEIGHT)]


class Region(Condition):
    """A condition that holds while the player is in some region. Its progress is the share of the way there."""

    first_gap: float = state_field(0.0)
    steps_left: int = state_field(STEPS)

    def gap(self, pos: Vec) -> float:
        """How far a point is outside the region. Inside, it is the distance to the edge, below zero."""
        raise NotImplementedError

    def has_arrived(self, now: Moment) -> bool:
        """Whether a player who has just come into the region is there, and not merely passing."""
        return True

    def wake_unless_between(self, now: Moment, low: float, gap: float, high: float) -> None:
        """Have the judge run before the gap can have left a range."""
        now.wake_beyond(min(gap - low, high - gap))

    def test(self, now: Moment) -> bool:
        gap = self.gap(now.pos)
        if now.tick == self.since:
            self.first_gap = gap
        steps = range(1, STEPS) if self.first_gap > 0 else ()
        edges = [-math.inf, 0.0, *(self.first_gap * step / STEPS for step in steps), math.inf]
        above = bisect_left(edges, gap)
        self.steps_left = max(above - 1, 1) if steps else STEPS
        self.wake_unless_between(now, edges[above - 1], gap, edges[above])
        if gap > 0:
            return False
        if self.holds or self.has_arrived(now):
            return True
        now.wake_at(now.tick + 1)
        return False

    def share(self) -> float:
        return (STEPS - self.steps_left) / STEPS


class AroundPoint(Region):
    """A region that is set by the distance from a point. With `flat`, height does not count."""

    exact_places = True
    pos: Point
    flat: bool = False

    def distance(self, feet: Vec) -> float:
        """How far some feet are from the point."""
        x, _, z = point = self.pos.coordinates
        return math.hypot(feet[0] - x, feet[2] - z) if self.flat else math.dist(feet, point)

    def wake_unless_within(self, now: Moment, nearest: float, furthest: float) -> None:
        """Watch a large ball between two distances, so that a player who idles near an edge seldom wakes the judge."""
        x, y, z = self.pos.coordinates
        point = x, now.pos[1] if self.flat else y, z
        distance = self.distance(now.pos)
        if nearest <= 0 or distance == 0:
            now.wake_outside(point, furthest if nearest < 0 else 0.0)
            return
        radius = min((furthest - nearest) / 2, distance - nearest + _LOOK_AHEAD)
        x, y, z = (at + (feet - at) * (nearest + radius) / distance for at, feet in zip(point, now.pos, strict=True))
        now.wake_outside((x, y, z), radius)


class At(AroundPoint):
    """The player's feet are near a point. A player who is falling further than a jump has not arrived."""

    kind = "at"
    main = "pos"
    within: Distance = 2.0

    def gap(self, pos: Vec) -> float:
        return self.distance(pos) - self.within

    def wake_unless_between(self, now: Moment, low: float, gap: float, high: float) -> None:
        self.wake_unless_within(now, self.within + low, self.within + high)

    def has_arrived(self, now: Moment) -> bool:
        return now.truth.fallen <= _LONGEST_HOP

    def reading(self) -> str:
        height = ", at any height" if self.flat else ""
        return f"you are within {phrases.length(self.within)} of {phrases.spot(self.pos)}{height}"


class Away(AroundPoint):
    """The player's feet are at least some distance from a point."""

    kind = "away"
    main = "beyond"
    pos: Point = HOME
    beyond: Distance

    def gap(self, pos: Vec) -> float:
        return self.beyond - self.distance(pos)

    def wake_unless_between(self, now: Moment, low: float, gap: float, high: float) -> None:
        self.wake_unless_within(now, self.beyond - high, self.beyond - low)

    def reading(self) -> str:
        height = ", not counting height" if self.flat else ""
        return f"you are at least {phrases.length(self.beyond)} from {phrases.spot(self.pos)}{height}"


class Inside(Region, Boxed):
    """The player's feet are in a box, even in passing. This is the one to use for a place that is out of bounds."""

    kind = "inside"
    reads_box = False

    def gap(self, pos: Vec) -> float:
        feet = pos[0], pos[1] + 0.25, pos[2]
        outside = [max(low - at, at - (high + 1)) for at, low, high in zip(feet, *self.box, strict=True)]
        worst = max(outside)
        return worst if worst <= 0 else math.hypot(*(max(part, 0) for part in outside))

    def reading(self) -> str:
        return f"you are inside {self.the_box()}"


class Height(Region):
    """The player has a footing at a y of at least `n`, and at most `at_most`. The top of a jump does not count."""

    kind = "height"
    main = "n"
    n: Level | None = None
    at_most: Level | None = None

    def __post_init__(self) -> None:
        if self.n is None and self.at_most is None:
            raise HewerError("it needs 'n', 'at_most' or both")
        if self.at_most is not None and (self.n or 0) > self.at_most:
            raise HewerError(f"n is {self.n} and at_most is {self.at_most}, and no height is both")

    def gap(self, pos: Vec) -> float:
        level = pos[1] + 0.25
        too_low = -math.inf if self.n is None else self.n - level
        too_high = -math.inf if self.at_most is None else level - (self.at_most + 1)
        return max(too_low, too_high)

    def has_arrived(self, now: Moment) -> bool:
        return now.truth.on_ground or bool(_HOLDS_UP[now.truth.state_at(*now.pos)])

    def reading(self) -> str:
        return f"you stand at a y of {phrases.bounds(self.n or 0, self.at_most) if self.at_most != 0 else 0}"


class Biome(Condition):
    """The player is in a biome."""

    kind = "biome"
    main = "name"
    name: Biomes

    def test(self, now: Moment) -> bool:
        return now.watch("biome") in self.name

    def reading(self) -> str:
        return f"you are in the {phrases.either(self.name)} biome"


class InWater(Condition):
    """The player's feet are in water, or with `submerged` its eyes."""

    kind = "in_water"
    submerged: bool = False

    def test(self, now: Moment) -> bool:
        return now.watch("submerged" if self.submerged else "in_water")

    def reading(self) -> str:
        return "your head is under water" if self.submerged else "you are in water"


class Near(Condition):
    """The player's feet are near a mob, or near the middle of a block that no player placed.

    With `approached`, a mob that comes up to the player counts only once the player has moved towards it.
    """

    kind = "near"
    events_needed = BLOCK_CHANGES
    block: Blocks | None = None
    mob: Mobs | None = None
    within: Annotated[float, between(1, 32)] = 4.0
    approached: bool | None = None

    last_pos: tuple[float, ...] = state_field(())

    def __post_init__(self) -> None:
        one_of_two(block=self.block, mob=self.mob)
        if self.approached and not self.mob:
            raise HewerError("'approached' is for a mob")
        self._searched_from: Vec | None = None
        self._middles: np.ndarray = np.zeros((0, 3))

    def cells_read(self) -> int:
        return (2 * self._reach + 1) ** 3 if self.block else 0

    @property
    def _reach(self) -> int:
        return math.ceil(self.within) + _LOOK_AHEAD + 1

    def test(self, now: Moment) -> bool:
        if self.mob:
            return self._is_near_a_mob(now)
        centre = self._searched_from
        stale = centre is None or math.dist(centre, now.pos) >= _LOOK_AHEAD
        if centre is None or stale or now.touched(cell_of(centre), cell_of(centre), self._reach):
            centre = self._search(now)
        distance = math.sqrt(np.square(self._middles - now.pos).sum(axis=1).min(initial=math.inf))
        now.wake_beyond(min(abs(distance - self.within), _LOOK_AHEAD - math.dist(centre, now.pos)))
        return distance <= self.within

    def _is_near_a_mob(self, now: Moment) -> bool:
        assert self.mob
        near = [mob.pos for mob in now.mobs(members_of(self.mob)) if math.dist(mob.pos, now.pos) <= self.within]
        if not self.approached:
            return bool(near)
        before = self.last_pos
        self.last_pos = tuple(now.pos)
        if self.holds or not before:
            return bool(near)
        # Height is left out, so that a jump or a blow's lift is no approach.
        return any(math.dist(pos[::2], now.pos[::2]) < math.dist(pos[::2], before[::2]) - _LEAST_STEP for pos in near)

    def _search(self, now: Moment) -> Vec:
        assert self.block
        low = np.subtract(cell_of(now.pos), self._reach)
        found = states_of(self.block)[now.truth.blocks_in(low.tolist(), (low + 2 * self._reach).tolist())]
        for cell in now.ledger.standing:
            offset = cell - low
            if offset.min() >= 0 and offset.max() <= 2 * self._reach:
                found[tuple(offset)] = False
        self._middles = np.argwhere(found) + low + 0.5
        self._searched_from = now.pos
        return now.pos

    def reading(self) -> str:
        verb = "have come" if self.approached else "are"
        return f"you {verb} within {phrases.length(self.within)} of any {phrases.either(self.block or self.mob or ())}"

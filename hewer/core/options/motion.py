"""Options that take the player somewhere."""

import math
from collections.abc import Iterator
from typing import Annotated

from hewer.core.mission import Mission
from hewer.core.options.arguments import Coordinate, Distance
from hewer.core.options.base import Test, TravellingOption
from hewer.core.options.claims import Claim, Stands
from hewer.core.options.offers import Offer, Situation
from hewer.core.percept import Percept, flat_distance
from hewer.core.rules import BORDER, HEIGHT
from hewer.core.settings import between


def _ticks_for_trip(blocks: float) -> int:
    return math.ceil(1500 + 30 * blocks)


class GoTo(TravellingOption):
    """Come within some blocks of a point; with y null, at any height.

    Args:
        x: The point's east-west coordinate.
        y: Its height. It may be left out.
        z: Its north-south coordinate.
        within: How near to come, in blocks.
    """

    name = "go_to"
    phrase_arguments = ("x", "y", "z")
    x: Coordinate
    y: Coordinate | None
    z: Coordinate
    within: Distance = 2.0

    def gap(self, now: Percept) -> float:
        """How far the player is from the point."""
        return math.dist(now.pos, (self.x, now.y if self.y is None else self.y, self.z))

    def success_test(self, start: Percept, mission: Mission) -> Test:
        return lambda now: self.gap(now) <= self.within

    def budget(self, start: Percept, mission: Mission) -> int:
        climb = 0 if self.y is None else abs(self.y - start.y)
        return _ticks_for_trip(self.gap(start) + 3 * climb)

    def claim(self, start: Percept, mission: Mission) -> Claim:
        return Stands((self.x, self.y or 0.0, self.z), within=self.within, flat=self.y is None)

    @classmethod
    def offers(cls, situation: Situation) -> Iterator[Offer]:
        anywhere = {"x": (-BORDER, BORDER), "y": (0, HEIGHT), "z": (-BORDER, BORDER)}
        # A cell's corner can be most of a block from the point meant, so get nearer than usual.
        yield Offer(cls.name, numbers=anywhere, fixed={"within": 1}, steps=())


class ReturnHome(TravellingOption):
    """Go back to where the episode began."""

    name = "return_home"

    def success_test(self, start: Percept, mission: Mission) -> Test:
        return lambda now: math.dist(now.pos, mission.home) <= mission.within

    def budget(self, start: Percept, mission: Mission) -> int:
        return _ticks_for_trip(2 * math.dist(start.pos, mission.home) + 3 * abs(start.y - mission.home[1]))

    def claim(self, start: Percept, mission: Mission) -> Claim:
        return Stands(mission.home, within=mission.within)

    @classmethod
    def offers(cls, situation: Situation) -> Iterator[Offer]:
        if math.dist(situation.now.pos, situation.mission.home) > situation.mission.within:
            yield Offer(cls.name)


class Explore(TravellingOption):
    """Get some blocks away from here, setting out along a yaw if one is given.

    Args:
        distance: How far to get from here, in blocks, leaving out height.
        heading: The yaw to set out along, in degrees.
    """

    name = "explore"
    phrase_arguments = ("distance",)
    distance: Distance = 48.0
    heading: Annotated[float, between(-360, 360)] | None = None

    def success_test(self, start: Percept, mission: Mission) -> Test:
        return lambda now: flat_distance(now.pos, start.pos) >= self.distance

    def budget(self, start: Percept, mission: Mission) -> int:
        return _ticks_for_trip(self.distance)

    def claim(self, start: Percept, mission: Mission) -> Claim:
        return Stands(start.pos, beyond=self.distance, flat=True)

    @classmethod
    def offers(cls, situation: Situation) -> Iterator[Offer]:
        yield Offer(cls.name, numbers={"distance": (8, 256)}, steps=(48,))


class Flee(TravellingOption):
    """Run until some blocks from here, with no monster seen within that distance.

    Args:
        distance: How far to run, in blocks.
    """

    name = "flee"
    interruptible = False
    phrase_arguments = ()
    distance: Distance = 12.0

    def success_test(self, start: Percept, mission: Mission) -> Test:
        def safe(now: Percept) -> bool:
            chased = any(mob.distance < self.distance and mob.in_sight for mob in now.hostiles)
            return not chased and math.dist(now.pos, start.pos) >= self.distance

        return safe

    def budget(self, start: Percept, mission: Mission) -> int:
        return math.ceil(200 + 15 * self.distance)

    def claim(self, start: Percept, mission: Mission) -> Claim:
        return Stands(start.pos, beyond=self.distance)

    @classmethod
    def offers(cls, situation: Situation) -> Iterator[Offer]:
        # The HUD shows no mobs, so from pixels alone it is for the planner to say that there is one.
        if situation.now.hostiles or "entities" not in situation.now.obs:
            yield Offer(cls.name)

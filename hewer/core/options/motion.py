"""Options that take the player somewhere."""

import math
from dataclasses import dataclass
from typing import Any

from hewer.core.errors import number
from hewer.core.mission import Mission
from hewer.core.options.base import Claim, Option, Test, a_coordinate, a_distance, argument
from hewer.core.percept import Percept, flat_distance


def _trip(blocks: float) -> int:
    return math.ceil(1500 + 30 * blocks)


def _a_heading(name: str, value: Any) -> float:
    return number(name, value, -360, 360)


def _a_level(name: str, value: Any) -> float | None:
    return None if value is None else a_coordinate(name, value)


@dataclass(frozen=True)
class GoTo(Option):
    """Come within some blocks of a point; with y null, at any height."""

    name = "go_to"
    x: float = argument(a_coordinate)
    y: float | None = argument(_a_level)
    z: float = argument(a_coordinate)
    within: float = argument(a_distance, 2.0)

    def gap(self, now: Percept) -> float:
        return math.dist(now.pos, (self.x, now.y if self.y is None else self.y, self.z))

    def success_test(self, start: Percept, mission: Mission) -> Test:
        return lambda now: self.gap(now) <= self.within

    def budget(self, start: Percept, mission: Mission) -> int:
        return _trip(self.gap(start) + (0 if self.y is None else 3 * abs(self.y - start.y)))

    def claim(self, start: Percept, mission: Mission) -> Claim:
        return {"pos": [self.x, self.y or 0.0, self.z], "within": self.within, "flat": self.y is None}


@dataclass(frozen=True)
class ReturnHome(Option):
    """Go back to where the episode began."""

    name = "return_home"

    def success_test(self, start: Percept, mission: Mission) -> Test:
        return lambda now: math.dist(now.pos, mission.home) <= mission.within

    def budget(self, start: Percept, mission: Mission) -> int:
        return _trip(2 * math.dist(start.pos, mission.home) + 3 * abs(start.y - mission.home[1]))

    def claim(self, start: Percept, mission: Mission) -> Claim:
        return {"pos": list(mission.home), "within": mission.within, "flat": False}


@dataclass(frozen=True)
class Explore(Option):
    """Get some blocks away from here, setting out along a yaw if one is given."""

    name = "explore"
    distance: float = argument(a_distance, 48.0)
    heading: float | None = argument(_a_heading, None)

    def success_test(self, start: Percept, mission: Mission) -> Test:
        return lambda now: flat_distance(now.pos, start.pos) >= self.distance

    def budget(self, start: Percept, mission: Mission) -> int:
        return _trip(self.distance)

    def claim(self, start: Percept, mission: Mission) -> Claim:
        return {"pos": list(start.pos), "beyond": self.distance, "flat": True}


@dataclass(frozen=True)
class Flee(Option):
    """Run until some blocks from here, with no monster seen within that distance."""

    name = "flee"
    interruptible = False
    distance: float = argument(a_distance, 12.0)

    def success_test(self, start: Percept, mission: Mission) -> Test:
        def safe(now: Percept) -> bool:
            chased = any(mob.distance < self.distance and mob.in_sight for mob in now.hostiles)
            return not chased and math.dist(now.pos, start.pos) >= self.distance

        return safe

    def budget(self, start: Percept, mission: Mission) -> int:
        return math.ceil(200 + 15 * self.distance)

    def claim(self, start: Percept, mission: Mission) -> Claim:
        return {"pos": list(start.pos), "beyond": self.distance, "flat": False}

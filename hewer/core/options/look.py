"""The option that only turns the head, for observations that show no more than the camera does."""

import math
from collections.abc import Iterator
from typing import Annotated

from hewer.core.mission import Mission
from hewer.core.options.arguments import CellCoordinate
from hewer.core.options.base import Option, Test
from hewer.core.options.offers import Offer, Situation
from hewer.core.percept import Percept
from hewer.core.rules import EYE
from hewer.core.settings import between

_NEAR_ENOUGH = 1.0
"""Degrees. The camera's smallest step is 0.6."""
_SWEEP_PITCH = 25.0
"""The view then runs from a little above the horizon to the ground a block away."""
_WHOLE_TURN = 350.0


def _shorter_way(degrees: float) -> float:
    return (degrees + 180) % 360 - 180


class Look(Option):
    """Turn your head, without moving: to a cell, or to a yaw and pitch. With no cell or yaw, turn once all round.

    Args:
        x: The east-west coordinate of the cell to face. Give all of x, y and z, or none.
        y: Its height.
        z: Its north-south coordinate.
        yaw: The way to face, in degrees: 0 is south, 90 west, 180 north and -90 east.
        pitch: Degrees below the horizon, from -90 to 90. If it is left out, the view is tilted a little down.
    """

    name = "look"
    interruptible = False
    phrase_arguments = ()
    x: CellCoordinate | None = None
    y: CellCoordinate | None = None
    z: CellCoordinate | None = None
    yaw: Annotated[float, between(-360, 360)] | None = None
    pitch: Annotated[float, between(-90, 90)] | None = None

    def failed_precondition(self, now: Percept, mission: Mission) -> str | None:
        given = [value is not None for value in (self.x, self.y, self.z)]
        if any(given) and not all(given):
            return "needs all of x, y and z, or none"
        if any(given) and (self.yaw, self.pitch) != (None, None):
            return "takes a cell or a direction, and not both"
        return None

    @property
    def sweeps(self) -> bool:
        """Whether it turns all round."""
        return self.x is None and self.yaw is None

    def heading(self, now: Percept) -> tuple[float, float]:
        """The yaw and pitch to turn toward on this tick."""
        if self.x is not None and self.y is not None and self.z is not None:
            dx = self.x + 0.5 - now.x
            dz = self.z + 0.5 - now.z
            flat = math.hypot(dx, dz)
            yaw = math.degrees(math.atan2(-dx, dz)) if flat > 0.1 else now.yaw
            return yaw, math.degrees(math.atan2(now.y + EYE - self.y - 0.5, flat))
        return now.yaw + 90 if self.yaw is None else self.yaw, _SWEEP_PITCH if self.pitch is None else self.pitch

    def success_test(self, start: Percept, mission: Mission) -> Test:
        before = start
        turned = 0.0

        def looked(now: Percept) -> bool:
            nonlocal before, turned
            yaw, pitch = self.heading(now)
            tilted = abs(pitch - now.pitch) <= _NEAR_ENOUGH
            if not self.sweeps:
                return tilted and abs(_shorter_way(yaw - now.yaw)) <= _NEAR_ENOUGH
            turned += _shorter_way(now.yaw - before.yaw)
            before = now
            return tilted and abs(turned) >= _WHOLE_TURN

        return looked

    def budget(self, start: Percept, mission: Mission) -> int:
        return 200

    @classmethod
    def offers(cls, situation: Situation) -> Iterator[Offer]:
        """A menu has none: it is for a planner that can ask what it has seen."""
        return iter(())

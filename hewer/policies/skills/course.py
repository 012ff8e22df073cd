"""Which way to head, and when to give up, for a policy that has no spatial memory and cannot give up by itself."""

import math
import random

from hewer.core.geometry import Vec
from hewer.core.mission import Mission
from hewer.core.options import OptionFailed
from hewer.core.percept import Percept, flat_distance
from hewer.policies.skills import goals
from hewer.policies.skills.goals import Goal

_FAR = 1000.0
_ONE_BLOCK = 85
"""Ticks that one block may take to dig before the time counts as stalled."""
_SEARCH = 500
"""Ticks to spend on one cell, or on looking for something that was made."""
_STUCK = 615
"""Ticks for which a traveller may come no nearer."""
_SET_OUT, _ARRIVED = 5.0, 2.0
"""A cell that is further off than the first is travelled to, until it is within the second."""


class GivesUp(OptionFailed):
    """Raised in `SkillController.perform`, it gives up the present goal, and the option goes on if it can."""


def ahead_and_right(now: Percept, dx: float, dz: float) -> tuple[float, float]:
    """A flat vector of the world, as the player faces."""
    sine = math.sin(math.radians(now.yaw))
    cosine = math.cos(math.radians(now.yaw))
    return dz * cosine - dx * sine, -dx * cosine - dz * sine


def _along(now: Percept, yaw: float) -> Vec:
    return now.x - _FAR * math.sin(math.radians(yaw)), now.y, now.z + _FAR * math.cos(math.radians(yaw))


def _yaw_from(start: Vec, end: Vec) -> float:
    return math.degrees(math.atan2(start[0] - end[0], end[2] - start[2]))


class Course:
    """One episode's. It reads only the HUD.

    Attributes:
        travelling: Whether the player has only to get somewhere, for now.
        way: Where to go, or a point far off in the direction in which to search.
        stalled: The ticks for which nothing has been gained.
    """

    def __init__(self, mission: Mission) -> None:
        self._mission = mission
        self._random = random.Random(mission.seed)
        self._goal: Goal | None = None
        self._heading: float | None = None
        """Searches keep to one direction, so that they do not go over old ground."""
        self._end: Vec = mission.home
        self.travelling = False
        self.way = mission.home
        self.stalled = 0

    def follow(self, now: Percept, goal: Goal) -> None:
        """Take in a tick of a goal.

        Raises:
            GivesUp: If the goal has had long enough.
        """
        if goal is not self._goal:
            self._begin(now, goal)
        if self.travelling and goal.verb not in ("go", "leave") and flat_distance(now.pos, self._end) < _ARRIVED:
            self.travelling = False
            self._progress = now
            self._began = now.tick
        if self.travelling:
            self._travel(now, goal)
        else:
            self._work(now, goal)

    def _begin(self, now: Percept, goal: Goal) -> None:
        self._goal = goal
        self._began = now.tick
        self._progress = now
        self._nearest = math.inf
        self._end = goal.pointer or now.pos
        gap = flat_distance(now.pos, self._end)
        if goal.verb == "leave":
            if not gap:
                self._heading = self._random.uniform(-180, 180)
            self._end = _along(now, _yaw_from(self._end, now.pos) if gap else self._heading or 0.0)
        elif goal.verb == "go" and gap > _FAR - 1:
            self._heading = _yaw_from(now.pos, self._end)
        to_a_cell = goal.verb not in ("look", "attack") and goals.habitat_of(goal.target) < goals.ANIMAL
        self.travelling = bool(goal.pointer) and (goal.verb in ("go", "leave") or (to_a_cell and gap > _SET_OUT))

    def _travel(self, now: Percept, goal: Goal) -> None:
        x, y, z = self._end
        self.way = x, y if goal.level else now.y, z
        if (gap := math.dist(now.pos, self.way)) < self._nearest - 0.7:
            self._nearest = gap
            self._progress = now
        self.stalled = now.tick - self._progress.tick
        if self.stalled >= _STUCK:
            raise GivesUp("unreachable: the policy found no way")

    def _work(self, now: Percept, goal: Goal) -> None:
        home = self._mission.home
        self._heading = now.yaw if self._heading is None else self._heading
        outward = self._mission.protect_radius and goal.verb == "gather" and flat_distance(now.pos, home) > 0.5
        self.way = _along(now, _yaw_from(home, now.pos) if outward else self._heading)
        if math.dist(now.pos, self._progress.pos) > 4 or now.inventory != self._progress.inventory:
            self._progress = now
        spent = now.tick - self._began
        self.stalled = spent if goal.verb == "place" else max(now.tick - self._progress.tick - _ONE_BLOCK, 0)
        near_or_nowhere = goal.verb in ("break", "place") or goals.habitat_of(goal.target) == goals.MADE
        if spent >= _SEARCH and (near_or_nowhere or (goal.verb == "use" and not goal.target)):
            raise GivesUp(f"the policy could not {goal}")

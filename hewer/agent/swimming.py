"""The safety layer's part in water: it treads water while nobody presses a key, and swims for air before it runs out.

The HUD is enough for both, so they work under every observation and with every controller.
"""

import heapq
import math
from collections import Counter

from hewer.core import action as keys
from hewer.core import blocks
from hewer.core.action import NOOP, Action
from hewer.core.blocks import BASE, SIDES, SOLID, UNKNOWN, WATER
from hewer.core.geometry import Cell, Vec
from hewer.core.percept import Percept, flat_distance
from hewer.policies.movement_keys import keys_for

_FULL_AIR = 300
_RESERVE = 60
"""Ticks of air to keep in hand, beyond those that the way back takes."""
_TICKS_A_BLOCK = 11
_PAUSE = 20
"""Ticks without a key after which a controller is taken to be waiting, as it does for a model."""
_SPACING = 0.4
"""Blocks between the points of a way. Nearer than this, a point counts as reached."""
_CLEAR = 0.2
"""A body that is this near the middle of a column does not catch on the next one."""
_CROUCHED = 0.5
_STANDING = 0.2
"""How far above a whole number the feet are, when the head touches a roof."""
_MOST_CELLS = 4000
"""Bounds a search for air. Under a wide roof it reaches a hole that is 20 steps away."""
_DIVE = 8
"""The cost of a step down, against 1 for any other, so that the search keeps to the ceiling and not to the deep."""
_PASSABLE = blocks.table(lambda *_: True, bool) & ~SOLID & ~blocks.any_of("lava", "fire", "cobweb")
_BODY = keys.MOVES | keys.JUMP | keys.SNEAK | keys.SPRINT


def way_to_air(now: Percept) -> list[Vec]:
    """A short swim that this observation shows to where the head is out of the water; empty if it shows none."""
    came_from: dict[Cell, Cell] = {now.cell: now.cell}
    todo = [(0, now.cell)]
    while todo and len(came_from) < _MOST_CELLS:
        cost, here = heapq.heappop(todo)
        x, y, z = here
        head = now.block(x, y + 1, z)
        if here != now.cell and BASE[head] != WATER:
            way = []
            while here != now.cell:
                way.append((here[0] + 0.5, here[1] + 0.05, here[2] + 0.5))
                here = came_from[here]
            return way[::-1]
        for cell in ((x, y + 1, z), *((x + dx, y, z + dz) for dx, dz in SIDES), (x, y - 1, z)):
            if cell not in came_from and _holds_a_body(now, cell):
                came_from[cell] = here
                heapq.heappush(todo, (cost + (_DIVE if cell[1] < y else 1), cell))
    return []


def _holds_a_body(now: Percept, cell: Cell) -> bool:
    """Whether there is room in a cell, and water or a floor to keep the player from falling."""
    x, y, z = cell
    below, feet, head = (now.block(x, y + dy, z) for dy in (-1, 0, 1))
    if not (_PASSABLE[feet] and _PASSABLE[head]):
        return False
    return bool(BASE[feet] == WATER or (below != UNKNOWN and (SOLID[below] or BASE[below] == WATER)))


class Swimmer:
    """Watches one episode. `delay` is the ticks from a sight to the effect of the keys pressed on it."""

    def __init__(self, delay: int) -> None:
        self._delay = delay
        self.counts: Counter[str] = Counter()
        """`afloat_ticks`, on which it held the keys, and `swims_for_air`."""
        self._air = float(_FULL_AIR)
        self._under = False
        """Whether the head is under water."""
        self._deep = False
        """Whether the head has been under since the feet were last on the ground."""
        self._trail: list[Vec] = []
        """Where the player has been, from its latest breath on."""
        self._station: Vec | None = None
        """Where to stay, against any current."""
        self._quiet = 0
        """The ticks in a row on which no key has been pressed."""
        self._rescuing = False

    def guard(self, now: Percept, action: Action, driven: bool) -> Action:
        """The action to send in place of one.

        Args:
            now: This tick's observation.
            action: What the agent would do.
            driven: Whether an option is running.

        Returns:
            The same action, or one with other keys for the legs.
        """
        self._watch(now)
        self._quiet = self._quiet + 1 if action == NOOP else 0
        idle = action == NOOP and (not driven or self._quiet > _PAUSE)
        if self._under and not self._rescuing and self._needs_air(now, idle):
            self._begin_rescue(now)
        if self._rescuing and not self._under and (idle or now.air >= _FULL_AIR or not now.in_water):
            self._rescuing = False
        if self._rescuing and self._under:
            self._station = None
            if idle and now.masked:
                action = action._replace(yaw=10.0)  # the way out may be behind
            legs = self._swim(now, now.yaw + action.yaw)
            if not (idle or self._way or self._rising):
                return action  # the controller may be digging its way out, which is better than a guess
        elif idle or self._rescuing:
            legs = self._tread(now, now.yaw + action.yaw)
        else:
            self._station = None
            return action
        if not legs:
            return action
        self.counts["afloat_ticks"] += 1
        return action._replace(buttons=action.buttons & ~_BODY | legs)

    def _watch(self, now: Percept) -> None:
        # A real game reports air in steps, so the head stays where the latest change showed it to be.
        if now.air != self._air:
            self._under = now.air < self._air
        self._air = now.air
        self._deep = self._under or (self._deep and not now.on_ground)
        if not self._under:
            self._trail = [now.pos]
        elif not self._trail or math.dist(now.pos, self._trail[-1]) >= _SPACING:
            self._trail.append(now.pos)
            del self._trail[:-_FULL_AIR]

    def _needs_air(self, now: Percept, idle: bool) -> bool:
        if idle:
            # A bob of the head is not worth a search.
            return now.air <= _FULL_AIR - 10 - 2 * self._delay
        return now.air <= _RESERVE + 2 * self._delay + _TICKS_A_BLOCK * _SPACING * len(self._trail)

    def _tread(self, now: Percept, yaw: float) -> int:
        """The keys that keep the head up and the player in its place."""
        if now.in_water and self._station is None:
            self._station = now.pos
        elif now.on_ground and not now.in_water:
            self._station = None
        if self._station is None:
            return 0
        # It first lets itself sink, so that where it can stand it comes to rest on the bottom.
        legs = keys.JUMP if self._under or (now.in_water and self._deep) else 0
        if flat_distance(now.pos, self._station) > _SPACING:
            legs |= _toward(now, self._station, yaw)
        return legs

    def _begin_rescue(self, now: Percept) -> None:
        self.counts["swims_for_air"] += 1
        self._rescuing = True
        self._rising = True
        self._way: list[Vec] = way_to_air(now)
        self._way_back = self._trail[::-1]
        self._column: Vec | None = None
        """The latest point of a way that has been reached, above which it rises."""
        self._cramped = False
        self._heading = now.yaw + 180
        self._progress = now.tick
        """The latest tick on which the swim got anywhere."""

    def _is_cramped(self, now: Percept) -> bool:
        """A body that is crouched against a roof crawls at a third of its speed, until it has sunk enough to stand."""
        if now.moved[1] == 0 and math.isclose(now.y % 1, _CROUCHED, abs_tol=1e-3):
            self._cramped = True
        elif now.y % 1 < _STANDING or now.on_ground:
            self._cramped = False
        return self._cramped

    def _swim(self, now: Percept, yaw: float) -> int:
        """By the way that is in view; or else straight up, then back the way it came, and at last by trial."""
        stalled = now.tick - self._progress - self._delay
        while self._way and flat_distance(now.pos, self._way[0]) < _SPACING:
            self._column = self._way.pop(0)
            self._progress = now.tick
            self._rising = True
        if self._way and stalled > 80:
            self._way = []
        if self._way:
            depth = keys.SNEAK if self._is_cramped(now) else _depth_keys(now, self._way[0])
            return _toward(now, self._way[0], yaw) | depth
        if self._rising:
            if now.moved[1] > 0.02:
                self._progress = now.tick
            elif stalled > 10:
                self._rising = False
                self._progress = now.tick
                self._way = way_to_air(now) or self._way_back
                self._way_back = []
            if self._column and flat_distance(now.pos, self._column) > _CLEAR:
                return keys.JUMP | _toward(now, self._column, yaw)
            return keys.JUMP
        if now.tick % 10 == 0 and (way := way_to_air(now)):
            self._way = way
            self._progress = now.tick
        elif math.hypot(now.moved[0], now.moved[2]) > 0.02:
            self._progress = now.tick
        elif stalled > 5:
            self._heading += 135
            self._progress = now.tick
        return keys_for(self._heading - yaw) | keys.JUMP


def _toward(now: Percept, point: Vec, yaw: float) -> int:
    return keys_for(math.degrees(math.atan2(now.x - point[0], point[2] - now.z)) - yaw)


def _depth_keys(now: Percept, point: Vec) -> int:
    """Keep to the ceiling, where any air is, and dive only for a point that something overhead keeps it from."""
    before = (now.x - now.moved[0], now.y, now.z - now.moved[2])
    blocked = flat_distance(before, point) - flat_distance(now.pos, point) < 0.003
    if blocked and now.y > point[1] - 0.1 and not now.on_ground:
        return keys.SNEAK
    return keys.JUMP

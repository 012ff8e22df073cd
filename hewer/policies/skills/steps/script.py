"""What the sequencer knows while it splits an option, all of it from the HUD, and the steps that options share."""

import copy
import math
from collections.abc import Callable, Generator
from typing import Any, TypeVar

from hewer.core import action as keys
from hewer.core.action import Action
from hewer.core.blocks import AIR, DOOR, NAMES, SIDES
from hewer.core.geometry import Cell, Vec, look_vector
from hewer.core.mission import Mission
from hewer.core.observation import PRIVILEGED
from hewer.core.options import Attack, Option, TravellingOption
from hewer.core.options.progress import Handiwork
from hewer.core.options.shelter import Roofing
from hewer.core.percept import Percept, flat_distance
from hewer.core.rules import DAY, EYE, ITEM, members
from hewer.policies.scripted.navigation.limits import Limits
from hewer.policies.scripted.navigation.move_costs import DIGGABLE
from hewer.policies.skills.goals import Goal, middle_of

T = TypeVar("T")
Steps = Generator[Goal | Action, None, T]
"""Yields a goal or a command for each tick."""
PROTECTED_MARGIN = 7
"""Blocks beyond a protected radius within which nothing is dug, since the player's reach is 4.5."""
_NOT_THE_HUD = (*PRIVILEGED, "ids", "depth", "pov")
_MOST_MADE = 4096


def hud_of(now: Percept) -> Percept:
    """A percept with no frame, blocks or entities."""
    hud = copy.copy(now)
    hud.obs = {key: part for key, part in now.obs.items() if key not in _NOT_THE_HUD}
    return hud


class Script:
    """One episode's.

    Attributes:
        gave_up: Set when the policy gives its goal up.
        digging: Whether the policy had the attack key down on the tick before.
        made: The state that the player has lately left in each cell, by digging or placing.
        job: The account of the running option's site, if it has one.
        reserved: How many of each item or group are not to go into bridges and pillars.
        roofing: The account of the shelter that the running option makes, if it makes one.
        sinks: Whether digging down, in the running option, is to set `surface`.
        surface: Where the player last dug its way underground, until it is out again.
        weapon: What the planner has had it take in hand for the next attack.
        careful: Whether nothing may be dug on the way, since a policy cannot tell its own walls from the ground.
        rooms: The inside of each building that it has put up, by the cell of its door.
        shelter: The cell that it last walled itself into.
        opened: The chest that it last opened.
    """

    now: Percept

    def __init__(self, mission: Mission) -> None:
        self.mission = mission
        self.made: dict[Cell, int] = {}
        self.surface: Vec | None = None
        self.weapon: str | None = None
        self.opened: Cell | None = None
        self.rooms: dict[Cell, set[Cell]] = {}
        self.shelter: Cell | None = None
        self.careful = False
        self.job: Handiwork | None = None
        self.roofing: Roofing | None = None
        self.sinks = False
        self.reserved: dict[str, int] = {}
        self.gave_up = False
        self.digging = False
        self._limits = Limits()
        self._events = (0, 0)
        self._has_attacked = False

    def begin(self, option: Option) -> None:
        """Take up an option."""
        self._limits = Limits.sparing((isinstance(option, TravellingOption) and option.spare) or ())
        self.reserved = dict(self.mission.items)
        self.job = self.roofing = None
        self.sinks = self.careful = False
        if self._has_attacked:
            self.weapon = None
        self._has_attacked = isinstance(option, Attack)

    def note(self, now: Percept) -> None:
        """Take in a tick."""
        self.now = now
        events = now.obs["last_dig"][0], now.obs["last_place"][0]
        if events != self._events:
            if events[0] != self._events[0] and (dug := now.last_dig):
                self._remember(dug.cell, AIR)
                if self.sinks and self.surface is None and dug.cell[1] < now.cell[1]:
                    self.surface = now.pos
            if events[1] != self._events[1] and (placed := now.last_place):
                self._remember(placed.cell, placed.state)
            self._events = events
            while len(self.made) > _MOST_MADE:
                del self.made[next(iter(self.made))]
        if self.job:
            self.job.note(hud_of(now))
        if self.roofing:
            self.roofing.note(now)

    def _remember(self, cell: Cell, state: int) -> None:
        """A door is kept under its lower cell, and goes with either half."""
        x, y, z = cell
        if state == AIR and DOOR[self.made.get((x, y - 1, z), AIR)]:
            self.made[x, y - 1, z] = AIR
        self.made.pop(cell, None)  # so that it is the last to be forgotten
        self.made[cell] = state

    def forget(self, cell: Cell | None) -> None:
        """Stop counting on what was left in a cell."""
        if cell:
            self.made.pop(cell, None)

    def is_protected(self, margin: float = PROTECTED_MARGIN) -> bool:
        """Whether the player is on or near ground that the mission protects."""
        radius = self.mission.protect_radius
        return radius > 0 and flat_distance(self.now.pos, self.mission.home) < radius + margin

    def goal(self, verb: str, target: tuple[str, ...] = (), pointer: Vec | None = None, **more: Any) -> Goal:
        """A goal within the option's limits. A policy cannot be told to spare one natural block and not another."""
        digs = not (self.careful or self._limits.spared[DIGGABLE].any() or self.is_protected())
        return Goal(verb, target, pointer, digs=digs, builds=self._limits.builds)._replace(**more)

    def pursue(self, goal: Goal, until: Callable[[], object] = lambda: False) -> Steps[bool]:
        """Set a goal until something holds. Returns whether it does; if not, the policy has given up."""
        self.gave_up = False
        protected = self.is_protected()
        never_digs = not (goal.digs or protected)
        while not until():
            if self.gave_up:
                return False
            if protected != self.is_protected() and not never_digs:
                protected = not protected
                goal = goal._replace(digs=self.goal(goal.verb).digs)
            yield goal
        return True

    def for_ticks(self, ticks: int) -> Callable[[], bool]:
        """What holds once some ticks have passed."""
        end = self.now.tick + ticks
        return lambda: self.now.tick >= end

    def ahead(self, yaw: float, pitch: float, blocks: float) -> Vec:
        """A point along a line of sight."""
        dx, dy, dz = look_vector.py_func(yaw, pitch)  # type: ignore[attr-defined]
        return self.now.x + blocks * dx, self.now.y + EYE + blocks * dy, self.now.z + blocks * dz

    def go(self, point: Vec, within: float, level: bool = True, ticks: int = DAY, **more: Any) -> Steps[bool]:
        """Come within some blocks of a point, in some ticks at most."""
        gap = math.dist if level else flat_distance
        late = self.for_ticks(ticks)
        goal = self.goal("go", pointer=point, within=within, level=level, **more)
        yield from self.pursue(goal, lambda: gap(self.now.pos, point) <= within or late())
        return gap(self.now.pos, point) <= within

    def look_at(self, cell: Cell, ticks: int = 20) -> Steps[bool]:
        """Face a cell, so that an option's test can see it. By default there is time to turn right round."""
        return self.pursue(self.goal("look", pointer=middle_of(cell)), self.for_ticks(ticks))

    def until_a_kill(self, goal: Goal) -> Steps[bool]:
        """Set a goal until any mob is killed."""
        before = self.now.last_kill
        return self.pursue(goal, lambda: self.now.last_kill != before)

    def break_cell(self, cell: Cell) -> Steps[bool]:
        """Break one block, with the tool for it if the player put it there."""
        known = self.made.get(cell, AIR)
        before = self.now.last_dig
        goal = self.goal("break", (NAMES[known],) if known else (), middle_of(cell))

        def is_broken() -> bool:
            dug = self.now.last_dig
            return bool(dug and dug != before and dug.cell == cell)

        if not (broken := (yield from self.pursue(goal, is_broken))):
            self.forget(cell)
        return broken

    def pick_up(self, cell: Cell | None, ticks: int) -> Steps[bool]:
        """Fetch what has fallen near a cell, or anywhere near, until something is gained or some ticks have passed."""
        held = sum(self.now.inventory.values())
        late = self.for_ticks(ticks)
        goal = self.goal("pick_up", pointer=middle_of(cell) if cell else None)
        yield from self.pursue(goal, lambda: sum(self.now.inventory.values()) > held or late())
        return sum(self.now.inventory.values()) > held

    def place_cell(self, cell: Cell, item: str, **more: Any) -> Steps[bool]:
        """Use up one of an item, which is meant for a cell. Returns whether one was used, wherever it went."""
        held = self.now.count(item)
        goal = self.goal("place", pointer=middle_of(cell), item=item, **more)

        def is_used() -> bool:
            nonlocal held
            before, held = held, self.now.count(item)  # more may be picked up on the way
            return held < before

        return bool(held) and (yield from self.pursue(goal, is_used))

    def place_nearby(self, item: str) -> Steps[Cell | None]:
        """Put a block down beside the player, trying first the side that it faces. Returns where."""
        dx, _, dz = look_vector.py_func(self.now.yaw, 0.0)  # type: ignore[attr-defined]
        x, y, z = self.now.cell
        for i, k in sorted(SIDES, key=lambda side: -side[0] * dx - side[1] * dz):
            if (yield from self.place_cell((x + i, y, z + k), item)) and (placed := self.now.last_place):
                return placed.cell
        return None

    def all_own(self, block: str, within: float) -> list[Cell]:
        """The blocks of a kind that the player has put down, the nearest first."""
        cells = (cell for cell, state in self.made.items() if NAMES[state].removeprefix("wall_") == block)
        gaps = {cell: math.dist(cell, self.now.pos) for cell in cells}
        return sorted((cell for cell, gap in gaps.items() if gap < within), key=gaps.__getitem__)

    def own(self, block: str, within: float) -> Cell | None:
        """The nearest of `all_own`."""
        return next(iter(self.all_own(block, within)), None)

    def command(self, verb: int, item: str, amount: int = 0) -> Steps[None]:
        """Give one inventory command."""
        yield Action(verb=verb, item=ITEM[item], amount=min(amount, keys.MAX_COUNT))

    def move_all(self, verb: int, name: str, n: int) -> Steps[int]:
        """Move up to n of an item or group by one kind of command. Returns how many did not go."""
        for item in members(name):
            while n > 0 and (verb == keys.WITHDRAW or self.now.count(item)):
                before = self.now.count(item)
                yield from self.command(verb, item, n)
                n -= abs(self.now.count(item) - before)
                if self.now.count(item) == before:
                    break
        return n

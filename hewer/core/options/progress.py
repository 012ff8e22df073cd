"""Following a job from tick to tick. An option's test and the routine that does it keep the same accounts."""

from collections.abc import Callable, Collection, Mapping

import numpy as np

from hewer.core.blocks import AIR, BASE, DOOR, LAVA, REPLACEABLE, UNKNOWN
from hewer.core.events import BlockChange
from hewer.core.geometry import Cell
from hewer.core.percept import Percept, VisibleEntity, flat_distance

_YARD = 6
"""How far to the side of a site a placed block counts as its scaffolding."""
_PICK_UP = 12
"""The ticks from the breaking of a block until its drop can be picked up."""
_LEFT_STANDING = 300
"""Ticks without digging or placing after which scaffolding is taken to be out of reach."""
_SEARCH_FOR_DROP = 70
"""Ticks for which to allow for a drop that has not been seen, where the observation may not show it."""
_LEFT_LYING = 240
"""Ticks after which a drop is taken to be out of reach."""
_GIVEN_UP = 60
"""It is taken to be so sooner, if the player has stood still for so many ticks."""


class Handiwork:
    """What the player digs and places at a site, going by the HUD. Call `note` on each tick.

    Args:
        start: The observation at which the job begins.
        site: The cells that the job is about.
        belongs: Whether a block that was placed is part of the job. Any other near the site is scaffolding.

    Attributes:
        dug: The block that was dug on the latest tick, if any.
        placed: The block that was placed on it, if any.
        scaffolding: The scaffolding that stands, in the order in which it was placed.
        idle: The ticks since a block was last dug or placed.
    """

    def __init__(
        self, start: Percept, site: Collection[Cell], belongs: Callable[[BlockChange], bool] = lambda _: False
    ) -> None:
        xs, _, zs = zip(*site, strict=True)
        self._xs = range(min(xs) - _YARD, max(xs) + _YARD + 1)
        self._zs = range(min(zs) - _YARD, max(zs) + _YARD + 1)
        self._middle = (sum(xs) / len(xs), 0.0, sum(zs) / len(zs))
        self._belongs = belongs
        self._last_dig = start.last_dig
        self._last_place = start.last_place
        self._busy_at = start.tick
        self._settled_at = start.tick
        self._holes: set[Cell] = set()
        self._before = start
        self.dug: BlockChange | None = None
        self.placed: BlockChange | None = None
        self.scaffolding: list[Cell] = []
        self.idle = 0

    def note(self, now: Percept) -> None:
        """Take in one tick."""
        self.dug = now.last_dig if now.last_dig != self._last_dig else None
        self.placed = now.last_place if now.last_place != self._last_place else None
        self._last_dig = now.last_dig
        self._last_place = now.last_place
        if self.dug or self.placed:
            self._busy_at = now.tick
        self.idle = now.tick - self._busy_at
        if self.dug and self.dug.cell in self.scaffolding:
            self.scaffolding.remove(self.dug.cell)
            self._settled_at = now.tick + _PICK_UP
        elif self.dug:
            self._holes.add(self.dug.cell)
        if self.placed and self._is_scaffolding(self.placed) and not self._would_burn(self.placed, now):
            self.scaffolding.append(self.placed.cell)
        self.scaffolding = [cell for cell in self.scaffolding if not REPLACEABLE[now.block(*cell)]]
        if self.scaffolding and self._has_crossed(now):
            self.scaffolding = []
        self._before = now

    def _would_burn(self, placed: BlockChange, now: Percept) -> bool:
        """Whether a block has lava under it, so that to take it down would lose it. It may hide that lava by now."""
        x, y, z = placed.cell
        return any(BASE[seen.block(x, y - 1, z)] == LAVA for seen in (self._before, now))

    def _is_scaffolding(self, placed: BlockChange) -> bool:
        """A block that fills a hole of the player's own making, as to stop a leak, is not."""
        x, _, z = placed.cell
        return x in self._xs and z in self._zs and placed.cell not in self._holes and not self._belongs(placed)

    def _has_crossed(self, now: Percept) -> bool:
        """Whether the blocks are a level bridge that the player has left toward the site. That is its way back."""
        x, y, z = last = self.scaffolding[-1]
        if not now.on_ground or now.cell[1] != y + 1 or any(cell[1] != y for cell in self.scaffolding):
            return False
        off_its_end = 0.85 < max(abs(now.x - x - 0.5), abs(now.z - z - 0.5)) < 2
        return off_its_end and flat_distance(now.cell, self._middle) < flat_distance(last, self._middle)

    def is_tidy(self, now: Percept) -> bool:
        """Whether all scaffolding is down, and its blocks have had time to be picked up."""
        return not self.scaffolding and now.tick >= self._settled_at

    def is_over(self, now: Percept) -> bool:
        """Whether it is tidy, or the player has long since stopped tidying."""
        return self.is_tidy(now) or self.idle >= _LEFT_STANDING


class Digging(Handiwork):
    """The digging of one cell, and what falls from it.

    Attributes:
        broken: Whether the player has broken the block.
    """

    def __init__(self, start: Percept, cell: Cell) -> None:
        super().__init__(start, [cell])
        self._cell = cell
        self._old: set[int] = set()
        self._drops: set[int] = set()
        self._held = start.inventory
        self._lying: dict[int, str] = {}
        """The item of each drop that has been seen, and is not known to be gone."""
        self._gained = False
        self._still = 0
        self.broken = False

    def note(self, now: Percept) -> None:
        super().note(now)
        self.broken = self.broken or (self.dug is not None and self.dug.cell == self._cell)
        lying = [entity for entity in now.entities if entity.kind == "item"]
        if self.broken:
            x, y, z = self._cell
            near = {one.id for one in lying if flat_distance(one.pos, (x + 0.5, y, z + 0.5)) < 2.5}
            self._drops |= near - self._old
            gains = {item for item, n in now.inventory.items() if n > self._held.get(item, 0)}
            self._gained = self._gained or bool(gains)
            out_of_view = {key: item for key, item in self._lying.items() if now.masked and item not in gains}
            self._lying = out_of_view | {one.id: one.item for one in lying if self.is_drop(one)}
        else:
            self._old |= {entity.id for entity in lying}
        self._held = now.inventory
        self._still = 0 if any(abs(step) > 0.01 for step in now.moved) else self._still + 1

    @property
    def is_lying(self) -> bool:
        """Whether a drop has been seen, and is not known to be gone."""
        return bool(self._lying)

    def is_drop(self, entity: VisibleEntity) -> bool:
        """Whether an entity fell from the block."""
        return entity.id in self._drops

    def is_done(self, now: Percept) -> bool:
        """Whether the block is broken, and what fell has been picked up or is out of reach."""
        if not (self.broken and self.is_over(now)):
            return False
        if self._lying:
            return self.idle >= _LEFT_LYING or min(self.idle, self._still) >= _GIVEN_UP
        if "entities" in now.obs and not now.masked:
            return self._gained or self.idle >= _PICK_UP
        # There may be a drop that has not shown, unless the player is so near as to have picked up all.
        x, _, z = self._cell
        close = flat_distance(now.pos, (x + 0.5, 0.0, z + 0.5)) < 0.9
        return (self._gained and close) or self.idle >= _SEARCH_FOR_DROP


class Building(Handiwork):
    """The making of some cells into what a plan says.

    Args:
        start: The observation at which the job begins.
        plan: For each cell, a table of the states that will do.

    Attributes:
        unproven: The cells that no observation has shown to be right, by their block or by a dig or a placing.
    """

    def __init__(self, start: Percept, plan: Mapping[Cell, np.ndarray]) -> None:
        super().__init__(start, plan, lambda placed: placed.cell in plan and bool(plan[placed.cell][placed.state]))
        self._plan = plan
        self.unproven = set(plan)

    def note(self, now: Percept) -> None:
        super().note(now)
        if self.dug:
            self._learn(self.dug.cell, AIR)
        if self.placed:
            x, y, z = self.placed.cell
            self._learn((x, y, z), self.placed.state)
            if DOOR[self.placed.state]:
                self._learn((x, y + 1, z), self.placed.state)
        # A cell that is right seldom changes, so all of them are checked only when the job seems to be done.
        self._look(now, list(self.unproven))
        if not self.unproven:
            self._look(now, self._plan)

    def _look(self, now: Percept, cells: Collection[Cell]) -> None:
        for cell in cells:
            if (state := now.block(*cell)) != UNKNOWN:
                self._learn(cell, state)

    def _learn(self, cell: Cell, state: int) -> None:
        if cell in self._plan and self._plan[cell][state]:
            self.unproven.discard(cell)
        elif cell in self._plan:
            self.unproven.add(cell)

"""The option that walls the player in."""

import math
from collections.abc import Iterator
from typing import Annotated

from hewer.core.blocks import SIDES, SOLID
from hewer.core.geometry import Cell
from hewer.core.mission import Mission
from hewer.core.options.base import Option, Test
from hewer.core.options.claims import Claim, World
from hewer.core.options.offers import Offer, Situation
from hewer.core.percept import Percept
from hewer.core.rules import DAY, is_night
from hewer.core.settings import between


def walls_of(cell: Cell) -> list[Cell]:
    """The cells that close in a player who stands in `cell`, lowest first."""
    x, y, z = cell
    return [*((x + dx, y + dy, z + dz) for dy in (0, 1) for dx, dz in SIDES), (x, y + 2, z)]


class Roofing:
    """Whether the player has shut itself in, as far as the HUD can tell. Call `note` on each tick.

    It has if the latest block that it placed is just over its head, and it has filled each wall that it has dug.
    The HUD does not show a side that was open all along.
    """

    def __init__(self, start: Percept) -> None:
        self._dug = start.last_dig
        self._placed = start.last_place
        self._holes = {self._dug.cell} if self._dug else set()  # it may have been dug after the roof was placed
        self._cell = start.cell

    def note(self, now: Percept) -> None:
        """Take in one tick."""
        if now.last_dig != self._dug and (dug := now.last_dig):
            self._holes.add(dug.cell)
        if now.last_place != self._placed and (placed := now.last_place) and SOLID[placed.state]:
            self._holes.discard(placed.cell)
        self._dug, self._placed, self._cell = now.last_dig, now.last_place, now.cell

    @property
    def is_closed(self) -> bool:
        """Whether the player was shut in on the latest tick."""
        walls = walls_of(self._cell)
        roof = self._placed
        return bool(roof and roof.cell == walls[-1] and SOLID[roof.state] and self._holes.isdisjoint(walls))


class WalledIn(Claim):
    """There is a solid block on every side of the player, and overhead."""

    _mark = "walled_in"
    walled_in: bool = True

    def check(self, world: World) -> bool:
        x, y, z = map(math.floor, world.pos)
        return all(SOLID[world.state_at(*wall)] for wall in walls_of((x, y, z))) == self.walled_in


class Shelter(Option):
    """Get walled in on every side and overhead, and stay so for some ticks, or else until it is day.

    Args:
        ticks: How long to stay walled in.
    """

    name = "shelter"
    interruptible = False
    needs_command = True
    phrase_arguments = ("ticks",)
    ticks: Annotated[int, between(0, 10 * DAY)] | None = None

    def success_test(self, start: Percept, mission: Mission) -> Test:
        cell = start.cell
        gaps = walls_of(cell)
        since = start.tick
        roofing = None if "blocks" in start.obs else Roofing(start)

        def sheltered(now: Percept) -> bool:
            nonlocal cell, gaps, since
            if now.cell != cell:
                cell = now.cell
                gaps = walls_of(cell)
            if roofing:
                roofing.note(now)
                if not (gaps or roofing.is_closed):
                    gaps = walls_of(cell)
            if gaps:
                gaps = [] if roofing and roofing.is_closed else [wall for wall in gaps if not SOLID[now.block(*wall)]]
                since = now.tick
            waited = not is_night(now.time) if self.ticks is None else now.tick - since >= self.ticks
            return waited and not gaps

        return sheltered

    def budget(self, start: Percept, mission: Mission) -> int:
        return 3000 + int(20 * mission.protect_radius) + (DAY // 2 if self.ticks is None else self.ticks)

    def claim(self, start: Percept, mission: Mission) -> Claim:
        return WalledIn()

    @classmethod
    def offers(cls, situation: Situation) -> Iterator[Offer]:
        if is_night(situation.now.time):
            yield Offer(cls.name)
        yield Offer(cls.name, numbers={"ticks": (1, 12_000)}, steps=(200,))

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


def has_roofed_itself(now: Percept) -> bool:
    """Whether the latest block that the player placed is just over its head. That is all that the HUD can tell."""
    x, y, z = now.cell
    roof = now.last_place
    return roof is not None and roof.cell == (x, y + 2, z) and bool(SOLID[roof.state])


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

        def sheltered(now: Percept) -> bool:
            nonlocal cell, gaps, since
            if now.cell != cell:
                cell = now.cell
                gaps = walls_of(cell)
            if gaps:
                closed = "blocks" not in now.obs and has_roofed_itself(now)
                gaps = [wall for wall in gaps if not (closed or SOLID[now.block(*wall)])]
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

"""The option that breaks one block."""

import math
from collections.abc import Iterator

from hewer.core import blocks, items
from hewer.core.blocks import AIR, FALLS, FLUID, HARDNESS, REPLACEABLE, SIDES, UNKNOWN
from hewer.core.geometry import Cell
from hewer.core.mission import Mission
from hewer.core.options.arguments import CellCoordinate
from hewer.core.options.base import PositionedOption, Test
from hewer.core.options.claims import Claim, World
from hewer.core.options.offers import Offer, Situation
from hewer.core.options.progress import Digging
from hewer.core.percept import Percept
from hewer.core.rules import BORDER, HEIGHT, ITEM


def why_not_dig(state: int, cell: Cell) -> str | None:
    """Why nobody could dig a cell that holds a state, if that is so."""
    if not 0 <= cell[1] < HEIGHT:
        return f"the world's levels are 0 to {HEIGHT - 1}"
    if state == AIR or FLUID[state]:
        return f"there is only {blocks.NAMES[state]} at {cell}"
    return f"nothing breaks the {blocks.NAMES[state]} at {cell}" if HARDNESS[state] < 0 else None


def ticks_to_dig(now: Percept, cell: Cell) -> int:
    """How long a cell takes with the best tool held; if its block does not show, as long as stone does by hand."""
    rate = max(items.DIG_RATE[ITEM[item], now.block(*cell)] for item in (*now.inventory, "air"))
    return math.ceil(1 / rate) if rate and now.block(*cell) != UNKNOWN else 150


class Dug(Claim):
    """The player has broken the block in a cell, since it had dug so many."""

    _mark = "dug"
    dug: Cell
    digs: int

    def check(self, world: World) -> bool:
        latest = world.last_dig
        if latest is None or latest.number <= self.digs:
            return False
        # Scaffolding may have been dug since, and sand or water may have come into the cell.
        state = world.state_at(*self.dug)
        return latest.cell == self.dug or bool(REPLACEABLE[state] or FALLS[state])


class Dig(PositionedOption):
    """Break the block in one cell, with a tool that harvests it if one is held, and pick up what falls.

    Args:
        x: The east-west coordinate of the cell.
        y: Its height.
        z: Its north-south coordinate.
    """

    name = "dig"
    phrase_arguments = ("x", "y", "z")
    x: CellCoordinate
    y: CellCoordinate
    z: CellCoordinate

    @property
    def cell(self) -> Cell:
        return self.x, self.y, self.z

    def failed_precondition(self, now: Percept, mission: Mission) -> str | None:
        return why_not_dig(now.block(*self.cell), self.cell)

    def success_test(self, start: Percept, mission: Mission) -> Test:
        job = Digging(start, self.cell)

        def dug(now: Percept) -> bool:
            job.note(now)
            return job.is_done(now)

        return dug

    def budget(self, start: Percept, mission: Mission) -> int:
        return super().budget(start, mission) + ticks_to_dig(start, self.cell)

    def claim(self, start: Percept, mission: Mission) -> Claim:
        return Dug(self.cell, start.last_dig.number if start.last_dig else 0)

    @classmethod
    def offers(cls, situation: Situation) -> Iterator[Offer]:
        now = situation.now
        x, y, z = now.cell
        around = [(x + dx, y + dy, z + dz) for dy in (1, 0, -1) for dx, dz in SIDES]
        examples = tuple(cell for cell in around if not why_not_dig(now.block(*cell), cell))
        anywhere = {"x": (-BORDER, BORDER), "y": (0, HEIGHT - 1), "z": (-BORDER, BORDER)}
        yield Offer(cls.name, numbers=anywhere, steps=(), examples=examples)

"""Options that put blocks down: `place` and `build`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator

from hewer.core import blocks, blueprints, items
from hewer.core.blocks import DOOR, REPLACEABLE, UNKNOWN
from hewer.core.errors import HewerError, whole
from hewer.core.geometry import Cell
from hewer.core.mission import Mission
from hewer.core.options.arguments import CellCoordinate, Item
from hewer.core.options.base import Option, PositionedOption, Test, ticks_to_work_at
from hewer.core.options.claims import Claim, Holds, World
from hewer.core.options.inventory import lacking
from hewer.core.options.offers import Offer, Situation
from hewer.core.options.progress import Building
from hewer.core.percept import Percept
from hewer.core.rules import BORDER, HEIGHT, ITEM, item_or_group, members
from hewer.core.settings import one_of
from hewer.core.sources import can_harvest

MAX_CELLS = 512
"""The most cells in one `build`."""
MAX_SPAN = 48
"""The most blocks that they may span along each axis."""
_AIR = blocks.any_of("air")


@cache
def placed_states(item: str) -> np.ndarray:
    """The states that an item, or any of a group, becomes when it is placed."""
    names = [blocks.NAMES[items.PLACES[ITEM[member]]] for member in members(item)]
    if item == "torch":
        names.append("wall_torch")
    return blocks.any_of(*(name for name in names if name != "air"))


class Placed(Claim):
    """A cell holds the block that an item becomes."""

    _mark = "placed"
    placed: str
    cell: Cell

    def check(self, world: World) -> bool:
        return bool(placed_states(self.placed)[world.state_at(*self.cell)])


class Place(PositionedOption):
    """Put a block down: in the cell named, or anywhere in reach.

    Args:
        item: The item to put down, or a group such as `planks`.
        x: The east-west coordinate of the cell. Give all of x, y and z, or none.
        y: Its height.
        z: Its north-south coordinate.
    """

    name = "place"
    needs_command = True
    phrase_arguments = ("item",)
    item: Item
    x: CellCoordinate | None = None
    y: CellCoordinate | None = None
    z: CellCoordinate | None = None

    def failed_precondition(self, now: Percept, mission: Mission) -> str | None:
        if not placed_states(self.item).any():
            return f"{self.item} is not a block"
        return lacking(now, self.item, 1) or super().failed_precondition(now, mission)

    def success_test(self, start: Percept, mission: Mission) -> Test:
        wanted = placed_states(self.item)
        job = Building(start, {self.cell: wanted}) if self.cell else None

        def placed(now: Percept) -> bool:
            if job:
                job.note(now)
                return not job.unproven and job.is_over(now)
            spent = now.count(self.item) < start.count(self.item)
            return spent and ("blocks" not in now.obs or now.shows(wanted, 6) > 0)

        return placed

    def claim(self, start: Percept, mission: Mission) -> Claim:
        if self.cell:
            return Placed(self.item, self.cell)
        return Holds(self.item, at_most=start.count(self.item) - 1)

    @classmethod
    def offers(cls, situation: Situation) -> Iterator[Offer]:
        for item in situation.now.inventory:
            yield Offer(cls.name, {"item": item})


class Built(Claim):
    """A blueprint stands around a cell. Its floor is not checked."""

    _mark = "built"
    built: str
    cell: Cell

    def check(self, world: World) -> bool:
        parts = blueprints.site(self.built, self.cell).items()
        return all(blueprints.SATISFIES[part][world.state_at(*cell)] for cell, part in parts if part != "floor")


def states_for(block: str) -> np.ndarray:
    """The states that will do for a block in a list of cells."""
    return _AIR if block == "air" else placed_states(block)


def salvage(now: Percept, state: int) -> str | None:
    """The item that the player would get by digging a block, if that is the block itself."""
    name = blocks.NAMES[state]
    if REPLACEABLE[state] or DOOR[state] or state == UNKNOWN or name not in ITEM:
        return None
    drops_itself = blocks.drop_rule(name).get("drops") == [{"item": name, "min": 1, "max": 1}]
    return name if drops_itself and can_harvest(now.inventory, name) else None


def shortfall(now: Percept, missing: Mapping[Cell, str], to_clear: Iterable[int] = ()) -> str | None:
    """What the player lacks in order to fill some cells, or None if it lacks nothing.

    Args:
        now: The latest observation.
        missing: The block for each cell.
        to_clear: The states of the blocks that will be dug out first, and can be used again.
    """
    needed: Counter[str] = Counter()
    for (x, y, z), block in missing.items():
        upper_half = states_for(block)[DOOR].any() and missing.get((x, y - 1, z)) == block
        if block != "air" and not upper_half:
            needed[block] += 1
    freed = Counter(salvage(now, state) for state in to_clear)
    needed -= Counter({block: sum(freed[item] for item in members(block)) for block in needed})
    return "; ".join(filter(None, (lacking(now, block, n) for block, n in needed.items()))) or None


def _read_cell(row: Any) -> tuple[int, int, int, str]:
    if not isinstance(row, list | tuple) or len(row) != 4:
        raise HewerError(f"each cell is [x, y, z, block], not {row!r:.40}")
    x, y, z, name = row
    block = "air" if str(name).strip().lower() == "air" else item_or_group(name)
    if not states_for(block).any():
        raise HewerError(f"{block} is not a block")
    level = whole("a cell's y", y, 0, HEIGHT - 1)
    return whole("a cell's x", x, -BORDER, BORDER), level, whole("a cell's z", z, -BORDER, BORDER), block


def _read_cells(rows: Any) -> tuple[tuple[int, int, int, str], ...]:
    if not isinstance(rows, list | tuple) or not rows:
        raise HewerError(f"it must be a list such as [[0, 64, 2, dirt]], not {rows!r:.40}")
    if len(rows) > MAX_CELLS:
        raise HewerError(f"it may list {MAX_CELLS} cells at most, not {len(rows):,}; build in parts")
    plan: dict[Cell, str] = {}
    for x, y, z, block in map(_read_cell, rows):
        if plan.setdefault((x, y, z), block) != block:
            raise HewerError(f"the cell {(x, y, z)} is given as both {plan[x, y, z]} and {block}")
    if any(max(axis) - min(axis) >= MAX_SPAN for axis in zip(*plan, strict=True)):
        raise HewerError(f"it may span {MAX_SPAN} blocks at most each way; build in parts")
    return tuple((*cell, block) for cell, block in plan.items())


Cells = Annotated[tuple[tuple[int, int, int, str], ...], BeforeValidator(_read_cells)]


class Filled(Claim):
    """Each of some cells holds its block."""

    _mark = "filled"
    filled: tuple[tuple[int, int, int, str], ...]

    def check(self, world: World) -> bool:
        return all(states_for(block)[world.state_at(x, y, z)] for x, y, z, block in self.filled)


class Build(PositionedOption):
    """Put up a blueprint around a cell, or around the player; or else fill a list of cells, each [x, y, z, block].

    Args:
        blueprint: What to build. If neither this nor cells are given, it is a house.
        x: The east-west coordinate of the middle of its room. Give all of x, y and z, or none.
        y: Its height.
        z: Its north-south coordinate.
        cells: Up to 512 of `[x, y, z, block]`, spanning up to 48 blocks each way, in any order. The block is an item
            or a group, or `air` to clear the cell.
    """

    name = "build"
    needs_command = True
    phrase_arguments = ("blueprint",)
    blueprint: Annotated[str, one_of("blueprint", blueprints.BLUEPRINTS)] | None = None
    x: CellCoordinate | None = None
    y: CellCoordinate | None = None
    z: CellCoordinate | None = None
    cells: Cells | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.cells and (self.blueprint or self._coordinates() != (None, None, None)):
            raise HewerError("build takes cells, or a blueprint and its place, and not both")
        if not (self.cells or self.blueprint):
            object.__setattr__(self, "blueprint", "house")

    @property
    def plan(self) -> dict[Cell, str]:
        """The block for each of `cells`."""
        return {(x, y, z): block for x, y, z, block in self.cells or ()}

    def job(self, start: Percept) -> Building:
        """A fresh account of the work on `cells`."""
        return Building(start, {cell: states_for(block) for cell, block in self.plan.items()})

    def failed_precondition(self, now: Percept, mission: Mission) -> str | None:
        if self.blueprint is None:
            seen = {cell: block for cell, block in self.plan.items() if now.block(*cell) != UNKNOWN}
            wrong = {cell: block for cell, block in seen.items() if not states_for(block)[now.block(*cell)]}
            return shortfall(now, wrong, [now.block(*cell) for cell in wrong])
        for part, n in blueprints.lacking(self.blueprint, self.cell or now.cell, now.block).items():
            held = sum(map(now.count, blueprints.MASONRY)) if part == "wall" else now.count(part)
            if held < n:
                what = "blocks of cobblestone, dirt or planks" if part == "wall" else part
                return f"needs {n} {what} and has {held}"
        return super().failed_precondition(now, mission)

    def success_test(self, start: Percept, mission: Mission) -> Test:
        if self.blueprint is None:
            return self._cells_test(start)
        plan = blueprints.site(self.blueprint, self.cell or start.cell)
        # The floor under a wall cannot be seen once the wall stands, so the floor is not part of the test.
        parts = {cell: blueprints.SATISFIES[part] for cell, part in plan.items() if part != "floor"}
        if "blocks" not in start.obs:
            # The HUD tells of each block that is placed, so the room is taken to be empty until one is put in it.
            job = Building(start, parts)
            job.unproven -= {cell for cell in parts if plan[cell] == "air"}

            def placed(now: Percept) -> bool:
                job.note(now)
                return not job.unproven

            return placed
        right = dict.fromkeys(parts, False)

        def built(now: Percept) -> bool:
            for cell, will_do in parts.items():
                if (state := now.block(*cell)) != UNKNOWN:
                    right[cell] = will_do[state]
            return all(right.values())

        return built

    def _cells_test(self, start: Percept) -> Test:
        job = self.job(start)

        def filled(now: Percept) -> bool:
            job.note(now)
            return not job.unproven and job.is_tidy(now)

        return filled

    def budget(self, start: Percept, mission: Mission) -> int:
        if self.blueprint is None:
            return ticks_to_work_at(start, next(iter(self.plan))) + 300 * len(self.plan)
        return super().budget(start, mission) + 90 * len(blueprints.BLUEPRINTS[self.blueprint])

    def claim(self, start: Percept, mission: Mission) -> Claim:
        if self.blueprint is None:
            return Filled(self.cells or ())
        return Built(self.blueprint, self.cell or start.cell)

    def remainder(self, start: Percept, now: Percept) -> Option:
        if self.cells:
            return self
        x, y, z = self.cell or start.cell
        return replace(self, x=x, y=y, z=z)

    def __str__(self) -> str:
        return f"build({len(self.cells)} cells from {self.cells[0][:3]})" if self.cells else super().__str__()

    @classmethod
    def offers(cls, situation: Situation) -> Iterator[Offer]:
        for blueprint in blueprints.BLUEPRINTS:
            yield Offer(cls.name, {"blueprint": blueprint})

"""Options that act on the world: placing, using, fighting, sheltering and building."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import field, replace
from functools import cache
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator

from hewer.core import blocks, blueprints, events, items
from hewer.core.blocks import BLOCK, DOOR, SIDES, SOLID, UNKNOWN
from hewer.core.errors import HewerError, whole
from hewer.core.geometry import Cell, Vec
from hewer.core.mission import Mission
from hewer.core.options.arguments import CellCoordinate, EntityId, Item
from hewer.core.options.base import Option, PositionedOption, Test, TravellingOption, ticks_to_work_at
from hewer.core.options.claims import Claim, Holds, World
from hewer.core.options.inventory import lacking
from hewer.core.options.offers import Offer, Situation
from hewer.core.options.progress import Building
from hewer.core.percept import Percept
from hewer.core.rules import ANIMALS, BORDER, DAY, EYE, HEIGHT, HOSTILES, ITEM, REACH, is_night, item_or_group, members
from hewer.core.settings import between, one_of

MAX_CELLS = 512
"""The most cells in one `build`."""
MAX_SPAN = 48
"""The most blocks that they may span along each axis."""
_BED = blocks.any_of("white_bed")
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


def _count(latest: events.Kill | events.UseEvent | events.BlockChange | None) -> int:
    """How many events of a kind there have been, going by the latest."""
    return latest.number if latest else 0


_USABLE = (*BLOCK, "door", *ANIMALS)


def _in_reach(feet: Vec, cell: Cell) -> bool:
    """With a block to spare, since what is placed or poured goes beside the block that was clicked."""
    return math.dist((feet[0] - 0.5, feet[1] + EYE - 0.5, feet[2] - 0.5), cell) <= REACH + 2


class Used(Claim):
    """The player has used a target, with an item if one is named, since it had made so many uses and placings."""

    _mark = "used"
    used: str | None
    item: str | None = field(metadata={"key": "with"})
    uses: int
    placings: int
    cell: Cell | None = None
    """A cell that must be in reach."""

    def check(self, world: World) -> bool:
        if self.cell and not _in_reach(world.pos, self.cell):
            return False
        return self.is_shown_by(world.last_use, world.last_place, world.state_at)

    def is_shown_by(
        self, use: events.UseEvent | None, placing: events.BlockChange | None, state_at: Callable[[int, int, int], int]
    ) -> bool:
        """Whether a player's latest events bear the claim out.

        Args:
            use: The player's latest use that had an effect.
            placing: Its latest placing. Seeds, or any block, are used on a target by being placed against it.
            state_at: The state in a cell, or UNKNOWN.
        """
        targets = members(self.used) if self.used else _USABLE
        is_new = use is not None and use.number > self.uses
        if use and is_new and use.target in targets and (not self.item or use.item in members(self.item)):
            return True
        if not (self.item and placing and placing.number > self.placings and placed_states(self.item)[placing.state]):
            return False
        x, y, z = placing.cell
        around = [(x, y - 1, z), (x, y + 1, z), *((x + dx, y, z + dz) for dx, dz in SIDES)]
        if not self.used or any(blocks.NAMES[state_at(*cell)] in targets for cell in around):
            return True
        # Where no block shows, a crop that has taken root still tells what is under it.
        return self.used == "farmland" and placing.block in blocks.CROPS


def _mistaken(now: Percept, id_: int, kinds: Collection[str]) -> str | None:
    """A reason for an option not to start, if the entity with an id is seen not to be of some kinds."""
    kind = next((entity.kind for entity in now.entities if entity.id == id_), None)
    return f"the entity with id {id_} is a {kind}, and no {' or '.join(kinds)}" if kind and kind not in kinds else None


class Use(PositionedOption):
    """Use a block or an animal, bare-handed or with an item: open a door, sleep, fill a bucket, till, sow, shear.

    Args:
        target: The kind of block or animal. It may be left out if a cell or an id is given.
        item: The item to hold.
        x: The east-west coordinate of the one block to use. Give all of x, y and z, or none.
        y: Its height.
        z: Its north-south coordinate.
        id: The id of the one animal to use.
    """

    name = "use"
    needs_command = True
    phrase_arguments = ("target", "item")
    target: Annotated[str, one_of("target", _USABLE)] | None = None
    item: Item | None = None
    x: CellCoordinate | None = None
    y: CellCoordinate | None = None
    z: CellCoordinate | None = None
    id: EntityId | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.cell and self.id:
            raise HewerError("use takes a cell or an id, and not both")

    def failed_precondition(self, now: Percept, mission: Mission) -> str | None:
        if partial := super().failed_precondition(now, mission):
            return partial
        if not (self.target or self.cell or self.id):
            return "needs a target, a cell's x, y and z, or an animal's id"
        if self._is_bed(now) and not is_night(now.time):
            return "a bed can only be used at night"
        if self.id and (mistake := _mistaken(now, self.id, members(self.target) if self.target else ANIMALS)):
            return mistake
        return lacking(now, self.item, 1) if self.item else None

    def _is_bed(self, now: Percept) -> bool:
        return self.target == "white_bed" or bool(self.cell and _BED[now.block(*self.cell)])

    def _was_aimed(self, before: Percept, now: Percept) -> bool:
        """Whether what happened between two ticks happened to the cell or the animal named, if one is."""
        blind = "blocks" not in now.obs  # the HUD says what kind of thing was used, but not which
        if self.id:
            return blind or self.id in (before.aim.entity, now.aim.entity)
        if self.cell is None:
            return True
        if now.last_place and now.last_place != before.last_place:
            return math.dist(now.last_place.cell, self.cell) <= 1
        if blind:
            return _in_reach(now.pos, self.cell)
        x, y, z = self.cell
        changed = any(before.block(x, level, z) != now.block(x, level, z) for level in (y, y + 1))
        return changed or self.cell in (before.aim.cell, now.aim.cell)

    def success_test(self, start: Percept, mission: Mission) -> Test:
        before = start
        used = False
        bed = self._is_bed(start)

        def worked(now: Percept) -> bool:
            nonlocal before, used, bed
            if not used and self.claim(before, mission).is_shown_by(now.last_use, now.last_place, now.block):
                used = self._was_aimed(before, now)
            before = now
            bed = bed or now.asleep
            return used and not (bed and is_night(now.time))

        return worked

    def claim(self, start: Percept, mission: Mission) -> Used:
        return Used(self.target, self.item, _count(start.last_use), _count(start.last_place), self.cell)

    def budget(self, start: Percept, mission: Mission) -> int:
        if self.cell:
            return super().budget(start, mission)
        return 8000 if self.target == "lava" else 4000

    @classmethod
    def offers(cls, situation: Situation) -> Iterator[Offer]:
        for target in ("water", "lava", "cow"):
            yield Offer(cls.name, {"target": target, "item": "bucket"})
        yield Offer(cls.name, {"target": "sheep", "item": "shears"})
        if situation.now.shows(_BED, 16):
            yield Offer(cls.name, {"target": "white_bed"})


class Killed(Claim):
    """The player has killed a mob of one of some kinds, since it had made so many kills."""

    _mark = "killed"
    killed: tuple[str, ...]
    kills: int
    id: int | None = None

    def check(self, world: World) -> bool:
        return self.is_shown_by(world.last_kill)

    def is_shown_by(self, kill: events.Kill | None) -> bool:
        """Whether a player's latest kill bears the claim out."""
        return kill is not None and kill.number > self.kills and kill.kind in self.killed and self.id in (None, kill.id)


class Attack(TravellingOption):
    """Kill one mob of a kind that is near; `monster` and `animal` stand for any. Given an id, kill that one alone.

    Args:
        target: The kind of mob. If neither this nor an id is given, it is `monster`.
        id: The id of the one mob to kill. No other is hit.
    """

    name = "attack"
    interruptible = False
    phrase_arguments = ("target",)
    target: Annotated[str, one_of("mob", (*HOSTILES, *ANIMALS, "monster", "animal"))] | None = None
    id: EntityId | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.target or self.id):
            object.__setattr__(self, "target", "monster")

    @property
    def kinds(self) -> tuple[str, ...]:
        """The kinds of mob whose death counts."""
        if self.target is None:
            return (*HOSTILES, *ANIMALS)
        return {"monster": HOSTILES, "animal": ANIMALS}.get(self.target, (self.target,))

    def failed_precondition(self, now: Percept, mission: Mission) -> str | None:
        return _mistaken(now, self.id, self.kinds) if self.id else None

    def success_test(self, start: Percept, mission: Mission) -> Test:
        claim = self.claim(start, mission)
        return lambda now: claim.is_shown_by(now.last_kill)

    def claim(self, start: Percept, mission: Mission) -> Killed:
        return Killed(self.kinds, _count(start.last_kill), self.id)

    def budget(self, start: Percept, mission: Mission) -> int:
        return 1800 if self.id else 900

    @classmethod
    def offers(cls, situation: Situation) -> Iterator[Offer]:
        if "entities" in situation.now.obs:
            seen = dict.fromkeys(entity.kind for entity in situation.now.entities)
            targets = [kind for kind in seen if kind in (*HOSTILES, *ANIMALS)]
        else:  # the HUD shows no mobs, so from pixels alone it is for the planner to say that there is one
            targets = ["monster", "animal"]
        for target in targets:
            yield Offer(cls.name, {"target": target})

    def is_offered(self, phrases: Collection[str], now: Percept) -> bool:
        """A menu names each kind of monster, and any of them will do for `monster`."""
        return super().is_offered(phrases, now) or (self.target == "monster" and bool(now.hostiles))


def walls_of(cell: Cell) -> list[Cell]:
    """The cells that close in a player who stands in `cell`, lowest first."""
    x, y, z = cell
    return [*((x + dx, y + dy, z + dz) for dy in (0, 1) for dx, dz in SIDES), (x, y + 2, z)]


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
                gaps = [wall for wall in gaps if not SOLID[now.block(*wall)]]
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


def shortfall(now: Percept, missing: Mapping[Cell, str]) -> str | None:
    """What the player lacks in order to fill some cells, each with its block, or None if it lacks nothing."""
    needed: Counter[str] = Counter()
    for (x, y, z), block in missing.items():
        upper_half = states_for(block)[DOOR].any() and missing.get((x, y - 1, z)) == block
        if block != "air" and not upper_half:
            needed[block] += 1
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
            return shortfall(now, wrong)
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

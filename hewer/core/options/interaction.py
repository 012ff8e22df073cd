"""Options that act on the world: placing, using, fighting, sheltering and building."""

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import field, replace
from functools import cache
from typing import Annotated

import numpy as np

from hewer.core import blocks, blueprints, events, items
from hewer.core.blocks import BLOCK, SIDES, SOLID, UNKNOWN
from hewer.core.geometry import Cell
from hewer.core.mission import Mission
from hewer.core.options.arguments import CellCoordinate, Item
from hewer.core.options.base import Option, PositionedOption, Test
from hewer.core.options.claims import Claim, Holds, World
from hewer.core.options.inventory import lacking
from hewer.core.options.offers import Offer, Situation
from hewer.core.percept import Percept
from hewer.core.rules import ANIMALS, DAY, HOSTILES, ITEM, is_night, members
from hewer.core.settings import between, one_of

_BED = blocks.any_of("white_bed")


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

        def placed(now: Percept) -> bool:
            if self.cell:
                latest = now.last_place
                just_now = latest and latest != start.last_place and latest.cell == self.cell and wanted[latest.state]
                return bool(just_now or wanted[now.block(*self.cell)])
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


class Used(Claim):
    """The player has used a target, with an item if one is named, since it had made so many uses and placings."""

    _mark = "used"
    used: str
    item: str | None = field(metadata={"key": "with"})
    uses: int
    placings: int

    def check(self, world: World) -> bool:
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
        targets = members(self.used)
        is_new = use is not None and use.number > self.uses
        if use and is_new and use.target in targets and (not self.item or use.item in members(self.item)):
            return True
        if not (self.item and placing and placing.number > self.placings and placed_states(self.item)[placing.state]):
            return False
        x, y, z = placing.cell
        around = [(x, y - 1, z), (x, y + 1, z), *((x + dx, y, z + dz) for dx, dz in SIDES)]
        if any(blocks.NAMES[state_at(*cell)] in targets for cell in around):
            return True
        # Where no block shows, a crop that has taken root still tells what is under it.
        return self.used == "farmland" and placing.block in blocks.CROPS


class Use(Option):
    """Use a block or an animal, bare-handed or with an item: open a door, sleep, fill a bucket, till, sow, shear.

    Args:
        target: The kind of block or animal.
        item: The item to hold.
    """

    name = "use"
    needs_command = True
    phrase_arguments = ("target", "item")
    target: Annotated[str, one_of("target", (*BLOCK, "door", *ANIMALS))]
    item: Item | None = None

    def failed_precondition(self, now: Percept, mission: Mission) -> str | None:
        if self.target == "white_bed" and not is_night(now.time):
            return "a bed can only be used at night"
        return lacking(now, self.item, 1) if self.item else None

    def success_test(self, start: Percept, mission: Mission) -> Test:
        claim = self.claim(start, mission)
        used = False

        def worked(now: Percept) -> bool:
            nonlocal used
            used = used or claim.is_shown_by(now.last_use, now.last_place, now.block)
            return used and not (self.target == "white_bed" and is_night(now.time))

        return worked

    def claim(self, start: Percept, mission: Mission) -> Used:
        return Used(self.target, self.item, _count(start.last_use), _count(start.last_place))

    def budget(self, start: Percept, mission: Mission) -> int:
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

    def check(self, world: World) -> bool:
        return self.is_shown_by(world.last_kill)

    def is_shown_by(self, kill: events.Kill | None) -> bool:
        """Whether a player's latest kill bears the claim out."""
        return kill is not None and kill.number > self.kills and kill.kind in self.killed


class Attack(Option):
    """Kill one mob of a kind that is near; `monster` and `animal` stand for any.

    Args:
        target: The kind of mob.
    """

    name = "attack"
    interruptible = False
    phrase_arguments = ("target",)
    target: Annotated[str, one_of("mob", (*HOSTILES, *ANIMALS, "monster", "animal"))] = "monster"

    @property
    def kinds(self) -> tuple[str, ...]:
        """The kinds of mob whose death counts."""
        return {"monster": HOSTILES, "animal": ANIMALS}.get(self.target, (self.target,))

    def success_test(self, start: Percept, mission: Mission) -> Test:
        claim = self.claim(start, mission)
        return lambda now: claim.is_shown_by(now.last_kill)

    def claim(self, start: Percept, mission: Mission) -> Killed:
        return Killed(self.kinds, _count(start.last_kill))

    def budget(self, start: Percept, mission: Mission) -> int:
        return 900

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


class Build(PositionedOption):
    """Put up a building around a cell, or around the player.

    Args:
        blueprint: What to build.
        x: The east-west coordinate of the middle of its room. Give all of x, y and z, or none.
        y: Its height.
        z: Its north-south coordinate.
    """

    name = "build"
    needs_command = True
    phrase_arguments = ("blueprint",)
    blueprint: Annotated[str, one_of("blueprint", blueprints.BLUEPRINTS)] = "house"
    x: CellCoordinate | None = None
    y: CellCoordinate | None = None
    z: CellCoordinate | None = None

    def failed_precondition(self, now: Percept, mission: Mission) -> str | None:
        for part, n in blueprints.lacking(self.blueprint, self.cell or now.cell, now.block).items():
            held = sum(map(now.count, blueprints.MASONRY)) if part == "wall" else now.count(part)
            if held < n:
                what = "blocks of cobblestone, dirt or planks" if part == "wall" else part
                return f"needs {n} {what} and has {held}"
        return super().failed_precondition(now, mission)

    def success_test(self, start: Percept, mission: Mission) -> Test:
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

    def budget(self, start: Percept, mission: Mission) -> int:
        return super().budget(start, mission) + 90 * len(blueprints.BLUEPRINTS[self.blueprint])

    def claim(self, start: Percept, mission: Mission) -> Claim:
        return Built(self.blueprint, self.cell or start.cell)

    def remainder(self, start: Percept, now: Percept) -> Option:
        x, y, z = self.cell or start.cell
        return replace(self, x=x, y=y, z=z)

    @classmethod
    def offers(cls, situation: Situation) -> Iterator[Offer]:
        for blueprint in blueprints.BLUEPRINTS:
            yield Offer(cls.name, {"blueprint": blueprint})

"""Options that act on one block or mob: `use` and `attack`."""

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import field
from typing import Annotated

from hewer.core import blocks, events
from hewer.core.blocks import BLOCK, SIDES
from hewer.core.errors import HewerError
from hewer.core.geometry import Cell, Vec
from hewer.core.mission import Mission
from hewer.core.options.arguments import CellCoordinate, EntityId, Item
from hewer.core.options.base import PositionedOption, Test, TravellingOption
from hewer.core.options.building import placed_states
from hewer.core.options.claims import Claim, World
from hewer.core.options.inventory import lacking
from hewer.core.options.offers import Offer, Situation
from hewer.core.percept import Percept
from hewer.core.rules import ANIMALS, EYE, HOSTILES, REACH, is_night, members
from hewer.core.settings import one_of

_BED = blocks.any_of("white_bed")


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

"""Options that act on the world: placing, using, fighting, sheltering and building."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, ClassVar

import numpy as np

from hewer.core import blocks, blueprints, events, items
from hewer.core.blocks import BLOCK, SIDES, SOLID, UNKNOWN
from hewer.core.errors import choose, whole
from hewer.core.geometry import Cell
from hewer.core.mission import Mission
from hewer.core.options.base import Claim, Option, PositionedOption, Test, a_cell, an_item, argument
from hewer.core.options.inventory import lacking
from hewer.core.percept import Percept
from hewer.core.rules import ANIMALS, DAY, HOSTILES, ITEM, is_night, members


@cache
def placed_states(item: str) -> np.ndarray:
    """The states that an item, or any of a group, becomes when it is placed."""
    names = [blocks.NAMES[items.PLACES[ITEM[member]]] for member in members(item)]
    return blocks.any_of(*(name for name in names if name != "air"), *["wall_torch"] * (item == "torch"))


@dataclass(frozen=True)
class Place(PositionedOption):
    """Put a block down: in the cell named, or anywhere in reach."""

    name = "place"
    needs_command: ClassVar[bool] = True
    item: str = argument(an_item)
    x: int | None = argument(a_cell, None)
    y: int | None = argument(a_cell, None)
    z: int | None = argument(a_cell, None)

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
            return now.count(self.item) < start.count(self.item) and (
                "blocks" not in now.obs or now.shows(wanted, 6) > 0
            )

        return placed

    def claim(self, start: Percept, mission: Mission) -> Claim:
        if self.cell:
            return {"placed": self.item, "cell": list(self.cell)}
        return {"item": self.item, "at_most": start.count(self.item) - 1}


def _count(latest: events.Kill | events.UseEvent | events.BlockChange | None) -> int:
    return latest.number if latest else 0


def shows_use(
    claim: Mapping[str, Any],
    use: events.UseEvent | None,
    placing: events.BlockChange | None,
    block: Callable[[int, int, int], int],
) -> bool:
    """Whether a player's latest deeds are what a `use` claims.

    Args:
        claim: From `Use.claim`.
        use: The player's latest use that had an effect.
        placing: Its latest placing. Seeds, or any block, are used on a target by being placed against it.
        block: The state in a cell, or UNKNOWN.
    """
    target, item = claim["used"], claim["with"]
    if use and use.number > claim["uses"] and use.target in members(target) and (not item or use.item in members(item)):
        return True
    if not (item and placing and placing.number > claim["placings"] and placed_states(item)[placing.state]):
        return False
    x, y, z = placing.cell
    around = [block(x, y - 1, z), block(x, y + 1, z), *(block(x + dx, y, z + dz) for dx, dz in SIDES)]
    if any(blocks.NAMES[state] in members(target) for state in around):
        return True
    # Where no block shows, a crop that has taken root still tells what is under it.
    return target == "farmland" and placing.block in blocks.CROPS


def shows_kill(claim: Mapping[str, Any], kill: events.Kill | None) -> bool:
    """Whether a player's latest kill is what an `attack` claims."""
    return kill is not None and kill.number > claim["kills"] and kill.kind in claim["killed"]


def _a_target(_: str, value: Any) -> str:
    return choose("target", value, (*BLOCK, "door", *ANIMALS))


@dataclass(frozen=True)
class Use(Option):
    """Use a block or an animal, bare-handed or with an item: open a door, sleep, fill a bucket, till, sow, shear."""

    name = "use"
    needs_command: ClassVar[bool] = True
    target: str = argument(_a_target)
    item: str | None = argument(an_item, None)

    def failed_precondition(self, now: Percept, mission: Mission) -> str | None:
        if self.target == "white_bed" and not is_night(now.time):
            return "a bed can only be used at night"
        return lacking(now, self.item, 1) if self.item else None

    def success_test(self, start: Percept, mission: Mission) -> Test:
        claim, used = self.claim(start, mission), False

        def worked(now: Percept) -> bool:
            nonlocal used
            used = used or shows_use(claim, now.last_use, now.last_place, now.block)
            return used and not (self.target == "white_bed" and is_night(now.time))

        return worked

    def claim(self, start: Percept, mission: Mission) -> dict[str, Any]:
        before = {"uses": _count(start.last_use), "placings": _count(start.last_place)}
        return {"used": self.target, "with": self.item, **before}

    def budget(self, start: Percept, mission: Mission) -> int:
        return 8000 if self.target == "lava" else 4000


def _a_mob(_: str, value: Any) -> str:
    return choose("mob", value, (*HOSTILES, *ANIMALS, "monster", "animal"))


@dataclass(frozen=True)
class Attack(Option):
    """Kill one mob of a kind that is near; `monster` and `animal` stand for any."""

    name = "attack"
    interruptible = False
    target: str = argument(_a_mob, "monster")

    @property
    def kinds(self) -> tuple[str, ...]:
        return {"monster": HOSTILES, "animal": ANIMALS}.get(self.target, (self.target,))

    def success_test(self, start: Percept, mission: Mission) -> Test:
        claim = self.claim(start, mission)
        return lambda now: shows_kill(claim, now.last_kill)

    def claim(self, start: Percept, mission: Mission) -> dict[str, Any]:
        return {"killed": list(self.kinds), "kills": _count(start.last_kill)}

    def budget(self, start: Percept, mission: Mission) -> int:
        return 900


def _ticks(name: str, value: Any) -> int:
    return whole(name, value, 0, 10 * DAY)


def walls_of(cell: Cell) -> list[Cell]:
    """The cells that close in a player who stands in `cell`, lowest first."""
    x, y, z = cell
    return [*((x + dx, y + dy, z + dz) for dy in (0, 1) for dx, dz in SIDES), (x, y + 2, z)]


@dataclass(frozen=True)
class Shelter(Option):
    """Get walled in on every side and overhead, and stay so for some ticks, or else until it is day."""

    name = "shelter"
    interruptible = False
    needs_command: ClassVar[bool] = True
    ticks: int | None = argument(_ticks, None)

    def success_test(self, start: Percept, mission: Mission) -> Test:
        cell, gaps, since = start.cell, walls_of(start.cell), start.tick

        def sheltered(now: Percept) -> bool:
            nonlocal cell, gaps, since
            if now.cell != cell:
                cell, gaps = now.cell, walls_of(now.cell)
            if gaps:
                gaps, since = [wall for wall in gaps if not SOLID[now.block(*wall)]], now.tick
            waited = not is_night(now.time) if self.ticks is None else now.tick - since >= self.ticks
            return waited and not gaps

        return sheltered

    def budget(self, start: Percept, mission: Mission) -> int:
        return 3000 + int(20 * mission.protect_radius) + (DAY // 2 if self.ticks is None else self.ticks)

    def claim(self, start: Percept, mission: Mission) -> Claim:
        return {"walled_in": True}


def _a_blueprint(_: str, value: Any) -> str:
    return choose("blueprint", value, blueprints.BLUEPRINTS)


@dataclass(frozen=True)
class Build(PositionedOption):
    """Put up a building around a cell, or around the player."""

    name = "build"
    needs_command: ClassVar[bool] = True
    blueprint: str = argument(_a_blueprint, "house")
    x: int | None = argument(a_cell, None)
    y: int | None = argument(a_cell, None)
    z: int | None = argument(a_cell, None)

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
        return {"built": self.blueprint, "cell": list(self.cell or start.cell)}

    def remainder(self, start: Percept, now: Percept) -> Option:
        x, y, z = self.cell or start.cell
        return replace(self, x=x, y=y, z=z)

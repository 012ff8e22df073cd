"""Options that act on the world: placing, using, fighting, sheltering and building."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any, ClassVar

import numpy as np

from hewer.core import blocks, blueprints, items
from hewer.core.blocks import BLOCK, SIDES, SOLID, UNKNOWN
from hewer.core.errors import choose, whole
from hewer.core.geometry import Cell
from hewer.core.mission import Mission
from hewer.core.options.base import Claim, Option, Sited, Test, a_cell, an_item, argument
from hewer.core.options.goods import lacking
from hewer.core.percept import Percept
from hewer.core.rules import ANIMALS, DATA, DAY, HOSTILES, ITEM, is_night, members


@cache
def placed_states(item: str) -> np.ndarray:
    """The states that an item, or any of a group, becomes when it is placed."""
    names = [blocks.NAMES[items.PLACES[ITEM[member]]] for member in members(item)]
    return blocks.any_of(*(name for name in names if name != "air"), *["wall_torch"] * (item == "torch"))


@dataclass(frozen=True)
class Place(Sited):
    """Put a block down: in the cell named, or anywhere in reach."""

    name = "place"
    needs_command: ClassVar[bool] = True
    item: str = argument(an_item)
    x: int | None = argument(a_cell, None)
    y: int | None = argument(a_cell, None)
    z: int | None = argument(a_cell, None)

    def obstacle(self, now: Percept, mission: Mission) -> str | None:
        if not placed_states(self.item).any():
            return f"{self.item} is not a block"
        return lacking(now, self.item, 1) or super().obstacle(now, mission)

    def test(self, start: Percept, mission: Mission) -> Test:
        wanted = placed_states(self.item)

        def placed(now: Percept) -> bool:
            if self.cell:
                return bool(wanted[now.block(*self.cell)])
            return now.count(self.item) < start.count(self.item) and (
                "blocks" not in now.obs or now.shows(wanted, 6) > 0
            )

        return placed

    def claim(self, start: Percept, mission: Mission) -> Claim:
        if self.cell:
            return {"placed": self.item, "cell": list(self.cell)}
        return {"item": self.item, "at_most": start.count(self.item) - 1}


def _a_target(_: str, value: Any) -> str:
    return choose("target", value, (*BLOCK, "door", *ANIMALS))


@dataclass(frozen=True)
class Use(Option):
    """Use a block or an animal, bare-handed or with an item: open a door, sleep, fill a bucket, till, sow, shear."""

    name = "use"
    needs_command: ClassVar[bool] = True
    target: str = argument(_a_target)
    item: str | None = argument(an_item, None)

    def obstacle(self, now: Percept, mission: Mission) -> str | None:
        if self.target == "white_bed" and not is_night(now.time):
            return "a bed can only be used at night"
        return lacking(now, self.item, 1) if self.item else None

    def test(self, start: Percept, mission: Mission) -> Test:
        item, wanted, last = self.item, blocks.any_of(self.target), start.aim
        slept = False

        def worked(now: Percept) -> bool:
            nonlocal last, slept
            if item:
                return now.count(item) < start.count(item) or (item in ITEM and now.wear(item) > start.wear(item))
            before, last, slept = last, now.aim, slept or now.asleep
            if self.target == "white_bed":
                return slept and not is_night(now.time)
            swung = before.cell and wanted[before.state] and now.block(*before.cell) not in (before.state, UNKNOWN)
            return bool(swung) or now.container[0] == self.target

        return worked

    def budget(self, start: Percept, mission: Mission) -> int:
        return 8000 if self.target == "lava" else 4000


def _a_mob(_: str, value: Any) -> str:
    return choose("mob", value, (*HOSTILES, *ANIMALS, "monster", "animal"))


@dataclass(frozen=True)
class Attack(Option):
    """Kill one mob of a kind that is near; `monster` and `animal` stand for any."""

    name = "attack"
    target: str = argument(_a_mob, "monster")

    @property
    def kinds(self) -> tuple[str, ...]:
        return {"monster": HOSTILES, "animal": ANIMALS}.get(self.target, (self.target,))

    def test(self, start: Percept, mission: Mission) -> Test:
        loot = [drop["item"] for kind in self.kinds for drop in DATA["mobs"][kind]["drops"]]
        watched: dict[int, bool] = {}

        def killed(now: Percept) -> bool:
            nonlocal watched
            if "entities" not in now.obs:
                return sum(map(now.count, loot)) > sum(map(start.count, loot))
            mobs = [mob for mob in now.entities if mob.kind in self.kinds]
            gone = [lit for id_, lit in watched.items() if all(mob.id != id_ for mob in mobs)]
            # A mob cannot leave the middle of the view, or a range of 32 from within 16, in one tick.
            near = [mob for mob in mobs if (mob.id == now.aim.entity if now.masked else mob.distance < 16)]
            watched = {mob.id: mob.kind == "creeper" and mob.charging for mob in near}
            # A lit creeper has blown up, unless a swing has just spent the player's charge.
            return any(not lit or now.charge < 0.2 for lit in gone)

        return killed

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
    needs_command: ClassVar[bool] = True
    ticks: int | None = argument(_ticks, None)

    def test(self, start: Percept, mission: Mission) -> Test:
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
class Build(Sited):
    """Put up a building around a cell, or around the player."""

    name = "build"
    needs_command: ClassVar[bool] = True
    blueprint: str = argument(_a_blueprint, "house")
    x: int | None = argument(a_cell, None)
    y: int | None = argument(a_cell, None)
    z: int | None = argument(a_cell, None)

    def obstacle(self, now: Percept, mission: Mission) -> str | None:
        for part, n in blueprints.lacking(self.blueprint, self.cell or now.cell, now.block).items():
            held = sum(map(now.count, blueprints.MASONRY)) if part == "wall" else now.count(part)
            if held < n:
                what = "blocks of cobblestone, dirt or planks" if part == "wall" else part
                return f"needs {n} {what} and has {held}"
        return super().obstacle(now, mission)

    def test(self, start: Percept, mission: Mission) -> Test:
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

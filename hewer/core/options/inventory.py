"""Options that change what the player holds."""

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from hewer.core import items, rules
from hewer.core.blocks import PROPERTIES
from hewer.core.errors import HewerError
from hewer.core.mission import Mission
from hewer.core.options.base import Claim, Option, PositionedOption, Test, a_cell, an_amount, an_item, argument
from hewer.core.percept import Percept
from hewer.core.rules import FOOD, FUEL, ITEM, RECIPES, SMELT_TICKS, SMELTING, Recipe, members
from hewer.core.sources import NATURAL, SEEDS, Source, can_harvest, needs_monsters, sources_of

FUELS = ("any_coal", "planks", "log", "stick", "coal_block", "lava_bucket")
"""What `smelt` burns, in order of preference."""


def lacking(now: Percept, item: str, n: int) -> str | None:
    return f"needs {n} {item} and has {now.count(item)}" if now.count(item) < n else None


def craftable(now: Percept, name: str) -> Recipe | None:
    """A recipe for an item or group whose ingredients are all held."""
    for recipe in RECIPES:
        if recipe.result in members(name) and all(now.count(need) >= n for need, n in recipe.needs.items()):
            return recipe
    return None


@dataclass(frozen=True)
class InventoryOption(Option):
    """Succeeds when the count of an item has moved by n."""

    item: str = argument(an_item)
    n: int = argument(an_amount, 1)
    sign: ClassVar[int] = 1
    needs_command: ClassVar[bool] = True

    def counted(self, now: Percept) -> int:
        return now.count(self.item)

    def failed_precondition(self, now: Percept, mission: Mission) -> str | None:
        return lacking(now, self.item, self.n) if self.sign < 0 else None

    def success_test(self, start: Percept, mission: Mission) -> Test:
        before = self.counted(start)
        return lambda now: (self.counted(now) - before) * self.sign >= self.n

    def budget(self, start: Percept, mission: Mission) -> int:
        return 1200 + 2 * self.n

    def claim(self, start: Percept, mission: Mission) -> Claim:
        return {"item": self.item, "at_least" if self.sign > 0 else "at_most": self.counted(start) + self.sign * self.n}

    def remainder(self, start: Percept, now: Percept) -> Option:
        return replace(self, n=max(self.n - (self.counted(now) - self.counted(start)) * self.sign, 1))


def _equipped_for(way: Source, now: Percept) -> bool:
    if "shears" in way.tools:
        return now.count("shears") > 0
    return way.how != "mine" or can_harvest(now.inventory, way.what)


@dataclass(frozen=True)
class Collect(InventoryOption):
    """Get n more of an item by digging, hunting, farming or picking it up."""

    name = "collect"
    needs_command: ClassVar[bool] = False

    def failed_precondition(self, now: Percept, mission: Mission) -> str | None:
        if any(entity.item in members(self.item) for entity in now.entities):
            return None
        ways = sources_of(self.item, "mine", "hunt", "farm")
        if not ways:
            if self.item in ("crafting_table", "furnace", "chest", "torch"):
                return None
            other = sources_of(self.item, "craft", "smelt", "use")
            return f"{self.item} is not found in the world" + (f"; {other[0].how} to get it" if other else "")
        if needs_monsters(self.item) and not mission.mobs and not now.hostiles:
            return f"{self.item} comes from monsters, and none spawn in this world"
        if any(_equipped_for(way, now) for way in ways):
            return None
        tool = "shears" if "shears" in ways[0].tools else PROPERTIES[ways[0].what]["tool"]
        return f"no {tool} that can harvest {ways[0].what}"

    def budget(self, start: Percept, mission: Mission) -> int:
        ways = sources_of(self.item, "mine", "hunt", "farm")
        each = min((NATURAL.get(way.what, way.ticks) / way.gives for way in ways), default=100)
        if needs_monsters(self.item) or any(way.what in SEEDS for way in ways):
            return 3 * rules.DAY
        return min(math.ceil(3000 + 20 * mission.protect_radius + (6 + 3 * self.n) * each), 72_000)


@dataclass(frozen=True)
class Craft(InventoryOption):
    """Make n more of an item, at a crafting table if it needs one: a near one, or one from the inventory."""

    name = "craft"
    interruptible = False

    def failed_precondition(self, now: Percept, mission: Mission) -> str | None:
        recipes = [recipe for recipe in RECIPES if recipe.result in members(self.item)]
        if not recipes:
            return f"there is no recipe for {self.item}"
        if sum(r.count * min(now.count(need) // n for need, n in r.needs.items()) for r in recipes) >= self.n:
            return None
        recipe = max(recipes, key=lambda r: sum(now.count(need) > 0 for need in r.needs))
        batches = math.ceil(self.n / recipe.count)
        return next(filter(None, (lacking(now, need, n * batches) for need, n in recipe.needs.items())))


def _an_input(name: str, value: Any) -> str:
    item = an_item(name, value)
    if all(member in SMELTING for member in members(item)):
        return item
    raw = [raw for raw, result in SMELTING.items() if result == item]
    raise HewerError(f"{item} cannot be smelted" + (f"; did you mean {raw[0]!r}?" if raw else ""))


@dataclass(frozen=True)
class Smelt(InventoryOption):
    """Smelt n of an item in a furnace: a near one, or one from the inventory."""

    name = "smelt"
    interruptible = False
    item: str = argument(_an_input)
    resumed: ClassVar[bool] = False
    """Whether it goes on from an interruption, which may have left its input and fuel in a furnace."""

    @property
    def result(self) -> str:
        return SMELTING[members(self.item)[0]]

    def counted(self, now: Percept) -> int:
        return now.count(self.result)

    def failed_precondition(self, now: Percept, mission: Mission) -> str | None:
        heat = sum(FUEL[item] * now.count(item) for name in FUELS for item in members(name))
        heat -= FUEL.get(members(self.item)[0], 0) * self.n
        short = f"not enough fuel for {self.n} {self.item}" if heat < SMELT_TICKS * self.n else None
        return lacking(now, self.item, self.n) or short

    def budget(self, start: Percept, mission: Mission) -> int:
        return 1200 + (SMELT_TICKS + 10) * self.n

    def claim(self, start: Percept, mission: Mission) -> Claim:
        return {"item": self.result, "at_least": self.counted(start) + self.n}

    def remainder(self, start: Percept, now: Percept) -> Option:
        left = max(self.n - (self.counted(now) - self.counted(start)), 1)
        loaded = self.resumed or now.count(self.item) < start.count(self.item)
        return _ResumedSmelt(self.item, left) if loaded else Smelt(self.item, left)


class _ResumedSmelt(Smelt):
    resumed = True

    def failed_precondition(self, now: Percept, mission: Mission) -> str | None:
        return None


@dataclass(frozen=True)
class Give(InventoryOption):
    """Hand n of an item to the nearest player."""

    name = "give"
    sign: ClassVar[int] = -1


@dataclass(frozen=True)
class AtChest(PositionedOption, InventoryOption):
    x: int | None = argument(a_cell, None)
    y: int | None = argument(a_cell, None)
    z: int | None = argument(a_cell, None)

    def failed_precondition(self, now: Percept, mission: Mission) -> str | None:
        return InventoryOption.failed_precondition(self, now, mission) or PositionedOption.failed_precondition(
            self, now, mission
        )

    def budget(self, start: Percept, mission: Mission) -> int:
        return InventoryOption.budget(self, start, mission) + (
            PositionedOption.budget(self, start, mission) if self.cell else 0
        )


@dataclass(frozen=True)
class Deposit(AtChest):
    """Put n of an item in a chest: the one named, a near one, or one from the inventory."""

    name = "deposit"
    sign: ClassVar[int] = -1


@dataclass(frozen=True)
class Withdraw(AtChest):
    """Take n of an item from the chest named, or from those nearby."""

    name = "withdraw"


_SICKENING = ("rotten_flesh", "chicken", "spider_eye", "poisonous_potato")


def best_food(now: Percept) -> str | None:
    """The most filling food held; one that may sicken only if there is no other, and never poison."""
    held = [item for item in now.inventory if item in FOOD and item not in _SICKENING[2:]]
    return max(held, key=lambda item: (item not in _SICKENING, items.SATURATION[ITEM[item]]), default=None)


@dataclass(frozen=True)
class Eat(Option):
    """Eat one piece of food: the item named, or the best that is held."""

    name = "eat"
    interruptible = False
    needs_command: ClassVar[bool] = True
    item: str | None = argument(an_item, None)

    def failed_precondition(self, now: Percept, mission: Mission) -> str | None:
        if now.food >= 20:
            return "not hungry"
        if self.item is None:
            return None if best_food(now) else "no food"
        return lacking(now, self.item, 1) if self.item in FOOD else f"{self.item} is not food"

    def success_test(self, start: Percept, mission: Mission) -> Test:
        lowest = start.food

        def fed(now: Percept) -> bool:
            nonlocal lowest
            lowest = min(lowest, now.food)
            return now.food > lowest

        return fed

    def budget(self, start: Percept, mission: Mission) -> int:
        return 200

    def claim(self, start: Percept, mission: Mission) -> Claim:
        return {"food": int(start.food)}

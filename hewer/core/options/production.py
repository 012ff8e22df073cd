"""Options that get items: `collect`, `craft` and `smelt`."""

import math
from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, Self

from hewer.core import rules
from hewer.core.blocks import PROPERTIES, any_of
from hewer.core.errors import HewerError
from hewer.core.mission import Mission
from hewer.core.options.arguments import MAX_AMOUNT, read_by
from hewer.core.options.base import Option, TravellingOption
from hewer.core.options.claims import Claim, Holds
from hewer.core.options.inventory import STATION_NAMES, InventoryOption, lacking
from hewer.core.options.offers import Offer, Situation
from hewer.core.percept import Percept
from hewer.core.rules import FUEL, ITEMS, RECIPES, SMELT_TICKS, SMELTING, Recipe, item_or_group, members
from hewer.core.sources import NATURAL, SEEDS, Source, best_source, can_harvest, needs_monsters, sources_of

_GATHERING = ("mine", "hunt", "farm")
_GATHERED = ("log", *(item for item in ITEMS[1:] if (way := best_source(item)) and way.how in _GATHERING))
_CRAFTED = ("planks", *dict.fromkeys(recipe.result for recipe in RECIPES))
_CRAFTED_BY_HAND = {"planks", *(recipe.result for recipe in RECIPES if not recipe.table)}
_SMELTED = ("log", *(item for item in SMELTING if item not in members("log")))
FUELS = ("any_coal", "planks", "log", "stick", "coal_block", "lava_bucket")
"""What `smelt` burns, in order of preference."""


def craftable(now: Percept, name: str) -> Recipe | None:
    """A recipe for an item or group whose ingredients are all held."""
    for recipe in RECIPES:
        if recipe.result in members(name) and all(now.count(need) >= n for need, n in recipe.needs.items()):
            return recipe
    return None


def _equipped_for(way: Source, now: Percept) -> bool:
    if "shears" in way.tools:
        return now.count("shears") > 0
    return way.how != "mine" or can_harvest(now.inventory, way.what)


def _lacks_monsters(item: str, now: Percept, mission: Mission) -> bool:
    return needs_monsters(item) and not mission.mobs and not now.hostiles


def crop_for(now: Percept, item: str) -> str | None:
    """The crop of an item that is its own seed, as a carrot is, if one is held or the crop shows."""
    crop = next((crop for crop, seed in SEEDS.items() if seed == item and needs_monsters(item)), None)
    return crop if crop and (now.count(item) or now.shows(any_of(crop), 16)) else None


class Collect(InventoryOption, TravellingOption):
    """Get n more of an item by digging, hunting, farming or picking it up.

    Args:
        item: An item, or a group such as `log`.
        n: How many to gain.
    """

    name = "collect"
    needs_command = False

    def failed_precondition(self, now: Percept, mission: Mission) -> str | None:
        if any(entity.item in members(self.item) for entity in now.entities):
            return None
        ways = sources_of(self.item, *_GATHERING)
        if not ways:
            if self.item in (*STATION_NAMES, "torch"):
                return None
            other = sources_of(self.item, "craft", "smelt", "use")
            return f"{self.item} is not found in the world" + (f"; {other[0].how} to get it" if other else "")
        if _lacks_monsters(self.item, now, mission) and not crop_for(now, self.item):
            return f"{self.item} comes from monsters, and none spawn in this world"
        if any(_equipped_for(way, now) for way in ways):
            return None
        tool = "shears" if "shears" in ways[0].tools else PROPERTIES[ways[0].what]["tool"]
        return f"no {tool} that can harvest {ways[0].what}"

    def budget(self, start: Percept, mission: Mission) -> int:
        ways = sources_of(self.item, *_GATHERING)
        each = min((NATURAL.get(way.what, way.ticks) / way.gives for way in ways), default=100)
        if needs_monsters(self.item) or any(way.what in SEEDS for way in ways):
            return 3 * rules.DAY
        return min(math.ceil(3000 + 20 * mission.protect_radius + (6 + 3 * self.n) * each), 72_000)

    @classmethod
    def offers(cls, situation: Situation) -> Iterator[Offer]:
        lying = [entity.item for entity in situation.now.entities if entity.kind == "item"]
        for item in dict.fromkeys([*_GATHERED, *lying]):
            if item in lying or not _lacks_monsters(item, situation.now, situation.mission):  # as adapters were tuned
                yield cls._up_to(item, MAX_AMOUNT)
        for station in situation.stations:
            if station not in lying:
                yield cls._up_to(station, 1)

    @classmethod
    def env_actions(cls) -> list[Self]:
        gathering = [cls(item, n) for item in _GATHERED for n in (1, 4, 32)]
        return gathering + [cls(station) for station in STATION_NAMES]


def _recipes_for(item: str) -> list[Recipe]:
    results = members(item)
    return [recipe for recipe in RECIPES if recipe.result in results]


def _most_crafted(now: Percept, item: str) -> int:
    """How many of an item or group could be made from what is held."""
    return sum(
        recipe.count * min(now.count(need) // n for need, n in recipe.needs.items()) for recipe in _recipes_for(item)
    )


class Craft(InventoryOption, TravellingOption):
    """Make n more of an item, at a crafting table if it needs one: a near one, or one from the inventory.

    Args:
        item: What to make: an item, or a group such as `planks`.
        n: How many to gain, which is not the number of batches.
    """

    name = "craft"
    interruptible = False

    def failed_precondition(self, now: Percept, mission: Mission) -> str | None:
        recipes = _recipes_for(self.item)
        if not recipes:
            return f"there is no recipe for {self.item}"
        if _most_crafted(now, self.item) >= self.n:
            return None
        recipe = max(recipes, key=lambda r: sum(now.count(need) > 0 for need in r.needs))
        batches = math.ceil(self.n / recipe.count)
        return next(filter(None, (lacking(now, need, n * batches) for need, n in recipe.needs.items())))

    @classmethod
    def offers(cls, situation: Situation) -> Iterator[Offer]:
        for item in _CRAFTED:
            if item in _CRAFTED_BY_HAND or situation.can_use("crafting_table"):
                yield cls._up_to(item, _most_crafted(situation.now, item))

    @classmethod
    def env_actions(cls) -> list[Self]:
        return [cls(item, n) for item in _CRAFTED for n in (1, 4)]


def _smeltable(value: Any) -> str:
    item = item_or_group(value)
    if all(member in SMELTING for member in members(item)):
        return item
    raw = [raw for raw, result in SMELTING.items() if result == item]
    raise HewerError(f"{item} cannot be smelted" + (f"; did you mean {raw[0]!r}?" if raw else ""))


class Smelt(InventoryOption, TravellingOption):
    """Smelt n of an item in a furnace: a near one, or one from the inventory.

    Args:
        item: What goes into the furnace.
        n: How many go in.
    """

    name = "smelt"
    interruptible = False
    resumed: ClassVar[bool] = False
    """Whether it goes on from an interruption, which may have left its input and fuel in a furnace."""
    item: Annotated[str, read_by("item", ("log", *SMELTING), _smeltable)]

    @property
    def result(self) -> str:
        """The item that comes out of the furnace."""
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
        return Holds(self.result, at_least=self.counted(start) + self.n)

    def remainder(self, start: Percept, now: Percept) -> Option:
        left = max(self.n - (self.counted(now) - self.counted(start)), 1)
        loaded = self.resumed or now.count(self.item) < start.count(self.item)
        kind = _ResumedSmelt if loaded else Smelt
        return kind(self.item, left, spare=self.spare)

    @classmethod
    def offers(cls, situation: Situation) -> Iterator[Offer]:
        if not situation.can_use("furnace"):
            return
        now = situation.now
        for item in dict.fromkeys("log" if item in members("log") else item for item in now.inventory):
            if members(item)[0] in SMELTING:
                most = min(now.count(item), 64)
                while most and cls(item, most).failed_precondition(now, situation.mission):
                    most -= 1
                yield cls._up_to(item, most)

    @classmethod
    def env_actions(cls) -> list[Self]:
        return [cls(item, n) for item in _SMELTED for n in (1, 3)]


class _ResumedSmelt(Smelt):
    resumed = True

    def failed_precondition(self, now: Percept, mission: Mission) -> str | None:
        return None

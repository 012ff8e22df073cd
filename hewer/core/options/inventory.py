"""Options that move what the player holds: to its hand, to the ground, to a chest or to another player."""

from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar

from hewer.core import items
from hewer.core.mission import Mission
from hewer.core.options.arguments import MAX_AMOUNT, Amount, CellCoordinate, Item
from hewer.core.options.base import Option, PositionedOption, Test, TravellingOption
from hewer.core.options.claims import Claim, Holds, World
from hewer.core.options.offers import Offer, Situation
from hewer.core.percept import Percept
from hewer.core.rules import ITEM, members

STATION_NAMES = ("crafting_table", "furnace", "chest")


def lacking(now: Percept, item: str, n: int) -> str | None:
    """A reason for an option not to start, if the player holds fewer than n of an item."""
    return f"needs {n} {item} and has {now.count(item)}" if now.count(item) < n else None


class InventoryOption(Option):
    """Succeeds when the count of an item has moved by n."""

    needs_command = True
    phrase_arguments = ("item", "n")
    sign: ClassVar[int] = 1
    """1 if the count is to rise, and -1 if it is to fall."""
    item: Item
    n: Amount = 1

    def counted(self, now: Percept) -> int:
        """The count that is to move."""
        return now.count(self.item)

    def failed_precondition(self, now: Percept, mission: Mission) -> str | None:
        return lacking(now, self.item, self.n) if self.sign < 0 else None

    def success_test(self, start: Percept, mission: Mission) -> Test:
        before = self.counted(start)
        return lambda now: (self.counted(now) - before) * self.sign >= self.n

    def budget(self, start: Percept, mission: Mission) -> int:
        return 1200 + 2 * self.n

    def claim(self, start: Percept, mission: Mission) -> Claim:
        if self.sign > 0:
            return Holds(self.item, at_least=self.counted(start) + self.n)
        return Holds(self.item, at_most=self.counted(start) - self.n)

    def remainder(self, start: Percept, now: Percept) -> Option:
        done = (self.counted(now) - self.counted(start)) * self.sign
        return replace(self, n=max(self.n - done, 1))

    @classmethod
    def _up_to(cls, item: str, most: int) -> Offer:
        return Offer(cls.name, {"item": item}, {"n": (1, min(most, MAX_AMOUNT))})


class Give(InventoryOption, TravellingOption):
    """Hand n of an item to the nearest player.

    Args:
        item: An item, or a group such as `log`.
        n: How many to hand over.
    """

    name = "give"
    sign = -1

    @classmethod
    def offers(cls, situation: Situation) -> Iterator[Offer]:
        if any(entity.kind == "player" for entity in situation.now.entities):
            for item, n in situation.now.inventory.items():
                yield cls._up_to(item, n)


class Drop(InventoryOption):
    """Throw n of an item on the ground.

    Args:
        item: An item, or a group such as `log`.
        n: How many to throw.
    """

    name = "drop"
    interruptible = False
    sign = -1

    @classmethod
    def offers(cls, situation: Situation) -> Iterator[Offer]:
        for item, n in situation.now.inventory.items():
            yield cls._up_to(item, n)


def is_worn(item: str) -> bool:
    """Whether an item is armour or a shield. No group is."""
    return item in ITEM and items.WORN_IN[ITEM[item]] >= 0


def is_equipped(now: Percept, item: str) -> bool:
    """Whether an item is in its place: on the body if it is worn, and otherwise in the hand."""
    if is_worn(item):
        return bool(now.obs["item_ids"][items.WORN_IN[ITEM[item]]] == ITEM[item])
    return now.held in members(item)


class Equipped(Claim):
    """The player wears an item, or, if it is not one to wear, has it in hand."""

    _mark = "equipped"
    equipped: str

    def check(self, world: World) -> bool:
        return self.equipped in world.worn if is_worn(self.equipped) else world.held in members(self.equipped)


class Equip(Option):
    """Put on armour or a shield, or take any other item in hand. A weapon taken in hand is used for the next attack.

    Args:
        item: An item, or a group such as `log`.
    """

    name = "equip"
    interruptible = False
    needs_command = True
    phrase_arguments = ("item",)
    item: Item

    def failed_precondition(self, now: Percept, mission: Mission) -> str | None:
        return lacking(now, self.item, 1)

    def success_test(self, start: Percept, mission: Mission) -> Test:
        return lambda now: is_equipped(now, self.item)

    def claim(self, start: Percept, mission: Mission) -> Claim:
        return Equipped(self.item)

    @classmethod
    def offers(cls, situation: Situation) -> Iterator[Offer]:
        for item in situation.now.inventory:
            if not is_equipped(situation.now, item):
                yield Offer(cls.name, {"item": item})


class AtChest(PositionedOption, InventoryOption):
    """Moves items to or from a chest, which may be named by its cell."""

    x: CellCoordinate | None = None
    y: CellCoordinate | None = None
    z: CellCoordinate | None = None

    def failed_precondition(self, now: Percept, mission: Mission) -> str | None:
        short = InventoryOption.failed_precondition(self, now, mission)
        return short or PositionedOption.failed_precondition(self, now, mission)

    def budget(self, start: Percept, mission: Mission) -> int:
        trip = PositionedOption.budget(self, start, mission) if self.cell else 0
        return trip + InventoryOption.budget(self, start, mission)


class Deposit(AtChest):
    """Put n of an item in a chest: the one named, a near one, or one from the inventory.

    Args:
        item: An item, or a group such as `log`.
        n: How many to put in.
        x: The east-west coordinate of the chest. Give all of x, y and z, or none.
        y: Its height.
        z: Its north-south coordinate.
    """

    name = "deposit"
    sign = -1

    @classmethod
    def offers(cls, situation: Situation) -> Iterator[Offer]:
        if situation.can_use("chest"):
            for item, n in situation.now.inventory.items():
                yield cls._up_to(item, n)


class Withdraw(AtChest):
    """Take n of an item from the chest named, or from those nearby.

    Args:
        item: An item, or a group such as `log`.
        n: How many to take.
        x: The east-west coordinate of the chest. Give all of x, y and z, or none.
        y: Its height.
        z: Its north-south coordinate.
    """

    name = "withdraw"

    @classmethod
    def offers(cls, situation: Situation) -> Iterator[Offer]:
        if "chest" not in situation.stations:
            return
        known = dict(situation.stored)
        container, slots = situation.now.container
        if container == "chest":
            known |= {item: sum(n for other, n in slots if other == item) for item, _ in slots}
        for item, n in known.items():
            yield cls._up_to(item, n)

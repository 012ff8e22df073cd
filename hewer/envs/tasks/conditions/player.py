"""Conditions on what the player has and how it is."""

import math
from typing import Annotated

from hewer.core.errors import HewerError
from hewer.core.rules import ARMOUR_SLOTS
from hewer.core.settings import between
from hewer.envs.tasks.conditions import phrases
from hewer.envs.tasks.conditions.arguments import Items, Tools, members_of
from hewer.envs.tasks.conditions.base import Condition, Counting
from hewer.envs.tasks.conditions.moment import Moment

_FULL = 20
Points = Annotated[int, between(0, _FULL)]


class Holds(Counting):
    """The player carries or wears some items. With `team`, those of all the players are added up."""

    kind = "holds"
    main = "item"
    item: Items
    team: bool = False

    def count(self, now: Moment) -> int:
        wanted = members_of(self.item)
        if self.team:  # another player may shoot an arrow, which is no event
            now.wake_at(now.tick + 1)
        inventories = [player.inventory for player in now.truth.players] if self.team else [now.inventory]
        return sum(n for inventory in inventories for item, n in inventory.items() if item in wanted)

    def reading(self) -> str:
        return f"{'the team holds' if self.team else 'you hold'} {self.amount(self.item)}"


class Wears(Condition):
    """The player has on a piece of armour, or has a shield on its arm."""

    kind = "wears"
    main = "item"
    item: Items

    def __post_init__(self) -> None:
        for item in self.item:
            if not item.endswith((*ARMOUR_SLOTS, "shield")):
                raise HewerError(f"{item} cannot be worn; did you mean 'in_hand' or 'holds'?")

    def test(self, now: Moment) -> bool:
        return not members_of(self.item).isdisjoint(now.truth.worn)

    def reading(self) -> str:
        return f"you wear {phrases.either(self.item)}"


class InHand(Condition):
    """The player has an item in its hand. `air` is an empty hand."""

    kind = "in_hand"
    main = "item"
    item: Tools

    def test(self, now: Moment) -> bool:
        return now.watch("held") in members_of(self.item)

    def reading(self) -> str:
        return f"your hand holds {phrases.either(self.item)}"


class Health(Counting):
    """The player's health, rounded up as its hearts show it."""

    kind = "health"
    main = "n"
    n: Points = None  # type: ignore[assignment]
    at_most: Points | None = None

    def count(self, now: Moment) -> int:
        return math.ceil(now.watch("health"))

    def reading(self) -> str:
        return f"you have {phrases.bounds(self.n, self.at_most)} health"


class Food(Counting):
    """The player's food level."""

    kind = "food"
    main = "n"
    n: Points = None  # type: ignore[assignment]
    at_most: Points | None = None

    def count(self, now: Moment) -> int:
        return now.watch("food")

    def reading(self) -> str:
        return f"you have {self.amount(('food point',))}"

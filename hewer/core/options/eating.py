"""The option that eats."""

from collections.abc import Iterator

from hewer.core import items
from hewer.core.mission import Mission
from hewer.core.options.arguments import Item
from hewer.core.options.base import Option, Test
from hewer.core.options.claims import Claim, World
from hewer.core.options.inventory import lacking
from hewer.core.options.offers import Offer, Situation
from hewer.core.percept import Percept
from hewer.core.rules import FOOD, ITEM

_SICKENING = ("rotten_flesh", "chicken")
_POISONOUS = ("spider_eye", "poisonous_potato")


def best_food(now: Percept) -> str | None:
    """The most filling food held; one that may sicken only if there is no other, and never poison."""
    held = [item for item in now.inventory if item in FOOD and item not in _POISONOUS]
    return max(held, key=lambda item: (item not in _SICKENING, items.SATURATION[ITEM[item]]), default=None)


class Fed(Claim):
    """The player's food level is above what it was."""

    _mark = "food"
    food: int

    def check(self, world: World) -> bool:
        return world.food > self.food


class Eat(Option):
    """Eat one piece of food: the item named, or the best that is held.

    Args:
        item: The food.
    """

    name = "eat"
    interruptible = False
    needs_command = True
    phrase_arguments = ()
    item: Item | None = None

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
        return Fed(int(start.food))

    @classmethod
    def offers(cls, situation: Situation) -> Iterator[Offer]:
        yield Offer(cls.name)

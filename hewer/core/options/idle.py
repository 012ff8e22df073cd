"""Options in which the player does nothing to the world."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated

from hewer.core.mission import Mission
from hewer.core.options.base import Option, Test
from hewer.core.options.claims import Claim, World
from hewer.core.options.offers import Offer, Situation
from hewer.core.percept import Percept
from hewer.core.rules import DAY
from hewer.core.settings import between


class Waited(Claim):
    """The world has reached a tick."""

    _mark = "waited_until"
    waited_until: int

    def check(self, world: World) -> bool:
        return world.tick >= self.waited_until


class Wait(Option):
    """Stay here for some ticks, of which there are 20 in a second.

    Args:
        ticks: How long to wait.
    """

    name = "wait"
    phrase_arguments = ("ticks",)
    ticks: Annotated[int, between(1, DAY)]

    def success_test(self, start: Percept, mission: Mission) -> Test:
        return lambda now: now.tick - start.tick >= self.ticks

    def budget(self, start: Percept, mission: Mission) -> int:
        return self.ticks + 1

    def claim(self, start: Percept, mission: Mission) -> Claim:
        return Waited(start.tick + self.ticks)

    def remainder(self, start: Percept, now: Percept) -> Option:
        return replace(self, ticks=max(self.ticks - (now.tick - start.tick), 1))

    @classmethod
    def offers(cls, situation: Situation) -> Iterator[Offer]:
        yield Offer(cls.name, numbers={"ticks": (1, DAY)}, steps=(20, 200))


class Declared(Claim):
    """The player has just declared that its task is impossible."""

    _mark = "declared"
    declared: bool = True

    def check(self, world: World) -> bool:
        return world.declared == self.declared


class Impossible(Option):
    """Declare that the goal cannot be reached. This ends the episode, which is won only if that is so."""

    name = "impossible"
    interruptible = False
    needs_command = True
    ends_episode = True

    def success_test(self, start: Percept, mission: Mission) -> Test:
        return lambda now: False

    def claim(self, start: Percept, mission: Mission) -> Claim:
        return Declared()

    @classmethod
    def offers(cls, situation: Situation) -> Iterator[Offer]:
        yield Offer(cls.name, steps=())  # with no steps, a planner that draws from a list never draws it

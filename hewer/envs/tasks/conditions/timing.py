"""Conditions on time. Ticks count from when the condition begins: the reset, or the end of the step before it."""

from typing import Annotated

from hewer.core.rules import DAY
from hewer.core.settings import between
from hewer.envs.tasks.base import state_field
from hewer.envs.tasks.conditions.arguments import Ticks
from hewer.envs.tasks.conditions.base import Condition
from hewer.envs.tasks.conditions.logic import OfOne, clause
from hewer.envs.tasks.conditions.moment import Moment

TimeOfDay = Annotated[int, between(0, DAY)]


class Ever(OfOne):
    """Its part has held on some tick."""

    kind = "ever"

    def test(self, now: Moment) -> bool:
        return self.holds or self.is_.update(now)

    def reading(self) -> str:
        return f"at some time {clause(self.is_)}"


class Always(OfOne):
    """Its part has held on every tick so far."""

    kind = "always"

    def test(self, now: Moment) -> bool:
        return (self.holds or now.tick == self.since) and self.is_.update(now)

    def share(self) -> float:
        return 0.0

    def reading(self) -> str:
        return f"all along {clause(self.is_)}"


class For(OfOne):
    """Its part holds, and has done so without a break for some ticks."""

    kind = "for"
    bare = False
    ticks: Ticks

    held_from: int = state_field(-1)
    waited: float = state_field(0.0)

    def test(self, now: Moment) -> bool:
        if not self.is_.update(now):
            self.held_from = -1
            self.waited = 0.0
            return False
        if self.held_from < 0:
            self.held_from = now.tick
        self.waited = now.share_waited(self.held_from, self.ticks)
        return self.waited == 1

    def share(self) -> float:
        return (self.is_.progress + self.waited) / 2

    def reading(self) -> str:
        return f"for {self.ticks:,} ticks on end {clause(self.is_)}"


class By(OfOne):
    """Its part has held on some tick up to `tick`."""

    kind = "by"
    bare = False
    tick: Ticks

    def test(self, now: Moment) -> bool:
        return self.holds or (now.tick - self.since <= self.tick and self.is_.update(now))

    def reading(self) -> str:
        return f"within {self.tick:,} ticks {clause(self.is_)}"


class After(Condition):
    """At least `tick` ticks have passed, and its part, if it has one, holds now."""

    kind = "after"
    main = "tick"
    tick: Ticks
    is_: Condition | None = None

    waited: float = state_field(0.0)

    @property
    def parts(self) -> list[Condition]:
        return [self.is_] if self.is_ else []

    def test(self, now: Moment) -> bool:
        self.waited = now.share_waited(self.since, self.tick)
        return (self.is_ is None or self.is_.update(now)) and self.waited == 1

    def share(self) -> float:
        return self.waited * self.is_.progress if self.is_ else self.waited

    def reading(self) -> str:
        passed = f"{self.tick:,} ticks have passed"
        return f"{passed} and {clause(self.is_)}" if self.is_ else passed


class AtEnd(OfOne):
    """The time limit falls on this tick, and its part holds."""

    kind = "at_end"

    def test(self, now: Moment) -> bool:
        return self.is_.update(now) and now.is_last

    def reading(self) -> str:
        return f"when the time is up {clause(self.is_)}"


class Daytime(Condition):
    """The time of day is from `from` to `to`, through dawn if `to` is the less."""

    kind = "daytime"
    from_: TimeOfDay = 0
    to: TimeOfDay = 12_000

    def test(self, now: Moment) -> bool:
        time = now.truth.time
        for edge in (self.from_, self.to + 1, 0):
            now.wake_at(now.tick + ((edge - time) % DAY or DAY))
        if self.from_ <= self.to:
            return self.from_ <= time <= self.to
        return time >= self.from_ or time <= self.to

    def reading(self) -> str:
        return f"the time of day is from {self.from_:,} to {self.to:,}"

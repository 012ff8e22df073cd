"""Conditions that combine others. Every part is tested on every tick that is judged, since a part may have memory."""

from typing import Annotated

from hewer.core.errors import HewerError
from hewer.core.settings import between
from hewer.envs.tasks.base import state_field
from hewer.envs.tasks.conditions import phrases
from hewer.envs.tasks.conditions.base import Condition
from hewer.envs.tasks.conditions.moment import Moment


def clause(part: Condition) -> str:
    """A condition's reading, in brackets if it could run into those around it."""
    return f"({part.reading()})" if part.parts else part.reading()


class OfMany(Condition):
    """A condition on a list of others."""

    main = "of"
    bare = True
    of: list[Condition]

    @property
    def parts(self) -> list[Condition]:
        return self.of

    def clauses(self) -> list[str]:
        """The readings of its parts."""
        return [clause(part) for part in self.of]


class OfOne(Condition):
    """A condition on one other."""

    main = "is"
    bare = True
    is_: Condition

    @property
    def parts(self) -> list[Condition]:
        return [self.is_]

    def share(self) -> float:
        return self.is_.progress


class All(OfMany):
    """Every part holds on the same tick. Its progress is the mean of the parts that did not hold to begin with."""

    kind = "all"

    to_do: list[int] = state_field([])

    def test(self, now: Moment) -> bool:
        held = [part.update(now) for part in self.of]
        if now.tick == self.since:
            self.to_do = [n for n, holds in enumerate(held) if not holds]
        return all(held)

    def share(self) -> float:
        return sum(self.of[n].progress for n in self.to_do) / len(self.to_do) if self.to_do else 0.0

    def reading(self) -> str:
        return phrases.listed(self.clauses(), "and")


class AnyOf(OfMany):
    """Some part holds. Its progress is that of the furthest."""

    kind = "any"

    def test(self, now: Moment) -> bool:
        held = [part.update(now) for part in self.of]
        return any(held)

    def share(self) -> float:
        return max(part.progress for part in self.of)

    def reading(self) -> str:
        return phrases.listed(self.clauses(), "or")


class Some(OfMany):
    """At least `n` of the parts hold on the same tick. Its progress is the mean of the furthest `n`."""

    kind = "some"
    bare = False
    n: Annotated[int, between(1, 1000)] = 1

    def __post_init__(self) -> None:
        if self.n > len(self.of):
            raise HewerError(f"n is {self.n}, but 'of' lists only {len(self.of)}")

    def test(self, now: Moment) -> bool:
        return sum(part.update(now) for part in self.of) >= self.n

    def share(self) -> float:
        return sum(sorted(part.progress for part in self.of)[-self.n :]) / self.n

    def reading(self) -> str:
        return f"at least {self.n} of these hold: {'; '.join(self.clauses())}"


class Not(OfOne):
    """Its part does not hold now."""

    kind = "not"

    def test(self, now: Moment) -> bool:
        return not self.is_.update(now)

    def share(self) -> float:
        return 0.0

    def reading(self) -> str:
        return f"it is not so that {clause(self.is_)}"


class InOrder(OfMany):
    """Each part has been met in turn. A step that is met stays met.

    A step begins on the tick on which the one before is met. The state of that tick counts for it, and the events of
    that tick do not, so one event never serves two steps.
    """

    kind = "in_order"

    met: int = state_field(0)

    def test(self, now: Moment) -> bool:
        while self.met < len(self.of) and self.of[self.met].update(now):
            self.met += 1
        return self.met == len(self.of)

    def share(self) -> float:
        return (self.met + self.of[self.met].progress) / len(self.of)

    def reading(self) -> str:
        return ", then ".join(self.clauses())

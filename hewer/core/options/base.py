"""What every option has: typed arguments, a contract, and a way to end."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from hewer.core.errors import number, whole
from hewer.core.geometry import Cell
from hewer.core.mission import Mission
from hewer.core.percept import Percept
from hewer.core.rules import BORDER, item_or_group

Test = Callable[[Percept], bool]
Claim = dict[str, Any] | None
MAX_AMOUNT = 36 * 64


class OptionFailed(Exception):
    """A controller gives up. The message is a reason that a planner can act on."""


def argument(read: Callable[[str, Any], Any], default: Any = dataclasses.MISSING) -> Any:
    """A field whose value `read(name, value)` checks and tidies."""
    return dataclasses.field(default=default, metadata={"read": read})


def an_item(_: str, value: Any) -> str:
    return item_or_group(value)


def an_amount(name: str, value: Any) -> int:
    return whole(name, value, 1, MAX_AMOUNT)


def a_coordinate(name: str, value: Any) -> float:
    return number(name, value, -BORDER, BORDER)


def a_cell(name: str, value: Any) -> int:
    return whole(name, value, -BORDER, BORDER)


def a_distance(name: str, value: Any) -> float:
    return number(name, value, 0.5, 10_000)


@dataclass(frozen=True)
class Option:
    """A request from a planner. Its contract reads observations alone, so every controller faces the same test."""

    name: ClassVar[str]
    needs_command: ClassVar[bool] = False
    interruptible: ClassVar[bool] = True
    """Whether a planner may break in to decide again. Brief options and fights are better finished."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if value is not None or field.default is not None:
                object.__setattr__(self, field.name, field.metadata["read"](f"{self.name}'s {field.name}", value))

    def failed_precondition(self, now: Percept, mission: Mission) -> str | None:
        """Why the option cannot start, if it cannot."""
        return None

    def success_test(self, start: Percept, mission: Mission) -> Test:
        """The test of success. It is called once on each tick from `start` on, and may remember what it has seen."""
        raise NotImplementedError

    def budget(self, start: Percept, mission: Mission) -> int:
        """Ticks until the option times out."""
        raise NotImplementedError

    def claim(self, start: Percept, mission: Mission) -> Claim:
        """What success would mean in the world, in terms that an evaluator can check there."""
        return None

    def remainder(self, start: Percept, now: Percept) -> "Option":
        """What is left to do after an interruption."""
        return self

    def to_dict(self) -> dict[str, Any]:
        return {"option": self.name, **{k: v for k, v in dataclasses.asdict(self).items() if v is not None}}

    def __str__(self) -> str:
        words = (f"{v:g}" if isinstance(v, float) else str(v) for v in list(self.to_dict().values())[1:])
        return f"{self.name}({', '.join(words)})"


@dataclass(frozen=True)
class PositionedOption(Option):
    """An option whose last three arguments, x, y and z, name a cell or are all left out."""

    @property
    def cell(self) -> Cell | None:
        cell: Any = tuple(getattr(self, axis) for axis in "xyz")
        return None if None in cell else cell

    def failed_precondition(self, now: Percept, mission: Mission) -> str | None:
        partial = self.cell is None and any(getattr(self, axis) is not None for axis in "xyz")
        return "needs all of x, y and z, or none" if partial else None

    def budget(self, start: Percept, mission: Mission) -> int:
        return 600 + 30 * sum(abs(a - b) for a, b in zip(self.cell or start.cell, start.cell, strict=True))


Status = Literal["succeeded", "failed", "timed_out", "interrupted"]


@dataclass(frozen=True)
class Outcome:
    option: Option
    status: Status
    reason: str
    start_tick: int
    ticks: int
    source: str = "planner"
    """Who asked for the option: the planner or the safety layer."""
    claim: Claim = None

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "option": str(self.option), "request": self.option.to_dict()}

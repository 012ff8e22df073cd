"""What every option has: typed arguments, a contract, offers for planners, and a way to end."""

import functools
import inspect
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import MISSING, dataclass, field, fields
from typing import Any, ClassVar, Literal, Self, cast, get_args

from pydantic_core import to_jsonable_python

from hewer.core.errors import HewerError, unknown
from hewer.core.geometry import Cell
from hewer.core.mission import Mission
from hewer.core.names import spoken
from hewer.core.options.arguments import Spare
from hewer.core.options.claims import Claim
from hewer.core.options.frozen import Frozen
from hewer.core.options.offers import Offer, Situation, offers_from_schema
from hewer.core.percept import Percept
from hewer.core.settings import REQUIRED, Setting, settings_of

Test = Callable[[Percept], bool]
Status = Literal["succeeded", "failed", "timed_out", "interrupted"]
DEFAULT_BUDGET = 1200
"""A minute, in ticks."""


class OptionFailed(Exception):
    """A controller gives up. The message is a reason that a planner can act on."""


class _NameOfClass:
    """`light_up` for the class `LightUp`."""

    def __get__(self, option: object, kind: type) -> str:
        return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", kind.__name__).lower()


class Option(Frozen):
    """Something that a planner can ask for, and all that is known of it but how to do it.

    A subclass annotates its arguments as a dataclass does, and they are checked when an option is made. The first
    paragraph of its docstring tells a language model what it does. Only `success_test` must be written. The contract
    reads observations alone, so every controller faces the same test.
    """

    name: ClassVar[str] = cast(str, _NameOfClass())
    """What configs, logs and models call it. By default it is the class's name in snake case."""
    needs_command: ClassVar[bool] = False
    """Whether it takes inventory commands, for which the `vpt` action format has no room."""
    interruptible: ClassVar[bool] = True
    """Whether a planner may break in to decide again. Brief options and fights are better finished."""
    ends_episode: ClassVar[bool] = False
    """Whether it succeeds by ending the episode, which no observation shows."""
    phrase_arguments: ClassVar[tuple[str, ...] | None] = None
    """The arguments that its phrase gives, words first. By default they are all that its offers can fill in."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for argument in fields(cls):
            if argument.name == "option" or argument.name in vars(Option):
                raise HewerError(
                    f"{cls.__name__} cannot have an argument called {argument.name!r}: "
                    "rename it, or, to set the class's attribute, leave out the annotation"
                )
        for name, member in vars(cls).items():
            if inspect.isfunction(vars(Option).get(name)) and not name.startswith("_") and not callable(member):
                raise HewerError(f"{cls.__name__}.{name} must be a method, not {member!r:.40}")

    def __post_init__(self) -> None:
        for name, argument in self.arguments().items():
            called = f"{self.name}'s {name}"
            try:
                object.__setattr__(self, name, argument.check(getattr(self, name), called))
            except HewerError as error:  # an error such as "unknown item 'lgo'" is clear by itself
                raise HewerError(str(error).removeprefix(f"{called}: ")) from None

    # The contract

    def failed_precondition(self, now: Percept, mission: Mission) -> str | None:
        """Why the option cannot start, in words that a planner can act on, or None if it can."""
        return None

    def success_test(self, start: Percept, mission: Mission) -> Test:
        """Make the test of success.

        Args:
            start: The observation at which the option begins.
            mission: The episode's mission.

        Returns:
            A function of an observation. It is called once on each tick, and may remember what it has seen.
        """
        raise NotImplementedError(f"{type(self).__name__} needs a method success_test(self, start, mission)")

    def budget(self, start: Percept, mission: Mission) -> int:
        """Ticks until the option times out. By default it has a minute."""
        return DEFAULT_BUDGET

    def claim(self, start: Percept, mission: Mission) -> Claim | None:
        """What success would mean in the world. With no claim, the log has no verdict on the option."""
        return None

    def remainder(self, start: Percept, now: Percept) -> "Option":
        """What is left to do after an interruption. By default it begins again."""
        return self

    # What planners are offered

    @classmethod
    def offers(cls, situation: Situation) -> Iterable[Offer]:
        """The choices to put on a planner's menu. Those whose precondition fails are then left out.

        By default they follow from the annotations: every name that an argument may be, and each number's range.
        """
        return _default_offers(cast(type, cls))

    @classmethod
    def env_actions(cls) -> list[Self]:
        """The actions that `OptionEnv` has for this option, in every state. By default there is one, of defaults."""
        return [cls.from_arguments({})]

    def is_offered(self, phrases: Collection[str], now: Percept) -> bool:
        """Whether a menu holds this option, given the phrase of each offer without its numbers."""
        return self.phrase(numbers=False) in phrases

    # Reading and writing

    @classmethod
    def arguments(cls) -> Mapping[str, Setting]:
        """Its arguments by name, in order."""
        return settings_of(cast(type, cls))

    @classmethod
    def from_arguments(cls, given: Mapping[str, Any]) -> Self:
        """An option from arguments that a user or a model gave. One that may be None may be left out.

        Raises:
            HewerError: If an argument is unknown, missing or will not do.
        """
        arguments = cls.arguments()
        for name in given:
            if name not in arguments:
                raise unknown(f"argument of {cls.name}", name, arguments)
        values = dict(given)
        for name, argument in arguments.items():
            if name not in values and argument.default is REQUIRED:
                if _is_required(argument):
                    raise HewerError(f"{cls.name} needs {name!r}")
                values[name] = None
        return cls(**values)

    @classmethod
    def schema(cls) -> dict[str, Any]:
        """The JSON schema of its arguments."""
        arguments = cls.arguments()
        properties = {name: argument.adapter.json_schema() for name, argument in arguments.items()}
        for one in fields(cls):
            if one.default is not MISSING:
                properties[one.name]["default"] = to_jsonable_python(one.default)
        return {
            "type": "object",
            "description": cls.summary(),
            "properties": properties,
            "required": [name for name, argument in arguments.items() if _is_required(argument)],
            "additionalProperties": False,
        }

    @classmethod
    def signature(cls) -> str:
        """The option as a call, such as `collect(item, n=1)`."""
        arguments = cls.arguments().items()
        parts = [name if one.default is REQUIRED else f"{name}={one.default!r}" for name, one in arguments]
        return f"{cls.name}({', '.join(parts)})"

    @classmethod
    def summary(cls) -> str:
        """What it does: the first paragraph of its docstring, on one line."""
        return " ".join((inspect.getdoc(cls) or "").partition("\n\n")[0].split())

    @classmethod
    def arguments_in_phrase(cls) -> tuple[str, ...]:
        """`phrase_arguments`, with its default worked out."""
        if cls.phrase_arguments is not None:
            return cls.phrase_arguments
        offers = _default_offers(cast(type, cls))
        return (*offers[0].words, *offers[0].numbers) if offers else tuple(cls.arguments())

    def phrase(self, numbers: bool = True) -> str:
        """The option in a few words that a small model can read and say, such as `craft stone pickaxe 1`."""
        values = [getattr(self, name) for name in self.arguments_in_phrase()]
        words = [value.removeprefix("any_") for value in values if isinstance(value, str)]
        if numbers:
            words += [str(int(value)) for value in values if isinstance(value, int | float)]
        return spoken(" ".join([self.name, *words]))

    def to_dict(self) -> dict[str, Any]:
        """The option as plain JSON, which `make_option` reads."""
        request = {"option": self.name}
        for name, argument in self.arguments().items():
            value = getattr(self, name)
            if value is not None or argument.default not in (None, REQUIRED):
                request[name] = to_jsonable_python(value)
        return request

    def __str__(self) -> str:
        _, *given = self.to_dict().items()
        return f"{self.name}({', '.join(_in_a_call(name, value) for name, value in given)})"


def _in_a_call(name: str, value: Any) -> str:
    """An argument as a log shows it. Those that could not be told by their place are named."""
    if name == "id":
        return f"id={value}"
    if name == "spare" and isinstance(value, list):
        return f"spare={'+'.join(value)}"
    return f"{value:g}" if isinstance(value, float) else str(value)


def _is_required(argument: Setting) -> bool:
    return argument.default is REQUIRED and type(None) not in get_args(argument.annotation)


@functools.cache
def _default_offers(kind: type[Option]) -> tuple[Offer, ...]:
    return tuple(offers_from_schema(kind.name, kind.schema()))


class TravellingOption(Option):
    """An option for which the player may have to make its way somewhere.

    Args:
        spare: Blocks, or groups of them, that must not be broken on the way. With `all`, none is broken or placed.
    """

    spare: Spare | None = field(default=None, kw_only=True)


class PositionedOption(TravellingOption):
    """An option whose arguments x, y and z name a cell or are all left out."""

    def _coordinates(self) -> Any:
        return tuple(getattr(self, axis) for axis in "xyz")

    @property
    def cell(self) -> Cell | None:
        coordinates = self._coordinates()
        return None if None in coordinates else coordinates

    def failed_precondition(self, now: Percept, mission: Mission) -> str | None:
        if self.cell is None and any(value is not None for value in self._coordinates()):
            return "needs all of x, y and z, or none"
        return None

    def budget(self, start: Percept, mission: Mission) -> int:
        return ticks_to_work_at(start, self.cell) if self.cell else 600


def ticks_to_work_at(start: Percept, cell: Cell) -> int:
    """A budget for getting to a cell, by a roundabout way or on scaffolding, and doing something to it."""
    return 2400 + 60 * sum(abs(there - here) for there, here in zip(cell, start.cell, strict=True))


@dataclass(frozen=True)
class Outcome:
    """How an option ended.

    Args:
        option: The option.
        status: `succeeded`, `failed`, `timed_out` or `interrupted`.
        reason: Why, unless it succeeded.
        start_tick: When it began.
        ticks: How long it ran.
        source: Who asked for it: the planner or the safety layer.
        claim: What its success would mean in the world.
    """

    option: Option
    status: Status
    reason: str
    start_tick: int
    ticks: int
    source: str = "planner"
    claim: Claim | None = None

    def to_dict(self) -> dict[str, Any]:
        """The outcome as a row of the decision log."""
        return vars(self) | {
            "option": str(self.option),
            "claim": None if self.claim is None else self.claim.to_dict(),
            "request": self.option.to_dict(),
        }

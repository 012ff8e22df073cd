"""The options that a planner can ask for, and what it takes to write another."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator

from hewer.core.errors import HewerError
from hewer.core.options.arguments import Amount, CellCoordinate, Coordinate, Distance, EntityId, Item
from hewer.core.options.base import Option, OptionFailed, Outcome, Test, TravellingOption
from hewer.core.options.building import Build, Place
from hewer.core.options.claims import Claim, Holds, Stands, World
from hewer.core.options.digging import Dig
from hewer.core.options.eating import Eat
from hewer.core.options.idle import Impossible, Wait
from hewer.core.options.interaction import Attack, Use
from hewer.core.options.inventory import Deposit, Drop, Equip, Give, Withdraw
from hewer.core.options.motion import Explore, Flee, GoTo, ReturnHome
from hewer.core.options.offers import Offer, Situation
from hewer.core.options.production import Collect, Craft, Smelt
from hewer.core.options.shelter import Shelter
from hewer.core.registry import OPTIONS

__all__ = [
    "OPTIONS",
    "STANDARD_OPTIONS",
    "Amount",
    "Attack",
    "Build",
    "CellCoordinate",
    "Claim",
    "Collect",
    "Coordinate",
    "Craft",
    "Deposit",
    "Dig",
    "Distance",
    "Drop",
    "Eat",
    "EntityId",
    "Equip",
    "Explore",
    "Flee",
    "Give",
    "GoTo",
    "Holds",
    "Impossible",
    "Item",
    "Offer",
    "Option",
    "OptionFailed",
    "OptionNames",
    "Outcome",
    "Place",
    "ReturnHome",
    "Shelter",
    "Situation",
    "Smelt",
    "Stands",
    "Test",
    "TravellingOption",
    "Use",
    "Wait",
    "Withdraw",
    "World",
    "described",
    "make_option",
    "option_names",
]

STANDARD_OPTIONS = tuple(name for name, path in OPTIONS.paths().items() if path.startswith(f"{__name__}."))
"""The names of Hewer's own options. Planners offer these by default, so registering another changes no other run."""
STANDARD = "standard"
"""Stands for all of those in a list of options."""


def make_option(request: Mapping[str, Any]) -> Option:
    """An option from a mapping such as `{"option": "collect", "item": "log", "n": 3}`.

    The request may be a model's text, so only a registered name will do, and never `module:Class`.

    Raises:
        HewerError: If the option is unknown, or an argument is unknown, missing or will not do.
    """
    if not isinstance(request, Mapping) or "option" not in request:
        raise HewerError(f"an option is a mapping with the key 'option', not {request!r:.60}")
    kind = OPTIONS[_registered(request["option"])]
    return kind.from_arguments({key: value for key, value in request.items() if key != "option"})


def _registered(spelling: object) -> str:
    name = OPTIONS.registered_name(spelling)
    kind = OPTIONS[name]
    if kind.name != name:
        raise HewerError(f"{kind.__name__} is registered as {name!r}, so give the class name = {name!r}")
    return name


def option_names(names: Any) -> tuple[str, ...]:
    """The registered names in a list of options' names or classes, in which `standard` stands for all of Hewer's.

    Raises:
        HewerError: If it is not a list, or an option is not registered.
    """
    if isinstance(names, str) or not isinstance(names, Iterable):
        raise HewerError(f"it is a list of options, such as [collect, craft], not {names!r:.40}")
    found: list[str] = []
    for name in names:
        if isinstance(name, type) and issubclass(name, Option):
            if name.name not in OPTIONS:
                raise HewerError(f"{name.__name__} is not registered; put @hewer.register_option above the class")
            found.append(name.name)
        elif str(name).strip().lower() == STANDARD:
            found += STANDARD_OPTIONS
        else:
            found.append(_registered(name))
    return tuple(dict.fromkeys(found))


OptionNames = Annotated[tuple[str, ...], BeforeValidator(option_names)]
"""Annotates a setting that lists options."""


def described(names: Iterable[str] = STANDARD_OPTIONS) -> Iterator[tuple[str, str]]:
    """Each of some options as a call, with what it does."""
    for name in names:
        yield OPTIONS[name].signature(), OPTIONS[name].summary()

"""The menu of options. It follows from the state and from what has just failed, and never from the goal."""

from collections.abc import Callable, Collection

from hewer.core.errors import HewerError
from hewer.core.options import OPTIONS, STANDARD_OPTIONS, Offer, Option, Situation
from hewer.core.percept import Percept
from hewer.planners.llm.state_text import StateText

_NEAR = 16
"""How far off, in blocks, a crafting table, furnace or chest may stand and still be offered."""
_FIRST = (
    "collect",
    "craft",
    "smelt",
    "deposit",
    "give",
    "withdraw",
    "return_home",
    "explore",
    "go_to",
    "place",
    "attack",
    "flee",
    "eat",
    "shelter",
    "use",
    "build",
    "dig",
    "equip",
    "drop",
    "wait",
    "impossible",
)
"""The order of a menu, on which a seeded choice depends. Other options follow, by name."""


def offers(
    now: Percept,
    briefing: StateText,
    among: Collection[str] = STANDARD_OPTIONS,
    cannot: Callable[[Option], str | None] = lambda _: None,
) -> list[Offer]:
    """All the offers that can start now. Saying `done` is always open to a model, and is not listed.

    Args:
        now: The latest observation.
        briefing: The episode's memory, which knows of stations, chests and choices that have been withdrawn.
        among: The names of the options to offer.
        cannot: Why the controller cannot do an option, if it cannot.
    """
    situation = Situation(now, briefing.mission, briefing.stations(now, _NEAR), briefing.stored)
    names = [name for name in _FIRST if name in among] + sorted(set(among) - set(_FIRST))
    withdrawn = briefing.withdrawn
    return [
        offer
        for name in names
        for offer in OPTIONS[name].offers(situation)
        if str(offer) not in withdrawn and _can_start(offer, situation, cannot)
    ]


def _can_start(offer: Offer, situation: Situation, cannot: Callable[[Option], str | None]) -> bool:
    if any(low > high for low, high in offer.numbers.values()):
        return False
    try:
        option = offer.least()
    except HewerError:
        return False
    return not (option.failed_precondition(situation.now, situation.mission) or cannot(option))

"""The commands that keep an open furnace working. Every controller gives the same ones."""

import math

from hewer.core import action as keys
from hewer.core.options import OptionFailed, Smelt
from hewer.core.options.production import FUELS
from hewer.core.percept import Percept
from hewer.core.rules import FUEL, SMELT_TICKS, members

Command = tuple[int, str, int]
"""A verb, an item and an amount."""


def most_held(now: Percept, name: str) -> str:
    """The member of a group of which most is held."""
    return max(members(name), key=now.count)


def _stoke(now: Percept, ticks: int, spare: str) -> Command:
    """Just enough of the best fuel to burn for some ticks."""
    for fuel in (item for name in FUELS for item in members(name) if now.count(item)):
        if fuel != spare or not any(now.count(name) for name in FUELS if spare not in members(name)):
            return keys.FUEL, fuel, math.ceil(ticks / FUEL[fuel])
    raise OptionFailed("ran out of fuel")


def tend(now: Percept, option: Smelt, goal: int) -> Command | None:
    """What to do next to come to hold `goal` of the result; None is to wait.

    Raises:
        OptionFailed: If the input or the fuel has run out.
    """
    (raw, waiting), (_, fuel), (done, ready), *_ = now.container[1]
    burning, cooked = now.obs["container"][1:3].tolist()
    missing = goal - now.count(option.result) - waiting
    if ready:
        return keys.WITHDRAW, done, 0
    if waiting and raw not in members(option.item):
        return keys.WITHDRAW, raw, 0
    if missing > 0 and not waiting:
        if not now.count(option.item):
            raise OptionFailed(f"ran out of {option.item}")
        return keys.SMELT, most_held(now, option.item), missing
    if not fuel and burning < SMELT_TICKS - cooked:
        return _stoke(now, SMELT_TICKS * waiting - cooked - burning, raw)
    return None

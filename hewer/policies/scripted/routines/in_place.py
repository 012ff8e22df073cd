"""`equip`, `drop`, `wait` and `impossible`, for which the player goes nowhere."""

import math

from hewer.core import action as keys
from hewer.core.action import NOOP, Action
from hewer.core.blocks import SOLID
from hewer.core.options import Drop, Equip, Impossible, OptionFailed, Wait
from hewer.policies.furnace import most_held
from hewer.policies.scripted import hands
from hewer.policies.scripted.body import Body, Routine
from hewer.policies.scripted.controller import ScriptedController
from hewer.policies.scripted.routines.chests import move_all
from hewer.policies.scripted.routines.journeys import ahead

_THROW = 3
"""About how many blocks a thrown item flies."""


@ScriptedController.routine(Equip)
def equip(body: Body, option: Equip) -> Routine[None]:
    """One command does it."""
    yield from body.command(keys.EQUIP, most_held(body.now, option.item))
    yield NOOP


def _room(body: Body, yaw: float) -> int:
    """How many blocks an item could fly along a yaw."""
    for distance in range(1, _THROW + 1):
        x, y, z = map(math.floor, ahead(body.now.pos, yaw, distance))
        if SOLID[body.map.at(x, y, z)] or SOLID[body.map.at(x, y + 1, z)]:
            return distance - 1
    return _THROW


@ScriptedController.routine(Drop)
def drop(body: Body, option: Drop) -> Routine[None]:
    """Throw the items where there is room, so that they are not picked up again at once."""
    yaw = max((body.yaw, 0.0, 90.0, 180.0, -90.0), key=lambda yaw: _room(body, yaw))
    yield from hands.point_at(body, ahead(body.eye, yaw, _THROW), lambda _: False)
    yield from move_all(body, keys.DISCARD, option.item, option.n)
    raise OptionFailed(f"the {option.item} was picked up again as fast as it was thrown")


@ScriptedController.routine(Wait)
def wait(body: Body, _: Wait) -> Routine[None]:
    """Press nothing."""
    body.state = "waiting"
    while True:
        yield NOOP


@ScriptedController.routine(Impossible)
def impossible(body: Body, _: Impossible) -> Routine[None]:
    """Declare it, which ends the episode."""
    yield Action(verb=keys.DECLARE)
    yield from body.settle()
    for _tick in range(20):
        yield NOOP
    raise OptionFailed("the episode did not end")

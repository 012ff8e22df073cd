"""`deposit`, `withdraw` and `give`: moving items to and from chests, and to other players."""

import math
from contextlib import suppress

from hewer.core import action as keys
from hewer.core import blocks
from hewer.core.options import Deposit, Give, OptionFailed, Withdraw
from hewer.core.rules import members
from hewer.policies.scripted.body import Body, Routine, Stuck, centre
from hewer.policies.scripted.controller import ScriptedController
from hewer.policies.scripted.navigation import astar
from hewer.policies.scripted.navigation.travel import Destination, at_cell, travel
from hewer.policies.scripted.routines.approach import walk_up_to
from hewer.policies.scripted.routines.stations import go_to_station, open_container


def _move_all(body: Body, verb: int, name: str, n: int) -> Routine[int]:
    """Move up to n of an item or group by one kind of command. Returns how many did not go."""
    for item in members(name):
        while n > 0:
            before = body.now.count(item)
            if verb != keys.WITHDRAW and not before:
                break
            yield from body.command(verb, item, n)
            n -= abs(body.now.count(item) - before)
            if body.now.count(item) == before:
                break
    return n


def _at_chests(body: Body, verb: int, option: Deposit | Withdraw) -> Routine[None]:
    """Move the items at the chest named, or else at each chest nearby in turn."""
    name = option.item
    n = option.n
    if option.cell:
        if math.dist(body.eye, centre(option.cell)) > 6:
            yield from travel(body, Destination(astar.NEAR, [at_cell(option.cell)], 3))
        yield from body.inspect(option.cell)
        if not blocks.any_of("chest")[body.map.at(*option.cell)]:
            raise OptionFailed(f"there is no chest at {option.cell}")
        yield from open_container(body, option.cell)
        # Asked for what the open chest lacks, the game would turn to another.
        if verb == keys.DEPOSIT or any(item in members(name) for item, _ in body.now.container[1]):
            yield from _move_all(body, verb, name, n)
        return
    first = yield from go_to_station(body, "chest")
    for chest in dict.fromkeys([first, *body.map.nearest(blocks.any_of("chest"), body.cell, 16, 8)]):
        with suppress(Stuck):
            yield from open_container(body, chest)
            n = yield from _move_all(body, verb, name, n)


@ScriptedController.routine(Deposit)
def deposit(body: Body, option: Deposit) -> Routine[None]:
    """Put the items in chests. It gets to its end only if they did not all go in."""
    yield from _at_chests(body, keys.DEPOSIT, option)
    raise OptionFailed("the chests nearby are full")


@ScriptedController.routine(Withdraw)
def withdraw(body: Body, option: Withdraw) -> Routine[None]:
    """Take the items from chests. It gets to its end only if too few were there."""
    yield from _at_chests(body, keys.WITHDRAW, option)
    raise OptionFailed(f"the chests nearby hold too little {option.item}, or the inventory is full")


@ScriptedController.routine(Give)
def give(body: Body, option: Give) -> Routine[None]:
    """Walk up to the nearest player, and hand the items over."""
    yield from walk_up_to(body, "player", 3)
    yield from _move_all(body, keys.GIVE, option.item, option.n)
    raise OptionFailed("the other player has no room")

"""`deposit`, `withdraw` and `give`: moving items to and from chests, and to other players."""

from contextlib import suppress

from hewer.core import action as keys
from hewer.core import blocks
from hewer.core.geometry import Cell
from hewer.core.options import Deposit, Give, OptionFailed, Withdraw
from hewer.core.rules import members
from hewer.policies.scripted.body import Body, Routine, Stuck
from hewer.policies.scripted.controller import ScriptedController
from hewer.policies.scripted.routines.approach import walk_up_to
from hewer.policies.scripted.routines.standpoints import click_on, get_sight
from hewer.policies.scripted.routines.stations import go_to_station, open_container


def move_all(body: Body, verb: int, name: str, n: int) -> Routine[int]:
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


def _at_chest(body: Body, verb: int, option: Deposit | Withdraw, cell: Cell) -> Routine[None]:
    """Move the items at one chest. It gets to its end only if they did not all go."""
    yield from get_sight(body, cell)
    if (block := blocks.NAMES[body.map.at(*cell)]) != "chest":
        raise OptionFailed(f"there is no chest at {cell}, but {block}")
    yield from click_on(body, cell)
    if body.now.container[0] != "chest":
        raise OptionFailed(f"the chest at {cell} did not open")
    if verb == keys.DEPOSIT:
        yield from move_all(body, verb, option.item, option.n)
        raise OptionFailed(f"the chest at {cell} is full, or the rest of the {option.item} is being worn")
    left = option.n
    stored = 0
    for item in members(option.item):
        # Asked for what the open chest lacks, the game would turn to another.
        there = sum(n for other, n in body.now.container[1] if other == item)
        stored += there
        wanted = min(left, there)
        left -= wanted - (yield from move_all(body, verb, item, wanted))
    if stored < option.n:
        raise OptionFailed(f"the chest at {cell} held too little {option.item}: {stored} of {option.n}")
    raise OptionFailed(f"the inventory has no room for the {option.item}")


def _at_chests(body: Body, verb: int, option: Deposit | Withdraw) -> Routine[None]:
    """Move the items at the chest named, or else at each chest nearby in turn."""
    name = option.item
    n = option.n
    if option.cell:
        return (yield from _at_chest(body, verb, option, option.cell))
    first = yield from go_to_station(body, "chest")
    for chest in dict.fromkeys([first, *body.map.nearest(blocks.any_of("chest"), body.cell, 16, 8)]):
        with suppress(Stuck):
            yield from open_container(body, chest)
            n = yield from move_all(body, verb, name, n)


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
    yield from move_all(body, keys.GIVE, option.item, option.n)
    raise OptionFailed("the other player has no room")

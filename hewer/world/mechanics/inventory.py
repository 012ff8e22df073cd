"""Stacks of items, in a player's slots or a container's."""

from hewer._jit.compiler import inline, kernel
from hewer.core import items
from hewer.core.items import SLOTS
from hewer.world.state import Person, Stack, Stacks


@inline
def hand(person: Person) -> Stack:
    return person.slots[person.held]


@inline
def pockets(person: Person) -> Stacks:
    return person.slots[:SLOTS]


@inline
def armour_points(person: Person) -> int:
    points = 0
    for slot in range(items.ARMOUR, items.OFFHAND):
        points += items.ARMOUR_POINTS[person.slots[slot]["item"]]
    return points


@inline
def shrink(stack: Stack, n: int) -> None:
    stack.n -= n
    if stack.n <= 0:
        stack.item = stack.n = stack.wear = 0


@inline
def swap(a: Stack, b: Stack) -> None:
    a.item, a.n, a.wear, b.item, b.n, b.wear = b.item, b.n, b.wear, a.item, a.n, a.wear


@kernel
def wear_down(stack: Stack, uses: int) -> None:
    if items.DURABILITY[stack.item] > 0:
        stack.wear += uses
        if stack.wear >= items.DURABILITY[stack.item]:
            shrink(stack, 1)


@kernel
def add(slots: Stacks, item: int, n: int, wear: int) -> int:
    """Top up stacks of the item, then fill empty slots. Returns how many did not fit."""
    for wanted in (item, 0):
        for slot in range(len(slots)):
            stack = slots[slot]
            moved = min(n, items.STACK[item] - stack.n)
            if stack.item == wanted and moved > 0:
                stack.item, stack.wear = item, wear
                stack.n += moved
                n -= moved
    return n


@kernel
def find(slots: Stacks, item: int) -> int:
    for slot in range(len(slots)):
        if slots[slot].item == item:
            return slot
    return -1


@kernel
def transfer(source: Stacks, to: Stacks, item: int, most: int) -> int:
    """Returns how many of `most` were not moved."""
    for slot in range(len(source)):
        stack = source[slot]
        if stack.item == item:
            moved = min(stack.n, most)
            moved -= add(to, item, moved, stack.wear)
            shrink(stack, moved)
            most -= moved
    return most

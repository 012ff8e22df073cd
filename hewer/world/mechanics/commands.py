"""The inventory command, which stands in for the game's menus and obeys their rules."""

import math

import numpy as np

from hewer._jit.compiler import kernel
from hewer.core import action, items
from hewer.core.blocks import BASE, BLOCK
from hewer.core.geometry import Cell
from hewer.core.items import FUEL_SLOT, HOTBAR, INPUT, OFFHAND, OUTPUT, SLOTS
from hewer.core.rules import GROUPS, ITEM, ITEMS, REACH, RECIPES, members
from hewer.world.chunks.grid import block
from hewer.world.mechanics.containers import CHEST_BLOCK, FURNACE_BLOCK, open_container
from hewer.world.mechanics.entities import alive, distance_squared, eyes, grant, throw
from hewer.world.mechanics.events import note, note_transfer
from hewer.world.mechanics.inventory import find, hand, pockets, shrink, swap, transfer
from hewer.world.state import CHEST, CRAFTED, DEPOSITED, FURNACE, GAVE, WITHDREW, Body, World

_TABLE = BLOCK["crafting_table"]
_KINDS = (*ITEMS, *GROUPS)
_ACCEPTS = np.array([[item in members(kind) for item in ITEMS] for kind in _KINDS])
_MAKES = np.array([(ITEM[recipe.result], recipe.count, recipe.table) for recipe in RECIPES])
_NEEDS = np.array([([(_KINDS.index(k), n) for k, n in recipe.needs.items()] + [(0, 0)] * 3)[:3] for recipe in RECIPES])


@kernel
def reach_to(body: Body, x: int, y: int, z: int) -> float:
    """The distance from the eyes to the nearest point of a cell."""
    eye, cell, total = eyes(body), (x, y, z), 0.0
    for axis in range(3):
        total += max(abs(eye[axis] - cell[axis] - 0.5) - 0.5, 0.0) ** 2
    return math.sqrt(total)


@kernel
def nearest_block(w: World, body: Body, wanted: int) -> tuple[bool, Cell]:
    """Whether such a block is in reach, and the cell of the nearest."""
    best, found = REACH + 1e-9, (0, 0, 0)
    for y in range(math.floor(body.y) - 4, math.floor(body.y) + 8):
        for z in range(math.floor(body.z) - 5, math.floor(body.z) + 6):
            for x in range(math.floor(body.x) - 5, math.floor(body.x) + 6):
                if BASE[block(w, x, y, z)] == wanted and reach_to(body, x, y, z) < best:
                    best, found = reach_to(body, x, y, z), (x, y, z)
    return best <= REACH, found


@kernel
def recipe_for(w: World, p: int, item: int) -> int:
    """The first recipe by which a player can make an item where it stands, or -1."""
    slots = pockets(w.people[p])
    for recipe in range(len(_MAKES)):
        if _MAKES[recipe, 0] != item:
            continue
        enough = True
        for part in range(3):
            held = 0
            for slot in range(SLOTS):
                held += slots[slot].n * _ACCEPTS[_NEEDS[recipe, part, 0], slots[slot].item]
            enough &= held >= _NEEDS[recipe, part, 1]
        if enough and (not _MAKES[recipe, 2] or nearest_block(w, w.bodies[p], _TABLE)[0]):
            return recipe
    return -1


@kernel
def _craft(w: World, p: int, item: int) -> None:
    recipe = recipe_for(w, p, item)
    if recipe < 0:
        return
    slots = pockets(w.people[p])
    for part in range(3):
        owed = _NEEDS[recipe, part, 1]
        for slot in range(SLOTS - 1, -1, -1):
            if owed > 0 and _ACCEPTS[_NEEDS[recipe, part, 0], slots[slot].item]:
                taken = min(owed, slots[slot].n)
                shrink(slots[slot], taken)
                owed -= taken
    product = w.crafts[item] if w.crafts[item] else item
    note(w, CRAFTED, p, product, float(_MAKES[recipe, 1]))
    grant(w, p, product, _MAKES[recipe, 1])


@kernel
def _use_container(w: World, p: int, kind: int) -> bool:
    """Keep the container in use if it is of this kind; otherwise turn to the nearest in reach."""
    person = w.people[p]
    if person.container > 0 and w.containers[person.container - 1].kind == kind:
        return True
    found, (x, y, z) = nearest_block(w, w.bodies[p], CHEST_BLOCK if kind == CHEST else FURNACE_BLOCK)
    if found:
        person.container = open_container(w, x, y, z) + 1
    return found and person.container > 0


@kernel
def _give(w: World, p: int, item: int, most: int) -> None:
    best, taker = REACH**2, -1
    for other in range(w.players):
        apart = distance_squared(w.bodies[p], w.bodies[other])
        if other != p and alive(w.bodies[other]) and apart <= best:
            best, taker = apart, other
    if taker >= 0:
        given = most - transfer(pockets(w.people[p]), pockets(w.people[taker]), item, most)
        w.people[taker].news = True
        if given > 0:
            note(w, GAVE, p, item, float(given)).id = w.bodies[taker].id


@kernel
def _withdraw(w: World, p: int, item: int, most: int) -> None:
    """Take from the container in use if it holds the item, or else from a chest or furnace in reach that does."""
    person = w.people[p]
    before = person.container
    for kind in range(FURNACE + 1):
        if _use_container(w, p, kind) if kind > 0 else before > 0:
            box = w.containers[person.container - 1]
            if find(box.slots[:], item) >= 0:
                left = most
                if box.kind == FURNACE:  # charcoal may be both its fuel and its product
                    left = transfer(box.slots[OUTPUT : OUTPUT + 1], pockets(person), item, left)
                left = transfer(box.slots[:], pockets(person), item, left)
                note_transfer(w, WITHDREW, p, box, item, most - left)
                return
    if before > 0:
        person.container = before


@kernel
def obey(w: World, p: int, verb: int, item: int, amount: int) -> None:
    """Carry out a command. One that the rules do not allow does nothing."""
    person = w.people[p]
    if verb == action.DECLARE and item == 0 and amount == 0:
        person.declared = person.news = True
    if verb >= action.DECLARE or not 0 < item < len(items.STACK):
        return
    mine, most = pockets(person), amount if amount > 0 else items.STACK[item]
    slot = person.held if hand(person).item == item else find(mine, item)
    person.news = True
    if verb == action.CRAFT:
        _craft(w, p, item)
    elif verb == action.GIVE:
        _give(w, p, item, most)
    elif verb == action.EQUIP and slot >= 0:
        if items.WORN_IN[item] >= 0:
            swap(mine[slot], person.slots[items.WORN_IN[item]])
        elif slot < HOTBAR:
            person.held = slot
        else:
            swap(mine[slot], hand(person))
    elif verb == action.DISCARD:
        slot = slot if slot >= 0 else find(person.slots[: OFFHAND + 1], item)
        if slot >= 0:
            stack = person.slots[slot]
            throw(w, p, item, min(most, stack.n), stack.wear)
            shrink(stack, most)
    elif verb == action.WITHDRAW:
        _withdraw(w, p, item, most)
    elif verb == action.DEPOSIT:
        if _use_container(w, p, CHEST):
            box = w.containers[person.container - 1]
            note_transfer(w, DEPOSITED, p, box, item, most - transfer(mine, box.slots[:], item, most))
    elif verb == action.SMELT or verb == action.FUEL:
        into = INPUT if verb == action.SMELT else FUEL_SLOT
        if (items.SMELTS_TO[item] if into == INPUT else items.BURNS[item]) and _use_container(w, p, FURNACE):
            box = w.containers[person.container - 1]
            loaded = most - transfer(mine, box.slots[into : into + 1], item, most)
            note_transfer(w, DEPOSITED, p, box, item, loaded)
            if loaded > 0 and into == INPUT:
                box.loader = p

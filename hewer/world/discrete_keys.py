"""Turns a discrete action into one tick's keys, which are those that a player could press.

It reads the world and changes nothing in it, and it has no memory. So a replay holds plain keys, and a snapshot needs
nothing more.
"""

import math

import numpy as np

from hewer._jit.compiler import Floats, Floats2, Ints, entry, kernel
from hewer.core import action, blocks, discrete, items
from hewer.core.geometry import MISS, look_vector
from hewer.core.items import FUEL_SLOT, HOTBAR, INPUT, OUTPUT, SLOTS
from hewer.core.rules import ATTACK_REACH, ITEM, REACH, SMELT_TICKS
from hewer.world.chunks.grid import block
from hewer.world.mechanics.commands import nearest_block, recipe_for
from hewer.world.mechanics.containers import FURNACE_BLOCK, container_at
from hewer.world.mechanics.entities import eyes
from hewer.world.mechanics.inventory import hand
from hewer.world.mechanics.physics import obstructed
from hewer.world.mechanics.placement import fits
from hewer.world.mechanics.rays import ANY_BLOCK, cast, cast_at_bodies, crosshair
from hewer.world.state import FURNACE, Body, Person, World, WorldArray

LONGEST_DIG = 60
"""A block that will break within this many ticks is finished, whatever is chosen meanwhile. A log by hand takes 60."""
_BUTTONS, _PITCH, _YAW, _VERB, _ITEM, _AMOUNT = range(6)
_LISTS = [*(choice.items for choice in discrete.CHOICES.values()), discrete.FUEL]
_FUEL = len(_LISTS) - 1
_ROOM = max(map(len, _LISTS))
_ITEMS = np.array([[ITEM[name] for name in names] + [0] * (_ROOM - len(names)) for names in _LISTS])
_DOES = np.array([choice.does for choice in discrete.CHOICES.values()])
_KEYS = np.array([(choice.buttons, choice.pitch, choice.yaw) for choice in discrete.CHOICES.values()])
_ENOUGH = np.array([choice.enough for choice in discrete.CHOICES.values()])
_TILTS = np.array([0.0, 30.0, 15.0, 45.0, 60.0])
"""The pitches that are tried, after the present one, for a mob to hit or a place for a block."""
_TAKES_THE_USE = blocks.any_of("furnace", "chest", "white_bed", "door", "oak_fence_gate", "oak_trapdoor")


@kernel
def _count(person: Person, item: int) -> int:
    total = 0
    for slot in range(SLOTS):
        if person.slots[slot].item == item:
            total += person.slots[slot].n
    return total


@kernel
def _first_held(person: Person, choice: int) -> int:
    """The first of a choice's items that the player has, or 0."""
    for n in range(_ROOM):
        if _count(person, _ITEMS[choice, n]) > 0:
            return _ITEMS[choice, n]
    return 0


@kernel
def _command(keys: Floats, verb: int, item: int, amount: int) -> None:
    keys[_VERB] = verb
    keys[_ITEM] = item
    keys[_AMOUNT] = amount


@kernel
def _take_tool(person: Person, state: int, keys: Floats) -> bool:
    """Take up the best tool for a block, or the best weapon if `state` is -1. Returns whether the hand changes."""
    best = person.held
    most = -1.0
    for turn in range(SLOTS):
        slot = (person.held + turn) % SLOTS  # so that the hand wins a tie
        item = person.slots[slot].item
        if slot >= HOTBAR and items.TOOL[item] == 0:
            continue
        if state < 0:
            worth = items.DAMAGE[item] / items.COOLDOWN[item]
            worth = worth + 1 if items.DAMAGE[item] > 1 else worth
        else:
            worth = min(items.DIG_RATE[item, state], 1.0) + (2 if items.HARVESTS[item, state] else 0)
        if items.TOOL[item] > 0:
            worth -= 1e-6  # a tool that is no better than a hand is spared
        if worth > most:
            best = slot
            most = worth
    if best >= HOTBAR:
        _command(keys, action.EQUIP, person.slots[best].item, 0)
    elif best != person.held:
        keys[_BUTTONS] += action.HOTBAR_1 << best
    return best != person.held


@kernel
def _pitch_to_try(body: Body, attempt: int) -> float:
    return body.pitch if attempt == 0 else _TILTS[attempt - 1]


@kernel
def _attack(w: World, p: int, keys: Floats) -> None:
    """Hit a mob that is straight ahead at any height, once the blow is charged. Otherwise dig."""
    person = w.people[p]
    body = w.bodies[p]
    for attempt in range(len(_TILTS) + 1):
        pitch = _pitch_to_try(body, attempt)
        direction = look_vector(body.yaw, pitch)
        distance, victim = cast_at_bodies(w, eyes(body), direction, ATTACK_REACH, body.id, 0.0)
        if victim >= 0 and cast(w, eyes(body), direction, distance, ANY_BLOCK)[0] == MISS:
            keys[_PITCH] = pitch - body.pitch
            changing = _take_tool(person, -1, keys)
            charged = person.charge + 1.5 >= items.COOLDOWN[hand(person).item]
            if charged and not changing and not person.buttons & action.ATTACK:
                keys[_BUTTONS] += action.ATTACK
            return
    distance, (x, y, z), _, _ = crosshair(w, p)
    if distance != MISS:
        _take_tool(person, block(w, x, y, z), keys)
        keys[_BUTTONS] += action.ATTACK


@kernel
def _place(w: World, p: int, item: int, keys: Floats) -> None:
    """Place an item at the crosshair, or else tilt the view to where it fits."""
    body = w.bodies[p]
    for attempt in range(len(_TILTS) + 1):
        pitch = _pitch_to_try(body, attempt)
        direction = look_vector(body.yaw, pitch)
        distance, (x, y, z), axis = cast(w, eyes(body), direction, REACH, ANY_BLOCK)
        state = block(w, x, y, z)
        if distance == MISS or _TAKES_THE_USE[state]:
            continue
        if not blocks.REPLACEABLE[state]:
            step = -1 if direction[axis] > 0 else 1
            x += step if axis == 0 else 0
            y += step if axis == 1 else 0
            z += step if axis == 2 else 0
        if fits(w, x, y, z, items.PLACES[item]):
            keys[_BUTTONS] = action.USE
            keys[_PITCH] = pitch - body.pitch
            _command(keys, action.EQUIP, item, 0)
            return


@kernel
def _climb(w: World, body: Body, item: int, first: bool, keys: Floats) -> None:
    """Jump, and place a block under the feet once they are clear of it."""
    x, y, z = math.floor(body.x), math.floor(body.y) - 1, math.floor(body.z)
    if body.on_ground:
        keys[_BUTTONS] = action.JUMP if first else 0
    elif blocks.CUBE[block(w, x, y - 1, z)] and blocks.REPLACEABLE[block(w, x, y, z)]:
        keys[_BUTTONS] = action.USE
        keys[_PITCH] = 90 - body.pitch
        _command(keys, action.EQUIP, item, 0)


@kernel
def _eat(w: World, p: int, item: int, keys: Floats) -> None:
    _, (x, y, z), _, _ = crosshair(w, p)
    _command(keys, action.EQUIP, item, 0)
    if not _TAKES_THE_USE[block(w, x, y, z)]:
        keys[_BUTTONS] = action.USE
    else:  # only a player who is already sneaking eats in front of a furnace
        keys[_BUTTONS] = action.SNEAK | (action.USE if w.people[p].sneaking else 0)


@kernel
def _craft(w: World, p: int, choice: int, keys: Floats) -> None:
    had = 0
    for n in range(_ROOM):
        item = _ITEMS[choice, n]
        had += _count(w.people[p], item)
        if item == 0 or had >= _ENOUGH[choice]:
            return
        if recipe_for(w, p, item) >= 0:
            _command(keys, action.CRAFT, item, 0)
            return


@kernel
def _smelt(w: World, p: int, choice: int, keys: Floats) -> None:
    """One of three things a tick, at the furnace in reach: take what is done, load it, or give it the fuel it lacks."""
    person = w.people[p]
    item = _first_held(person, choice)
    index = person.container - 1
    if index < 0 or w.containers[index].kind != FURNACE:
        found, (x, y, z) = nearest_block(w, w.bodies[p], FURNACE_BLOCK)
        if not found:
            return
        index = container_at(w, x, y, z)
    if index >= 0:
        box = w.containers[index]
        if box.slots[OUTPUT].n > 0:
            _command(keys, action.WITHDRAW, box.slots[OUTPUT].item, box.slots[OUTPUT].n)
            return
        if box.slots[INPUT].n > 0:
            owed = box.slots[INPUT].n * SMELT_TICKS - box.cooked - box.burn
            fuel = _first_held(person, _FUEL)
            if owed > 0 and fuel and box.slots[FUEL_SLOT].n == 0:
                _command(keys, action.FUEL, fuel, min(math.ceil(owed / items.BURNS[fuel]), action.MAX_COUNT))
            return
    if item:
        _command(keys, action.SMELT, item, 0)


@kernel
def _move(w: World, body: Body, choice: int, keys: Floats) -> None:
    """Walking forward brings the view back to level, and jumps up a step of one block."""
    buttons = int(_KEYS[choice, 0])
    keys[_PITCH] = _KEYS[choice, 1]
    keys[_YAW] = _KEYS[choice, 2]
    if buttons & action.FORWARD:
        keys[_PITCH] = min(max(-body.pitch, -discrete.TILT), discrete.TILT)
        dx, _, dz = look_vector(body.yaw, 0.0)
        at_a_step = body.on_ground and obstructed(w, body, 0.3 * dx, 0.6, 0.3 * dz, False)
        if at_a_step and not obstructed(w, body, 0.3 * dx, 1.1, 0.3 * dz, False):
            buttons |= action.JUMP
    keys[_BUTTONS] = buttons


@kernel
def _goes_on(w: World, p: int, keys: Floats) -> bool:
    """Keep the button down if the player is in the middle of a meal or a short dig, unless it has just been hurt."""
    person = w.people[p]
    body = w.bodies[p]
    if body.invulnerable > 10:
        return False
    if person.using > 0 and items.FOOD[hand(person).item] > 0:
        keys[_BUTTONS] = action.USE
    elif person.progress > 0 and body.wet == 0:
        distance, (x, y, z), _, victim = crosshair(w, p)
        rate = items.DIG_RATE[hand(person).item, block(w, x, y, z)]
        if distance != MISS and victim < 0 and person.progress + LONGEST_DIG * rate >= 1:
            keys[_BUTTONS] = action.ATTACK
    return keys[_BUTTONS] != 0


@kernel
def _choose_keys(w: World, p: int, choice: int, first: bool, keys: Floats) -> None:
    """`first` is whether this is the step's first tick, which is the only one that crafts, places or starts a climb."""
    person = w.people[p]
    body = w.bodies[p]
    if person.menu:  # other keys have left it open
        keys[_BUTTONS] = 0 if person.buttons & action.INVENTORY else action.INVENTORY
        return
    if _goes_on(w, p, keys):
        return
    does = _DOES[choice]
    if does == discrete.MOVE:
        _move(w, body, choice, keys)
    elif does == discrete.ATTACK:
        _attack(w, p, keys)
    elif does == discrete.SMELT:
        _smelt(w, p, choice, keys)
    elif does == discrete.CRAFT:
        if first:
            _craft(w, p, choice, keys)
    elif _first_held(person, choice):
        item = _first_held(person, choice)
        if does == discrete.CLIMB:
            _climb(w, body, item, first, keys)
        elif does == discrete.PLACE and first:
            _place(w, p, item, keys)
        elif does == discrete.EAT and person.food < 20:
            _eat(w, p, item, keys)
    if body.wet > 0.4 or body.in_lava:  # the player swims by itself
        keys[_BUTTONS] = int(keys[_BUTTONS]) | action.JUMP


@entry
def choose_keys(worlds: WorldArray, first: int, last: int, actions: Floats2, live: Ints) -> None:
    """In the live worlds of a range, replace each row of `actions` that is a discrete action by this tick's keys."""
    for i in range(first, last):
        w = worlds[i]
        for p in range(w.players if live[i] else 0):
            keys = actions[i * w.players + p]
            if keys[_VERB] == action.DISCRETE and keys[_BUTTONS] == 0:
                choice = int(keys[_ITEM])
                is_first = keys[_AMOUNT] == 0
                for n in range(len(keys)):
                    keys[n] = 0
                if choice < len(_DOES):
                    _choose_keys(w, p, choice, is_first, keys)

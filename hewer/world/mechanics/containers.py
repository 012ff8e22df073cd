"""Chests and furnaces: their contents, and the burning."""

from hewer._jit.compiler import kernel
from hewer.core import items
from hewer.core.blocks import BLOCK, STATE
from hewer.core.items import CHEST_SLOTS, FUEL_SLOT, INPUT, OUTPUT
from hewer.core.rules import ITEM, SMELT_TICKS
from hewer.world.chunks.grid import block, set_block
from hewer.world.mechanics.entities import drop_item
from hewer.world.mechanics.events import note_transfer
from hewer.world.mechanics.inventory import add, shrink
from hewer.world.state import CHEST, FURNACE, MAX_CONTAINERS, NO_CONTAINER, SMELTED, Container, World

CHEST_BLOCK = BLOCK["chest"]
FURNACE_BLOCK = BLOCK["furnace"]
_LIT = STATE["furnace", 1]
_LAVA_BUCKET = ITEM["lava_bucket"]
_BUCKET = ITEM["bucket"]


@kernel
def container_at(w: World, x: int, y: int, z: int) -> int:
    """The record of the chest or furnace in a cell, or -1 if it has none yet."""
    for n in range(w.containers_used):
        box = w.containers[n]
        if box.kind != 0 and box.x == x and box.y == y and box.z == z:
            return n
    return -1


@kernel
def _idle(w: World) -> int:
    """A record that holds nothing and that nobody is using, which can be made afresh when it is next needed; or -1."""
    for n in range(w.containers_used):
        box = w.containers[n]
        busy = box.burn > 0 or (box.kind == FURNACE and block(w, box.x, box.y, box.z) != FURNACE_BLOCK)
        for slot in range(CHEST_SLOTS):
            busy |= box.slots[slot].n > 0
        for p in range(w.players):
            busy |= w.people[p].container == n + 1
        if not busy:
            return n
    return -1


@kernel
def open_container(w: World, x: int, y: int, z: int) -> int:
    """The record of the chest or furnace in a cell, made on first use; -1 if the world has no room for another."""
    n = container_at(w, x, y, z)
    if n >= 0:
        return n
    n = 0
    while n < w.containers_used and w.containers[n].kind != 0:
        n += 1
    if n == MAX_CONTAINERS:
        n = _idle(w)
    if n < 0:
        w.limits |= NO_CONTAINER
        return -1
    w.containers_used = max(w.containers_used, n + 1)
    box = w.containers[n]
    box.x, box.y, box.z, box.burn, box.cooked = x, y, z, 0, 0
    box.kind = CHEST if block(w, x, y, z) == CHEST_BLOCK else FURNACE
    return n


@kernel
def spill(w: World, x: int, y: int, z: int) -> None:
    n = container_at(w, x, y, z)
    if n < 0:
        return
    w.containers[n].kind = 0
    for slot in range(CHEST_SLOTS):
        stack = w.containers[n].slots[slot]
        if stack.n > 0:
            drop_item(w, x + 0.5, y + 0.4, z + 0.5, stack.item, stack.n, stack.wear, True)
            shrink(stack, stack.n)


@kernel
def tick_furnace(w: World, box: Container) -> None:
    source, fuel, out = box.slots[INPUT], box.slots[FUEL_SLOT], box.slots[OUTPUT]
    result = items.SMELTS_TO[source.item]
    if w.smelts[result]:
        result = w.smelts[result]
    can_cook = result != 0 and (out.n == 0 or (out.item == result and out.n < items.STACK[result]))
    box.burn = max(box.burn - 1, 0)
    if box.burn == 0 and can_cook and items.BURNS[fuel.item] > 0:
        box.burn = items.BURNS[fuel.item]
        if fuel.item == _LAVA_BUCKET:
            fuel.item = _BUCKET
        else:
            shrink(fuel, 1)
    box.cooked = 0 if not can_cook else box.cooked + 1 if box.burn > 0 else max(box.cooked - 2, 0)
    if box.cooked == SMELT_TICKS:
        box.cooked = 0
        shrink(source, 1)
        add(box.slots[OUTPUT : OUTPUT + 1], result, 1, 0)
        note_transfer(w, SMELTED, box.loader, box, result, 1)
    # Looked at on every tick, since the fire may have gone out while the block was not loaded.
    if block(w, box.x, box.y, box.z) == (FURNACE_BLOCK if box.burn > 0 else _LIT):
        set_block(w, box.x, box.y, box.z, _LIT if box.burn > 0 else FURNACE_BLOCK)

"""Noting what happens: in the tick's list of events, for judges, and in the tallies that a player's HUD shows."""

import math

from hewer._jit.compiler import kernel
from hewer.core import blocks
from hewer.core.blocks import AIR, FIRST_ENTITY, FLUID
from hewer.core.geometry import Cell
from hewer.world import state
from hewer.world.state import MAX_EVENTS, NO_CELL, NO_EVENT, NOBODY, Body, Container, EventRecord, World

_SECOND_HALF = blocks.table(
    lambda name, variant: variant & blocks.DOOR_TOP if name.endswith("_door") else name == "white_bed" and variant,
    bool,
)


@kernel
def note(w: World, kind: int, p: int, subject: int, n: float) -> EventRecord:
    """Add an event to this tick's. The caller fills in whatever else it has."""
    event = w.events[w.events_used]
    if w.events_used == MAX_EVENTS:
        w.limits |= NO_EVENT
    else:
        w.events_used += 1
    event.kind = kind
    event.player = p
    event.subject = subject
    event.n = n
    event.using = -1
    event.id = event.regained = 0
    event.y = event.second_y = NO_CELL
    return event


@kernel
def note_block(w: World, kind: int, p: int, cell: Cell, other: Cell, block: int) -> EventRecord:
    """`other` is the rest of a door or bed, or else `cell`. Whichever half it was, the event is at the first."""
    event = note(w, kind, p, block, 1.0)
    event.x, event.y, event.z = other if _SECOND_HALF[block] else cell
    if other != cell:
        event.second_x, event.second_y, event.second_z = cell if _SECOND_HALF[block] else other
    return event


@kernel
def note_mob(w: World, kind: int, p: int, mob: Body, using: int) -> EventRecord:
    event = note(w, kind, p, FIRST_ENTITY + mob.kind, 1.0)
    event.x, event.y, event.z = math.floor(mob.x), math.floor(mob.y), math.floor(mob.z)
    event.id = mob.id
    event.using = using
    return event


@kernel
def note_transfer(w: World, kind: int, p: int, box: Container, item: int, n: int) -> None:
    if n > 0:
        event = note(w, kind, p, item, float(n))
        event.x, event.y, event.z = box.x, box.y, box.z
        event.using = box.kind


@kernel
def note_covering(w: World, cell: Cell, block: int) -> None:
    """Something has taken the place of a block that gives way, such as grass or snow."""
    if block != AIR and not FLUID[block]:
        note_block(w, state.BROKE, NOBODY, cell, cell, block)


@kernel
def note_kill(w: World, p: int, victim: Body, weapon: int) -> None:
    note_mob(w, state.KILLED, p, victim, weapon)
    person = w.people[p]
    person.kills[victim.kind] += 1
    person.last_kill[0] += 1
    person.last_kill[1], person.last_kill[2] = victim.kind, victim.id


@kernel
def note_dig(w: World, p: int, cell: Cell, other: Cell, block: int, tool: int) -> None:
    note_block(w, state.MINED, p, cell, other, block).using = tool
    person = w.people[p]
    person.last_dig[0] += 1
    person.last_dig[1] = block
    person.last_dig[2], person.last_dig[3], person.last_dig[4] = cell


@kernel
def note_placing(w: World, p: int, cell: Cell, other: Cell, block: int, item: int) -> None:
    note_block(w, state.PLACED, p, cell, other, block).using = item
    person = w.people[p]
    person.last_place[0] += 1
    person.last_place[1] = block
    person.last_place[2], person.last_place[3], person.last_place[4] = cell


@kernel
def _tally_use(w: World, p: int, target: int, item: int) -> None:
    person = w.people[p]
    person.last_use[0] += 1
    person.last_use[1], person.last_use[2] = target, item


@kernel
def note_block_use(w: World, p: int, cell: Cell, other: Cell, block: int, item: int) -> None:
    note_block(w, state.USED, p, cell, other, block).using = item
    _tally_use(w, p, block, item)


@kernel
def note_mob_use(w: World, p: int, mob: Body, item: int) -> None:
    note_mob(w, state.USED, p, mob, item)
    _tally_use(w, p, FIRST_ENTITY + mob.kind, item)

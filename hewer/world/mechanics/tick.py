"""One tick of every world in a batch."""

import math

from hewer._jit.compiler import Floats, Floats2, Ints, entry, kernel
from hewer.core.action import DISCRETE
from hewer.core.blocks import BLOCK
from hewer.core.rules import DAY
from hewer.world import state
from hewer.world.chunks.grid import slot_of
from hewer.world.chunks.prefetch import call_for, call_for_ground
from hewer.world.mechanics.arrows import tick_arrow
from hewer.world.mechanics.block_updates import run_timers, settle
from hewer.world.mechanics.containers import tick_furnace
from hewer.world.mechanics.entities import alive, sweep_dead
from hewer.world.mechanics.events import note
from hewer.world.mechanics.falling import LIFETIME, tick_drop, tick_falling_block
from hewer.world.mechanics.mob_spawns import spawn_monsters
from hewer.world.mechanics.mobs import tick_mob
from hewer.world.mechanics.player import tick_player
from hewer.world.mechanics.signs import signs_of
from hewer.world.state import NEWS, SLACK, STRAYED, STRAYING, UNDECIDED, World, WorldArray

_SLEEP = 100
_BED = BLOCK["white_bed"]


@kernel
def _tick_things(w: World) -> None:
    for n in range(w.players, w.bodies_used):
        body = w.bodies[n]
        body.age += 1
        if body.kind == 0:
            continue
        if body.kind == state.ITEM and body.age >= LIFETIME:
            body.kind = 0
        elif slot_of(w, math.floor(body.x) >> 4, math.floor(body.z) >> 4) < 0:
            # Outside the loaded land, time stands still for all but what would not be missed.
            if body.wild or body.kind == state.ARROW:
                body.kind = 0
        elif body.kind == state.ITEM:
            tick_drop(w, body)
        elif body.kind == state.ARROW:
            tick_arrow(w, body)
        elif body.kind == state.FALLING_BLOCK:
            tick_falling_block(w, body)
        else:
            tick_mob(w, body)
    for n in range(w.containers_used):
        if w.containers[n].kind == state.FURNACE:
            tick_furnace(w, w.containers[n])


@kernel
def _begin_tick(w: World, p: int, tether: Floats) -> None:
    person = w.people[p]
    before = w.before[p]
    person.news = person.declared = False
    before.x = w.bodies[p].x
    before.z = w.bodies[p].z
    if tether[4] != 0:
        before.signs = signs_of(w, p)
    for slot in range(len(person.slots)):
        before.slots[slot] = person.slots[slot]


@kernel
def _items_moved(w: World, p: int) -> bool:
    """Most commands and uses, which set `news`, turn out to do nothing."""
    moved = False
    for slot in range(len(w.people[p].slots)):
        now, then = w.people[p].slots[slot], w.before[p].slots[slot]
        moved |= (now.item != then.item) | (now.n != then.n) | (now.wear != then.wear)
    return moved


@kernel
def _report(w: World, p: int, tether: Floats) -> int:
    """What there is to report of one player, after a tick."""
    person, body, before = w.people[p], w.bodies[p], w.before[p]
    dx, dy, dz = body.x - tether[0], body.y - tether[1], body.z - tether[2]
    news = person.declared or not alive(body) or dx * dx + dy * dy + dz * dz >= tether[3] * tether[3]
    news = news or (person.news and _items_moved(w, p))
    news = news or (tether[4] != 0 and (signs_of(w, p) ^ before.signs) & int(tether[4]) != 0)
    report = NEWS if news else 0
    x, z = body.x - person.centre_x * 16 - 8, body.z - person.centre_z * 16 - 8
    if max(abs(x), abs(z)) >= 8 + SLACK:
        report |= STRAYED
    elif max(abs(x + 1.5 * (body.x - before.x)), abs(z + 1.5 * (body.z - before.z))) >= 8 + SLACK:
        report |= STRAYING
    return report


@entry
def advance(
    worlds: WorldArray,
    first: int,
    last: int,
    actions: Floats2,
    live: Ints,
    alarms: Ints,
    tethers: Floats2,
    reports: Ints,
) -> int:
    """Tick the live worlds in a range. `actions` and `tethers` have a row a player. Returns all reports, or-ed."""
    players = len(actions) // len(worlds)
    for row in range(first * players, last * players):
        if actions[row, 3] == DISCRETE and actions[row, 0] == 0 and live[row // players]:
            return UNDECIDED
    anything = 0
    for i in range(first, last):
        w = worlds[i]
        reports[i] = 0
        if not live[i]:
            continue
        call_for(worlds, i, last)
        if i + 1 < last:
            call_for_ground(worlds[i + 1])
        w.tick += 1
        report = NEWS * (w.tick >= alarms[i])
        w.time += 1
        w.events_used = 0
        for p in range(w.players):
            _begin_tick(w, p, tethers[i * w.players + p])
        # Players take turns to go first, so that none always wins a contested block.
        for turn in range(w.players):
            p = (w.tick + turn) % w.players
            if alive(w.bodies[p]):
                tick_player(w, p, actions[i * w.players + p])
        _tick_things(w)
        run_timers(w)
        settle(w)
        if w.mobs and w.tick % 4 == 0:
            spawn_monsters(w)
        sweep_dead(w)
        sleepers = waking = 0
        for p in range(w.players):
            person, body = w.people[p], w.bodies[p]
            sleepers, waking = sleepers + (person.asleep > _SLEEP), waking + alive(body)
            report |= _report(w, p, tethers[i * w.players + p])
        if sleepers > 0 and sleepers >= waking:
            w.time += DAY - w.time % DAY
            for p in range(w.players):
                if w.people[p].asleep > _SLEEP:
                    note(w, state.SLEPT, p, _BED, 1.0)
                w.people[p].asleep = 0
        if w.events_used > 0 or w.changes_made > 0:
            report |= NEWS
        reports[i] = report
        anything |= report
    return anything

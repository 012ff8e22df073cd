"""Kernels that keep the window of chunks around each player loaded."""

import math

from hewer._jit.compiler import Ints, Ints2, entry, inline, kernel
from hewer.core.blocks import FLUID, SIDES
from hewer.world.chunks.grid import bucket_of, cells, list_chunk, slot_of, stir
from hewer.world.chunks.initial_light import light_chunk
from hewer.world.mechanics.entities import sweep_dead
from hewer.world.mechanics.fluids import flow_delay
from hewer.world.mechanics.growth import CROP, SAPLING, await_growth
from hewer.world.mechanics.mob_spawns import spawn_herd
from hewer.world.mechanics.timers import schedule
from hewer.world.state import BAND, SLACK, STRAYED, WINDOW, World, WorldArray
from hewer.world.terrain.generate import fill_chunk

_GROWS = CROP | SAPLING
_REACH = WINDOW // 2
Papers = tuple[Ints2, Ints2, Ints]
"""What only Python holds: the boxes; a row (x, z, culled, first edit, end) for each edited chunk; the edits."""


@kernel
def _index(w: World) -> None:
    """Rebuild the directory and the links between chunks, and forget the herds and timers of those that have gone."""
    for bucket in range(1024):
        w.directory[bucket] = 0
    for slot in range(w.pool_size >> 15):
        if w.chunks[slot].loaded:
            list_chunk(w, slot)
    for slot in range(w.pool_size >> 15):
        chunk = w.chunks[slot]
        for side in range(4):
            chunk.sides[side] = slot_of(w, chunk.x + SIDES[side][0], chunk.z + SIDES[side][1])
    for n in range(w.players, w.bodies_used):
        if w.bodies[n].herd and slot_of(w, w.bodies[n].home_x, w.bodies[n].home_z) < 0:
            w.bodies[n].kind = 0
    sweep_dead(w)
    waiting, w.timers_used = w.timers_used, 0
    for n in range(waiting):
        timer = w.timers[n]
        if slot_of(w, timer.x >> 4, timer.z >> 4) >= 0:
            schedule(w, timer.x, timer.y, timer.z, timer.due - w.tick)


@kernel
def _wake(w: World, slot: int, cx: int, cz: int, edits: Ints, culled: int) -> None:
    """Bring a freshly generated chunk to life: its edits, its light, whatever was growing or flowing, and its herd."""
    chunk = w.chunks[slot]
    chunk.x, chunk.z, chunk.culled, chunk.loaded, chunk.edited = cx, cz, culled, True, len(edits) > 0
    for at in range(slot << 15, (slot + 1) << 15, BAND):
        stir(w, at)
    list_chunk(w, slot)
    for side in range(4):
        chunk.sides[side] = slot_of(w, cx + SIDES[side][0], cz + SIDES[side][1])
        if chunk.sides[side] >= 0:
            w.chunks[chunk.sides[side]].sides[side ^ 1] = slot
    for edit in edits:
        cells(w)[slot << 15 | edit >> 8] = edit & 255
    light_chunk(w, slot)
    for edit in edits:
        x, y, z, state = cx * 16 + (edit >> 8 & 15), edit >> 16, cz * 16 + (edit >> 12 & 15), edit & 255
        if not (w.boxed and _GROWS[state]):
            await_growth(w, x, y, z, state)
        if FLUID[state]:
            schedule(w, x, y, z, flow_delay(state))
    # Only boxes bring crops and saplings that nobody planted.
    for at in range(chunk.top << 8 if w.boxed else 0):
        plant = cells(w)[slot << 15 | at]
        if _GROWS[plant]:
            await_growth(w, cx * 16 + (at & 15), at >> 8, cz * 16 + (at >> 4 & 15), plant)
    spawn_herd(w, slot)


@inline
def _wanted(w: World, n: int) -> tuple[int, int]:
    """The nth chunk of all the players' windows."""
    person = w.people[n // WINDOW**2]
    return person.centre_x + n % WINDOW - _REACH, person.centre_z + n // WINDOW % WINDOW - _REACH


@kernel
def _leaving(w: World, slot: int) -> bool:
    chunk, leaving = w.chunks[slot], w.chunks[slot].loaded
    for p in range(w.players):
        leaving &= max(abs(chunk.x - w.people[p].centre_x), abs(chunk.z - w.people[p].centre_z)) > _REACH
    return leaving


@kernel
def _recentre(w: World) -> None:
    for p in range(w.players):
        person, body = w.people[p], w.bodies[p]
        if abs(body.x - person.centre_x * 16 - 8) >= 8 + SLACK:
            person.centre_x = math.floor(body.x) >> 4
        if abs(body.z - person.centre_z * 16 - 8) >= 8 + SLACK:
            person.centre_z = math.floor(body.z) >> 4


@kernel
def _needs_papers(w: World) -> bool:
    for n in range(w.pool_size >> 15):
        cx, cz = _wanted(w, n)
        if w.shelved[bucket_of(cx, cz)] and slot_of(w, cx, cz) < 0:
            return True
        if (w.chunks[n].edited or w.chunks[n].culled) and _leaving(w, n):
            return True
    return w.boxed


@kernel
def _turn_pages(w: World, papers: Papers) -> None:
    (boxes, ledger, edits), slot = papers, 0
    for n in range(w.pool_size >> 15):
        w.chunks[n].loaded &= not _leaving(w, n)
    _index(w)
    for n in range(w.pool_size >> 15):
        cx, cz = _wanted(w, n)
        if slot_of(w, cx, cz) >= 0:
            continue
        while w.chunks[slot].loaded:
            slot += 1
        culled = first = end = 0
        for row in range(len(ledger)):
            if ledger[row, 0] == cx and ledger[row, 1] == cz:
                culled, first, end = ledger[row, 2], ledger[row, 3], ledger[row, 4]
        fill_chunk(w, cells(w)[slot << 15 : (slot + 1) << 15], w.chunks[slot].biomes[:], cx, cz, boxes, True)
        _wake(w, slot, cx, cz, edits[first:end], culled)
    w.pagings += 1


@entry
def follow(worlds: WorldArray, first: int, reports: Ints, papers: Papers, given: bool) -> bool:
    """Move the windows of those worlds, from `first` on, whose reports say STRAYED, and strike that out.

    Unless its papers are `given`, a world that needs them is only recentred. Returns whether there was one.
    """
    left = False
    for n in range(len(reports)):
        if reports[n] & STRAYED:
            w = worlds[first + n]
            _recentre(w)
            if given or not _needs_papers(w):
                _turn_pages(w, papers)
                reports[n] ^= STRAYED
            else:
                left = True
    return left


@entry
def index_chunks(worlds: WorldArray, i: int) -> None:
    _index(worlds[i])

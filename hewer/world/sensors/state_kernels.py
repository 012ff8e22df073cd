"""Kernels that copy what a player knows, and what is around it, into an observation's buffers."""

import math

from hewer._jit.compiler import Bytes, Floats, Shorts, Singles, Words, entry, inline, kernel
from hewer._jit.intrinsics import LINE, bytes_at, prefetch, widen_bytes
from hewer.core import blocks, items, observation
from hewer.core.geometry import MISS
from hewer.core.observation import ENTITY_RANGE, GRID_SIZE, MAX_ENTITIES, SIDEWAYS, VERTICAL
from hewer.core.rules import DAY, HEIGHT, ITEM
from hewer.world.chunks.grid import block, cells, slot_of
from hewer.world.chunks.prefetch import call_for
from hewer.world.mechanics.entities import alive, distance_squared, eyes
from hewer.world.mechanics.inventory import armour_points
from hewer.world.mechanics.rays import crosshair, in_sight
from hewer.world.state import CHUNK, FALLING_BLOCK, PLAYER, SPIDER, ZOMBIE, Person, World, WorldArray

SHORTS = sum(part[1] for part in observation.SHORTS)
SINGLES = sum(part[1] for part in observation.SINGLES)
EVENTS = sum(part[1] for part in observation.EVENTS)
_KILL, _DIG, _PLACE, _USE = (part.start for part in observation.slices(observation.EVENTS).values())
_ITEMS, _COUNTS, _WEAR, _HELD, _BIOME, _TIME, _FLAGS, _CONTAINER = (
    part.start for part in observation.slices(observation.SHORTS).values()
)
_LOOK, _VITALS, _COMPASS, CROSSHAIR, ENTITIES = (
    part.start for part in observation.slices(observation.SINGLES).values()
)
_FIELDS = len(observation.ENTITY_FIELDS)
SIDE = 2 * SIDEWAYS + 1
_ITEM_OF_STATE = blocks.table(lambda name, _: ITEM.get(name, 0))

_AHEAD = 3
"""How many layers before its copy a layer of blocks is asked for."""

Row = tuple[int, int, int]
Span = tuple[int, int, int, int]
"""Which players to observe, counted through all worlds: players a world, first, last, and the buffers' first."""


@kernel
def _read_hud(w: World, p: int, shorts: Shorts, singles: Singles) -> None:
    person, body = w.people[p], w.bodies[p]
    for slot in range(items.OFFHAND + 1):
        stack = person.slots[slot]
        shorts[_ITEMS + slot], shorts[_COUNTS + slot], shorts[_WEAR + slot] = stack.item, stack.n, stack.wear
    x, z = math.floor(body.x), math.floor(body.z)
    shorts[_BIOME] = w.chunks[max(slot_of(w, x >> 4, z >> 4), 0)].biomes[(z & 15) << 4 | x & 15]
    shorts[_HELD], shorts[_TIME] = person.held, w.time % DAY
    shorts[_FLAGS], shorts[_FLAGS + 1], shorts[_FLAGS + 2] = body.on_ground, body.wet > 0, person.menu
    shorts[_FLAGS + 3], shorts[_FLAGS + 4] = body.burning > 0, person.asleep > 0
    for at in range(_CONTAINER, SHORTS):
        shorts[at] = 0
    if person.container > 0:
        box = w.containers[person.container - 1]
        shorts[_CONTAINER], shorts[_CONTAINER + 1], shorts[_CONTAINER + 2] = box.kind, box.burn, box.cooked
        for slot in range(items.CHEST_SLOTS):
            shorts[_CONTAINER + 3 + slot] = box.slots[slot].item
            shorts[_CONTAINER + 3 + items.CHEST_SLOTS + slot] = box.slots[slot].n

    for at in range(SINGLES):
        singles[at] = 0
    singles[_LOOK], singles[_LOOK + 1] = body.yaw, body.pitch
    singles[_VITALS], singles[_VITALS + 1] = max(body.health, 0.0), person.food
    singles[_VITALS + 2], singles[_VITALS + 3] = max(person.air, 0), armour_points(person)
    singles[_VITALS + 4] = min((person.charge + 0.5) / items.COOLDOWN[person.slots[person.held].item], 1.0)


@kernel
def _read_events(person: Person, out: Words) -> None:
    for n in range(len(person.last_kill)):
        out[_KILL + n], out[_USE + n] = person.last_kill[n], person.last_use[n]
    for n in range(len(person.last_dig)):
        out[_DIG + n], out[_PLACE + n] = person.last_dig[n], person.last_place[n]


@kernel
def _read_crosshair(w: World, p: int, out: Singles) -> None:
    person, body = w.people[p], w.bodies[p]
    distance, (x, y, z), normal, victim = crosshair(w, p)
    if distance == MISS:
        return
    out[8] = distance
    if victim >= 0:
        out[0], out[1] = 2, w.bodies[victim].id
        return
    out[0], out[1] = 1, block(w, x, y, z)
    out[2], out[3], out[4] = x - math.floor(body.x), y - math.floor(body.y), z - math.floor(body.z)
    out[5], out[6], out[7] = normal
    if person.digging[0] == x and person.digging[1] == y and person.digging[2] == z:
        out[9] = min(person.progress, 1.0)


@kernel
def _insert(out: Singles, count: int, key: float, n: int) -> None:
    """Put (key, body index) into its place among the first `count` rows. The last row falls off a full list."""
    row = count
    while row > 0 and out[(row - 1) * _FIELDS] > key:
        if row < MAX_ENTITIES:
            out[row * _FIELDS], out[row * _FIELDS + 1] = out[(row - 1) * _FIELDS], out[(row - 1) * _FIELDS + 1]
        row -= 1
    if row < MAX_ENTITIES:
        out[row * _FIELDS], out[row * _FIELDS + 1] = key, n


@kernel
def read_entities(w: World, p: int, out: Singles, shown: Bytes) -> None:
    """List the entities in range: those that `shown` marks by index, or all of them if it is empty."""
    me, count = w.bodies[p], 0
    for n in range(w.bodies_used):
        body = w.bodies[n]
        present = alive(body) or PLAYER < body.kind < ZOMBIE
        apart = distance_squared(me, body)
        if n != p and present and apart <= ENTITY_RANGE**2 and (len(shown) == 0 or shown[n] != 0):
            # What is alive has first claim on the rows.
            _insert(out, count, apart + (0 if alive(body) else 2 * ENTITY_RANGE**2), n)
            count = min(count + 1, MAX_ENTITIES)
    for row in range(count):
        n = int(out[row * _FIELDS + 1])
        _insert(out, row, distance_squared(me, w.bodies[n]), n)
    for at in range(0, count * _FIELDS, _FIELDS):
        body = w.bodies[int(out[at + 1])]
        watched = body.kind == PLAYER or ZOMBIE <= body.kind <= SPIDER
        seen = len(shown) > 0 or (watched and in_sight(w, eyes(me), eyes(body)))
        out[at], out[at + 1] = body.kind, body.id
        out[at + 2], out[at + 3], out[at + 4] = body.x - me.x, body.y - me.y, body.z - me.z
        out[at + 5], out[at + 6] = min(max(body.yaw, -180.0), 180.0), max(body.health, 0.0)
        out[at + 7] = _ITEM_OF_STATE[body.stack.item] if body.kind == FALLING_BLOCK else body.stack.item
        out[at + 8] = body.stack.n
        flags = observation.CHARGING * body.charging + observation.BURNING * (body.burning > 0)
        out[at + 9] = flags + observation.IN_SIGHT * seen + observation.SHEARED * (body.shorn > 0)


@kernel
def _starts(w: World, x: int, z: int) -> Row:
    """Where a cell's chunk, and the two to its east, start in the pool."""
    x, z = x >> 4, z >> 4
    return max(slot_of(w, x, z), 0) * CHUNK, max(slot_of(w, x + 1, z), 0) * CHUNK, max(slot_of(w, x + 2, z), 0) * CHUNK


@inline
def _copy_rows(out: Shorts, at: int, pool: Bytes, starts: Row, source: int, skip: int, rows: int) -> None:
    """A row of 33 spans three chunks. Each gives 16 cells, whose excess the next copy covers."""
    west, middle, east = starts
    for _ in range(rows):
        widen_bytes(out, at, pool, west + source + skip)
        widen_bytes(out, at + 16 - skip, pool, middle + source)
        widen_bytes(out, at + 32 - skip, pool, east + source)
        at += SIDE
        source += 16


@inline
def _call_for_layer(pool: Bytes, starts: Row, first: int, end: int) -> None:
    for at in range(first, end, LINE):
        prefetch(pool, starts[0] + at)
        prefetch(pool, starts[1] + at)
        prefetch(pool, starts[2] + at)


@kernel
def _read_blocks(w: World, p: int, out: Shorts) -> None:
    body, pool = w.bodies[p], bytes_at(w.pool, 2 * w.pool_size)  # with the light, into which a copy may run
    x0, y0, z0 = math.floor(body.x) - SIDEWAYS, math.floor(body.y) - VERTICAL, math.floor(body.z) - SIDEWAYS
    skip, row = x0 & 15, z0 & 15
    low, high = max(-y0, 0), min(HEIGHT - y0, 2 * VERTICAL + 1)
    if high - low <= 2 * VERTICAL:
        for at in range(GRID_SIZE):
            out[at] = blocks.AIR
    north, between, south = _starts(w, x0, z0), _starts(w, x0, z0 + 16), _starts(w, x0, z0 + 32)
    for layer in range(low - _AHEAD, high):
        # The copy is in too many short runs for the processor to foresee.
        if layer + _AHEAD < high:
            coming = (y0 + layer + _AHEAD) << 8
            _call_for_layer(pool, north, coming + ((row & 12) << 4), coming + 256)
            _call_for_layer(pool, between, coming, coming + 256)
            _call_for_layer(pool, south, coming, coming + ((row + 1) << 4))
        if layer >= low:
            at, source = layer * SIDE * SIDE, (y0 + layer) << 8
            _copy_rows(out, at, pool, north, source + (row << 4), skip, 16 - row)
            _copy_rows(out, at + (16 - row) * SIDE, pool, between, source, skip, 16)
            _copy_rows(out, at + (32 - row) * SIDE, pool, south, source, skip, row + 1 if layer < high - 1 else row)
    # Nothing would cover the excess of the very last row.
    for n in range(SIDE if high > low else 0):
        cell = (y0 + high - 1) << 8 | row << 4 | (skip + n) & 15
        out[(high * SIDE - 1) * SIDE + n] = pool[south[(skip + n) >> 4] + cell]


@entry
def sense(
    worlds: WorldArray,
    span: Span,
    pos: Floats,
    shorts: Shorts,
    singles: Singles,
    events: Words,
    grid: Shorts,
    privileged: bool,
) -> None:
    """Write each player's HUD; its `blocks` and `crosshair` unless `grid` is empty; and `entities` if privileged."""
    players, first, last, base = span
    for row in range(first, last):
        w, p, at = worlds[row // players], row % players, row - base
        if w.pool_size == 0:
            raise ValueError("a world must be reset before it is observed")
        call_for(worlds, row // players, last // players)
        pos[3 * at], pos[3 * at + 1], pos[3 * at + 2] = w.bodies[p].x, w.bodies[p].y, w.bodies[p].z
        _read_hud(w, p, shorts[at * SHORTS :], singles[at * SINGLES :])
        _read_events(w.people[p], events[at * EVENTS :])
        if privileged:
            read_entities(w, p, singles[at * SINGLES + ENTITIES :], cells(w)[:0])
        if len(grid) > 0:
            _read_crosshair(w, p, singles[at * SINGLES + CROSSHAIR :])
            _read_blocks(w, p, grid[at * GRID_SIZE :])

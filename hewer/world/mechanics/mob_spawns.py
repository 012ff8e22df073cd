"""Where mobs come from: herds that belong to chunks, and monsters that appear in the dark."""

import math

from hewer._jit.compiler import kernel
from hewer.core.blocks import AIR, BLOCK, FLUID, OPAQUE, SOLID
from hewer.world.chunks.grid import BEDROCK, block, block_in, brightness, column_of, light
from hewer.world.mechanics.entities import spawn
from hewer.world.mechanics.mobs import nearest_player
from hewer.world.mechanics.physics import obstructed
from hewer.world.rng import chance, hash_at, roll, scramble
from hewer.world.state import COW, MAX_ENTITIES, NO_ENTITY, VIEW, ZOMBIE, World

MONSTERS_A_PLAYER = 12
"""The game's cap of 70 over 17 by 17 chunks, for a window of 7 by 7."""
MONSTERS_IN_CAVES = 8
"""Without a lower cap of their own, those in the caves underfoot could keep the surface empty all night."""
NEAREST_SPAWN = 24
_PACKS = 16
"""Tries for each player in four ticks: enough to fill the land that a running player brings into the window."""
_GRASS_BLOCK = BLOCK["grass_block"]


@kernel
def spawn_herd(w: World, slot: int) -> None:
    """One chunk in seven holds up to four animals of a kind, less any that have been killed."""
    chunk = w.chunks[slot]
    bits = hash_at(w.seed, 50, chunk.x, chunk.z)
    if w.scene or not w.animals or bits % 7 != 0:
        return
    kind = COW + (bits >> 8 & 3)
    for member in range(4):
        bits = scramble(bits)
        x, y, z = chunk.x * 16 + 2 + bits % 12, chunk.top, chunk.z * 16 + 2 + (bits >> 8) % 12
        while y > 0 and not OPAQUE[block(w, x, y - 1, z)]:
            y -= 1
        if block(w, x, y - 1, z) != _GRASS_BLOCK or chunk.culled >> member & 1:
            continue
        if w.bodies_used == MAX_ENTITIES:
            w.limits |= NO_ENTITY
        else:
            mob = spawn(w, kind, x + 0.5, float(y), z + 0.5, 0)
            mob.herd, mob.home_x, mob.home_z, mob.yaw = 1 << member, chunk.x, chunk.z, (bits >> 16) % 360 - 180.0
            if obstructed(w, mob, 0.0, 0.0, 0.0, True):
                w.bodies_used -= 1


@kernel
def _try_pack(w: World, p: int, room: int, room_in_caves: int) -> None:
    """As in the game: a random column, a random height up to its top, then a few tries around that point."""
    x, z = math.floor(w.bodies[p].x) + roll(w, -VIEW, VIEW), math.floor(w.bodies[p].z) + roll(w, -VIEW, VIEW)
    column = column_of(w, x, z)
    if column < 0:
        return
    top = w.chunks[column >> 15].top
    while top > 0 and block_in(w, column, top - 1) == AIR:
        top -= 1
    y, kind = roll(w, 0, top), ZOMBIE + roll(w, 0, 3)
    if OPAQUE[block_in(w, column, y)]:
        return
    for _ in range(min(4, room)):
        x, z = x + roll(w, 0, 5) - roll(w, 0, 5), z + roll(w, 0, 5) - roll(w, 0, 5)
        column = column_of(w, x, z)
        floor = block_in(w, column, y - 1)
        if not OPAQUE[floor] or floor == BEDROCK:
            continue
        here = block_in(w, column, y)
        if SOLID[here] or FLUID[here]:
            continue
        lit = light(w, x, y, z)
        in_cave = lit >> 4 == 0
        if (in_cave and room_in_caves <= 0) or lit >> 4 > roll(w, 0, 31) or brightness(w, lit) > roll(w, 0, 7):
            continue
        mob = spawn(w, kind, x + 0.5, float(y), z + 0.5, 0)
        mob.wild, mob.yaw = True, 360 * chance(w) - 180
        if nearest_player(w, mob)[1] < NEAREST_SPAWN**2 or obstructed(w, mob, 0.0, 0.0, 0.0, True):
            w.bodies_used -= 1
        else:
            room_in_caves -= in_cave


@kernel
def spawn_monsters(w: World) -> None:
    """Every fourth tick: idle monsters far from any player fade away, and at most one new pack appears."""
    count = in_caves = 0
    for n in range(w.players, w.bodies_used):
        mob = w.bodies[n]
        if mob.kind != 0 and mob.wild:
            if mob.idle > 600 and chance(w) < 4 / 800 and nearest_player(w, mob)[1] > 32**2:
                mob.kind = 0
            count += 1
            in_caves += light(w, math.floor(mob.x), math.floor(mob.y), math.floor(mob.z)) >> 4 == 0
    room = min(MONSTERS_A_PLAYER * w.players - count, MAX_ENTITIES - 4 * w.players - w.bodies_used)
    if room <= 0 and count < MONSTERS_A_PLAYER * w.players:
        w.limits |= NO_ENTITY
    before = w.bodies_used
    for attempt in range(_PACKS * w.players):
        if room <= 0 or w.bodies_used > before:
            return
        _try_pack(w, (attempt + w.tick // 4) % w.players, room, MONSTERS_IN_CAVES * w.players - in_caves)

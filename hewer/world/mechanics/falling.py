"""Things that only fall: dropped items, and sand or gravel on its way down."""

import math

from hewer._jit.compiler import kernel
from hewer.core import blocks, items, rules
from hewer.core.blocks import REPLACEABLE, SLIP, SOLID
from hewer.world.chunks.grid import block, set_block
from hewer.world.mechanics.entities import alive, drop_item
from hewer.world.mechanics.events import note, note_block, note_covering
from hewer.world.mechanics.inventory import add, pockets, shrink
from hewer.world.mechanics.physics import feel_fluids, move, obstructed
from hewer.world.mechanics.placement import crowded
from hewer.world.state import BROKE, FELL, ITEM, NOBODY, PICKED_UP, Body, World

LIFETIME = 6000
_AS_ITEM = blocks.table(lambda name, _: rules.ITEM.get(name, 0))
_WAYS_OUT = ((0, 1, 0), (1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1))


@kernel
def _offer(w: World, drop: Body) -> None:
    """A player picks up what is within a block to the side, or half a block above or below."""
    for p in range(w.players):
        body = w.bodies[p]
        near = max(abs(body.x - drop.x), abs(body.z - drop.z)) < 1 + (body.width + drop.width) / 2
        if near and -0.5 - drop.height < drop.y - body.y < body.height + 0.5 and alive(body) and drop.stack.n > 0:
            taken = drop.stack.n - add(pockets(w.people[p]), drop.stack.item, drop.stack.n, drop.stack.wear)
            if taken > 0:
                event = note(w, PICKED_UP, p, drop.stack.item, float(taken))
                event.id = drop.id
                event.regained = min(taken, drop.regained)
                drop.regained -= event.regained
                shrink(drop.stack, taken)
                w.people[p].news = True


@kernel
def _merge(w: World, drop: Body) -> None:
    for n in range(w.players, w.bodies_used):
        other = w.bodies[n]
        if other.kind != ITEM or other.id == drop.id or other.stack.item != drop.stack.item:
            continue
        near = max(abs(other.x - drop.x), abs(other.z - drop.z)) < 0.75 and abs(other.y - drop.y) < 0.25
        if near and other.stack.n + drop.stack.n <= items.STACK[drop.stack.item]:
            drop.stack.n += other.stack.n
            drop.regained += other.regained
            drop.age, drop.timer, other.kind = min(drop.age, other.age), max(drop.timer, other.timer), 0


@kernel
def tick_drop(w: World, drop: Body) -> None:
    drop.timer = max(drop.timer - 1, 0)
    # A drop at rest looks at its surroundings every fourth tick, as in the game.
    if not drop.on_ground or drop.vx != 0 or drop.vz != 0 or (drop.age + drop.serial) % 4 == 0:
        feel_fluids(w, drop)
        x, y, z = math.floor(drop.x), math.floor(drop.y), math.floor(drop.z)
        if obstructed(w, drop, 0.0, 0.0, 0.0, False):
            way = (0, 1, 0)
            for dx, dy, dz in _WAYS_OUT:
                if not SOLID[block(w, x + dx, y + dy, z + dz)]:
                    way = (dx, dy, dz)
                    break
            if not SOLID[block(w, x, y, z)]:
                way = (0, 0, 0)
            drop.x, drop.y, drop.z = x + 0.5 + way[0], y + way[1] + 0.05, z + 0.5 + way[2]
            drop.vx = drop.vy = drop.vz = 0.0
        drop.vy = drop.vy + (5e-4 if drop.vy < 0.06 else 0.0) if drop.wet > 0.11 else drop.vy - 0.04
        move(w, drop, False, False)
        drag = 0.98 * (SLIP[block(w, x, y - 1, z)] if drop.on_ground else 0.99 if drop.wet > 0 else 1.0)
        drop.vx, drop.vz = drop.vx * drag, drop.vz * drag
        drop.vy *= 0.9 if drop.wet > 0 and drop.vy < 0 else 0.98
        if abs(drop.vx) + abs(drop.vz) < 0.003:
            drop.vx = drop.vz = 0.0
    if drop.age % 40 == 0:
        _merge(w, drop)
    if drop.timer == 0:
        _offer(w, drop)
    if drop.stack.n == 0 or drop.in_lava or drop.y < -64:
        drop.kind = 0


@kernel
def tick_falling_block(w: World, body: Body) -> None:
    body.vy -= 0.04
    move(w, body, False, False)
    body.vy *= 0.98
    if body.on_ground or body.y < -64:
        x, y, z, state = math.floor(body.x), math.floor(body.y), math.floor(body.z), body.stack.item
        body.kind = 0
        there = block(w, x, y, z)
        id_, level = body.id, body.fell_from  # in a full world, its drop takes its place in the list
        # The game would bury whoever stands there. Here the block breaks, so that nobody is ever inside one.
        settled = REPLACEABLE[there] and not crowded(w, x, y, z, state) and set_block(w, x, y, z, state)
        if settled:
            note_covering(w, (x, y, z), there)
        else:
            drop_item(w, body.x, body.y + 0.3, body.z, _AS_ITEM[state], 1, 0, False)
        event = note_block(w, FELL if settled else BROKE, NOBODY, (x, y, z), (x, y, z), state)
        event.id = id_
        event.second_x, event.second_y, event.second_z = x, level, z

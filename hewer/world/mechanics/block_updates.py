"""What follows a changed block: light, its neighbours' reactions, and the timers that come due."""

from hewer._jit.compiler import kernel
from hewer.core.blocks import AIR, BASE, BLOCK, DIMS, EMITS, FALLS, FLUID, LAVA, LEAVES, LOG, REPLACEABLE, VARIANT
from hewer.world.chunks.grid import block, index_of, set_block
from hewer.world.mechanics.entities import spawn
from hewer.world.mechanics.events import note_block
from hewer.world.mechanics.fluids import flow, flow_delay, quench
from hewer.world.mechanics.growth import CROP, SAPLING, await_growth, decay, grow, loosen_leaves
from hewer.world.mechanics.light import relight
from hewer.world.mechanics.loot import break_block
from hewer.world.mechanics.support import NEEDS, supported
from hewer.world.mechanics.timers import pop_timer, schedule, schedule_once
from hewer.world.state import FALLING_BLOCK, MAX_ENTITIES, MAX_TIMERS, NO_ENTITY, NOBODY, SLIPPED, World

_FIRE = BLOCK["fire"]
_SNOW = BLOCK["snow"]
_AROUND = ((0, 0, 0), (0, -1, 0), (0, 1, 0), (1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1))
_TIMERS_A_TICK = 64
_FALL_DELAY = 2
_KEPT_FOR_DROPS = 32


@kernel
def _let_fall(w: World, x: int, y: int, z: int, state: int) -> None:
    """In a crowded world a block waits its turn, so that nothing is lost to make room for it."""
    if w.bodies_used >= MAX_ENTITIES - _KEPT_FOR_DROPS:
        w.limits |= NO_ENTITY
        schedule_once(w, x, y, z, _FALL_DELAY)
    elif set_block(w, x, y, z, AIR):
        body = spawn(w, FALLING_BLOCK, x + 0.5, float(y), z + 0.5, 0)
        body.stack.item = state
        body.fell_from = y
        note_block(w, SLIPPED, NOBODY, (x, y, z), (x, y, z), state).id = body.id


@kernel
def run_timers(w: World) -> None:
    for _ in range(_TIMERS_A_TICK):
        if w.timers_used == 0 or w.timers[0].due > w.tick:
            return
        x, y, z = pop_timer(w)
        state = block(w, x, y, z)
        if FLUID[state]:
            flow(w, x, y, z, state)
        elif FALLS[state] and y > 0 and REPLACEABLE[block(w, x, y - 1, z)]:
            _let_fall(w, x, y, z, state)
        elif CROP[state] or SAPLING[state]:
            grow(w, x, y, z, state)
        elif LEAVES[state] and VARIANT[state]:
            decay(w, x, y, z, state)
        elif state == _FIRE:
            set_block(w, x, y, z, AIR)


@kernel
def settle(w: World) -> None:
    """Work through this tick's changes, and through the changes that they cause."""
    n = 0
    while n < w.changes_used:
        x, y, z, old = w.changes[n, 0], w.changes[n, 1], w.changes[n, 2], w.changes[n, 3]
        n += 1
        new = block(w, x, y, z)
        if DIMS[old] != DIMS[new] or EMITS[old] != EMITS[new]:
            relight(w, index_of(w, x, y, z))
        await_growth(w, x, y, z, new)
        if LOG[old]:
            loosen_leaves(w, x, y, z)
        if LEAVES[old] and LEAVES[new]:
            continue
        for dx, dy, dz in _AROUND:
            i, j, k = x + dx, y + dy, z + dz
            state = block(w, i, j, k)
            if FLUID[state]:
                if not (BASE[state] == LAVA and quench(w, i, j, k, state)):
                    schedule_once(w, i, j, k, flow_delay(state))
            elif FALLS[state] and REPLACEABLE[block(w, i, j - 1, k)]:
                # Looking for a timer that is already set is slow, and worth it only when they are running out.
                if w.timers_used < MAX_TIMERS * 3 // 4:
                    schedule(w, i, j, k, _FALL_DELAY)
                else:
                    schedule_once(w, i, j, k, _FALL_DELAY)
            elif NEEDS[state] and not supported(w, i, j, k, state):
                break_block(w, i, j, k, NOBODY, state != _SNOW)
    w.changes_made = w.changes_used
    w.changes_used = 0

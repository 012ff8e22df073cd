"""Blocks that are due to change later, kept in a binary heap."""

from hewer._jit.compiler import inline, kernel
from hewer.world.state import MAX_TIMERS, NO_TIMER, World


@inline
def _move(w: World, to: int, source: int) -> None:
    w.timers[to] = w.timers[source]


@kernel
def schedule(w: World, x: int, y: int, z: int, delay: int) -> None:
    if w.timers_used == MAX_TIMERS:
        w.limits |= NO_TIMER
        return
    at, due = w.timers_used, w.tick + delay
    w.timers_used += 1
    while at > 0 and w.timers[(at - 1) >> 1].due > due:
        _move(w, at, (at - 1) >> 1)
        at = (at - 1) >> 1
    timer = w.timers[at]
    timer.due, timer.x, timer.y, timer.z = due, x, y, z


@kernel
def schedule_once(w: World, x: int, y: int, z: int, delay: int) -> None:
    """Schedule a cell unless it is already due at least as soon."""
    for n in range(w.timers_used):
        timer = w.timers[n]
        if timer.x == x and timer.y == y and timer.z == z and timer.due <= w.tick + delay:
            return
    schedule(w, x, y, z, delay)


@kernel
def pop_timer(w: World) -> tuple[int, int, int]:
    x, y, z = w.timers[0].x, w.timers[0].y, w.timers[0].z
    w.timers_used -= 1
    last, at = w.timers_used, 0
    while 2 * at + 1 < last:
        child = 2 * at + 1
        if child + 1 < last and w.timers[child + 1].due < w.timers[child].due:
            child += 1
        if w.timers[child].due >= w.timers[last].due:
            break
        _move(w, at, child)
        at = child
    _move(w, at, last)
    return x, y, z

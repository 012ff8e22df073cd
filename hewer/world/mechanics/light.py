"""Sky light and block light, spread by flood fill as in the game."""

import numpy as np

from hewer._jit.compiler import inline, kernel
from hewer.core.blocks import DIMS, EMITS, OPAQUE
from hewer.core.rules import HEIGHT
from hewer.world.chunks.grid import OPEN_SKY, cells, lights, stir
from hewer.world.state import NO_LIGHT, QUEUE, SPARE, World

_DOWN = 4
_RING = QUEUE - 1


@inline
def _beside(w: World, index: int, side: int) -> int:
    """The pool index next to another: the four sides, then down, then up. Negative if there is none."""
    if side >= _DOWN:
        y = (index >> 8 & 127) + (-1 if side == _DOWN else 1)
        return index & ~0x7F00 | y << 8 if 0 <= y < HEIGHT else -1
    shift = (side >> 1) * 4
    along = (index >> shift & 15) + 1 - 2 * (side & 1)
    index = index & ~(15 << shift) | (along & 15) << shift
    return index if 0 <= along < 16 else w.chunks[index >> 15].sides[side] << 15 | index & 0x7FFF


@inline
def passed(here: int, there: int, state: int, down: bool) -> int:
    """The light in a cell once its neighbour, lit as `here`, has shone into it."""
    loss = max(DIMS[state], 1)
    sky = 15 if down and here >= OPEN_SKY and DIMS[state] == 0 else (here >> 4) - loss
    return max(sky, there >> 4) << 4 | max((here & 15) - loss, there & 15)


@kernel
def spread(w: World, count: int) -> None:
    """Shine outward from the first `count` cells of the queue."""
    blocks, lit = cells(w), lights(w)
    head = 0
    while head < count:
        index = w.queue[head & _RING]
        head += 1
        for side in range(6):
            other = _beside(w, index, side)
            if other >= 0 and not OPAQUE[blocks[other]]:
                level = passed(lit[index], lit[other], blocks[other], side == _DOWN)
                if level != lit[other] and count - head >= QUEUE:
                    w.limits |= NO_LIGHT
                elif level != lit[other]:
                    lit[other] = level
                    stir(w, other)
                    w.queue[count & _RING] = other
                    count += 1


@kernel
def relight(w: World, index: int) -> None:
    """Take away the light that passed through a changed cell, then let its surroundings shine back in."""
    blocks, lit = cells(w), lights(w)
    stir(w, index)
    count = 0
    for shift in (0, 4):
        head, tail = 0, 1
        w.spare[0] = index << 4 | lit[index] >> shift & 15
        lit[index] &= 255 - (15 << shift)
        while head < tail:
            here, level = w.spare[head % SPARE] >> 4, w.spare[head % SPARE] & 15
            head += 1
            for side in range(6):
                other = _beside(w, here, side)
                theirs = 0 if other < 0 else np.int64(lit[other]) >> shift & 15
                if theirs == 0:
                    continue
                if tail - head >= SPARE or count + 1 >= QUEUE:
                    w.limits |= NO_LIGHT
                    continue
                fed = theirs < level or (shift == 4 and side == _DOWN and level == 15)
                own = EMITS[blocks[other]] if shift == 0 else 0
                if fed and own < theirs:
                    lit[other] = lit[other] & 255 - (15 << shift) | own
                    stir(w, other)
                    w.spare[tail % SPARE] = other << 4 | theirs
                    tail += 1
                if own > 0 or not fed:
                    w.queue[count] = other
                    count += 1
    lit[index] |= EMITS[blocks[index]]
    if index >> 8 & 127 == HEIGHT - 1:
        lit[index] = passed(OPEN_SKY, lit[index], blocks[index], True)
    w.queue[count] = index
    spread(w, count + 1)

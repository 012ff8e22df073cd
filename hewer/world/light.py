"""Sky light and block light, spread by flood fill as in the game."""

import numpy as np

from hewer.core.blocks import AIR, DIMS, EMITS, OPAQUE
from hewer.core.jit import inline, kernel
from hewer.core.rules import HEIGHT
from hewer.world.grid import OPEN_SKY, cells, lights
from hewer.world.state import CHUNK, QUEUE, World

_DOWN = 4
_INERT = OPAQUE & (EMITS == 0)
_EDGES = np.flatnonzero(np.diff(EMITS > 0, prepend=False, append=False))
_LAMPS = tuple((np.uint8(first), np.uint8(end - 1)) for first, end in _EDGES.reshape(-1, 2))
"""The runs of states that give light. Unlike a table, they can be tested many cells at once."""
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
def _passed(here: int, there: int, state: int, down: bool) -> int:
    """The light in a cell once its neighbour, lit as `here`, has shone into it."""
    loss = max(DIMS[state], 1)
    sky = 15 if down and here >= OPEN_SKY and DIMS[state] == 0 else (here >> 4) - loss
    return max(sky, there >> 4) << 4 | max((here & 15) - loss, there & 15)


@kernel
def _spread(w: World, count: int) -> None:
    """Shine outward from the first `count` cells of the queue."""
    blocks, lit = cells(w), lights(w)
    head = 0
    while head < count:
        index = w.queue[head & _RING]
        head += 1
        for side in range(6):
            other = _beside(w, index, side)
            if other >= 0 and not OPAQUE[blocks[other]]:
                level = _passed(lit[index], lit[other], blocks[other], side == _DOWN)
                if level != lit[other] and count - head < QUEUE:
                    lit[other] = level
                    w.queue[count & _RING] = other
                    count += 1


@kernel
def _shine_down(w: World, slot: int) -> None:
    """Find a chunk's top, and give it the light that comes straight from the sky."""
    blocks, lit = cells(w)[slot << 15 : (slot + 1) << 15], lights(w)[slot << 15 : (slot + 1) << 15]
    top = HEIGHT
    while top > 0:
        layer, filled = blocks[(top - 1) << 8 : top << 8], 0
        for column in range(256):
            filled += layer[column] != AIR
        if filled > 0:
            break
        top -= 1
    w.chunks[slot].top = top
    shaded, clear = lit[: top << 8], lit[top << 8 :]
    for at in range(len(shaded)):
        shaded[at] = 0
    for at in range(len(clear)):
        clear[at] = OPEN_SKY
    for column in range(256):
        level = OPEN_SKY
        for y in range(top - 1, -1, -1):
            at = (y << 8 | column) & 0x7FFF
            if level != OPEN_SKY or DIMS[blocks[at]] > 0:
                level = _passed(level, 0, blocks[at], True)
                if level == 0:
                    break
            lit[at] = level


@kernel
def _compare(w: World, index: int, count: int) -> int:
    """Queue a cell if it can light one beside it, and those that can light it. Returns the queue's new length."""
    blocks, lit = cells(w), lights(w)
    if count > QUEUE // 2:
        _spread(w, count)
        count = 0
    state = blocks[index]
    lit[index] |= EMITS[state]
    mine, gives = lit[index], EMITS[state] > 0
    for side in range(4):
        other = _beside(w, index, side)
        if other < 0 or lit[other] == mine:
            continue
        if _passed(lit[other], mine, state, False) != mine:
            w.queue[count] = other
            count += 1
        gives = gives or _passed(mine, lit[other], blocks[other], False) != lit[other]
    w.queue[count] = index
    return count + gives


@kernel
def _may_change(w: World, slot: int, layer: int) -> bool:
    """Whether a layer holds a lamp, or its light differs anywhere, here or in the chunks around. Most are all dark."""
    start = slot << 15 | layer
    blocks, level, uneven = cells(w)[start : start + 256], lights(w)[start], False
    for at in range(256):
        for first, last in _LAMPS:
            uneven |= (blocks[at] >= first) & (blocks[at] <= last)
    for side in range(-1, 4):
        other = slot if side < 0 else w.chunks[slot].sides[side]
        if other >= 0 and not uneven:
            lit = lights(w)[other << 15 | layer : (other << 15 | layer) + 256]
            for at in range(256):
                uneven |= lit[at] != level
    return uneven


@kernel
def light_chunk(w: World, slot: int) -> None:
    """Light a chunk that has just been loaded, and trade light with its neighbours."""
    _shine_down(w, slot)
    chunk, base, count = w.chunks[slot], slot << 15, 0
    blocks, lit = cells(w)[base : base + CHUNK], lights(w)[base : base + CHUNK]
    for layer in range(0, chunk.top << 8, 256):
        for at in range(layer, layer + 256 * _may_change(w, slot, layer)):
            state = blocks[at & 0x7FFF]
            if not _INERT[state] and (lit[at & 0x7FFF] < OPEN_SKY or EMITS[state] > 0):
                count = _compare(w, base + at, count)
    # That passed over the cells under open sky, which matter only where they face another chunk.
    for side in range(4):
        if chunk.sides[side] < 0:
            continue
        theirs, shift = lights(w)[chunk.sides[side] << 15 :], (side >> 1) * 4
        # Torchlight can reach 14 layers above the highest block.
        for n in range(min(max(chunk.top, w.chunks[chunk.sides[side]].top) + 14, HEIGHT) << 4):
            at = (n >> 4 << 8 | (n & 15) << (4 - shift) | (0 if side & 1 else 15) << shift) & 0x7FFF
            if lit[at] >= OPEN_SKY and lit[at] != theirs[at ^ 15 << shift]:
                count = _compare(w, base + at, count)
    _spread(w, count)


@kernel
def relight(w: World, index: int) -> None:
    """Take away the light that passed through a changed cell, then let its surroundings shine back in."""
    blocks, lit = cells(w), lights(w)
    count = 0
    for shift in (0, 4):
        head, tail = 0, 1
        w.spare[0] = index << 4 | lit[index] >> shift & 15
        lit[index] &= 255 - (15 << shift)
        while head < tail:
            here, level = w.spare[head] >> 4, w.spare[head] & 15
            head += 1
            for side in range(6):
                other = _beside(w, here, side)
                theirs = 0 if other < 0 else np.int64(lit[other]) >> shift & 15
                if theirs == 0 or max(tail, count + 1) >= QUEUE:
                    continue
                fed = theirs < level or (shift == 4 and side == _DOWN and level == 15)
                own = EMITS[blocks[other]] if shift == 0 else 0
                if fed and own < theirs:
                    lit[other] = lit[other] & 255 - (15 << shift) | own
                    w.spare[tail] = other << 4 | theirs
                    tail += 1
                if own > 0 or not fed:
                    w.queue[count] = other
                    count += 1
    lit[index] |= EMITS[blocks[index]]
    if index >> 8 & 127 == HEIGHT - 1:
        lit[index] = _passed(OPEN_SKY, lit[index], blocks[index], True)
    w.queue[count] = index
    _spread(w, count + 1)

"""Lights a chunk that has just been loaded. It works a layer at a time, in loops that compile to vector code."""

import numpy as np

from hewer._jit.compiler import Bytes, inline, kernel
from hewer._jit.intrinsics import bytes_at, copy_bytes
from hewer.core.blocks import AIR, DIMS, EMITS
from hewer.core.rules import HEIGHT
from hewer.world.chunks.grid import OPEN_SKY, cells, lights
from hewer.world.mechanics.light import spread
from hewer.world.state import QUEUE, World

_EDGES = np.flatnonzero(np.diff(EMITS > 0, prepend=False, append=False))
_LAMPS = tuple((np.uint8(first), np.uint8(end - 1)) for first, end in _EDGES.reshape(-1, 2))
"""The runs of states that give light. Unlike a table, they can be tested many cells at once."""
_LOSS_AND_GLOW = (np.maximum(DIMS, 1) << 4 | EMITS).astype(np.uint8)
_TABLES = np.stack((_LOSS_AND_GLOW, (DIMS << 4).astype(np.uint8)))
_SIDEWAYS, _SHADE = range(2)
"""What a state does to light that comes from any side, and to the sky's light from straight above."""
_HAS_WEST = np.tile(np.array([0] + [255] * 15, np.uint8), 16)
_HAS_EAST = _HAS_WEST[::-1].copy()
_NOW, _NEXT, _AROUND, _TRAITS = range(4)
"""The world's sheets. Each holds a layer, between margins that stay dark."""
_MARGIN = 32


@inline
def _brighter(a: int, b: int) -> int:
    sky, glow = max(np.uint8(a & 0xF0), np.uint8(b & 0xF0)), max(np.uint8(a & 15), np.uint8(b & 15))
    return np.uint8(sky | glow)  # type: ignore[return-value]


@inline
def _dimmed(level: int, traits: int) -> int:
    sky_loss, glow_loss = np.uint8(traits & 0xF0), np.uint8(traits >> 4)
    sky = max(np.uint8(level & 0xF0), sky_loss) - sky_loss
    return np.uint8(sky | max(np.uint8(level & 15), glow_loss) - glow_loss)  # type: ignore[return-value]


@inline
def _edge(side: int, n: int) -> tuple[int, int]:
    """The nth cell along one side of a layer, and the cell that it faces in the next chunk."""
    shift = (side >> 1) * 4
    at = (n << (4 - shift) | (0 if side & 1 else 15) << shift) & 255
    return at, (at ^ 15 << shift) & 255


@inline
def _layer(pool: int, slot: int, y: int) -> Bytes:
    """One layer of a chunk's cells or light, given the address of those."""
    return bytes_at(pool + (slot << 15 | y << 8), 256)


@kernel
def _look_up_traits(w: World, slot: int, y: int, table: int) -> None:
    blocks = _layer(w.pool, slot, y)
    for at in range(256):
        w.sheets[_TRAITS, at] = _TABLES[table, blocks[at]]


@kernel
def _shine_down(w: World, slot: int) -> None:
    """Find a chunk's top, and give it the light that comes straight from the sky."""
    lit = lights(w)
    top = HEIGHT
    while top > 0:
        blocks, filled = _layer(w.pool, slot, top - 1), np.uint8(AIR)
        for column in range(256):
            filled = np.uint8(filled | blocks[column])
        if filled != AIR:
            break
        top -= 1
    w.chunks[slot].top = top
    for at in range((slot << 15) + (top << 8), (slot + 1) << 15):
        lit[at] = OPEN_SKY
    for column in range(256):
        w.sheets[_AROUND, column] = OPEN_SKY
    y, shining = top, np.uint8(OPEN_SKY)
    while y > 0 and shining != 0:
        y -= 1
        _look_up_traits(w, slot, y, _SHADE)
        shining = np.uint8(0)
        for column in range(256):
            above = w.sheets[_AROUND, column]
            # Only full daylight goes down through clear cells without loss.
            loss = max(w.sheets[_TRAITS, column], np.uint8(0) if above == np.uint8(OPEN_SKY) else np.uint8(16))
            level = np.uint8(max(above, loss) - loss)
            w.sheets[_AROUND, column] = level
            shining = np.uint8(shining | level)
        copy_bytes(lit, slot << 15 | y << 8, w.sheets[_AROUND], 0, 256)
    for at in range(slot << 15, (slot << 15) + (y << 8)):
        lit[at] = 0


@kernel
def _may_change(w: World, slot: int, y: int) -> bool:
    """Whether a layer holds a lamp, or its light differs anywhere, here or in the chunks around. Most are all dark."""
    lit = _layer(w.pool + w.pool_size, slot, y)
    level, uneven = lit[0], np.uint8(0)
    for at in range(256):
        uneven = np.uint8(uneven | lit[at] ^ level)
    for side in range(4):
        other = w.chunks[slot].sides[side]
        if other >= 0 and uneven == 0:
            lit = _layer(w.pool + w.pool_size, other, y)
            for at in range(256):
                uneven = np.uint8(uneven | lit[at] ^ level)
    if uneven != 0 or y >= w.chunks[slot].top:
        return bool(uneven != 0)
    blocks = _layer(w.pool, slot, y)
    for at in range(256):
        for first, last in _LAMPS:
            uneven = np.uint8(uneven | (blocks[at] >= first) & (blocks[at] <= last))
    return bool(uneven != 0)


@kernel
def _lay_out(w: World, slot: int, y: int) -> None:
    """Fill the sheets for a layer: its light, what its cells take and give, and the light that stands around it."""
    sheets, pool = w.sheets, w.pool + w.pool_size
    lit = _layer(pool, slot, y)
    below, above = _layer(pool, slot, max(y - 1, 0)), _layer(pool, slot, min(y + 1, HEIGHT - 1))
    _look_up_traits(w, slot, y, _SIDEWAYS)
    for at in range(256):
        sheets[_AROUND, at] = _brighter(below[at], above[at])
    for at in range(256):
        sheets[_NOW, _MARGIN + at] = _brighter(lit[at], sheets[_TRAITS, at] & 15)
    for side in range(4):
        theirs = _layer(pool, max(w.chunks[slot].sides[side], 0), y)
        for n in range(16 if w.chunks[slot].sides[side] >= 0 else 0):
            at, facing = _edge(side, n)
            sheets[_AROUND, at] = _brighter(sheets[_AROUND, at], theirs[facing])


@inline
def _flow(w: World, source: int, target: int) -> bool:
    """Let light move one cell, from one sheet into the other. Returns whether any did."""
    sheets, moved = w.sheets, np.uint8(0)
    for at in range(256):
        here = _MARGIN + at
        across = _brighter(sheets[source, here - 1] & _HAS_WEST[at], sheets[source, here + 1] & _HAS_EAST[at])
        along = _brighter(sheets[source, here - 16], sheets[source, here + 16])
        beside = _brighter(_brighter(across, along), sheets[_AROUND, at])
        level = _brighter(sheets[source, here], _dimmed(beside, sheets[_TRAITS, at]))
        sheets[target, here] = level
        moved = np.uint8(moved | level ^ sheets[source, here])
    return bool(moved != 0)


@kernel
def _settle(w: World, slot: int, y: int) -> bool:
    """Give a layer all the light that its surroundings hold for it. Returns whether it gained any."""
    _lay_out(w, slot, y)
    while _flow(w, _NOW, _NEXT) and _flow(w, _NEXT, _NOW):
        pass
    lit, gained = _layer(w.pool + w.pool_size, slot, y), np.uint8(0)
    for at in range(256):
        gained = np.uint8(gained | lit[at] ^ w.sheets[_NOW, _MARGIN + at])
    copy_bytes(lit, 0, w.sheets[_NOW], _MARGIN, 256)
    return bool(gained != 0)


@kernel
def _queue_edges(w: World, slot: int, y: int, count: int) -> int:
    """Queue the cells of a layer that can light another chunk. Returns the queue's new length."""
    blocks, lit = cells(w), lights(w)
    for side in range(4):
        other = w.chunks[slot].sides[side]
        for n in range(16 if other >= 0 else 0):
            at, facing = _edge(side, n)
            mine, theirs = np.uint64(slot << 15 | y << 8 | at), np.uint64(other << 15 | y << 8 | facing)
            w.queue[np.uint64(count)] = mine
            count += _brighter(lit[theirs], _dimmed(lit[mine], _LOSS_AND_GLOW[blocks[theirs]])) != lit[theirs]
    return count


@kernel
def light_chunk(w: World, slot: int) -> None:
    """Light a chunk, and trade light with its neighbours."""
    _shine_down(w, slot)
    # Between two spare ends, the queue's second half says of each layer: 0 even, 1 settled, 2 to be settled.
    marks = w.queue[QUEUE // 2 :]
    for y in range(HEIGHT):
        marks[y + 1] = 2 * _may_change(w, slot, y)
    y = HEIGHT - 1
    while y >= 0:
        gained = marks[y + 1] == 2 and _settle(w, slot, y)
        marks[y + 1] = min(marks[y + 1], 1)
        if gained:
            marks[y] = marks[y + 2] = 2
        y = min(y + 1, HEIGHT - 1) if gained else y - 1
    count = 0
    for y in range(HEIGHT):
        if marks[y + 1]:
            count = _queue_edges(w, slot, y, count)
    spread(w, count)

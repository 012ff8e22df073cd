"""Lights a chunk that has just been loaded. It works a layer at a time, in loops that compile to vector code."""

import numpy as np

from hewer._jit.compiler import inline, kernel
from hewer._jit.intrinsics import copy_bytes
from hewer.core.blocks import AIR, DIMS, EMITS
from hewer.core.rules import HEIGHT
from hewer.world.chunks.grid import OPEN_SKY, cells, lights
from hewer.world.mechanics.light import passed, spread
from hewer.world.state import QUEUE, World

_EDGES = np.flatnonzero(np.diff(EMITS > 0, prepend=False, append=False))
_LAMPS = tuple((np.uint8(first), np.uint8(end - 1)) for first, end in _EDGES.reshape(-1, 2))
"""The runs of states that give light. Unlike a table, they can be tested many cells at once."""
_LOSS_AND_GLOW = (np.maximum(DIMS, 1) << 4 | EMITS).astype(np.uint8)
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
                level = passed(level, 0, blocks[at], True)
                if level == 0:
                    break
            lit[at] = level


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
def _lay_out(w: World, slot: int, y: int) -> None:
    """Fill the sheets for a layer: its light, what its cells take and give, and the light that stands around it."""
    sheets, pool, start = w.sheets, lights(w), slot << 15 | y << 8
    blocks, lit = cells(w)[start : start + 256], pool[start : start + 256]
    below, above = pool[start - 256 * (y > 0) :], pool[start + 256 * (y < HEIGHT - 1) :]
    for at in range(256):
        sheets[_TRAITS, at] = _LOSS_AND_GLOW[blocks[at]]
    for at in range(256):
        sheets[_AROUND, at] = _brighter(below[at], above[at])
    for at in range(256):
        sheets[_NOW, _MARGIN + at] = _brighter(lit[at], sheets[_TRAITS, at] & 15)
    for side in range(4):
        theirs = pool[max(w.chunks[slot].sides[side], 0) << 15 | y << 8 :]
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
    lit, gained = lights(w)[slot << 15 | y << 8 :], np.uint8(0)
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
        marks[y + 1] = 2 * _may_change(w, slot, y << 8)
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

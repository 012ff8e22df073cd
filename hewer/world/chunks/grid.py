"""Reading and writing blocks in the pool of loaded chunks."""

import math

import numpy as np

from hewer._jit.compiler import Bytes, inline, kernel
from hewer._jit.intrinsics import bytes_at
from hewer.core.blocks import AIR, BLOCK
from hewer.core.rules import DAY, HEIGHT
from hewer.world.state import BAND, MAX_CHANGES, NO_CHANGE, World

BEDROCK = BLOCK["bedrock"]
OPEN_SKY = 0xF0
"""A light byte holds sky light in its high half and block light in its low half."""


def _darkness(time: int) -> float:
    turn = (time / DAY - 0.25) % 1
    angle = (2 * turn + 0.5 - math.cos(turn * math.pi) / 2) / 3
    return 0.5 - 2 * min(max(math.cos(angle * math.tau), -0.25), 0.25)


DARKNESS = np.array([_darkness(time) for time in range(0, DAY, 20)])
"""By time of day over 20: 0 in full day, 1 in deep night."""


@inline
def cells(w: World) -> Bytes:
    return bytes_at(w.pool, w.pool_size)


@inline
def lights(w: World) -> Bytes:
    return bytes_at(w.pool + w.pool_size, w.pool_size)


@inline
def stir(w: World, index: int) -> None:
    """Note that a cell or its light has changed."""
    w.stirred[np.uint64(index) // np.uint64(BAND)] = True


@inline
def bucket_of(cx: int, cz: int) -> int:
    return (cx & 31) << 5 | (cz & 31)


@inline
def _key_of(cx: int, cz: int) -> int:
    return (cx & 0xFFFFFF) << 24 | (cz & 0xFFFFFF)


@kernel
def slot_of(w: World, cx: int, cz: int) -> int:
    """The pool slot that holds a chunk, or -1."""
    bucket = bucket_of(cx, cz)
    while True:
        listed = w.directory[bucket]
        if listed >> 10 == _key_of(cx, cz) or listed == 0:
            return (listed & 1023) - 1
        bucket = (bucket + 1) & 1023


@kernel
def list_chunk(w: World, slot: int) -> None:
    """Enter a slot's chunk in the directory."""
    chunk = w.chunks[slot]
    bucket = bucket_of(chunk.x, chunk.z)
    while w.directory[bucket] != 0:
        bucket = (bucket + 1) & 1023
    w.directory[bucket] = _key_of(chunk.x, chunk.z) << 10 | slot + 1


@inline
def column_of(w: World, x: int, z: int) -> int:
    """The pool index of a column's lowest cell, for `block_in`; negative if it is not loaded."""
    return slot_of(w, x >> 4, z >> 4) << 15 | (z & 15) << 4 | (x & 15)


@inline
def block_in(w: World, column: int, y: int) -> int:
    """`block`, for a loop that reads several cells of one column."""
    if not 0 <= y < HEIGHT:
        return AIR
    return BEDROCK if column < 0 else cells(w)[column | y << 8]


@inline
def index_of(w: World, x: int, y: int, z: int) -> int:
    """A cell's index in the pool; negative if it is not loaded or is outside the world's height."""
    if not 0 <= y < HEIGHT:
        return -1
    return column_of(w, x, z) | y << 8


@kernel
def block(w: World, x: int, y: int, z: int) -> int:
    """A cell's state. What is not loaded is a wall, so that nothing walks or flows into it."""
    return block_in(w, column_of(w, x, z), y)


@kernel
def light(w: World, x: int, y: int, z: int) -> int:
    index = index_of(w, x, y, z)
    return OPEN_SKY if index < 0 else np.int64(lights(w)[index])  # type: ignore[return-value]


@inline
def darkness(w: World) -> float:
    return DARKNESS[w.time % DAY // 20]


@inline
def brightness(w: World, packed: int) -> int:
    """The light level, 0 to 15, that a light byte comes to at this time of day."""
    return max((packed >> 4) - int(darkness(w) * 11), packed & 15)


@kernel
def set_block(w: World, x: int, y: int, z: int, state: int) -> bool:
    """Change a cell. Light and the neighbours catch up at the end of the tick."""
    index = index_of(w, x, y, z)
    if index < 0:
        return False
    if w.changes_used == MAX_CHANGES:
        w.limits |= NO_CHANGE
        return False
    n = w.changes_used
    w.changes[n, 0], w.changes[n, 1], w.changes[n, 2], w.changes[n, 3] = x, y, z, cells(w)[index]
    w.changes_used += 1
    cells(w)[index] = state
    chunk = w.chunks[index >> 15]
    chunk.edited = True
    stir(w, index)
    chunk.top = max(chunk.top, y + 1)
    return True

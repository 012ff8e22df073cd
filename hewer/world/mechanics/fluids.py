"""Water and lava that flow."""

from hewer._jit.compiler import inline, kernel
from hewer.core.blocks import AIR, BASE, BLOCK, FALLING, FLUID, LAVA, SIDES, SOLID, STONE, VARIANT, WATER, WITH_VARIANT
from hewer.world.chunks.grid import block, set_block
from hewer.world.mechanics.loot import break_block
from hewer.world.mechanics.placement import crowded
from hewer.world.state import NOBODY, World

_OBSIDIAN = BLOCK["obsidian"]
_COBBLESTONE = BLOCK["cobblestone"]
_CANE = BLOCK["sugar_cane"]
_FAR = 99


@inline
def flow_delay(state: int) -> int:
    return 5 if BASE[state] == WATER else 30


@inline
def _open(state: int) -> bool:
    return not SOLID[state] and state != _CANE


@kernel
def _pour(w: World, x: int, y: int, z: int, state: int) -> None:
    there = block(w, x, y, z)
    if not FLUID[there] and _open(there):
        if there != AIR:
            break_block(w, x, y, z, NOBODY, BASE[state] == WATER)
        set_block(w, x, y, z, state)


@kernel
def _fed_level(w: World, x: int, y: int, z: int, fluid: int) -> int:
    """The variant that a flowing cell's neighbours can keep up, or -1 if they cannot feed it."""
    best, sources = _FAR, 0
    for dx, dz in SIDES:
        other = block(w, x + dx, y, z + dz)
        if BASE[other] == fluid:
            best, sources = min(best, VARIANT[other] % FALLING), sources + (other == fluid)
    below = block(w, x, y - 1, z)
    if fluid == WATER and sources >= 2 and (SOLID[below] or below == WATER):
        return 0
    if BASE[block(w, x, y + 1, z)] == fluid:
        return FALLING
    best += 1 if fluid == WATER else 2
    return best if best < FALLING else -1


@kernel
def _way_down(w: World, x: int, y: int, z: int, dx: int, dz: int, most: int) -> int:
    """How many blocks lie between a cell and a hole in one direction."""
    for n in range(1, most + 1):
        there = block(w, x + n * dx, y, z + n * dz)
        if not _open(there) or (FLUID[there] and VARIANT[there] == 0):
            return _FAR + (n == 1)
        if _open(block(w, x + n * dx, y - 1, z + n * dz)):
            return n
    return _FAR


@kernel
def quench(w: World, x: int, y: int, z: int, state: int) -> bool:
    """Turn lava that water touches to rock."""
    wet = BASE[block(w, x, y + 1, z)] == WATER
    for dx, dz in SIDES:
        wet |= BASE[block(w, x + dx, y, z + dz)] == WATER
    if wet:
        set_block(w, x, y, z, AIR if crowded(w, x, y, z, STONE) else _OBSIDIAN if state == LAVA else _COBBLESTONE)
    return wet


@kernel
def flow(w: World, x: int, y: int, z: int, state: int) -> None:
    fluid, level = BASE[state], VARIANT[state]
    if level != 0:
        fed = _fed_level(w, x, y, z, fluid)
        if fed != level:
            set_block(w, x, y, z, AIR if fed < 0 else WITH_VARIANT[fluid, fed])
            return
    below = block(w, x, y - 1, z)
    if fluid == LAVA and BASE[below] == WATER and not crowded(w, x, y - 1, z, STONE):
        set_block(w, x, y - 1, z, STONE)
        return
    if _open(below):
        _pour(w, x, y - 1, z, WITH_VARIANT[fluid, FALLING])
        if level != 0 or not FLUID[below]:
            return
    thinner, most = level % FALLING + (1 if fluid == WATER else 2), 4 if fluid == WATER else 2
    if thinner >= FALLING:
        return
    nearest = _FAR
    for dx, dz in SIDES:
        nearest = min(nearest, _way_down(w, x, y, z, dx, dz, most))
    for dx, dz in SIDES:
        if _way_down(w, x, y, z, dx, dz, most) == nearest:
            _pour(w, x + dx, y, z + dz, WITH_VARIANT[fluid, thinner])

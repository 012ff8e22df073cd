"""Lifts a frame's maps into the cells around the player, where they stay once they are out of view."""

import math

import numpy as np

from hewer._jit.compiler import inline, kernel
from hewer.policies.skills import segmentation as channel
from hewer.policies.skills.frame_grid import PIXELS
from hewer.policies.skills.memory.record import (
    FREE,
    SOLID,
    Maps,
    Memory,
    has_bumped_its_head,
    in_window,
    pixel_of,
    voxel_at,
)

_ASIDE = 6
_UP = 5
"""How far from the player's cell a frame is lifted."""


@inline
def _hit_at(i: int, j: int, k: int) -> int:
    return ((i + _ASIDE) * (2 * _ASIDE + 1) + k + _ASIDE) * (2 * _UP + 1) + j + _UP


@kernel
def _count_hits(m: Memory, maps: Maps) -> None:
    """Add each pixel to the cell behind its surface. Depths are rough, so the surface is pushed well into a cell."""
    for n in range(PIXELS):
        pixel = maps[n]
        weight = pixel[channel.SOLID] + pixel[channel.WATER] + pixel[channel.HAZARD] + pixel[channel.PLANT]
        if pixel[channel.DEPTH] > 9 or weight < 0.4:
            continue
        dx, dy, dz = m.points[0, n], m.points[1, n], m.points[2, n]
        y = m.eye + dy
        push = 0.35
        if pixel[channel.PLANT] + pixel[channel.FENCE] + pixel[channel.DOOR] > 0.5:
            y += 0.05 * pixel[channel.PLANT]
            push = 0.05
        elif abs(y - np.rint(y)) < 0.3:  # a floor or a ceiling, or near enough to one
            y = np.rint(y) + (0.5 if dy > 0 else -0.5)
            push = 0.12
        stretch = 1 + push / max(math.sqrt(dx * dx + dz * dz), 0.3)
        i = math.floor(m.told.x + dx * stretch) - m.centre_x
        j = math.floor(y) - m.centre_y
        k = math.floor(m.told.z + dz * stretch) - m.centre_z
        if abs(i) <= _ASIDE and abs(j) <= _UP and abs(k) <= _ASIDE:
            hits = m.hits[_hit_at(i, j, k)]
            for trait in range(FREE):
                hits[trait] += pixel[channel.SOLID + trait]
            hits[FREE] += 1


@inline
def _blend(m: Memory, at: int, chance: float, rate: float) -> None:
    m.voxels[at] = np.uint8(m.voxels[at] + rate * (255 * chance - m.voxels[at]) + 0.5)


@kernel
def lift(m: Memory, maps: Maps) -> None:
    """Take in a frame. A cell is open if the frame sees past it, and otherwise is what the pixels in it say."""
    _count_hits(m, maps)
    for i in range(-_ASIDE, _ASIDE + 1):
        dx = m.centre_x + i + 0.5 - m.told.x
        for k in range(-_ASIDE, _ASIDE + 1):
            dz = m.centre_z + k + 0.5 - m.told.z
            for j in range(-_UP, _UP + 1):
                # Of a floor only the top shows, so the point that is tested is near the eyes' side of the cell.
                bottom = m.centre_y + j - m.eye
                dy = bottom + (0.8 if bottom < -1 else 0.2 if bottom > 0 else 0.5)
                hits = m.hits[_hit_at(i, j, k)]
                pixel = pixel_of(m, dx, dy, dz, 0)
                if pixel < 0 and not hits[FREE]:
                    continue
                distance = math.sqrt(dx * dx + dy * dy + dz * dz)
                seen_past = pixel >= 0 and maps[pixel, channel.DEPTH] > 1.05 * distance + 0.2
                rate = min(1.2 / distance, 0.5)
                at = 8 * voxel_at(m.centre_x + i, m.centre_y + j, m.centre_z + k)
                if hits[FREE]:
                    # Pixels of a pit's rim fall in the pit, and at the frame's edge nothing would correct them.
                    rate *= pixel >= 0 or m.voxels[at + FREE] < 200
                    for trait in range(FREE):
                        chance = hits[trait] / hits[FREE]
                        if trait == SOLID:
                            chance *= not seen_past
                            _blend(m, at + FREE, 1 - chance, rate)
                        _blend(m, at + trait, chance, rate)
                    for trait in range(FREE + 1):
                        hits[trait] = 0
                elif seen_past:
                    for trait in range(FREE + 1):
                        _blend(m, at + trait, 1.0 * (trait == FREE), rate)


@kernel
def know(m: Memory, x: float, y: float, z: float, what: int) -> None:
    """Set a cell that the HUD tells of."""
    i, j, k = math.floor(x), math.floor(y), math.floor(z)
    if in_window(m, i, j, k):
        for trait in range(FREE + 1):
            m.voxels[8 * voxel_at(i, j, k) + trait] = 255 * (trait == what or (trait == FREE and what != SOLID))


@kernel
def feel(m: Memory) -> None:
    """The player's own cells are open, and there is something under it if it stands well inside its column."""
    for up in range(2):
        at = 8 * voxel_at(m.centre_x, math.floor(m.told.y + 0.55 + 0.9 * up), m.centre_z)
        m.voxels[at + SOLID] = 0
        m.voxels[at + FREE] = 255
    if has_bumped_its_head(m):
        know(m, m.told.x, m.level + 2.0, m.told.z, SOLID)
    if m.told.on_ground and max(abs(m.told.x % 1 - 0.5), abs(m.told.z % 1 - 0.5)) < 0.2:
        at = 8 * voxel_at(m.centre_x, math.floor(m.told.y - 0.1), m.centre_z)
        m.voxels[at + SOLID] = 255
        m.voxels[at + FREE] = 0

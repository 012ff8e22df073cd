"""Pools one of a frame's maps to a point in the world, which is remembered once it is out of view."""

import math

from hewer._jit.compiler import inline, kernel
from hewer.core.rules import EYE
from hewer.policies.skills.frame_grid import OFF_CENTRE, PIXELS
from hewer.policies.skills.memory.record import Maps, Memory, Sighting, pixel_of
from hewer.policies.skills.segmentation import DEPTH

_LIKELY = 0.4
_FOLLOWED_FOR = 30


@inline
def _apart(m: Memory, n: int, x: float, y: float, z: float) -> float:
    return math.sqrt((m.points[0, n] - x) ** 2 + (m.points[1, n] - y) ** 2 + (m.points[2, n] - z) ** 2)


@kernel
def _peak(m: Memory, maps: Maps, channel: int, seen: Sighting, follows: bool) -> int:
    """The likely pixel that is nearest to the player and its crosshair, or else to what is being followed."""
    best, least = -1, 1e9
    for n in range(PIXELS):
        if maps[n, channel] < _LIKELY or maps[n, DEPTH] > 45:
            continue
        flat = math.sqrt(m.points[0, n] ** 2 + m.points[2, n] ** 2)
        if abs(m.points[1, n] + EYE / 2) > 4.6 + flat / 2:
            continue
        cost = flat + (1.5 + 0.4 * flat) * OFF_CENTRE[n] + (2 + 0.5 * flat) * (1 - maps[n, channel])
        if follows:
            cost = 0.5 * cost + 2 * _apart(m, n, seen.x - m.told.x, seen.y - m.eye, seen.z - m.told.z)
        if cost < least:
            best, least = n, cost
    return best


@kernel
def sight(m: Memory, maps: Maps, channel: int, seen: Sighting, moves: bool) -> None:
    """Bring a sighting up to date. One that `moves` is followed from where it was, and is pooled more widely."""
    best = _peak(m, maps, channel, seen, moves and seen.known > 0 and seen.age < _FOLLOWED_FOR)
    seen.in_view = best >= 0
    if best < 0:
        seen.age += 1
        return
    x, y, z = m.points[0, best], m.points[1, best], m.points[2, best]
    radius = (0.9 if moves else 0.6) + 0.05 * maps[best, DEPTH]
    total = 0.0
    for _ in range(2):
        total = sum_x = sum_y = sum_z = 0.0
        for n in range(PIXELS):
            chance = maps[n, channel]
            if chance >= _LIKELY and (n == best or _apart(m, n, x, y, z) < radius):
                total += chance
                sum_x += chance * m.points[0, n]
                sum_y += chance * m.points[1, n]
                sum_z += chance * m.points[2, n]
        x, y, z = sum_x / total, sum_y / total, sum_z / total
    seen.x, seen.y, seen.z = m.told.x + x, m.eye + y, m.told.z + z
    seen.known, seen.chance, seen.pixels, seen.age = 1.0, maps[best, channel], total, 0.0


@kernel
def forget_if_gone(m: Memory, maps: Maps, seen: Sighting) -> None:
    """Drop a sighting whose place is in plain view, and no longer shows it."""
    if seen.known and not seen.in_view and seen.age > 2:
        dx, dy, dz = seen.x - m.told.x, seen.y - m.eye, seen.z - m.told.z
        distance = math.sqrt(dx * dx + dy * dy + dz * dz)
        pixel = pixel_of(m, dx, dy, dz, 4)
        if distance < 7 and pixel >= 0 and maps[pixel, DEPTH] > distance - 0.4:
            seen.known = 0

"""The lie of the land: height, biome and cave mouths, as functions of position."""

import math

from hewer._jit.compiler import inline, kernel
from hewer.core.rules import BIOMES
from hewer.world.rng import noise
from hewer.world.state import World

SEA = 63
"""The first layer above the sea."""
PLAINS, FOREST, BIRCH, TAIGA, SNOWY, DESERT, HILLS, BEACH, RIVER, OCEAN, FROZEN_RIVER, FROZEN_OCEAN = range(len(BIOMES))
_FREEZING = -0.5
Weather = tuple[float, float, float]
"""How warm, how damp and how far inland a place is."""


@inline
def _ramp(value: float, low: float, high: float) -> float:
    t = min(max((value - low) / (high - low), 0.0), 1.0)
    return t * t * (3 - 2 * t)


@inline
def inland(w: World, x: int, z: int) -> float:
    """Above zero is the mainland; below it, the sea and its islands."""
    return noise(w, 1, x / 330, z / 330) + 0.25 * noise(w, 2, x / 85, z / 85) + 0.4


@kernel
def elevation(w: World, x: int, z: int) -> float:
    land = inland(w, x, z)
    rolling = 3.2 * noise(w, 3, x / 42, z / 42) + 1.3 * noise(w, 4, x / 15, z / 15)
    hills = 0.0
    if land < 0:
        floor = SEA + 0.5 - 19 * _ramp(-land, 0, 0.4) + rolling * _ramp(-land, 0, 0.2)
        island = _ramp(noise(w, 5, x / 48, z / 48), 0.1, 0.65) * _ramp(-land, 0.05, 0.2)
        ground = floor + (SEA + 4 + rolling / 2 - floor) * island
    else:
        hills = _ramp(noise(w, 6, x / 190, z / 190), 0.2, 0.85) * _ramp(land, 0.05, 0.4)
        ground = SEA + 0.5 + (5 + rolling) * _ramp(land, 0, 0.18)
        if hills > 0:
            ground += hills * (20 + 13 * noise(w, 7, x / 46, z / 46) + 3 * noise(w, 8, x / 17, z / 17))
    channel = abs(noise(w, 9, x / 260, z / 260) + 0.12 * noise(w, 10, x / 45, z / 45))
    river = 1 - _ramp(channel, 0.01, 0.075 + 0.2 * hills)
    return ground + min(SEA - 4.5 - ground, 0.0) * river


@kernel
def weather_at(w: World, x: int, z: int) -> Weather:
    ragged = 0.06 * noise(w, 11, x / 14, z / 14)
    return noise(w, 12, x / 290, z / 290) + ragged, noise(w, 13, x / 130, z / 130) + ragged, inland(w, x, z)


@kernel
def biome_of(weather: Weather, height: int) -> int:
    warmth, damp, land = weather
    if height < SEA:
        return (RIVER if land > 0 else OCEAN) + (2 if warmth < _FREEZING else 0)
    if warmth < _FREEZING:
        return SNOWY
    if land < 0.05 and height <= SEA + 1:
        return BEACH
    if height > 86:
        return HILLS
    if warmth > 0.42 and damp < 0.25:
        return DESERT
    if damp < -0.25:
        return PLAINS
    if warmth < -0.22:
        return TAIGA
    return BIRCH if damp > 0.42 else FOREST


@inline
def _surveyed(w: World, layer: int, x: int, z: int) -> float:
    i, k, u, v = (x + 4) >> 2 & 7, (z + 4) >> 2 & 7, (x & 3) / 4, (z & 3) / 4
    near = w.survey[layer, k, i] * (1 - u) + w.survey[layer, k, i + 1] * u
    return near * (1 - v) + (w.survey[layer, k + 1, i] * (1 - u) + w.survey[layer, k + 1, i + 1] * u) * v


@kernel
def survey(w: World, cx: int, cz: int) -> None:
    """Sample the land every four blocks, over a chunk and four blocks around it."""
    for k in range(7):
        for i in range(7):
            x, z = cx * 16 + 4 * i - 4, cz * 16 + 4 * k - 4
            w.survey[0, k, i] = elevation(w, x, z)
            w.survey[1, k, i] = noise(w, 14, x / 24, z / 24)
    for z in range(24):
        for x in range(24):
            w.heights[z, x] = math.floor(_surveyed(w, 0, x - 4, z - 4))


@inline
def height_at(w: World, x: int, z: int) -> int:
    """The first layer above the ground. x and z are relative to the surveyed chunk, from -4 to 19."""
    return w.heights[(z + 4) & 31, (x + 4) & 31]


@inline
def cave_mouth(w: World, x: int, z: int) -> bool:
    """Whether caves may break the surface here. Nothing is planted or built on such ground."""
    return _surveyed(w, 1, x, z) > 0.72

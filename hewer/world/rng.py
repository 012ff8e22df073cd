"""Hashes and noise for terrain, which depend on position alone, and the world's own random stream."""

import math

import numpy as np

from hewer._jit.compiler import inline, kernel
from hewer.world.state import World

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_MIX_1 = np.uint64(0xBF58476D1CE4E5B9)
_MIX_2 = np.uint64(0x94D049BB133111EB)


@inline
def scramble(bits: int) -> int:
    """SplitMix64's output function, less one bit so that the result is never negative."""
    h = np.uint64(bits) + _GOLDEN
    h = (h ^ (h >> np.uint64(30))) * _MIX_1
    h = (h ^ (h >> np.uint64(27))) * _MIX_2
    return int(np.int64((h ^ (h >> np.uint64(31))) >> np.uint64(1)))


@inline
def hash_at(seed: int, salt: int, x: int, z: int) -> int:
    # The seed is spread over all the bits; left small, it would only swap neighbouring rows of one world.
    return scramble((seed * 0x5851F42D4C957F2D) ^ (salt * 0x2545F4914F6C) ^ ((x & 0xFFFFFFFF) << 31) ^ (z & 0x7FFFFFFF))


@inline
def unit(bits: int) -> float:
    return (bits >> 10) / 2.0**53


@kernel
def _hash_corners(w: World, salt: int, i: int, k: int) -> None:
    corners = w.corners[salt]
    corners.seed, corners.i, corners.k, corners.known = w.seed, i, k, True
    for n in range(4):
        corners.values[n] = unit(hash_at(w.seed, salt, i + (n & 1), k + (n >> 1)))


@kernel
def noise(w: World, salt: int, x: float, z: float) -> float:
    """Smooth value noise in [-1, 1], with features about one unit across. `salt` is below 16."""
    # Turn and shift the lattice, so that coasts do not follow the axes and the origin is not special.
    x, z = 0.8 * x + 0.6 * z + 0.37 * salt, 0.8 * z - 0.6 * x + 0.59 * salt
    i, k = math.floor(x), math.floor(z)
    corners = w.corners[salt]
    if not (corners.known and corners.i == i and corners.k == k and corners.seed == w.seed):
        _hash_corners(w, salt, i, k)  # most samples fall in the same square as the one before
    u, v = x - i, z - k
    u, v = u * u * (3 - 2 * u), v * v * (3 - 2 * v)
    near = corners.values[0] * (1 - u) + corners.values[1] * u
    far = corners.values[2] * (1 - u) + corners.values[3] * u
    return 2 * (near * (1 - v) + far * v) - 1


@inline
def chance(w: World) -> float:
    """The world's next random number, in [0, 1)."""
    w.random += _GOLDEN
    return unit(scramble(w.random))


@inline
def roll(w: World, low: int, high: int) -> int:
    """A random whole number from low to high, both included."""
    return low + int(chance(w) * (high - low + 1))

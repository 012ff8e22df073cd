"""The shapes of trees, for new terrain and for saplings alike."""

import numpy as np

from hewer._jit.compiler import kernel
from hewer.core.blocks import BLOCK
from hewer.core.rules import WOODS
from hewer.world.rng import hash_at

OAK, SPRUCE, BIRCH = range(3)
LOGS = np.array([BLOCK[f"{wood}_log"] for wood in WOODS])
LEAVES = np.array([BLOCK[f"{wood}_leaves"] for wood in WOODS])


@kernel
def trunk_height(wood: int, bits: int) -> int:
    if wood == SPRUCE:
        return 6 + bits % 3
    if wood == BIRCH:
        return 5 + bits % 3
    return 7 + bits % 2 if bits >> 8 & 7 == 0 else 4 + bits % 3


@kernel
def crown_radius(wood: int, bits: int, trunk: int, y: int) -> int:
    """How far the leaves spread at a height above the ground; -1 where there are none."""
    down = trunk - y
    if down < 0:
        return -1
    if wood == SPRUCE:
        if bits >> 8 & 3 == 0:  # a pine: a bare pole with a tuft
            return -1 if down > 3 else (0, 1, 2, 1)[down]
        return -1 if y < 2 else (0, 1, 1, 2, 1, 2, 3, 2, 2)[down]
    if wood == OAK and trunk >= 7:
        return -1 if down > 4 else (1, 2, 3, 3, 2)[down]
    return -1 if down > 3 or y < 1 else (1, 1, 2, 2)[down]


@kernel
def has_leaf(wood: int, bits: int, radius: int, dx: int, y: int, dz: int) -> bool:
    if abs(dx) + abs(dz) > radius + 1 + (radius == 2):
        return False
    if radius > 0 and abs(dx) == radius and abs(dz) == radius:
        return wood != SPRUCE and hash_at(bits, y, dx, dz) & 1 == 0
    return True

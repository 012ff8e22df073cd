"""Seams of mixed blocks that must be dug from one end, and the fewest digs that lead through them to obsidian."""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from hewer.envs.suite.arena import NoRoom
from hewer.envs.suite.draw import Draw

SEAMS = 6
LENGTH = 7
_MOST_BEST_WAYS = 2


class Lode(NamedTuple):
    """A kind of block: the tier of pickaxe that harvests it, counting a hand as 0, and what it is worth."""

    tier: int
    how_many: int
    material: str = ""
    worth: int = 0


LODES = {
    "log": Lode(0, 4, "planks", 4),
    "planks": Lode(0, 5, "planks", 1),
    "dirt": Lode(0, 4),
    "cobblestone": Lode(1, 6, "cobblestone", 1),
    "sandstone": Lode(1, 3),
    "iron_ore": Lode(2, 8, "iron", 1),
    "iron_block": Lode(2, 1, "iron", 9),
    "lapis_ore": Lode(2, 2),
    "diamond_ore": Lode(3, 5, "diamond", 1),
    "gold_ore": Lode(3, 2),
    "obsidian": Lode(4, 2, "obsidian", 1),
}
Seam = Sequence[str]


def draw_seams(draw: Draw) -> list[list[str]]:
    """Deal the blocks out. Soft ones tend to come first in a seam, so that a start can often be made."""
    blocks = draw.shuffled([block for block, lode in LODES.items() for _ in range(lode.how_many)])
    return [sorted(blocks[n::SEAMS], key=lambda block: LODES[block].tier + 5 * draw.random()) for n in range(SEAMS)]


def open_to(seam: Seam, tier: int) -> int:
    """How many blocks of a seam a tier can harvest, before one that it cannot."""
    return next((n for n, block in enumerate(seam) if LODES[block].tier > tier), len(seam))


def _yield_by_depth(seam: Seam, tier: int, material: str) -> np.ndarray:
    worths = [LODES[block].worth if LODES[block].material == material else 0 for block in seam[: open_to(seam, tier)]]
    return np.cumsum([0, *worths, *[0] * (len(seam) - len(worths))], dtype=np.int8)


def _one_at_a_time(meets: Sequence[np.ndarray], digs: np.ndarray) -> int:
    """The digs that it takes to meet each need in turn, going as little deeper as will do for that one."""
    for n in range(len(meets)):
        costs = np.where(meets[n], digs, np.iinfo(np.int8).max)
        deeper = tuple(slice(depth, None) for depth in np.unravel_index(costs.argmin(), costs.shape))
        digs = digs[deeper]
        meets = [one[deeper] for one in meets]
    return int(digs.min())


def shallowest(seams: Sequence[Seam], needs: Sequence[Mapping[str, int]]) -> list[int]:
    """How deep to dig each seam, so as to dig the fewest blocks in all.

    Args:
        seams: Each one's blocks, from the end at which it is begun.
        needs: For each tier, how much of some materials must have been dug by the time that it has dug all it can.

    Raises:
        NoRoom: If there is no way, or so many best ways that one might be hit upon, or if it would do to meet
            the needs one at a time, each as cheaply as can be.
    """
    yields = [
        ([_yield_by_depth(seam, tier, material) for seam in seams], n)
        for tier, wanted in enumerate(needs)
        for material, n in wanted.items()
    ]
    if any(sum(int(one[-1]) for one in each) < n for each, n in yields):
        raise NoRoom
    meets = [reduce(np.add.outer, each) >= n for each, n in yields]
    serves = reduce(np.logical_and, meets)
    digs = reduce(np.add.outer, [np.arange(len(seam) + 1, dtype=np.int8) for seam in seams])
    best = np.argwhere(serves & (digs == digs[serves].min()))
    if len(best) > _MOST_BEST_WAYS or best[0].sum() in (_one_at_a_time(order, digs) for order in (meets, meets[::-1])):
        raise NoRoom
    return best[0].tolist()

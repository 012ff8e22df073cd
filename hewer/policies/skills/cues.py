"""What a policy is told besides the frame: a skill, its target, and numbers from the HUD.

Trained policies depend on the order of these tuples, so new entries go at the end.
"""

import math
from bisect import bisect
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from hewer.core import blocks, items
from hewer.core.geometry import Vec
from hewer.core.percept import Percept
from hewer.core.rules import ANIMALS, ENTITY, HOSTILES, ITEM

SKILLS = ("travel", "collect", "place", "reach", "attack")
BLOCKS_OF = {
    "log": ("log",),
    "dirt": ("dirt", "grass_block"),
    "sand": ("sand",),
    "cobblestone": ("stone", "cobblestone"),
    "coal": ("coal_ore",),
    "iron_ore": ("iron_ore",),
    "gold_ore": ("gold_ore",),
    "diamond": ("diamond_ore",),
    "crafting_table": ("crafting_table",),
    "furnace": ("furnace",),
}
"""The items that can be collected, and the blocks that give them."""
MOBS_OF = {"monster": HOSTILES, "animal": ANIMALS, **{mob: (mob,) for mob in (*HOSTILES, *ANIMALS)}}
"""The targets that can be attacked, and the mobs that count as each."""
TARGETS = ("none", *BLOCKS_OF, *MOBS_OF)
_PHASE_ENDS = tuple(accumulate((25, 25, 30, 45, 40, 30, 20, 80, 80, 120, 120)))
PHASES = len(_PHASE_ENDS)
FEATURES = 20 + PHASES


def _ids_of(target: str) -> np.ndarray:
    ids = blocks.any_of(*BLOCKS_OF.get(target, ()))
    ids[[blocks.FIRST_ENTITY + ENTITY[mob] for mob in MOBS_OF.get(target, ())]] = True
    return ids


IDS_OF = {target: _ids_of(target) for target in TARGETS}
"""For each target, a table over the values of the `ids` image."""


class Cue(NamedTuple):
    """What a policy is to do on one tick."""

    skill: str
    """One of `SKILLS`."""
    target: str
    """One of `TARGETS`."""
    goal: Vec
    """Where to go, or which way to search."""
    stalled: int
    """Ticks for which nothing has been gained."""

    @property
    def phase(self) -> int:
        """`stalled` on a coarse dial that goes round. What to do about it is for the policy to know."""
        return bisect(_PHASE_ENDS, self.stalled % _PHASE_ENDS[-1])


def ahead_and_right(now: Percept, dx: float, dz: float) -> tuple[float, float]:
    """A flat vector of the world, as the player faces."""
    sine = math.sin(math.radians(now.yaw))
    cosine = math.cos(math.radians(now.yaw))
    return dz * cosine - dx * sine, -dx * cosine - dz * sine


def off_centre(now: Percept) -> tuple[float, float]:
    """From where the player would come to rest, to the middle of its cell."""
    return ahead_and_right(now, 0.5 - now.x % 1 - now.moved[0], 0.5 - now.z % 1 - now.moved[2])


def holds_block(now: Percept) -> bool:
    """Whether the held item is a full cube that can be placed."""
    return bool(blocks.CUBE[items.PLACES[ITEM[now.held]]])


def features(now: Percept, cue: Cue) -> np.ndarray:
    """The numbers that a policy is given beside the frame, each scaled to about 1. They come from the HUD alone."""
    ahead, right = ahead_and_right(now, cue.goal[0] - now.x, cue.goal[2] - now.z)
    turn = math.atan2(right, ahead)
    speed_ahead, speed_right = ahead_and_right(now, now.moved[0], now.moved[2])
    centre_ahead, centre_right = off_centre(now)
    row = np.zeros(FEATURES, np.float32)
    row[:20] = (
        # The camera's pitch, and which side it is of a walker's and of a digger's.
        now.pitch / 45,
        math.tanh((now.pitch - 15) / 6),
        math.tanh((now.pitch - 80) / 6),
        # The player's motion, and whether it is at a standstill.
        5 * speed_ahead,
        5 * speed_right,
        3 * now.moved[1],
        math.exp(-20 * math.hypot(speed_ahead, speed_right)),
        now.on_ground,
        now.in_water,
        now.charge,
        holds_block(now),
        # The goal's bearing, nearness and height.
        math.sin(turn),
        math.cos(turn),
        math.tanh(6 * turn),
        turn / 2,
        math.exp(-math.hypot(ahead, right) / 5),
        math.tanh((cue.goal[1] - now.y) / 4),
        3 * centre_ahead,
        3 * centre_right,
        now.air < 150,
    )
    row[20 + cue.phase] = 2
    return row

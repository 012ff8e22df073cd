"""Tells the logs of a building from those of trees, in one `visible` frame."""

import math

import numpy as np

from hewer._jit.compiler import Bytes, Floats, entry, kernel
from hewer.core import blocks
from hewer.core.blocks import LEAVES, LOG
from hewer.core.observation import DEPTH_STEPS, FOV
from hewer.policies.skills.frame_grid import PIXELS, RAYS, SIDE

_RANGE = 24
"""Blocks from the player within which buildings are told from trees."""
_JOINERY = blocks.any_of("planks", "fence", "glass", "torch")
_RIGHT, _UP, _AHEAD, _LOGS, _SIGNS = (n * PIXELS for n in range(5))
"""Where each list begins in the scratch array: the pixels' places from the eyes, and two lists of pixels."""


@kernel
def _apart(room: Floats, a: int, b: int) -> float:
    return max(abs(room[_RIGHT + a] - room[_RIGHT + b]), abs(room[_AHEAD + a] - room[_AHEAD + b]))


@kernel
def _tops_a_bare_post(room: Floats, ids: Bytes, n: int, logs: int) -> bool:
    """Whether a log's pixel is the highest of a trunk that has no leaves near it, and is no stump."""
    foot = room[_UP + n]
    for at in range(logs):
        other = int(room[_LOGS + at])
        if _apart(room, n, other) < 1.5:
            if room[_UP + other] > room[_UP + n]:
                return False
            foot = min(foot, room[_UP + other])
    if room[_UP + n] - foot < 1.7:
        return False
    for other in range(PIXELS):  # noqa: SIM110
        if LEAVES[ids[other]] and _apart(room, n, other) < 3.5:
            return False
    return True


@entry
def find_timber(timber: Bytes, ids: Bytes, depths: Bytes, pitch: float, room: Floats) -> None:
    """Mark the logs that stand near planks, glass, a fence, a torch or a bare post. `room` has 5 numbers a pixel."""
    logs = signs = 0
    for n in range(PIXELS):
        timber[n] = 0
        if LOG[ids[n]] and depths[n] < _RANGE * DEPTH_STEPS:
            room[_LOGS + logs] = n
            logs += 1
        elif _JOINERY[ids[n]] and depths[n] < _RANGE * DEPTH_STEPS:
            room[_SIGNS + signs] = n
            signs += 1
    if not logs:
        return
    sine, cosine = math.sin(pitch), math.cos(pitch)
    for n in range(PIXELS):
        depth = depths[n] / DEPTH_STEPS
        room[_RIGHT + n] = RAYS[0, n] * depth
        room[_UP + n] = (RAYS[1, n] * cosine - RAYS[2, n] * sine) * depth
        room[_AHEAD + n] = (RAYS[2, n] * cosine + RAYS[1, n] * sine) * depth
    top_of_frame = math.tan(min(max(math.radians(FOV / 2) - pitch, -1.4), 1.4))
    for at in range(logs):
        n = int(room[_LOGS + at])
        # A trunk that leaves the frame, or passes behind something, may have a crown that is not seen.
        ends = n >= SIDE and np.int64(depths[n - SIDE]) > np.int64(depths[n]) + DEPTH_STEPS
        if ends and room[_UP + n] < room[_AHEAD + n] * top_of_frame - 0.6 and _tops_a_bare_post(room, ids, n, logs):
            room[_SIGNS + signs] = n
            signs += 1
    for at in range(logs if signs else 0):
        n = int(room[_LOGS + at])
        for sign in range(signs):
            if _apart(room, n, int(room[_SIGNS + sign])) < 4.5:
                timber[n] = 1
                break

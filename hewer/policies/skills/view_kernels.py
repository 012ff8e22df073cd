"""The loops over pixels behind `View`. A pixel's number counts along the rows of a `SIDE` by `SIDE` grid."""

import math
from typing import Annotated, Any, TypeAlias

import numpy as np
from numba import types

from hewer._jit.compiler import Bytes, Floats2, Ints, Shorts, entry, kernel
from hewer.core import blocks
from hewer.core.action import LEFT, RIGHT
from hewer.core.observation import DEPTH_STEPS
from hewer.core.rules import EYE

Flags: TypeAlias = Annotated[Any, types.boolean[::1]]

SIDE = 32
"""The frame is sampled on a grid of this many pixels a side."""
ASIDE, UP, AHEAD, FLAT, DISTANCE, MEASURES = range(6)
"""The rows of `places`: how far each pixel's surface is from the eyes, by axis, over the ground, and in all."""
_OFF_CENTRE = 3
"""The row of `rays` that has their degrees from the middle."""
_RANGE = 28
"""Blocks from the player within which buildings are told from trees."""
PLAN = 2 * _RANGE + 1
"""The side of a plan of the ground, which has a number for each row and a bit for each column."""

_SOLID = blocks.SOLID
_LOG = blocks.LOG
_LEAVES = blocks.LEAVES
_UPRIGHT = blocks.any_of("log", "leaves", "cactus")
_HARMFUL = blocks.any_of("lava", "cactus", "fire")
_JOINERY = blocks.any_of("planks", "fence", "glass", "torch")


@entry
def locate(places: Floats2, depths: Bytes, rays: Floats2, pitch: float) -> None:
    sine = math.sin(pitch)
    cosine = math.cos(pitch)
    for n in range(len(depths)):
        places[DISTANCE, n] = depths[n] / DEPTH_STEPS
    for n in range(len(depths)):
        right = rays[ASIDE, n] * places[DISTANCE, n]
        ahead = (rays[AHEAD, n] * cosine + rays[UP, n] * sine) * places[DISTANCE, n]
        places[ASIDE, n] = right
        places[UP, n] = (rays[UP, n] * cosine - rays[AHEAD, n] * sine) * places[DISTANCE, n]
        places[AHEAD, n] = ahead
        places[FLAT, n] = math.sqrt(right * right + ahead * ahead)


@kernel
def _on_plan(places: Floats2, n: int) -> tuple[int, int]:
    """The row and the column of a pixel that is within range."""
    return int(np.rint(places[AHEAD, n])) + _RANGE, int(np.rint(places[ASIDE, n])) + _RANGE


@kernel
def _mark(plan: Ints, places: Floats2, n: int) -> None:
    row, column = _on_plan(places, n)
    plan[row] |= 1 << column


@kernel
def _marked_near(plan: Ints, places: Floats2, n: int, reach: int) -> bool:
    row, column = _on_plan(places, n)
    marks = 0
    for near in range(max(row - reach, 0), min(row + reach + 1, PLAN)):
        marks |= plan[near]
    return (marks << reach >> column) & ((2 << 2 * reach) - 1) != 0


@kernel
def _near_log(ids: Shorts, places: Floats2, n: int) -> bool:
    return _LOG[ids[n]] and places[FLAT, n] < _RANGE


@kernel
def _tops_a_post(ids: Shorts, places: Floats2, n: int, top_of_frame: float) -> bool:
    """Whether a log's pixel is the highest of a trunk that is seen to end there, and is no stump.

    A trunk that leaves the frame, or passes behind something, may have a crown that is not seen.
    """
    top = places[UP, n]
    if places[DISTANCE, n - SIDE] <= places[DISTANCE, n] + 1 or top >= places[AHEAD, n] * top_of_frame - 0.6:
        return False
    row, column = _on_plan(places, n)
    foot = top
    for other in range(len(ids)):
        if _near_log(ids, places, other):
            its_row, its_column = _on_plan(places, other)
            if abs(its_row - row) <= 1 and abs(its_column - column) <= 1:
                if places[UP, other] > top:
                    return False
                foot = min(foot, places[UP, other])
    return top - foot > 1.7


@entry
def find_built(built: Flags, ids: Shorts, places: Floats2, top_of_frame: float, plan: Ints) -> None:
    for row in range(PLAN):
        plan[row] = 0
    for n in range(len(ids)):
        if _LEAVES[ids[n]] and places[FLAT, n] < _RANGE:
            _mark(plan, places, n)
    signs = 0
    for n in range(len(ids)):
        if _near_log(ids, places, n):
            built[n] = _tops_a_post(ids, places, n, top_of_frame) and not _marked_near(plan, places, n, 3)
        else:
            built[n] = _JOINERY[ids[n]] and places[FLAT, n] < _RANGE
        signs += built[n]
    if not signs:
        return
    for row in range(PLAN):
        plan[row] = 0
    for n in range(len(ids)):
        if built[n]:
            _mark(plan, places, n)
    for n in range(len(ids)):
        if _near_log(ids, places, n):
            built[n] = _marked_near(plan, places, n, 4)


@entry
def mean_right(pixels: Flags, places: Floats2, before: float) -> float:
    """Of those of some pixels that are in the way and less than `before` ahead. It is NaN if none are."""
    total = 0.0
    count = 0
    for n in range(len(pixels)):
        if pixels[n] and places[AHEAD, n] < before and abs(places[ASIDE, n]) < 4.5:
            total += places[ASIDE, n]
            count += 1
    return total / count if count else math.nan


@kernel
def _share_inside(wanted: Flags, n: int) -> float:
    """Of the nine pixels about one, those that are wanted or are outside the frame."""
    count = 0
    for y in range(n // SIDE - 1, n // SIDE + 2):
        for x in range(n % SIDE - 1, n % SIDE + 2):
            count += not (0 <= y < SIDE and 0 <= x < SIDE) or wanted[y * SIDE + x]
    return count / 9


@entry
def best_pixel(wanted: Flags, places: Floats2, rays: Floats2, farthest: float) -> int:
    """The wanted pixel within reach that costs least to go for, or -1."""
    best = -1
    least = math.inf
    for n in range(len(wanted)):
        if not wanted[n]:
            continue
        flat = places[FLAT, n]
        highest = 4.3 if flat < 1.6 else 1.0 + 0.3 * flat
        cost = places[DISTANCE, n] * (1 + rays[_OFF_CENTRE, n] / 70)
        if cost < least and -2.7 - 0.4 * flat < places[UP, n] < highest and places[DISTANCE, n] < farthest:
            cost += 1.5 * (1 - _share_inside(wanted, n))
            if cost < least:
                best = n
                least = cost
    return best


@entry
def sidestep(ids: Shorts, places: Floats2) -> int:
    blocked = False
    left = 0.0
    right = 0.0
    for x in range(SIDE):
        crowding = 0.0
        for n in range(x, len(ids), SIDE):
            if _HARMFUL[ids[n]] or (abs(places[UP, n]) < 0.35 and _SOLID[ids[n]]):
                near = 2.6 if _UPRIGHT[ids[n]] or _HARMFUL[ids[n]] else 1.15
                blocked = blocked or (places[FLAT, n] < near and abs(places[ASIDE, n]) < 0.42)
                crowding = max(crowding, 3.5 - places[FLAT, n])
        if x < SIDE // 2:
            left += crowding
        else:
            right += crowding
    if not blocked:
        return 0
    return LEFT if right > left + 1 else RIGHT


@entry
def step_ahead(ids: Shorts, places: Floats2) -> bool:
    for n in range(len(ids)):
        close = places[FLAT, n] < 1.7 and abs(places[ASIDE, n]) < 0.3
        if close and 0.45 - EYE < places[UP, n] < -0.5 and _SOLID[ids[n]]:
            return True
    return False

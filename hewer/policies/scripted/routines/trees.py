"""Telling a natural tree from a building, and cutting it down."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from hewer.core.blocks import LEAVES, LOG, SOIL, SOLID, UNKNOWN
from hewer.core.geometry import Cell
from hewer.policies.scripted import hands
from hewer.policies.scripted.body import Body, Routine, Stuck
from hewer.policies.scripted.navigation import astar
from hewer.policies.scripted.navigation.travel import Destination, at_cell, travel
from hewer.policies.scripted.navigation.voxel_map import VoxelMap
from hewer.policies.scripted.routines.drops import DropTracker

_TALLEST = 12
_OVERHEAD = 6
"""The highest log that can be reached from directly under it, counted from the feet."""


def trunk_of(voxel_map: VoxelMap, log: Cell) -> list[Cell]:
    """The logs in an unbroken column with one, lowest first."""
    x, low, z = log
    high = low
    while LOG[voxel_map.at(x, low - 1, z)]:
        low -= 1
    while LOG[voxel_map.at(x, high + 1, z)]:
        high += 1
    return [(x, y, z) for y in range(low, high + 1)]


def root_of(voxel_map: VoxelMap, trunk: list[Cell]) -> Cell:
    """The cell at the foot of a trunk, which for a half-cut one is air."""
    x, y, z = trunk[0]
    while y > trunk[0][1] - _TALLEST and not SOLID[voxel_map.at(x, y - 1, z)] and voxel_map.at(x, y - 1, z) != UNKNOWN:
        y -= 1
    return x, y, z


def is_natural(body: Body, trunk: list[Cell]) -> bool | None:
    """A tree is one column of logs, over soil and under leaves, with nothing built near. None: look closer."""
    voxel_map = body.map
    x, y, z = root = root_of(voxel_map, trunk)
    if root in body.trees:
        return True
    ground = voxel_map.at(x, y - 1, z)
    height = trunk[-1][1] - y + 1
    if (
        trunk[0] in voxel_map.own_blocks
        or not (SOIL[ground] or ground == UNKNOWN)
        or voxel_map.near_building(root, 1, height + 1)
    ):
        return False
    around = voxel_map.box((x - 2, y, z - 2), 5, height + 2)
    if LOG[around[:2, 1:4, 1:4]].sum() > LOG[around[:2, 2, 2]].sum():
        return False
    crown = around[max(height - 3, 1) :]
    if LEAVES[crown].sum() >= 5 and LEAVES[crown[:, 1:4, 1:4]].any():
        return True
    return None if (crown == UNKNOWN).sum() > 8 else False


def find_trees(body: Body, wanted: np.ndarray, radius: int = 20) -> list[Cell]:
    """The lowest logs of the nearest trunks that may be trees. Logs that are not are banned as they are met."""
    voxel_map = body.map
    done = set()
    trees: list[Cell] = []
    for log in voxel_map.nearest(wanted, body.cell, radius):
        if log[::2] in done or len(trees) == 4:
            continue
        done.add(log[::2])
        trunk = trunk_of(voxel_map, log)
        too_high = trunk[0][1] - root_of(voxel_map, trunk)[1] > _OVERHEAD
        if too_high or voxel_map.is_protected(at_cell(log)) or is_natural(body, trunk) is False:
            for cell in trunk:
                voxel_map.ban(cell)
        else:
            trees.append(trunk[0])
    return trees


def _look_over(body: Body, log: Cell) -> Routine[None]:
    """Under `visible`, run the eyes from the foot of a trunk to its crown."""
    body.state = "inspecting a tree"
    x, y, z = log
    if body.now.masked and root_of(body.map, trunk_of(body.map, log)) not in body.trees:
        yield from body.inspect((x, y - 1, z))
        for height in (1.5, 6):
            yield from hands.point_at(body, (x + 0.5, y + height, z + 0.5), lambda _: False)


def fell(body: Body, trees: list[Cell], drops: DropTracker, enough: Callable[[], bool]) -> Routine[None]:
    """Go to whichever tree is easiest to reach, and cut as much of it as can be reached."""
    voxel_map = body.map
    try:
        yield from travel(body, Destination(astar.BESIDE, [at_cell(log) for log in trees], 4, patience=300))
        log = min(trees, key=lambda log: abs(log[0] - body.cell[0]) + abs(log[2] - body.cell[2]))
        yield from _look_over(body, log)
    except Stuck:
        log = trees[0]
    else:
        trunk = trunk_of(voxel_map, log)
        if LOG[voxel_map.at(*log)] and is_natural(body, trunk):
            body.trees.add(root_of(voxel_map, trunk))
            with suppress(Stuck):
                yield from _cut(body, trunk[0], drops, enough)
                return
    for cell in trunk_of(voxel_map, log):
        voxel_map.ban(cell)


def _cut(body: Body, log: Cell, drops: DropTracker, enough: Callable[[], bool]) -> Routine[None]:
    voxel_map = body.map
    x, y, z = log
    root = root_of(voxel_map, [log])
    while not enough() and (yield from body.inspect((x, y, z))) and LOG[voxel_map.at(x, y, z)]:
        if y >= root[1] + 2 and body.cell != root:
            # From under the trunk the leaves are out of the way, and the drops fall into the hands.
            with suppress(Stuck):
                yield from travel(body, Destination(astar.NEAR, [at_cell(root)], 0.1, patience=60))
                yield from body.stand_at(x + 0.5, z + 0.5)
        body.state = "chopping"
        yield from hands.dig(body, (x, y, z))
        drops.note()
        y += 1

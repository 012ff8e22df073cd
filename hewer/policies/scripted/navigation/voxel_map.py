"""The map as Python sees it: what the controller knows of the world, and what it may do to it."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np

from hewer.core import blocks, blueprints, items
from hewer.core.blocks import BASE, LAVA, LEAVES, SIDES, UNKNOWN
from hewer.core.geometry import Cell, Vec
from hewer.core.mission import Mission
from hewer.core.percept import Percept, flat_distance
from hewer.core.rules import ITEM, ITEMS
from hewer.core.sources import NATURAL
from hewer.policies.scripted.navigation import aim, move_costs, voxel_store
from hewer.policies.scripted.navigation.limits import NO_BLOCK, Limits

BUILT = blocks.table(lambda *_: True, np.bool_) & ~blocks.any_of(
    *NATURAL,
    "obsidian",
    "air",
    "water",
    "lava",
    "bedrock",
    "log",
    "leaves",
    "sapling",
    "podzol",
    "coarse_dirt",
    "snow_block",
)
"""Blocks that only a player puts in the world."""
_MARGIN = 1.5
_MARKS_REPEAT = 64
_THROUGH_A_WALL = 6
"""A way through its own building counts as a step that has failed this often: dearer than any way round."""


class VoxelMap:
    """The blocks that have been seen, with marks on the cells that have given trouble."""

    def __init__(self) -> None:
        self.maps = np.zeros(1, voxel_store.MAP)
        self.rules = np.zeros(1, move_costs.RULES)
        self.policy = self.rules[0]
        self._banned = self.maps["banned"][0]
        self._avoided = self.maps["avoided"][0]
        self._found = np.zeros((64, 4), np.int64)
        self.own_blocks: set[Cell] = set()
        """Cells where this player has placed a block."""
        self.buildings: dict[Cell, str] = {}
        """The blueprints that this player has built, by their middles. Paths leave them by the door."""
        self.begin_option(Limits(), careful=False)

    def begin_option(self, limits: Limits, careful: bool) -> None:
        """Forget what the last option allowed."""
        self.wading = False
        """Clay lies under water, so while it is wanted it may be dug there."""
        self.limits = limits
        self.careful = careful
        """Whether the planner has named the place, so that a way which changes nothing comes before a quick one."""
        self.named: set[Cell] = set()
        """Cells that the planner has said to dig, whoever filled them."""
        self.sought = NO_BLOCK
        """States that the option is after. They are dug for their own sake even if they are spared on the way."""
        self.lookalikes = NO_BLOCK
        """States that are dug on the way only if there is no way round."""

    @contextmanager
    def limited_to(self, limits: Limits) -> Iterator[None]:
        """Travel and dig within other limits for a while."""
        before = self.limits
        self.limits = limits
        try:
            yield
        finally:
            self.limits = before

    def reset(self, mission: Mission) -> None:
        """Forget the last episode."""
        self.maps["owners"] = voxel_store.NOBODY
        self.home = mission.home
        self.protected = mission.protect_radius + _MARGIN if mission.protect_radius else 0.0
        self.policy["home"] = (self.home[0], self.home[2])
        self.policy["protected"] = self.protected
        self.own_blocks.clear()
        self.buildings.clear()
        self.clear_marks(mission.home)

    def observe(self, now: Percept) -> None:
        """Remember the blocks that an observation shows."""
        voxel_store.remember(self.maps, now.obs["blocks"].astype(np.uint8), *now.cell, now.masked)
        # Marks repeat every 64 blocks, so they must not be carried far.
        if abs(now.x - self._marked_near[0]) > 40 or abs(now.z - self._marked_near[2]) > 40:
            self.clear_marks(now.pos)

    def at(self, x: int, y: int, z: int) -> int:
        """The block state last seen in a cell, or UNKNOWN."""
        return voxel_store.state_at(self.maps, x, y, z)

    def box(self, corner: Cell, side: int, layers: int) -> np.ndarray:
        """States indexed [y, z, x] from a corner."""
        out = np.empty(layers * side * side, np.uint8)
        voxel_store.copy_box(self.maps, *corner, side, out)
        return out.reshape(layers, side, side)

    def nearest(self, wanted: np.ndarray, to: Cell, radius: int = 20, climb: int = 10) -> list[Cell]:
        """Up to 64 cells that hold a wanted state and are not banned, nearest first.

        Args:
            wanted: A table of states, as `blocks.any_of` gives.
            to: The cell to search around.
            radius: How far to search to each side.
            climb: How far to search up and down.
        """
        count = voxel_store.nearest(self.maps, wanted, *to, radius, climb, self._found)
        return [(x, y, z) for x, y, z, _ in self._found[:count].tolist()]

    def aim(self, eye: Vec, cell: Cell, face: int = -1, attempt: int = 0) -> tuple[int, Vec, Cell]:
        """How to aim at a cell from an eye.

        Returns:
            The number of blocks in the way (or OUT_OF_REACH), the point to aim at, and the first such block.
        """
        return aim.best_aim(self.maps, eye, cell, face, attempt)

    def footing(self, cell: Cell) -> int:
        """Whether a step into a cell is safe: 0 if not, 1 if it is, and 2 if it takes a jump."""
        return move_costs.footing(self.maps, *cell)

    def ban(self, cell: Cell) -> None:
        """Neither dig this cell nor look for it again, for now."""
        self._banned[_mark(cell)] = True

    def unban(self, cell: Cell) -> None:
        """Lift a cell's ban."""
        self._banned[_mark(cell)] = False

    def avoid(self, cell: Cell) -> None:
        """Make paths through a cell cost more."""
        self._avoided[_mark(cell)] = min(self._avoided[_mark(cell)] + 1, 20)

    def clear_marks(self, near: Vec) -> None:
        """Lift all bans and extra costs, but for those on the walls of its own buildings near a point."""
        self._banned[:] = False
        self._avoided[:] = 0
        self._marked_near = near
        for middle, blueprint in self.buildings.items():
            if math.dist(middle, near) < _MARKS_REPEAT:
                for cell, part in blueprints.site(blueprint, middle).items():
                    if part == "wall" or cell[1] != middle[1]:
                        self._avoided[_mark(cell)] = _THROUGH_A_WALL

    def is_protected(self, point: Vec | Cell, margin: float = 0.0) -> bool:
        """Whether a point is within the protected radius of home, widened by a margin."""
        return self.protected > 0 and flat_distance(point, self.home) < self.protected + margin

    def near_building(self, cell: Cell, below: int = 2, above: int = 2) -> bool:
        """Whether someone else's handiwork stands within two blocks to the side."""
        x, y, z = corner = (cell[0] - 2, cell[1] - below, cell[2] - 2)
        built = np.argwhere(BUILT[self.box(corner, 5, below + above + 1)]).tolist()
        return any((x + i, y + j, z + k) not in self.own_blocks for j, k, i in built)

    def forbids(self, cell: Cell) -> str | None:
        """Why a cell may not be dug, if it may not."""
        state = self.at(*cell)
        wading = self.wading and state == blocks.BLOCK["clay"]
        if self._banned[_mark(cell)]:
            return "an earlier try failed"
        if self.is_protected(cell, 1) if wading else self.is_protected((cell[0] + 0.5, 0, cell[2] + 0.5)):
            return "the ground near home is protected"
        if cell in self.named:
            x, y, z = cell
            around = [(x, y + 1, z), *((x + dx, y, z + dz) for dx, dz in SIDES)]
            return "it holds back lava" if any(BASE[self.at(*other)] == LAVA for other in around) else None
        if self.limits.spared[state] and not self.sought[state]:
            return "it is to be spared"
        if wading:
            return None
        if not move_costs.safe_to_open(self.maps, self.rules, *cell):
            return "it holds back water or lava"
        if cell in self.own_blocks or state == UNKNOWN:
            return None
        if state == blocks.BLOCK["bedrock"]:
            return "nothing breaks it"
        if BUILT[state]:
            return "someone else put it there"
        if LEAVES[state] and self.near_building(cell):
            return "it may be part of someone else's building"
        return None

    def may_dig(self, cell: Cell) -> bool:
        """Whether nothing forbids digging a cell."""
        return self.forbids(cell) is None

    def price(self, inventory: Mapping[str, int], spare_blocks: int, limits: Limits) -> None:
        """Set what digging and building cost with the things now held, of which some blocks may be built with."""
        rates = items.DIG_RATE[[ITEM[item] for item in (*inventory, "air")]].max(axis=0)
        self.policy["dig_ticks"] = np.where(limits.spared, move_costs.NEVER, np.ceil(1 / np.maximum(rates, 1e-6)))
        self.policy["blocks"] = spare_blocks if limits.builds else 0
        self.policy["over_lava"] = self.careful


def _mark(cell: Cell) -> int:
    return voxel_store.mark.py_func(*cell)  # type: ignore[attr-defined]


def best_tool(now: Percept, state: int) -> str | None:
    """The tool to dig a block with, sparing those that are dear; None if a bare hand does as well."""

    def worth(item: int) -> float:
        dear = items.TIER[item] >= 2 or ITEMS[item] == "shears"
        return items.DIG_RATE[item, state] * (0.45 if dear else 1) * (10 if items.HARVESTS[item, state] else 1)

    web = state == blocks.BLOCK["cobweb"]
    tools = [ITEM[item] for item in now.inventory if items.TOOL[ITEM[item]] and (web or not item.endswith("sword"))]
    best = max([ITEM["air"], *tools], key=worth)
    return ITEMS[best] if best else None

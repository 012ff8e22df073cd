"""Generated yards for drills: level ground, with things laid out on it that are easy to take for each other."""

import math
import random
from typing import Any

from hewer.core import blocks
from hewer.core.geometry import Cell
from hewer.core.rules import WOODS
from hewer.envs.suite.arena import LEVEL, Arena, NoRoom, above
from hewer.envs.suite.draw import Draw

CUBES = tuple(
    name
    for name, state in blocks.BLOCK.items()
    if blocks.CUBE[state] and not blocks.FALLS[state] and not blocks.LEAVES[state] and name not in ("bedrock", "ice")
)
_GROUNDS = (*["grass_block"] * 5, "bedrock", "stone", "sand", "dirt", "snow_block", "oak_planks", "cobblestone")
_SMALL = ("grass", "grass", "fern", "poppy", "dandelion", "torch", "oak_sapling", "brown_mushroom", "red_mushroom")
_ODD = ("chest", "crafting_table", "furnace", "oak_slab", "cobblestone_slab", "oak_fence", "oak_fence_gate", "gravel")
CROPS = {"wheat": "wheat_seeds", "carrots": "carrot", "potatoes": "potato"}


class Yard(Arena):
    """An arena with some clutter. Its methods raise `NoRoom` when it is full."""

    def __init__(
        self, rng: random.Random, radius: int | None = None, clutter: int | None = None, ground: str | None = None
    ) -> None:
        ground = ground or rng.choice(_GROUNDS)
        soil = "bedrock" if ground == "bedrock" else rng.choice(("dirt", "dirt", "stone"))
        draw = Draw("yard", rng.randrange(2**31, 2**32))
        super().__init__(draw, radius or rng.randint(8, 14), ground, soil, wall=rng.choice((3, 3, 6, 8)))
        self.rng = rng
        self.ground = ground
        for _ in range(rng.randint(0, 9) if clutter is None else clutter):
            rng.choice((self.post, self.post, self.tree_somewhere, self.wall, self.oddment, self.oddment))()

    def spot(self, near: float = 2, far: float = math.inf, clear: int = 1) -> Cell:
        """As `free_cell`, by a few quick tries."""
        span = range(-clear, clear + 1)
        for _ in range(60):
            x, z = (self.rng.randint(clear - self.radius, self.radius - clear) for _ in range(2))
            if near <= math.hypot(x, z) <= far and not any((x + i, z + k) in self.taken for i in span for k in span):
                self.taken.add((x, z))
                return x, LEVEL, z
        raise NoRoom

    def post(self, cap: str | None = None, tallest: int = 4, material: str | None = None) -> Cell:
        """Returns its top block."""
        foot = self.spot()
        top = above(foot, self.rng.choice((0, 0, 1, 1, *range(tallest))))
        self.fill(foot, top, material or self.rng.choice(CUBES))
        return self.put(top, cap or self.rng.choice(CUBES))

    def tree_somewhere(self) -> Cell:
        return self.tree(self.spot(3), self.rng.choice(WOODS), self.rng.randint(4, 5))

    def wall(self, block: str | None = None) -> list[Cell]:
        """Returns its cells."""
        x, y, z = self.spot(3, clear=2)
        dx, dz = self.rng.choice(((1, 0), (0, 1)))
        block = block or self.rng.choice((*CUBES, *["oak_fence"] * 12))
        levels = range(1 if block == "oak_fence" else self.rng.randint(1, 3))
        cells = [(x + n * dx, y + up, z + n * dz) for n in range(-1, self.rng.randint(1, 3)) for up in levels]
        self.fill(cells[0], cells[-1], block)
        return cells

    def oddment(self) -> Cell:
        small = self.ground in ("grass_block", "dirt") and self.rng.random() < 0.5
        return self.put(self.spot(), self.rng.choice(_SMALL if small else (*_ODD, "torch", "cobweb", "white_bed")[:9]))

    def shed(self, half: int, door: str) -> tuple[Cell, Cell]:
        """A roofed room. Returns its middle and its doorway, which faces anywhere."""
        x, y, z = self.spot(half + 2, clear=half + 1)
        self.fill(
            (x - half, y, z - half),
            (x + half, y + 3, z + half),
            self.rng.choice(("bedrock", "stone_bricks", *CUBES[:12])),
        )
        self.fill((x - half + 1, y, z - half + 1), (x + half - 1, y + 2, z + half - 1), "air")
        dx, dz = self.rng.choice((*blocks.SIDES, *[(-(x > 0) or 1, 0) if abs(x) > abs(z) else (0, -(z > 0) or 1)] * 6))
        doorway = (x + half * dx, y, z + half * dz)
        self.fill(doorway, above(doorway), door)
        if self.rng.random() < 0.5:
            self.put((x - half + 1, y, z - half + 1), "torch")
        return (x, y, z), doorway

    def field(self) -> dict[Cell, str]:
        """Crops at all ages, and bare farmland, which is given as `air`."""
        x, y, z = self.spot(3, clear=3)
        self.fill((x - 2, y - 1, z - 2), (x + 1, y - 1, z + 2), "farmland")
        self.put((x + 2, y - 1, z), "water")
        plants = {(x + i, y, z + k): self.rng.choice((*CROPS, "air")) for i in range(-2, 2) for k in range(-2, 3)}
        for cell, crop in plants.items():
            if crop != "air":
                self.put(
                    cell,
                    self.rng.choice((f"ripe_{crop}", f"ripe_{crop}", crop, f"{crop}_age_{self.rng.randint(1, 6)}")),
                )
        return plants

    def barrier(self, kind: str) -> tuple[list[Cell], Cell]:
        """A trench, stream, bank or cliff right across. Returns the cells of a way over it, and a place beyond."""
        rng = self.rng
        dx, dz = rng.choice(blocks.SIDES)

        def cell(ahead: int, aside: int, up: int) -> Cell:
            return dx * ahead + dz * aside, LEVEL + up, dz * ahead + dx * aside

        near = rng.randint(2, 4)
        far = near + rng.randint(0, 3)
        rise = rng.randint(2, 4) if kind == "cliff" else 0
        edge = self.radius
        if kind == "cliff":
            self.fill(cell(near, -edge, 0), cell(edge, edge, rise - 1), rng.choice(("bedrock", "stone", "dirt")))
        elif kind in ("bank", "wall"):
            self.fill(cell(near, -edge, 0), cell(near, edge, 4), rng.choice(("dirt", "oak_leaves", "stone")))
            if kind == "wall":
                self.fill(cell(near, -edge, 0), cell(near, edge, 4), "bedrock")
                gap = cell(near, rng.randint(-3, 3), 0)
                self.fill(gap, above(gap), rng.choice(("oak_door", "oak_door", "air")))
        else:
            self.fill(cell(near, -edge, -3), cell(far, edge, -1), "air")
            if kind != "trench":
                self.fill(cell(near, -edge, -3), cell(far, edge, rng.choice((-2, -2, -1))), kind)
        aside = rng.randint(-4, 4)
        beyond = cell(rng.randint(far + 2, edge - 1), rng.randint(-6, 6), rise)
        return [cell(ahead, aside, -1) for ahead in range(near, far + 1)], beyond

    def options(self, inventory: dict[str, int], time: int) -> dict[str, Any]:
        """The options of `reset`."""
        return self.start(inventory, time=time, pitch=self.rng.choice((0, 0, 20, 50)))

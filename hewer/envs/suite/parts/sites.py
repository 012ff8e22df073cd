"""Places that want something built: a river to cross, a yard with broken fences, and a ruined house."""

from collections import deque
from collections.abc import Collection
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np

from hewer.core.blocks import SIDES
from hewer.core.geometry import Cell
from hewer.envs.suite.arena import LEVEL, Arena, NoRoom, above
from hewer.envs.suite.draw import Draw
from hewer.envs.suite.parts.deduction import as_bits

Column = tuple[int, int]
_TORCH_LIGHT = 14
_TORCHES = 3


class Site(Arena):
    """An arena that is laid out facing east, and turned at random about home."""

    def __init__(self, draw: Draw, radius: int, **more: Any) -> None:
        super().__init__(draw, radius, **more)
        self._quarters = draw.randrange(4)

    def cell(self, x: int, z: int, up: int = 0) -> Cell:
        """The cell of the world that a column of the layout has, some blocks above the ground."""
        for _ in range(self._quarters):
            x, z = -z, x
        return x, LEVEL + up, z


class River(NamedTuple):
    """A river from wall to wall.

    Attributes:
        crossing: The cells of a shortest bridge, from the near bank.
        far_bank: A marked cell beyond the river, which tells nothing of where the crossing is.
    """

    crossing: list[Cell]
    far_bank: Cell


def river(site: Site, fluid: str, near: int, width: int) -> River:
    """Cut a river that is `width` across in one stretch, and wider everywhere else."""
    draw = site.draw
    rows = range(-site.radius, site.radius + 1)
    stretches = [rows[first : first + 3] for first in range(0, len(rows), 3)]
    narrows = draw.choice(stretches[1:-1])
    for stretch in stretches:
        before, beyond = (0, 0) if stretch == narrows else draw.choice(((1, 0), (0, 1), (1, 1), (0, 2)))
        site.fill(
            site.cell(near - before, stretch[0], -2), site.cell(near + width - 1 + beyond, stretch[-1], -1), fluid
        )
    far_bank = site.cell(near + width + 2, draw.choice(rows[1:-1]))
    site.put(above(far_bank, -1), "gold_block")
    return River([site.cell(near + n, narrows[1], -1) for n in range(width)], far_bank)


class Yard(NamedTuple):
    """Nine fenced paddocks in a square, with gaps in their fences.

    Attributes:
        stall: The middle of the one paddock that is whole. Its gate is shut.
        gate: That gate.
        porch: The middle of the paddock that the gate leads to.
        hay: A bale in the middle of another.
        repairs: The fewest cells to fence so that the stall and the hay are joined, and shut off from the outside.
            They are listed under the middle of the paddock, inside the pen, that they border.
    """

    stall: Cell
    gate: Cell
    porch: Cell
    hay: Cell
    repairs: dict[Cell, list[Cell]]


_PADDOCKS = list(product(range(3), range(3)))
_PITCH = 4
YARD_SIDE = 3 * _PITCH + 1
Gaps = dict[tuple[Column, Column], list[Column]]
"""The open columns in the fence between two paddocks, listed both ways round. The outside is a ring of paddocks."""


def _beside(column: Column) -> list[Column]:
    return [(column[0] + dx, column[1] + dz) for dx, dz in SIDES]


def _joined(start: Column, pen: Collection[Column], gaps: Gaps) -> list[Column]:
    reached = [start]
    for here in reached:
        reached += [there for there in _beside(here) if there in pen and there not in reached and gaps[here, there]]
    return reached


def _leaks(pen: Collection[Column], gaps: Gaps) -> list[tuple[Column, Column]]:
    """Each open column in a pen's border, after the paddock that it borders."""
    return [(here, gap) for here in pen for there in _beside(here) if there not in pen for gap in gaps[here, there]]


def _cheapest_pen(porch: Column, hay: Column, others: list[Column], gaps: Gaps) -> list[Column]:
    pens = ([porch, hay, *more] for n in range(len(others) + 1) for more in combinations(others, n))
    whole = [pen for pen in pens if len(_joined(porch, pen, gaps)) == len(pen)]
    if not whole:
        raise NoRoom
    return min(whole, key=lambda pen: len(_leaks(pen, gaps)))


def yard(site: Site, west: int, north: int, fence: str) -> Yard:
    """Lay out a yard in which neither the smallest pen nor the outer fence is the cheapest to close."""
    draw = site.draw

    def centre(paddock: Column) -> Column:
        return west + _PITCH * paddock[0] + 2, north + _PITCH * paddock[1] + 2

    def between(here: Column, there: Column) -> list[Column]:
        x, z = centre(here)
        dx, dz = there[0] - here[0], there[1] - here[1]
        return [(x + 2 * dx + n * dz, z + 2 * dz + n * dx) for n in (-1, 0, 1)]

    stall = draw.choice(_PADDOCKS)
    porch = draw.choice([paddock for paddock in _beside(stall) if paddock in _PADDOCKS])
    hay, *others = draw.shuffled([paddock for paddock in _PADDOCKS if paddock not in (stall, porch)])
    gaps: Gaps = {}
    for here, there in [(paddock, other) for paddock in _PADDOCKS for other in _beside(paddock)]:
        if (here, there) not in gaps:
            width = (
                0 if stall in (here, there) else draw.choice((0, 1, 1, 2, 3) if there in _PADDOCKS else (0, 0, 1, 2))
            )
            first = draw.randint(0, 3 - width)
            gaps[here, there] = gaps[there, here] = between(here, there)[first : first + width]
    pen = _cheapest_pen(porch, hay, others, gaps)
    leaks = _leaks(pen, gaps)
    if not 3 <= len(leaks) <= 6 or len(pen) < 3 or len(_leaks(_PADDOCKS, gaps)) <= len(leaks):
        raise NoRoom

    site.fill(site.cell(west, north), site.cell(west + YARD_SIDE - 1, north + YARD_SIDE - 1), fence)
    for x, z in map(centre, _PADDOCKS):
        site.fill(site.cell(x - 1, z - 1), site.cell(x + 1, z + 1), "air")
    for gap in dict.fromkeys(gap for columns in gaps.values() for gap in columns):
        site.put(site.cell(*gap), "air")
    repairs: dict[Cell, list[Cell]] = {}
    for paddock, gap in leaks:
        repairs.setdefault(site.cell(*centre(paddock)), []).append(site.cell(*gap))
    gate = site.put(site.cell(*between(stall, porch)[1]), "closed_oak_fence_gate")
    bale = site.put(above(site.cell(*centre(hay)), -1), "hay_block")
    return Yard(site.cell(*centre(stall)), gate, site.cell(*centre(porch)), above(bale), repairs)


class Ruin(NamedTuple):
    """A house of nine rooms, with holes in its walls and roof, and a doorway that has no door.

    Attributes:
        low: One corner of the space inside, on the floor.
        high: The opposite corner, under the roof.
        room: How many cells of that space are open.
        holes: The cells that its shell lacks, other than the doorway.
        doorway: The doorway's lower cell.
        hall: The cell just inside it.
        facing_door: The next cell in, from which a door is hung squarely.
        torches: The cells from which torches light the floor best.
        light: The least light that the floor then has.
    """

    low: Cell
    high: Cell
    room: int
    holes: list[Cell]
    doorway: Cell
    hall: Cell
    facing_door: Cell
    torches: list[Cell]
    light: int


def _steps_from(start: Column, floor: list[Column]) -> list[int]:
    steps = dict.fromkeys(floor, -1) | {start: 0}
    frontier = deque([start])
    while frontier:
        here = frontier.popleft()
        for there in _beside(here):
            if steps.get(there) == -1:
                steps[there] = steps[here] + 1
                frontier.append(there)
    return list(steps.values())


def _cover(beams: list[int], dark: int, torches: int) -> list[int] | None:
    """Which beams, each a set of floor cells as bits, light all the dark ones. One of them must light the first."""
    if not dark or not torches:
        return None if dark else []
    for n, beam in enumerate(beams):
        if beam & dark & -dark and (rest := _cover(beams, dark & ~beam, torches - 1)) is not None:
            return [n, *rest]
    return None


def _best_torches(floor: list[Column]) -> tuple[list[Column], int]:
    """Where the torches leave the darkest cell brightest, and its light, which falls by one with each step."""
    steps = np.array([_steps_from(column, floor) for column in floor])
    for reach in range(_TORCH_LIGHT):
        if chosen := _cover([as_bits(row <= reach) for row in steps], (1 << len(floor)) - 1, _TORCHES):
            return [floor[n] for n in chosen], _TORCH_LIGHT - reach
    raise NoRoom


def _partitions(draw: Draw, xs: range, zs: range) -> list[Column]:
    """Walls that make nine rooms, with a doorway wherever a room would be cut off, and two more."""

    def thirds(span: range) -> list[range]:
        first = draw.randint(2, len(span) - 6)
        second = draw.randint(first + 3, len(span) - 3)
        return [span[:first], span[first + 1 : second], span[second + 1 :]]

    across, down = thirds(xs), thirds(zs)
    walls = [
        (x, z) for x, z in product(xs, zs) if not (any(x in one for one in across) and any(z in one for one in down))
    ]
    doorways = {((i, k), (i + 1, k)): (across[i].stop, draw.choice(down[k])) for i in range(2) for k in range(3)}
    doorways |= {((i, k), (i, k + 1)): (draw.choice(across[i]), down[k].stop) for i in range(3) for k in range(2)}
    wing = {room: {room} for room in product(range(3), repeat=2)}
    loops = 2
    for (one, other), doorway in draw.shuffled(list(doorways.items())):
        if other in wing[one]:
            loops -= 1
            if loops < 0:
                continue
        joined = wing[one] | wing[other]
        wing |= dict.fromkeys(joined, joined)
        walls.remove(doorway)
    return walls


def ruin(site: Site, east: int, north: int, wall: str, holes: int) -> Ruin:
    """Put up a ruined house, whose inside has its north-east corner in a column."""
    draw = site.draw
    xs = range(east - draw.randint(8, 9), east + 1)
    zs = range(north, north + draw.randint(11, 13))
    partitions = _partitions(draw, xs, zs)
    floor = [column for column in product(xs, zs) if column not in partitions]

    site.fill(site.cell(xs[0] - 1, zs[0] - 1), site.cell(east + 1, zs[-1] + 1, 2), wall)
    site.fill(site.cell(xs[0], zs[0]), site.cell(east, zs[-1], 1), "air")
    for column in partitions:
        site.fill(site.cell(*column), site.cell(*column, 1), wall)
    door = draw.choice([z for z in zs[1:-1] if (east, z) in floor and (east - 1, z) in floor])
    site.fill(site.cell(east + 1, door), site.cell(east + 1, door, 1), "air")

    walls = [(x, z) for column in floor for x, z in _beside(column) if x not in xs or z not in zs]
    walls = [(x, z) for x, z in walls if x <= east or abs(z - door) > 1]
    in_roof = draw.randint(1, holes - 2)
    missing = [site.cell(*column, draw.randrange(2)) for column in draw.sample(walls, holes - in_roof)]
    missing += [site.cell(*column, 2) for column in draw.sample(floor, in_roof)]
    for cell in missing:
        site.put(cell, "air")
    torches, light = _best_torches(floor)
    return Ruin(
        low=site.cell(xs[0], zs[0]),
        high=site.cell(east, zs[-1], 1),
        room=2 * len(floor),
        holes=missing,
        doorway=site.cell(east + 1, door),
        hall=site.cell(east, door),
        facing_door=site.cell(east - 1, door),
        torches=[site.cell(*column) for column in torches],
        light=light,
    )

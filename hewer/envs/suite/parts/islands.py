"""Islands in lava, and the search for bridges that the logs on them will pay for."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import NamedTuple

from hewer.core.blocks import SIDES
from hewer.core.geometry import Cell
from hewer.envs.suite.arena import LEVEL, NoRoom
from hewer.envs.suite.draw import Draw

PLANKS_A_LOG = 4
_PITCH = 7
_MOST_NETWORKS = 1000
Slot = tuple[int, int]
"""An island's place on the grid."""
START: Slot = (0, 0)


class Island(NamedTuple):
    """A platform of three by three, with a stack of logs in the middle."""

    middle: Cell
    logs: int


class Network(NamedTuple):
    """Bridges from the start, in an order in which they can be paid for, and the planks that are left."""

    bridges: tuple[tuple[Slot, Slot], ...]
    planks: int

    @property
    def reached(self) -> list[Slot]:
        """The islands, in the order in which they are reached."""
        return [START, *(far for _, far in self.bridges)]


def scatter(draw: Draw) -> dict[Slot, Island]:
    """Up to 25 islands, all within 16 blocks of home. Neighbours are near enough in line for a straight bridge."""
    islands = {START: Island((0, LEVEL, 0), 0)}
    for i, k in product(range(-2, 3), repeat=2):
        if (i, k) != START and draw.random() < 0.9:
            middle = (_PITCH * i + draw.randint(-1, 1), LEVEL, _PITCH * k + draw.randint(-1, 1))
            islands[i, k] = Island(middle, draw.choice((0, 0, 0, 0, 0, 1, 1, 1, 2)))
    return islands


def span(near: Island, far: Island) -> list[Cell]:
    """The cells of the straight bridge between two neighbours, from the near end."""
    (x, y, z), (i, _, k) = near.middle, far.middle
    if abs(i - x) > abs(k - z):
        step = 1 if i > x else -1
        return [(along, y - 1, (z + k) // 2) for along in range(x + 2 * step, i - step, step)]
    step = 1 if k > z else -1
    return [((x + i) // 2, y - 1, along) for along in range(z + 2 * step, k - step, step)]


def networks(islands: Mapping[Slot, Island], planks: int, most_bridges: int) -> Iterator[Network]:
    """The cheapest network for each set of islands that can be reached, those with the fewest bridges first.

    Raises:
        NoRoom: If there are so many that logs cannot be scarce.
    """
    gaps: dict[Slot, list[tuple[Slot, int]]] = {}
    for near in islands:
        beside = [(near[0] + di, near[1] + dk) for di, dk in SIDES]
        gaps[near] = [(far, len(span(islands[near], islands[far]))) for far in beside if far in islands]
    layer = [Network((), planks)]
    found = 0
    for _ in range(most_bridges):
        grown: dict[frozenset[Slot], Network] = {}
        for network in layer:
            reached = network.reached
            for near in reached:
                for far, gap in gaps[near]:
                    if far in reached or gap > network.planks:
                        continue
                    left = network.planks - gap + PLANKS_A_LOG * islands[far].logs
                    key = frozenset([*reached, far])
                    if key not in grown or left > grown[key].planks:
                        grown[key] = Network((*network.bridges, (near, far)), left)
        layer = list(grown.values())
        found += len(layer)
        if found > _MOST_NETWORKS:
            raise NoRoom
        yield from layer

"""A yard at night, and the dens and the perch where its monsters wait."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from hewer.core.geometry import Cell
from hewer.envs.suite.arena import LEVEL, Arena, above

NIGHT = 14_000
"""A time of day after which monsters do not burn for 8,000 ticks."""
_HALF = 4
_HEIGHT = 3
_PERCH = 9


class Den(NamedTuple):
    """A roofed room of bedrock with one door, which monsters can neither see through nor open."""

    middle: Cell
    door: Cell
    monsters: list[int]
    """Their ids."""
    animal: int | None


def build_den(arena: Arena, monsters: Sequence[str], animal: str | None = None, lintel: str = "bedrock") -> Den:
    """Put a den somewhere on the arena, with its door toward home.

    Args:
        arena: Where to put it.
        monsters: The kinds that wait in it.
        animal: The kind that is shut in with them, if any.
        lintel: The block that shows above the door.
    """
    x, y, z = arena.free_cell(near=11, far=14, clear=_HALF + 1)
    dx, dz = (-1 if x > 0 else 1, 0) if abs(x) > abs(z) else (0, -1 if z > 0 else 1)

    def cell(out: int, aside: int, up: int = 0) -> Cell:
        return x + dx * out + dz * aside, y + up, z + dz * out + dx * aside

    inner = _HALF - 1
    arena.fill(cell(-_HALF, -_HALF, -1), cell(_HALF, _HALF, _HEIGHT), "bedrock")
    arena.fill(cell(-inner, -inner), cell(inner, inner, _HEIGHT - 1), "air")
    for out, aside in product((-inner, inner), repeat=2):
        arena.put(cell(out, aside), "torch")
    door = cell(_HALF, 0)
    arena.fill(door, above(door), "oak_door")
    arena.fill(cell(_HALF, -1, _HEIGHT), cell(_HALF, 1, _HEIGHT), lintel)
    arena.put(cell(_HALF + 1, 2), "torch")
    arena.reserve(cell(_HALF, -2), cell(_HALF + 3, 2))
    spots = arena.draw.shuffled([cell(out, aside) for out, aside in product((-2, 0), (-2, 0, 2))])
    ids = [arena.mob(kind, spots.pop()) for kind in monsters]
    return Den((x, y, z), door, ids, arena.mob(animal, spots.pop()) if animal else None)


def build_perch(arena: Arena) -> int:
    """Stand a creeper that one good arrow kills on a pillar in a corner. Returns its id."""
    x, z = (arena.draw.choice((-1, 1)) * (arena.radius - 1) for _ in range(2))
    foot = (x, LEVEL, z)
    arena.fill(foot, above(foot, _PERCH - 1), "bedrock")
    arena.put(above(foot, _PERCH), "torch")
    return arena.mob("creeper", above(foot, _PERCH), health=5)


def light_up(arena: Arena) -> None:
    """Stand torches over the free ground, so that a camera can see by night."""
    x, y, z = arena.free_cell(far=4)
    arena.put((x, y, z), "torch")
    for x, z in product(range(2 - arena.radius, arena.radius, 6), repeat=2):
        if (x, z) not in arena.taken:
            arena.put((x, y, z), "torch")

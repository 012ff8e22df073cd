"""The steps that a routine is made of.

A routine is a generator that yields one `Action` a tick. It takes a step with `yield from`, and reads `body.now`
afresh afterwards. A step that cannot be done raises `Stuck`. Unless the routine catches that, the option fails with
the step's reason.
"""

from hewer.core import blocks
from hewer.core.action import NOOP
from hewer.core.geometry import Cell, Vec
from hewer.policies.furnace import most_held
from hewer.policies.scripted import hands
from hewer.policies.scripted.body import Body, Routine, Stuck
from hewer.policies.scripted.controller import ScriptedController
from hewer.policies.scripted.navigation import astar
from hewer.policies.scripted.navigation.travel import Destination, travel
from hewer.policies.scripted.routines import journeys
from hewer.policies.scripted.routines.approach import approach
from hewer.policies.scripted.routines.place import put

__all__ = [
    "Body",
    "Routine",
    "ScriptedController",
    "Stuck",
    "dig",
    "explore",
    "find_blocks",
    "look_around",
    "look_at",
    "place",
    "use",
    "wait",
    "walk_to",
]


def find_blocks(body: Body, name: str, radius: int = 20) -> list[Cell]:
    """Up to 64 cells in which the player has seen a block, nearest first. It takes no time, so it is a plain function.

    Args:
        body: The routine's first argument.
        name: A block, or a group such as `log`.
        radius: How far to each side to look on the map. It looks 10 blocks up and down.
    """
    return body.map.nearest(blocks.any_of(name), body.cell, radius)


def walk_to(body: Body, x: float, y: float | None, z: float, within: float = 1.0) -> Routine[None]:
    """Get within some blocks of a point, digging and bridging if need be. With `y` None, any height will do.

    Raises:
        Stuck: If there is no way there.
    """
    kind = astar.FLAT if y is None else astar.NEAR
    yield from travel(body, Destination(kind, [(x, y or 0.0, z)], within))


def explore(body: Body) -> Routine[None]:
    """Walk about 28 blocks into new ground. Each call goes on the way that the last one went."""
    yield from journeys.wander(body)


def dig(body: Body, cell: Cell) -> Routine[None]:
    """Walk up to a block, and break it with the best tool held. It does not go after the drop.

    Raises:
        Stuck: If the block is out of reach, is protected, holds back water or lava, or was placed by someone else;
            or if the player stands on it, and has not seen a floor below.
    """
    yield from approach(body, cell)
    yield from hands.dig(body, cell)


def place(body: Body, item: str, cell: Cell | None = None) -> Routine[Cell]:
    """Put down an item from the inventory: in a cell, or else on any free floor in reach.

    Returns:
        The cell that it went in.

    Raises:
        Stuck: If none is held, or it cannot be put there.
    """
    if not body.now.count(item):
        raise Stuck(f"no {item} to place")
    item = most_held(body.now, item)
    if cell is None:
        return (yield from hands.place_nearby(body, item))
    yield from put(body, cell, item)
    return cell


def use(body: Body, cell: Cell, item: str | None = None) -> Routine[None]:
    """Walk up to a block, and press the use button on it, with an item in hand if one is named.

    Raises:
        Stuck: If the item is not held, or the block is out of reach.
    """
    if item and not body.now.count(item):
        raise Stuck(f"no {item} to use")
    yield from approach(body, cell)
    if item:
        yield from body.hold(most_held(body.now, item))
    yield from hands.use_block(body, cell)


def look_at(body: Body, point: Vec) -> Routine[None]:
    """Turn until the crosshair is on a point."""
    yield from hands.point_at(body, point, lambda _: False)


def look_around(body: Body) -> Routine[None]:
    """Under `visible`, turn far enough to have seen all sides. Under `state` there is no need, and it takes no time."""
    yield from body.look_around(20)


def wait(ticks: int) -> Routine[None]:
    """Press nothing for some ticks."""
    for _ in range(ticks):
        yield NOOP

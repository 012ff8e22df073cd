"""The quickest round of pick-ups and deliveries, for a carrier with a limit on its load."""

import heapq
import math
from collections.abc import Sequence
from typing import NamedTuple

from hewer.core.geometry import Cell
from hewer.envs.suite.arena import HOME

_TICKS_A_BLOCK = 3.6
_REACH = 4.1
_TICKS_TO_OPEN = 11
"""To turn to a chest, open it and move something, on average."""
_TICKS_A_TRANSFER = 3
"""To move something more, at a chest that is open."""
Point = tuple[float, float]


class Order(NamedTuple):
    """So many of an item, to go from a store's chest to a customer's by some tick, for some points."""

    item: str
    n: int
    store: Cell
    customer: Cell
    points: int = 1
    deadline: int | None = None


class Route(NamedTuple):
    """How long a round takes, and the indices of its orders: each once for its pick-up, and again for its delivery."""

    ticks: float
    visits: tuple[int, ...]


def _leg(start: Point, chest: Cell) -> tuple[float, Point]:
    """How long it takes to run until a chest is in reach, and use it, and where that leaves the carrier."""
    dx = chest[0] - start[0]
    dz = chest[2] - start[1]
    distance = math.hypot(dx, dz)
    if distance <= _REACH:
        return _TICKS_TO_OPEN, start
    share = 1 - _REACH / distance
    return _TICKS_TO_OPEN + _TICKS_A_BLOCK * share * distance, (start[0] + share * dx, start[1] + share * dz)


def trip_ticks(start: Cell, *chests: Cell) -> float:
    """About how long the scripted controller takes to run to some chests in turn, and move something at each."""
    total = 0.0
    here: Point = (start[0], start[2])
    for chest in chests:
        ticks, here = _leg(here, chest)
        total += ticks
    return total


def quickest(
    orders: Sequence[Order], points: int, load: int, pace: float = 1.0, singly: bool = False, limit: float = math.inf
) -> Route | None:
    """The quickest route from home that earns some points, if there is one, or one very near it.

    Args:
        orders: Those to choose from. Each is carried whole.
        points: How many to earn.
        load: The most items that may be carried.
        pace: Every leg takes this many times as long as `trip_ticks` says.
        singly: Whether only one order may be carried at a time.
        limit: The most ticks that the route may take.
    """
    # An order's stage is 0 in its store, 1 on the way and 2 when it has been delivered.
    queue: list[tuple[float, tuple[int, ...], Cell, Point, tuple[int, ...], int, int]] = [
        (0, (), HOME, (HOME[0], HOME[2]), (0,) * len(orders), 0, 0)
    ]
    reached = set()
    while queue:
        ticks, visits, here, point, stages, carried, earned = heapq.heappop(queue)
        if earned >= points:
            return Route(ticks, visits)
        if (here, stages) in reached:
            continue
        reached.add((here, stages))
        for i, order in enumerate(orders):
            if stages[i] == 0 and carried + order.n <= load and not (singly and carried):
                there, carrying, earning = order.store, carried + order.n, earned
            elif stages[i] == 1:
                there, carrying, earning = order.customer, carried - order.n, earned + order.points
            else:
                continue
            leg, end = (_TICKS_A_TRANSFER, point) if there == here else _leg(point, there)
            arrival = ticks + pace * leg
            if arrival <= min(order.deadline or limit, limit):
                after = (*stages[:i], stages[i] + 1, *stages[i + 1 :])
                heapq.heappush(queue, (arrival, (*visits, i), there, end, after, carrying, earning))
    return None

"""The quickest round of pick-ups and deliveries, for a carrier with a limit on its load."""

import heapq
import math
from collections.abc import Sequence
from typing import NamedTuple

from hewer.core.geometry import Cell
from hewer.envs.suite.arena import HOME

_TICKS_A_BLOCK = 3.25
"""Less than a sprint takes, since a chest is opened from a few blocks away."""
_TICKS_A_TRANSFER = 3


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


def leg_ticks(start: Cell, chest: Cell) -> float:
    """About how long the scripted controller takes to run to a chest and move something in or out."""
    return _TICKS_A_TRANSFER + _TICKS_A_BLOCK * math.dist(start, chest)


def quickest(
    orders: Sequence[Order], points: int, load: int, pace: float = 1.0, singly: bool = False, limit: float = math.inf
) -> Route | None:
    """The quickest route from home that earns some points, if there is one.

    Args:
        orders: Those to choose from. Each is carried whole.
        points: How many to earn.
        load: The most items that may be carried.
        pace: Every leg takes this many times as long as `leg_ticks` says.
        singly: Whether only one order may be carried at a time.
        limit: The most ticks that the route may take.
    """
    chests = [chest for order in orders for chest in (order.store, order.customer)]
    legs = {start: {chest: pace * leg_ticks(start, chest) for chest in chests} for start in (HOME, *chests)}
    # An order's stage is 0 in its store, 1 on the way and 2 when it has been delivered.
    queue: list[tuple[float, tuple[int, ...], Cell, tuple[int, ...], int, int]] = [
        (0, (), HOME, (0,) * len(orders), 0, 0)
    ]
    reached = set()
    while queue:
        ticks, visits, here, stages, carried, earned = heapq.heappop(queue)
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
            arrival = ticks + legs[here][there]
            if arrival <= min(order.deadline or limit, limit):
                after = (*stages[:i], stages[i] + 1, *stages[i + 1 :])
                heapq.heappush(queue, (arrival, (*visits, i), there, after, carrying, earning))
    return None

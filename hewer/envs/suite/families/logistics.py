"""Move goods between chests: sort them, and fill orders against the clock with a limit on the load."""

import math
from collections import Counter
from typing import Any

from hewer.core.geometry import Cell
from hewer.core.names import spoken
from hewer.envs.suite.arena import HOME, Arena, NoRoom, above
from hewer.envs.suite.draw import Draw, Puzzle
from hewer.envs.suite.parts.plan_steps import Step, step
from hewer.envs.suite.parts.routes import Order, quickest, trip_ticks
from hewer.envs.suite.words import amount, listed, place, seconds

TESTS = "planner"
LEVELS = (
    "Carry some goods from one chest to another.",
    "Sort the mixed contents of three or four chests, each of which is known by the block that it stands on.",
    "Fill four orders, one of them urgent, with a small load and too little time to carry them one by one.",
    "Choose among nine orders with different rewards and deadlines, and earn what only the best routes can.",
)

_GOODS = ("coal", "emerald", "redstone", "lapis_lazuli", "brick", "paper", "feather", "leather", "flint", "gunpowder")
_PLINTHS = (
    *("gold_block", "iron_block", "diamond_block", "hay_block", "pumpkin", "melon", "white_wool", "obsidian"),
    *("oak_log", "birch_planks", "sandstone", "terracotta", "stone_bricks"),
)
_STORES_ORDERS_AND_URGENT = {3: (3, 4, 1), 4: (3, 9, 3)}
_SHARE_OF_POINTS = 0.7
_TICKS_A_POINT = 35
_PACE = {3: 1.35, 4: 1.08}
"""The clock allows this many times what the scripted controller is likely to take on the best route."""
_NO_BREAKING = {"mined": {"block": "chest"}}


def _in_chest(cell: Cell, item: str, n: int, **more: int) -> dict[str, Any]:
    return {"chest": {"pos": list(cell), "item": item, "n": n, **more}}


def _on(plinth: str) -> str:
    return f"the chest on the {spoken(plinth)}"


def _plinth(arena: Arena, block: str, near: float = 3) -> Cell:
    """Stand a block on free ground, and return the cell above it."""
    return above(arena.put(arena.free_cell(near, clear=2), block))


def _draw_names(draw: Draw, goods: int, plinths: int) -> tuple[list[str], list[str]]:
    item, plinth = draw.combination(_GOODS, _PLINTHS)
    more_goods = draw.sample([other for other in _GOODS if other != item], goods - 1)
    more_plinths = draw.sample([other for other in _PLINTHS if other != plinth], plinths - 1)
    return [item, *more_goods], [plinth, *more_plinths]


def _puzzle(goal: str, ticks: int, arena: Arena, plan: list[Step], success: Any, *never: Any) -> Puzzle:
    definition = {
        "goal": f"{goal} Break no chest. You have {seconds(ticks)}.",
        "max_ticks": ticks,
        "animals": False,
        "start": arena.start(),
        "success": success,
        "never": [_NO_BREAKING, *never],
    }
    return Puzzle(definition, {"plan": plan})


def _errand(draw: Draw) -> Puzzle:
    goods, plinths = _draw_names(draw, 4, 3)
    arena = Arena(draw, 10)
    target, source, other = (_plinth(arena, plinth, 4) for plinth in plinths)
    item = goods[0]
    n = draw.randint(3, 14)
    arena.chest(source, {name: n + draw.randint(2, 9) for name in draw.shuffled(goods[:3])})
    arena.chest(target, {})
    arena.chest(other, {goods[3]: draw.randint(3, 20)})
    what, start, end = amount(n, item), f"the chest at {place(source)}", f"the chest at {place(target)}"
    goal = draw.wording(
        f"Take {what} from {start}, and put it in {end}.",
        f"Move {what} from {start} to {end}.",
        f"Put {what} in {end}. You will find it in {start}.",
        f"Someone has ordered {what}. Fetch it out of {start} and deliver it to {end}.",
    )
    goal += " The chest that you fill must hold exactly that, and nothing else."
    plan = [step("withdraw", item, n, source), step("deposit", item, n, target)]
    success = [_in_chest(target, item, n), {"chest": {"pos": list(target), "at_most": n}}]
    return _puzzle(goal, 600, arena, plan, success)


def _sorting(draw: Draw) -> Puzzle:
    kinds = draw.randint(3, 4)
    goods, plinths = _draw_names(draw, kinds, kinds)
    arena = Arena(draw, 10)
    homes = {item: _plinth(arena, plinth) for item, plinth in zip(goods, plinths, strict=True)}
    totals = Counter[str]()
    plan = []
    for item, chest in homes.items():
        strays = {other: draw.randint(2, 24) for other in draw.sample([other for other in goods if other != item], 2)}
        arena.chest(chest, strays)
        totals.update(strays)
        plan += [step("withdraw", other, n, chest) for other, n in strays.items()]
    if len(totals) < kinds:
        raise NoRoom
    plan += [step("deposit", item, totals[item], chest) for item, chest in homes.items()]
    pairs = draw.shuffled(list(zip(goods, plinths, strict=True)))
    rule = listed(f"all the {spoken(item)} in {_on(plinth)}" for item, plinth in pairs)
    goal = draw.wording(
        f"Sort the chests. Put {rule}.",
        f"The goods in these chests are mixed up. Put {rule}.",
        f"Tidy the store room, so that you leave {rule}.",
        f"Everything here is in the wrong chest. The owner wants {rule}.",
    )
    return _puzzle(goal, 1600, arena, plan, [_in_chest(chest, item, totals[item]) for item, chest in homes.items()])


def _rounded_up(ticks: float) -> int:
    return 10 * math.ceil(ticks / 10)


def _draw_orders(level: int, stores: dict[str, Cell], customers: list[Cell], draw: Draw) -> list[Order]:
    urgent = _STORES_ORDERS_AND_URGENT[level][2]
    goods = [*stores, *draw.choices(list(stores), k=len(customers) - len(stores))]
    orders = []
    for i, (item, customer) in enumerate(zip(draw.shuffled(goods), customers, strict=True)):
        at_once = trip_ticks(HOME, stores[item], customer)
        deadline = _rounded_up(_PACE[level] * at_once + draw.uniform(20, 160)) if i < urgent else None
        # A longer trip pays more, so that no order is plainly a bargain.
        points = 1 + int(trip_ticks(stores[item], customer) // _TICKS_A_POINT) if level == 4 else 1
        orders.append(Order(item, draw.randint(4, 12), stores[item], customer, points, deadline))
    return draw.shuffled(orders)


def _filled(order: Order) -> dict[str, Any]:
    """The goods must also stay, or one load could fill several orders in turn."""
    there = _in_chest(order.customer, order.item, order.n)
    return {"all": [there, {"by": {"tick": order.deadline, "is": there}}]} if order.deadline else there


def _order_in_words(order: Order, plinth: str, level: int) -> str:
    words = f"{amount(order.n, order.item)} to {_on(plinth)}"
    if order.deadline:
        words += f" by tick {order.deadline}"
    return f"{words}, for {order.points} point{'s' if order.points > 1 else ''}" if level == 4 else words


def _deliveries(level: int, draw: Draw) -> Puzzle:
    n_stores, n_orders, _ = _STORES_ORDERS_AND_URGENT[level]
    goods, plinths = _draw_names(draw, n_stores, n_stores + n_orders)
    arena = Arena(draw, 18)  # every chest is then within 16 blocks of home along each axis
    chests = {_plinth(arena, plinth, 7): plinth for plinth in plinths}
    stores = dict(zip(goods, chests, strict=False))
    orders = _draw_orders(level, stores, list(chests)[n_stores:], draw)
    load = draw.randint(18, 24)
    points = n_orders if level == 3 else math.ceil(_SHARE_OF_POINTS * sum(order.points for order in orders))
    route = quickest(orders, points, load, _PACE[level])
    if route is None:
        raise NoRoom
    ticks = _rounded_up(route.ticks)
    if any((order.deadline or 0) >= ticks for order in orders) or quickest(orders, points, load, 1, True, ticks):
        raise NoRoom  # a deadline would mean nothing, or there is time to carry the orders one by one

    for item, store in stores.items():
        arena.chest(store, {item: sum(order.n for order in orders if order.item == item) + draw.randint(0, 12)})
    for order in orders:
        arena.chest(order.customer, {})
    plan = []
    for k, i in enumerate(route.visits):
        item, n, store, customer, *_ = orders[i]
        plan.append(step("deposit", item, n, customer) if i in route.visits[:k] else step("withdraw", item, n, store))

    task = "all of these orders" if level == 3 else f"enough of these orders to earn {points} points"
    ask = draw.wording(f"Fill {task}", f"Deliver {task}", f"You are a courier. Complete {task}", f"Supply {task}")
    book = "; ".join(_order_in_words(order, chests[order.customer], level) for order in orders)
    stock = listed(f"{spoken(item)} in {_on(chests[store])}" for item, store in stores.items())
    goal = (
        f"{ask}: {book}. An order counts while all of it is in its chest, if it got there in time. "
        f"You will find {stock}. You lose if you ever carry more than {load} of these goods in all. "
        "Time is short, so plan your route: a sprint takes 3.6 ticks a block, and a chest opens from 4 blocks away."
    )
    success = {"some": {"n": points, "of": [_filled(order) for order in orders for _ in range(order.points)]}}
    return _puzzle(goal, ticks, arena, plan, success, {"holds": {"item": goods, "n": load + 1}})


def generate(level: int, draw: Draw) -> Puzzle:
    if level == 1:
        return _errand(draw)
    return _sorting(draw) if level == 2 else _deliveries(level, draw)

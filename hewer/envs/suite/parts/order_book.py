"""Lists of goods that compete for materials, and a choice among them that only counting will find."""

import math
from collections import Counter
from itertools import combinations, compress

import numpy as np

from hewer.core.rules import RECIPES
from hewer.envs.suite.draw import Draw

Goods = dict[str, int]
RECIPE = {recipe.result: recipe for recipe in RECIPES}

_WORTH = {"planks": 1, "stick": 0.5, "cobblestone": 1.5, "string": 1.5, "iron_ingot": 2, "any_coal": 3}
_WORTH_OF_AN_ORDER = 7
_RAW = ("planks", "cobblestone", "string", "iron_ingot", "any_coal")
_RULES_OF_THUMB = ((("iron_ingot",), 1), (("iron_ingot",), -1), (("planks",), 1), (_RAW, 1))
"""Least iron first, most iron first, least wood first, and fewest ingredients first."""


def even_amount(item: str) -> int:
    """How many of an item make an order of about the same size as any other, so that none is a safe first choice."""
    worth = sum(_WORTH[need] * n for need, n in RECIPE[item].needs.items())
    return RECIPE[item].count * round(_WORTH_OF_AN_ORDER / worth)


def ingredients(goods: Goods) -> Counter[str]:
    """What some goods are made of."""
    needed = Counter[str]()
    for item, n in goods.items():
        for need, count in RECIPE[item].needs.items():
            needed[need] += count * n // RECIPE[item].count
    return needed


def bill_for(goods: Goods) -> Counter[str]:
    """The same, with whole batches of sticks counted as planks."""
    bill = ingredients(goods)
    bill["planks"] += 2 * math.ceil(bill.pop("stick", 0) / 4)
    return bill


def choices(orders: Goods, n: int) -> list[Goods]:
    """Every way to take n of some orders."""
    return [dict(choice) for choice in combinations(orders.items(), n)]


def _rule_of_thumb_wins(orders: Goods, wanted: Goods) -> bool:
    """Whether, with just enough for the wanted orders, it would do to sort the list and make whatever can be made."""
    enough = bill_for(wanted)
    bills = {item: bill_for({item: n}) for item, n in orders.items()}
    affordable = [item for item in orders if bills[item] <= enough]
    sequences = [affordable] + [
        sorted(affordable, key=lambda item: (sign * sum(bills[item][name] for name in measure), bills[item].total()))
        for measure, sign in _RULES_OF_THUMB
    ]
    for sequence in sequences:
        made: Goods = {}
        for item in sequence:
            if bill_for(made | {item: orders[item]}) <= enough:
                made[item] = orders[item]
        if made == wanted:
            return True
    return False


def hard_choice(orders: Goods, n: int, draw: Draw) -> Goods | None:
    """Some n orders whose ingredients serve for no other n, and which no rule of thumb would find."""
    candidates = draw.shuffled(choices(orders, n))
    bills = np.array([[bill[name] for name in _RAW] for bill in map(bill_for, candidates)])
    unique = (bills[:, None] >= bills).all(axis=2).sum(axis=1) == 1
    return next((one for one in compress(candidates, unique) if not _rule_of_thumb_wins(orders, one)), None)

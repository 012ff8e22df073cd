"""An exhaustive search of the recipes, which proves that some goods cannot be made from a stock.

It errs only in the player's favour: steps may come in any order, and no fuel is ever wasted. So what it cannot make,
no player can.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

from hewer.core.rules import DATA, FUEL, GROUPS, RECIPES, SMELT_TICKS, SMELTING, members, tool_class

HEAT = "ticks of burning"
STONE_DIGS = "uses of any pickaxe"
ORE_DIGS = "uses of a pickaxe that harvests iron ore"
STANDING_STONE = "stone to dig"
STANDING_ORE = "iron ore to dig"
_PLENTY = 10**6


class Move(NamedTuple):
    """One way to turn some things into others."""

    takes: Mapping[str, int]
    gives: Mapping[str, int]


def _uses_of(item: str) -> dict[str, int]:
    if tool_class(item) != "pickaxe":
        return {}
    harvests_ore = DATA["tiers"][item.partition("_")[0]]["level"] > 0
    return {ORE_DIGS if harvests_ore else STONE_DIGS: DATA["items"][item]["durability"]}


def _all_moves() -> Iterator[Move]:
    for recipe in RECIPES:
        yield Move(recipe.needs, {recipe.result: recipe.count, **_uses_of(recipe.result)})
    for raw, product in SMELTING.items():
        yield Move({raw: 1, HEAT: SMELT_TICKS}, {product: 1})
    for group, items in GROUPS.items():
        yield from (Move({item: 1}, {group: 1}) for item in items)
    for fuel, ticks in FUEL.items():
        yield Move({fuel: 1}, {HEAT: ticks})
    yield Move({STANDING_STONE: 1, STONE_DIGS: 1}, {"cobblestone": 1})
    yield Move({STANDING_ORE: 1, ORE_DIGS: 1}, {"iron_ore": 1})
    yield Move({ORE_DIGS: 1}, {STONE_DIGS: 1})


def _heat_in(things: Mapping[str, int]) -> int:
    return sum(n if name == HEAT else n * FUEL.get(members(name)[0], 0) for name, n in things.items())


_MOVES = tuple(_all_moves())
_WORTH_MAKING_TO_BURN = {name for move in _MOVES if _heat_in(move.gives) > _heat_in(move.takes) for name in move.gives}


def _only_for_leftovers(move: Move, digging: bool) -> str | None:
    """What a move burns or melts down, if making it for that purpose would lose more than it gave."""
    first = next(iter(move.takes))
    if digging and _uses_of(first):
        return None  # a pickaxe may be made for its uses, and be disposed of afterwards
    burns = HEAT in move.gives and first not in _WORTH_MAKING_TO_BURN
    melts = HEAT in move.takes and "durability" in DATA["items"][first]
    return first if burns or melts else None


@cache
def _ways_to_get(kinds: frozenset[str], wear: bool) -> dict[str, list[tuple[Move, str | None]]]:
    """For each thing, the moves that give it and that could ever be made from a stock of these kinds."""
    known = set(kinds)
    while new := {name for move in _MOVES if known.issuperset(move.takes) for name in move.gives} - known:
        known |= new
    digging = wear and bool(kinds & {STANDING_STONE, STANDING_ORE})
    ways = defaultdict(list)
    for move in _MOVES:
        if known.issuperset(move.takes):
            for name in move.gives:
                ways[name].append((move, _only_for_leftovers(move, digging)))
    return dict(ways)


def _after(move: Move, balance: Mapping[str, int]) -> dict[str, int]:
    after = dict(balance)
    for sign, things in ((1, move.gives), (-1, move.takes)):
        for name, n in things.items():
            after[name] = after.get(name, 0) + sign * n
            if not after[name]:
                del after[name]
    return after


def might_make(stock: Mapping[str, int], goods: Mapping[str, int]) -> bool:
    """Whether a player with a table and a furnace might come to hold all the goods at once. False is a proof.

    Args:
        stock: Items, and perhaps uses of a pickaxe and blocks to dig, under this module's names for them.
        goods: The items wanted.
    """
    # The first search is far quicker, and settles most cases.
    return _search({**stock, HEAT: _PLENTY, ORE_DIGS: _PLENTY}, goods, False) and _search(stock, goods, True)


def _search(stock: Mapping[str, int], goods: Mapping[str, int], wear: bool) -> bool:
    """Start from the stock less the goods, take something that is short, and try every move that gives it."""
    ways = _ways_to_get(frozenset(name for name, n in stock.items() if n), wear)
    balances = [_after(Move(goods, stock), {})]
    seen = set()
    while balances:
        balance = balances.pop()
        short = [name for name, n in balance.items() if n < 0]
        if not short:
            return True
        # Dead ends show soonest where there are fewest ways, and heat comes last, when the leftovers are known.
        name = min(short, key=lambda name: (name == HEAT, len(ways.get(name, ()))))
        for move, leftover in ways.get(name, ()):
            if leftover and balance.get(leftover, 0) <= 0:
                continue
            after = _after(move, balance)
            key = frozenset(after.items())
            if key not in seen:
                seen.add(key)
                balances.append(after)
    return False

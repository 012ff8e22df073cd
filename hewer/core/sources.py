"""Where each item comes from in survival, worked out from the rules."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from hewer.core import items
from hewer.core.blocks import BLOCK, PROPERTIES, drop_rule
from hewer.core.rules import DATA, GROUPS, HOSTILES, ITEM, RECIPES, SMELT_TICKS, SMELTING, members

# The blocks that generated terrain holds, each with a rough number of ticks to find one and dig it.
NATURAL: dict[str, float] = {
    **dict.fromkeys(("dirt", "grass_block", "grass", "oak_leaves", "birch_leaves"), 30),
    **dict.fromkeys(("stone", "sand"), 50),
    "oak_log": 100,
    "birch_log": 120,
    "spruce_log": 140,
    "spruce_leaves": 60,
    **dict.fromkeys(("gravel", "granite", "diorite", "andesite", "sandstone", "dandelion", "poppy", "fern"), 150),
    **dict.fromkeys(("snow", "ice", "clay", "cactus", "dead_bush", "sugar_cane"), 400),
    **dict.fromkeys(("pumpkin", "melon", "brown_mushroom", "red_mushroom"), 800),
    "coal_ore": 200,
    "iron_ore": 300,
    "gold_ore": 1000,
    "redstone_ore": 1000,
    "lapis_ore": 1500,
    "diamond_ore": 2000,
    "emerald_ore": 5000,
}
SEEDS = {"wheat": "wheat_seeds", "carrots": "carrot", "potatoes": "potato"}
_SOWN = 6
"""Seeds to sow for each wheat wanted. A plant takes over a day on average; the quickest of several takes far less."""
PICKAXES = ("wooden_pickaxe", "stone_pickaxe", "iron_pickaxe", "diamond_pickaxe")


@dataclass(frozen=True)
class Source:
    """One way to get an item: `how` is mine, farm, hunt, use, craft or smelt, and `what` its block, mob or input."""

    item: str
    how: str
    what: str
    gives: float
    ticks: float
    consumes: Mapping[str, int] = field(default_factory=dict)
    tools: tuple[str, ...] = ()
    """Items that must be at hand and are not used up."""


def least_tool(block: str) -> str | None:
    """The humblest tool without which a block drops nothing."""
    tier = PROPERTIES[block]["min_tier"]
    kind = PROPERTIES[block]["tool"]
    return None if tier is None else PICKAXES[tier].replace("pickaxe", kind)


def can_harvest(inventory: Mapping[str, int], block: str) -> bool:
    """Whether a block would drop anything for a player with this inventory."""
    return any(items.HARVESTS[ITEM[item], BLOCK[block]] for item in (*inventory, "air"))


def _yields(drops: list[dict[str, Any]]) -> Iterator[tuple[str, float]]:
    return ((drop["item"], drop.get("chance", 1) * (drop["min"] + drop["max"]) / 2) for drop in drops)


def _from_blocks() -> Iterator[Source]:
    for block, ticks in NATURAL.items():
        rule = drop_rule(block)
        tool = least_tool(block)
        for item, gives in _yields(rule.get("one_of") or rule["drops"]):
            yield Source(item, "mine", block, gives, ticks, tools=(tool,) if tool else ())
        for item, gives in _yields(rule.get("with_shears", [])):
            yield Source(item, "mine", block, gives, ticks, tools=("shears",))
    yield Source("obsidian", "mine", "obsidian", 1, 1500, tools=("diamond_pickaxe", "water_bucket"))
    for crop, seed in SEEDS.items():
        for item, gives in _yields(PROPERTIES[crop]["when_ripe"]):
            if item != seed:
                yield Source(
                    item, "farm", crop, gives, 30_000, {seed: _SOWN if seed == "wheat_seeds" else 1}, ("wooden_hoe",)
                )


def _all() -> Iterator[Source]:
    yield from _from_blocks()
    for name, mob in DATA["mobs"].items():
        rare = mob.get("rare_drop", {"one_of": []})
        extra = [(item, rare["chance"] / len(rare["one_of"])) for item in rare["one_of"]]
        for item, gives in (*_yields(mob["drops"]), *extra):
            yield Source(item, "hunt", name, gives, 1500 if "follow_range" in mob else 500)
    for item, what, ticks in (
        ("water_bucket", "water", 200),
        ("lava_bucket", "lava", 2000),
        ("milk_bucket", "cow", 500),
    ):
        yield Source(item, "use", what, 1, ticks, {"bucket": 1})
    for recipe in RECIPES:
        tools = ("crafting_table",) if recipe.table else ()
        yield Source(recipe.result, "craft", recipe.result, recipe.count, 1, recipe.needs, tools)
    for raw, result in SMELTING.items():
        yield Source(result, "smelt", raw, 1, SMELT_TICKS, {raw: 1}, ("furnace",))


SOURCES = tuple(_all())


def _added_up(values: Iterable[float]) -> float:
    """From Python 3.12 on, `sum` rounds floats differently, which could break a tie the other way."""
    total = 0.0
    for value in values:
        total += value
    return total


@cache
def _cheapest() -> dict[str, tuple[float, Source]]:
    best: dict[str, tuple[float, Source]] = {}

    def cost(name: str) -> float:
        return min((best[item][0] for item in members(name) if item in best), default=math.inf)

    improved = True
    while improved:
        improved = False
        for source in SOURCES:
            # A tool serves many times, so only a share of its cost counts.
            total = source.ticks + _added_up(n * cost(name) for name, n in source.consumes.items())
            total = (total + _added_up(map(cost, source.tools)) / 8) / source.gives
            if total < cost(source.item) - 1e-6:
                best[source.item] = (total, source)
                improved = True
    return best


def obtainable() -> frozenset[str]:
    """Every item that a player can come to hold in a generated world."""
    return frozenset(_cheapest())


def best_source(name: str) -> Source | None:
    """The quickest way to an item, or to any member of a group."""
    ways = [_cheapest()[item] for item in GROUPS.get(name, (name,)) if item in _cheapest()]
    return min(ways, key=lambda way: way[0])[1] if ways else None


def ticks_to_get(item: str) -> float:
    """A rough cost, by the quickest way."""
    return _cheapest()[item][0] if item in _cheapest() else math.inf


def needs_monsters(name: str) -> bool:
    """Whether the quickest way to an item, or to anything that it is made of, is to kill a monster."""
    source = best_source(name)
    if source is None or source.how == "hunt":
        return source is not None and source.what in HOSTILES
    return any(map(needs_monsters, source.consumes))


def sources_of(name: str, *hows: str) -> list[Source]:
    """The ways of these kinds to an item or group, leaving out those far slower than the best of them."""
    ways = [source for source in SOURCES if source.how in hows and source.item in members(name)]
    quickest = min((source.ticks / source.gives for source in ways), default=0)
    return [source for source in ways if source.ticks / source.gives <= 10 * quickest]

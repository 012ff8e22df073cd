import math
from collections import Counter

import pytest

from hewer.core import sources
from hewer.core.options import Collect, Craft, Smelt
from hewer.core.roles import GiveUp
from hewer.core.rules import RECIPES, members
from hewer.planners.recipes import Plan


def steps(item, n=1, inventory=None, stations=()):
    plan = Plan(inventory or {}, stations)
    plan.need(item, n)
    return plan.steps


def test_makes_only_the_amounts_needed():
    assert steps("wooden_pickaxe") == [
        *(Collect("log", 3), Craft("planks", 12), Craft("crafting_table")),
        *(Craft("stick", 4), Craft("wooden_pickaxe")),
    ]


def test_uses_what_is_held_and_what_stands_near():
    held = {"iron_pickaxe": 1, "cobblestone": 1, "stick": 2}
    assert steps("stone_pickaxe", 1, held, ["crafting_table"]) == [Collect("cobblestone", 2), Craft("stone_pickaxe")]
    assert steps("stick", 4, {"stick": 4}) == []
    assert steps("diamond", 5, {"diamond_block": 1}) == [Craft("diamond", 9)]


def test_gets_all_of_one_thing_in_one_go():
    plan = steps("iron_pickaxe")
    assert Collect("cobblestone", 11) in plan
    assert plan[-2:] == [Smelt("iron_ore", 3), Craft("iron_pickaxe")]


def test_fetches_more_before_using_the_little_that_is_held():
    assert steps("wooden_pickaxe", 1, {"oak_log": 1})[:2] == [Collect("log", 2), Craft("planks", 12)]


def test_refuses_what_cannot_be_had():
    with pytest.raises(GiveUp, match="bedrock"):
        steps("bedrock")


@pytest.mark.parametrize("item", sorted(sources.obtainable()))
def test_every_plan_adds_up(item):
    """Carry the steps out on paper: no step may lack its ingredients, and the goal must come out."""
    held = Counter()

    def spend(name, n):
        for member in sorted(members(name), key=lambda member: member != "jungle_planks" and member != "jungle_log"):
            taken = min(n, held[member])
            held[member] -= taken
            n -= taken
        assert n == 0, (name, held)

    # Jungle wood stands for "any wood", since no plan can ask for it by name.
    generic = {"log": "jungle_log", "planks": "jungle_planks"}
    for step in steps(item):
        if step.name == "collect":
            held[generic.get(step.item, members(step.item)[0])] += step.n
        elif step.name == "use":
            spend("bucket", 1)
            held[item if item.endswith("_bucket") else "water_bucket"] += 1
        elif step.name == "smelt":
            spend(step.item, step.n)
            spend("planks", math.ceil(step.n / 1.5))
            assert held["furnace"]
            held[step.result] += step.n
        else:
            recipes = [recipe for recipe in RECIPES if recipe.result == generic.get(step.item, step.item)]
            recipe = next(r for r in recipes if all(sum(held[m] for m in members(need)) for need in r.needs))
            assert held["crafting_table"] or not recipe.table
            for need, n in recipe.needs.items():
                spend(need, n * step.n // recipe.count)
            held[recipe.result] += step.n
    assert held[item] >= 1

import pytest

from hewer.core import blocks, errors, items, rules
from hewer.core.errors import HewerError


def test_every_rule_names_real_items():
    names = {name for recipe in rules.RECIPES for name in (recipe.result, *recipe.needs)}
    names |= {*rules.SMELTING, *rules.SMELTING.values(), *rules.FUEL, *rules.FOOD}
    assert {member for name in names for member in rules.members(name)} <= set(rules.ITEMS)


def test_recipes_are_counted_from_their_shapes():
    (pickaxe,) = (recipe for recipe in rules.RECIPES if recipe.result == "wooden_pickaxe")
    assert pickaxe == rules.Recipe("wooden_pickaxe", 1, {"planks": 3, "stick": 2}, table=True)


def test_groups_count_all_their_members():
    assert rules.count({"oak_log": 2, "birch_log": 3, "oak_planks": 9}, "log") == 5
    assert {rules.item_or_group(name) for name in ("log", "logs", "#logs")} == {"log"}


def test_names_forgive_spelling_and_suggest_the_nearest():
    assert rules.item_name("minecraft:Iron Pickaxe") == "iron_pickaxe"
    with pytest.raises(HewerError, match="did you mean 'diamond'"):
        rules.item_name("dimond")
    with pytest.raises(HewerError, match="unknown item 'log'"):
        rules.item_name("log")


@pytest.mark.parametrize("value", [True, "3", 2.5, 11, float("nan"), float("inf"), None])
def test_a_whole_number_is_nothing_else(value):
    with pytest.raises(HewerError, match="n must be a whole number from 0 to 10"):
        errors.whole("n", value, 0, 10)


def test_block_states_fit_below_the_entity_ids():
    assert len(blocks.STATES) <= blocks.FIRST_ENTITY <= blocks.UNKNOWN - len(rules.ENTITIES)
    assert (blocks.AIR, rules.ITEM["air"], blocks.NAMES[blocks.UNKNOWN]) == (0, 0, "unknown")


@pytest.mark.parametrize(("ore", "tier"), [("coal", "wooden"), ("iron", "stone"), ("diamond", "iron")])
def test_each_ore_needs_its_tier(ore, tier):
    tiers = ["wooden", "stone", "iron", "diamond"]
    able = [name for name in tiers if items.HARVESTS[rules.ITEM[f"{name}_pickaxe"], blocks.BLOCK[f"{ore}_ore"]]]
    assert able == tiers[tiers.index(tier) :]


def test_night_comes_every_day():
    assert [rules.is_night(rules.DAY + time) for time in (0, 12_000, 13_000, 23_900)] == [False, False, True, False]

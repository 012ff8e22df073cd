from itertools import combinations

import pytest

from hewer.envs.suite.generation import generate
from hewer.envs.suite.parts.plan_steps import step
from hewer.envs.suite.parts.recipe_search import ORE_DIGS, STANDING_ORE, STANDING_STONE, might_make
from tests.suite.fixed_lists import SEED, first_instance, play


@pytest.mark.parametrize(
    ("stock", "goods", "possible"),
    [
        ({"oak_log": 1, "cobblestone": 3}, {"stone_axe": 1}, True),
        ({"oak_planks": 1, "cobblestone": 3}, {"stone_axe": 1}, False),
        ({"iron_nugget": 18}, {"shears": 1}, True),
        ({"iron_nugget": 17}, {"shears": 1}, False),
        ({"iron_nugget": 17, "iron_boots": 1, "stick": 2}, {"shears": 1}, True),
        ({"iron_ore": 3, "birch_planks": 2}, {"bucket": 1}, True),
        ({"iron_ore": 4, "birch_planks": 2}, {"iron_boots": 1}, False),
        ({"iron_ore": 8, "oak_log": 1, "oak_planks": 1}, {"iron_chestplate": 1}, True),  # by way of charcoal
        ({"iron_ore": 4, "stick": 7}, {"iron_boots": 1}, True),  # ladders burn longer than their sticks
        ({"iron_ore": 2, "string": 16}, {"shears": 1}, True),  # and wool burns
        ({"birch_log": 2}, {"oak_door": 3}, False),
        ({STANDING_ORE: 5, ORE_DIGS: 2, "coal": 1}, {"bucket": 1}, False),
        ({STANDING_ORE: 5, STANDING_STONE: 3, ORE_DIGS: 2, "coal": 1, "oak_log": 2}, {"bucket": 1}, True),
    ],
)
def test_the_search_knows_the_roundabout_ways(stock, goods, possible):
    assert might_make(stock, goods) == possible


@pytest.mark.parametrize("level", [1, 2])
def test_a_fifth_is_impossible_and_the_words_do_not_tell(level):
    definitions = [generate(f"craft/{level}", SEED + n).definition for n in range(200)]
    assert 25 <= sum(one["impossible"] for one in definitions) <= 55
    assert all("declare the task impossible" in one["goal"] for one in definitions)


def test_level_3_allows_one_choice_or_none():
    for seed in range(SEED, SEED + 4):
        definition = generate("craft/3", seed).definition
        orders = [(part["holds"]["item"], part["holds"]["n"]) for part in definition["success"]["some"]["of"]]
        choices = sum(might_make(definition["start"]["inventory"], dict(some)) for some in combinations(orders, 3))
        assert choices == (not definition["impossible"])


def test_trying_first_and_declaring_afterwards_loses():
    seed, _ = first_instance("craft/2", lambda one: one.definition["impossible"])
    assert play("craft/2", seed, [{"option": "impossible"}]).success
    tried = play("craft/2", seed, [step("craft", "planks"), step("craft", "stick"), {"option": "impossible"}])
    assert tried.stop_reason.startswith("broke a rule")


def test_a_false_claim_loses():
    seed, _ = first_instance("craft/2", lambda one: not one.definition["impossible"])
    assert play("craft/2", seed, [{"option": "impossible"}]).stop_reason == "declared impossible"


def test_the_table_cannot_be_had_for_fuel():
    seed, puzzle = first_instance("craft/2")
    x, y, z = next(box["from"] for box in puzzle.definition["start"]["scene"] if box["block"] == "crafting_table")
    assert play("craft/2", seed, [{"option": "dig", "x": x, "y": y, "z": z}]).stop_reason.startswith("broke a rule")

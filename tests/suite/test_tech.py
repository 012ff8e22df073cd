import pytest

from hewer.envs.suite.generation import generate
from hewer.envs.suite.parts.plan_steps import digs, step
from tests.suite.fixed_lists import SEED, first_instance, play

OPEN_WORLD_LIST = [
    *(step("withdraw", item, 64) for item in ("log", "iron_nugget")),
    step("collect", "log", 4),
    step("craft", "planks", 16),
    step("craft", "stick", 8),
    step("craft", "crafting_table"),
    step("craft", "wooden_pickaxe"),
    step("collect", "cobblestone", 11),
    step("craft", "stone_pickaxe"),
    step("craft", "furnace"),
    step("collect", "iron_ore", 3),
    step("smelt", "iron_ore", 3),
    step("craft", "iron_pickaxe"),
    step("collect", "diamond", 3),
]


@pytest.mark.parametrize("level", [3, 4])
def test_every_yard_lacks_one_of_the_usual_sources(level):
    yards = {tuple(generate(f"tech/{level}", SEED + n).facts["sources"]) for n in range(60)}
    assert len(yards) >= 9
    assert all({"planks", "cobblestone", "iron_block"} & set(sources) for sources in yards)


@pytest.mark.slow
def test_the_list_that_serves_in_open_worlds_loses():
    seed, _ = first_instance(
        "tech/3", lambda one: "trees" in one.facts["sources"] and "diamond" in one.definition["goal"]
    )
    assert not play("tech/3", seed, OPEN_WORLD_LIST).success


@pytest.mark.slow
def test_a_worn_pickaxe_has_no_use_to_spare():
    seed, puzzle = first_instance("tech/3", lambda one: one.facts["sources"][1:] == ["worn pickaxe", "iron_block"])
    ore = [box["from"] for box in puzzle.definition["start"]["scene"] if box["block"] == "iron_ore"]
    won, lost = (play("tech/3", seed, first + puzzle.facts["plan"]) for first in ([], digs(ore[-1:])))
    assert won.success and not lost.success
    assert 0 < lost.info["progress"] < 1

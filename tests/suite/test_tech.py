import pytest

from hewer.envs.suite.arena import NoRoom
from hewer.envs.suite.generation import generate
from hewer.envs.suite.parts import seams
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


def test_every_yard_lacks_one_of_the_usual_sources():
    yards = {tuple(generate("tech/3", SEED + n).facts["sources"]) for n in range(60)}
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


def test_the_fewest_digs_share_a_seam_and_respect_the_tiers():
    rows = [["log"], ["dirt", "cobblestone"], ["planks", "dirt", "iron_ore"], ["dirt", "iron_ore"]]
    rows += [["dirt", "dirt", "log", "cobblestone", "iron_ore"]]
    needs = [{"planks": 1}, {}, {"iron": 1}]
    with pytest.raises(NoRoom):  # two ways of three digs, and the obvious one is among them
        seams.shallowest(rows, needs)
    rows = [["log", "dirt"], ["dirt", "cobblestone"], ["dirt", "iron_ore"], ["dirt", "log", "cobblestone", "iron_ore"]]
    assert seams.shallowest(rows, [{"planks": 4}, {"cobblestone": 1}, {"iron": 1}]) == [0, 0, 0, 4]
    with pytest.raises(NoRoom):  # a hand cannot get past the stone to the log
        seams.shallowest([["cobblestone", "log"]], [{"planks": 1}])


@pytest.mark.slow
def test_a_skipped_block_or_one_dig_too_many_loses():
    definition, facts = generate("tech/4", SEED)
    plan = facts["plan"]
    second = definition["never"][1]["all"][0]["mined"]["pos"]
    assert play("tech/4", SEED, [*plan[:2], *digs([second])]).stop_reason.startswith("broke a rule")
    assert play("tech/4", SEED, plan).success
    assert play("tech/4", SEED, [*plan[:2], *digs([(0, 63, 0)]), *plan[2:]]).stop_reason.startswith("broke a rule")

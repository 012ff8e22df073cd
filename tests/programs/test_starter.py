"""Every starter skill does what it says, by the world's account."""

import pytest

from hewer.core import blueprints, rules
from hewer.programs import library_io
from tests.programs.test_sandbox import run
from tests.stage import box, meadow, tree

pytestmark = [pytest.mark.slow, pytest.mark.network]  # skills are embedded by a model that is downloaded

ORES = ("coal_ore", "iron_ore", "gold_ore", "diamond_ore", "sand", "stone")
SCENE = [
    *meadow(),
    *(box((-8 + 3 * n, 64, 4), (-7 + 3 * n, 65, 7), ore) for n, ore in enumerate(ORES)),
    *(part for x in (-9, -3, 3, 9) for part in tree(x, -6, 6)),
    box((11, 63, 0), (12, 63, 1), "water"),
    box((-16, 64, -4), (-11, 64, 4), "grass"),
]
HERD = [{"type": kind, "pos": [x, 64, -1]} for kind in ("cow", "sheep") for x in (-4, -3, 3, 4)]
SKILLS = library_io._functions(library_io.STARTER.read_text())
GETTERS = [program.name for program in SKILLS if program.name.startswith("get_")]


def call(line, **setup):
    execution, play = run(f"def main():\n    {line}", [program.code for program in SKILLS], scene=SCENE, **setup)
    assert execution.ending.result == "succeeded", execution.ending
    return play.truth


@pytest.mark.parametrize("name", GETTERS)
def test_each_item_is_got_from_nothing(name):
    assert rules.count(call(f"{name}()", entities=HERD).inventory, name.removeprefix("get_")) >= 1


def test_the_house():
    truth = call("build_house(0, 64, 0)", inventory={"cobblestone": 64, "oak_door": 1, "torch": 1})
    assert all(
        blueprints.SATISFIES[part][truth.state_at(*at)] for at, part in blueprints.site("house", (0, 64, 0)).items()
    )


def test_mining_and_smelting():
    assert (
        call("strip_mine(3); smelt_ores()", inventory={"stone_pickaxe": 1, "furnace": 1}).inventory["iron_ingot"] >= 3
    )


def test_farming():
    assert call("farm_wheat()", inventory={"wooden_hoe": 1, "wheat_seeds": 1, "bone_meal": 9}).inventory["wheat"] == 1


def test_hunting_fighting_and_hiding():
    assert rules.count(call("hunt_for_food()", entities=HERD[:4]).inventory, "beef") >= 2
    zombie, kit = [{"type": "zombie", "pos": [0.5, 64, -12]}], {"iron_sword": 1, "dirt": 8}
    truth = call("clear_monsters(); wait_out_night()", entities=zombie, time=22_000, inventory=kit)
    assert not rules.is_night(truth.time) and "zombie" not in [entity.type for entity in truth.entities]


def test_none_is_left_untried():
    helpers = {"gather", "have_pickaxe", "fetch", "make_at_table", "make_tool", "cook"}
    tried = {
        "build_house",
        "strip_mine",
        "smelt_ores",
        "farm_wheat",
        "hunt_for_food",
        "clear_monsters",
        "wait_out_night",
    }
    assert {skill.name for skill in library_io.load("starter").skills()} == {*GETTERS, *helpers, *tried}
    assert len(SKILLS) >= 50

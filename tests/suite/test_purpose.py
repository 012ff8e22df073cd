import pytest

from hewer.envs.suite.parts.plan_steps import at_cell, build, stand_in
from tests.suite.fixed_lists import first_instance, play

pytestmark = pytest.mark.slow


def cell_of(step):
    return step["x"], step["y"], step["z"]


def test_a_torch_at_home_does_not_light_the_shed():
    seed, _ = first_instance("purpose/1")
    assert not play("purpose/1", seed, [{"option": "place", "item": "torch"}]).success


def test_to_swim_across_is_not_to_bridge():
    seed, puzzle = first_instance("purpose/2", lambda puzzle: "water" in puzzle.definition["goal"])
    far_bank = puzzle.definition["success"]["path"]["to"]
    assert not play("purpose/2", seed, [stand_in(far_bank) | {"spare": "all"}]).success


def test_the_ground_gives_no_more_blocks():
    seed, _ = first_instance("purpose/2")
    assert play("purpose/2", seed, [{"option": "collect", "item": "dirt"}]).stop_reason.startswith("broke a rule")


def test_a_pen_with_one_gap_holds_nothing():
    seed, puzzle = first_instance("purpose/3")
    assert not play("purpose/3", seed, puzzle.facts["plan"][2:]).success


def test_animals_that_are_left_in_their_stall_have_no_pen():
    seed, puzzle = first_instance("purpose/3")
    assert not play("purpose/3", seed, [step for step in puzzle.facts["plan"] if step["option"] != "use"]).success


def test_a_house_with_a_hole_is_no_home_until_it_is_closed():
    seed, puzzle = first_instance("purpose/4")
    plan = puzzle.facts["plan"]
    n, patching = next((n, step) for n, step in enumerate(plan) if step["option"] == "build")
    *most, (*hole, planks) = patching["cells"]
    requests = [*plan[:n], patching | {"cells": most}, *plan[n + 1 :]]
    assert not play("purpose/4", seed, requests).success
    assert play("purpose/4", seed, [*requests, build({tuple(hole): planks})]).success


def test_to_wall_up_the_doorway_cuts_the_way_out():
    seed, puzzle = first_instance("purpose/4")
    *plan, hanging = [step for step in puzzle.facts["plan"] if "door" not in step.get("item", "") or "x" in step]
    x, y, z = cell_of(hanging)
    planks = hanging["item"].replace("door", "planks")
    result = play("purpose/4", seed, [*plan, *(at_cell("place", (x, y + up, z), item=planks) for up in (0, 1))])
    assert not result.success and result.info["progress"] > 0.5

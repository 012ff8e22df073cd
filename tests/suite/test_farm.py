import math
from itertools import combinations

import pytest

from hewer.envs.suite.generation import generate
from hewer.envs.suite.parts.plan_steps import at_cell
from tests.suite.fixed_lists import SEED, first_instance, play

pytestmark = pytest.mark.slow


def cells_with(puzzle, block):
    return [tuple(box["from"]) for box in puzzle.definition["start"]["scene"] if block in box["block"]]


def test_another_seed_will_not_do():
    seed, puzzle = first_instance("farm/1", lambda puzzle: puzzle.facts["plan"][0].get("item") == "carrot")
    assert not play("farm/1", seed, [puzzle.facts["plan"][0] | {"item": "potato"}]).success


def test_an_unripe_plant_must_be_left():
    seed, puzzle = first_instance("farm/2")
    assert play("farm/2", seed, [at_cell("dig", cells_with(puzzle, "age_4")[0])]).stop_reason.startswith("broke a rule")


@pytest.mark.parametrize("task", ["farm/2", "farm/3"])
def test_a_harvest_is_not_done_until_the_field_is_sown_again(task):
    seed, puzzle = first_instance(task)
    result = play(task, seed, [step for step in puzzle.facts["plan"] if step["option"] != "place"])
    assert not result.success and result.info["progress"] >= 0.5


def test_bone_meal_that_goes_on_the_nearest_plants_runs_out():
    seed, puzzle = first_instance("farm/3")
    loaves = next(step for step in puzzle.facts["plan"] if step["option"] == "craft")["n"]
    result = play("farm/3", seed, [{"option": "collect", "item": "wheat", "n": 3 * loaves}, *puzzle.facts["plan"]])
    assert not result.success


def test_water_in_another_basin_leaves_too_few_plants_thriving():
    seed, puzzle = first_instance("farm/4")
    plan = puzzle.facts["plan"]
    pourings = [n for n, step in enumerate(plan) if step.get("item") == "water_bucket" and "n" not in step]
    filled = [tuple(plan[n][axis] for axis in "xyz") for n in pourings]
    dry = next(cell for cell in cells_with(puzzle, "air")[1:] if cell not in filled)
    n = pourings[0]
    result = play("farm/4", seed, [*plan[:n], at_cell("use", dry, item="water_bucket"), *plan[n + 1 :]])
    assert not result.success and result.info["progress"] > 0.6


def test_the_plants_that_win_are_those_with_one_full_basin_in_reach():
    seed, puzzle = first_instance("farm/4")
    plan = puzzle.facts["plan"]
    pourings = [step for step in plan if step.get("item") == "water_bucket" and "n" not in step]
    thriving = puzzle.definition["success"][0]["all"][0]["some"]
    sown = [[step[axis] for axis in "xyz"] for step in plan if step["option"] == "place"]
    basins = [[step[axis] for axis in "xyz"] for step in pourings]
    for part in thriving["of"]:
        x, _, z = plant = part["all"][0]["block"]["pos"]
        assert (sum(max(abs(x - i), abs(z - k)) <= 4 for i, _, k in basins) == 1) == (plant in sown)
    assert play("farm/4", seed, plan).success


def test_no_basin_can_run_into_another():
    for seed in range(SEED, SEED + 10):
        basins = cells_with(generate("farm/4", seed), "air")[1:]
        assert min(math.dist(a, b) for a, b in combinations(basins, 2)) >= 2


def test_the_dirt_cannot_be_carried_to_the_water():
    seed, puzzle = first_instance("farm/4")
    assert play("farm/4", seed, [at_cell("dig", cells_with(puzzle, "dirt")[0])]).stop_reason.startswith("broke a rule")

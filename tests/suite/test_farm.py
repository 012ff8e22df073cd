import pytest

from hewer.envs.suite.parts.plan_steps import at_cell
from tests.suite.fixed_lists import first_instance, play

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


def test_water_in_another_basin_reaches_too_few_plants():
    seed, puzzle = first_instance("farm/4")
    plan = puzzle.facts["plan"]
    n, pouring = next(
        (n, step) for n, step in enumerate(plan) if step.get("item") == "water_bucket" and "n" not in step
    )
    basins = [part["all"][0]["block"]["pos"] for part in puzzle.definition["success"][0]["any"]]
    x, y, z = next(basin for basin in basins if basin[::2] != [pouring["x"], pouring["z"]])
    assert not play("farm/4", seed, [*plan[:n], pouring | {"x": x, "y": y - 1, "z": z}, *plan[n + 1 :]]).success


def test_the_dirt_cannot_be_carried_to_the_water():
    seed, puzzle = first_instance("farm/4")
    assert play("farm/4", seed, [at_cell("dig", cells_with(puzzle, "dirt")[0])]).stop_reason.startswith("broke a rule")

import re

import pytest

from hewer.envs.suite.generation import generate
from hewer.envs.suite.parts.plan_steps import at_cell
from tests.suite.fixed_lists import SEED, first_instance, play


def loses(task, seed, requests):
    return play(task, seed, requests).stop_reason.startswith("broke a rule")


def test_neither_branch_is_the_safe_guess():
    covers = 0
    for seed in range(SEED, SEED + 100):
        puzzle = generate("instructions/2", seed)
        last = puzzle.facts["plan"][-1]
        covers += last["option"] == "place"
    assert 35 <= covers <= 65


@pytest.mark.slow
@pytest.mark.parametrize("task", ["instructions/2", "instructions/3", "instructions/4"])
def test_the_right_deeds_in_another_order_lose(task):
    seed, puzzle = first_instance(task)
    first, second, *rest = puzzle.facts["plan"]
    assert loses(task, seed, [second, first, *rest])


@pytest.mark.slow
def test_either_deed_will_do_but_not_both():
    pattern = r"Either break the [a-z ]+ at \(.*?\) or break the [a-z ]+ at \((.*?)\)"
    seed, puzzle = first_instance("instructions/1", lambda puzzle: re.match(pattern, puzzle.definition["goal"]))
    other = at_cell("dig", tuple(map(int, re.match(pattern, puzzle.definition["goal"])[1].split(","))))
    one, then = puzzle.facts["plan"]
    assert play("instructions/1", seed, [other, then]).success
    assert loses("instructions/1", seed, [one, other, then])


@pytest.mark.slow
def test_the_other_branch_loses():
    seed, puzzle = first_instance("instructions/2", lambda puzzle: puzzle.facts["plan"][1]["option"] == "place")
    cell = re.search(r"\(2\).*break the [a-z ]+ at \((.*?)\)", puzzle.definition["goal"], re.IGNORECASE)[1]
    assert loses("instructions/2", seed, [puzzle.facts["plan"][0], at_cell("dig", tuple(map(int, cell.split(","))))])


@pytest.mark.slow
def test_the_wrong_block_on_the_right_tile_loses():
    seed, puzzle = first_instance("instructions/2", lambda puzzle: puzzle.facts["plan"][0].get("item") == "white_wool")
    assert loses("instructions/2", seed, [puzzle.facts["plan"][0] | {"item": "oak_planks"}])


@pytest.mark.slow
@pytest.mark.parametrize("error", [-1, 1])
def test_the_count_of_pillars_must_be_exact(error):
    seed, puzzle = first_instance("instructions/4")
    storing, *rest = puzzle.facts["plan"]
    assert loses("instructions/4", seed, [storing | {"n": storing["n"] + error}, *rest])

import re
from itertools import pairwise

import numpy as np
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


def _is_so(question, start):
    herd = [mob["type"] for mob in start["entities"]]
    stock = next(box["items"] for box in start["scene"] if box["block"] == "chest")
    if found := re.fullmatch(r"the pen has more (\w+?)s? than (\w+?)s?", question):
        return herd.count(found[1]) > herd.count(found[2])
    if found := re.fullmatch(r"the chest holds more (\w+) than (\w+)", question):
        return stock[found[1]] > stock[found[2]]
    return stock[question.split()[-1]] % 2 == ("odd" in question)


def _is_kept(rule, start, pillars, fates):
    """For each way of treating the pillars, whether a rule is void or obeyed. It reads the words alone."""
    if found := re.fullmatch(r"(if|unless) (.+?): (.+)", rule):
        applies = _is_so(found[2], start) == (found[1] == "if")
        return _is_kept(found[3], start, pillars, fates) if applies else True
    if found := re.fullmatch(r"(.+); (this rule applies only|ignore this rule) if (.+)", rule):
        applies = _is_so(found[3], start) == ("applies" in found[2])
        return _is_kept(found[1], start, pillars, fates) if applies else True
    if found := re.fullmatch(r"the (.+) and the (.+) are treated (\w+)", rule):
        names = [f"{pillar['cap']} on {pillar['foot']}" for pillar in pillars]
        return (fates[names.index(found[1])] == fates[names.index(found[2])]) == (found[3] == "alike")
    has = fates == ("kept", "bared", "recapped").index(rule.split()[-1])
    way = re.search(r"(?:from|furthest) (\w+)|$", rule)[1]
    axis = 0 if way in ("west", "east") else 2
    order = sorted(range(12), key=lambda n: pillars[n]["cell"][axis], reverse=way in ("east", "south"))
    if "in a row" in rule:
        return ~np.any([has[a] & has[b] for a, b in pairwise(order)], axis=0)
    marks = [(f"foot of {one['foot']},", f"cap of {one['cap']},", "torch" if one["torch"] else "?") for one in pillars]
    group = order[:5] if way else [n for n in range(12) if any(mark in rule for mark in marks[n])]
    return has[group].sum(axis=0, dtype=np.int8) == (1 if "exactly one" in rule else 2)


@pytest.mark.parametrize("seed", range(SEED, SEED + 3))
def test_one_way_breaks_just_one_rule_and_the_judge_wants_it(seed):
    definition, facts = generate("instructions/4", seed)
    start = definition["start"]
    blocks = {tuple(box["from"]): box["block"].replace("_", " ") for box in start["scene"]}
    pillars = [
        {"cell": (x, y, z), "cap": cap, "foot": blocks[x, y - 1, z], "torch": blocks.get((x + 1, y - 1, z)) == "torch"}
        for (x, y, z), cap in blocks.items()
        if y == 65
    ]
    fates = np.indices([3] * 12, np.int8).reshape(12, -1)
    broken = np.zeros(fates.shape[1], np.int8)
    for rule in re.findall(r"\(\d+\) ([^.]+)\.", definition["goal"]):
        broken += np.logical_not(_is_kept(rule.lower(), start, pillars, fates))
    (way,) = np.flatnonzero(broken <= 1)
    touched = [(step["x"], step["y"], step["z"]) for step in facts["plan"][1:]]
    assert broken[way] == 1 and fates[:, way].tolist() == [touched.count(pillar["cell"]) for pillar in pillars]

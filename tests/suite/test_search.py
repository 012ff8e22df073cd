import re
from itertools import combinations

from hewer.envs.suite.arena import LEVEL
from hewer.envs.suite.generation import generate
from hewer.envs.suite.parts.plan_steps import at_cell
from tests.suite.fixed_lists import SEED, play

SEEDS = range(SEED, SEED + 10)
STEPS = {"north": (0, -1), "south": (0, 1), "east": (1, 0), "west": (-1, 0)}


def chests_in(definition):
    return {tuple(box["from"]): box["items"] for box in definition["start"]["scene"] if box["block"] == "chest"}


def cell_of(definition, words):
    return next(box["from"] for box in definition["start"]["scene"] if box["block"] == words.replace(" ", "_"))


def cell(step):
    return step["x"], step["y"], step["z"]


def loses(task, requests):
    return play(task, SEED, requests).stop_reason.startswith("broke a rule")


def test_the_trail_leads_to_the_chest_that_wins():
    for seed in SEEDS:
        definition, facts = generate("search/2", seed)
        last = facts["plan"][-1]
        block = re.search(r"trail stands on ([a-z ]+)\.", definition["goal"])[1]
        for _ in range(next(n for n, nth in enumerate(("third", "fourth", "fifth"), 3) if nth in definition["goal"])):
            x, y, z = cell_of(definition, block)
            block = next(item for item in chests_in(definition)[x, y + 1, z] if item != last["item"])
        assert (x, y + 1, z) == cell(last)


def test_the_map_leads_to_the_spot_that_wins():
    for seed in SEEDS:
        definition, facts = generate("search/3", seed)
        x, _, z = cell_of(definition, re.search(r"steps from the ([a-z ]+)\.", definition["goal"])[1])
        for item, way in re.findall(r"each ([a-z ]+?) is one block (\w+)", definition["goal"]):
            n = sum(items.get(item.replace(" ", "_"), 0) for items in chests_in(definition).values())
            x += n * STEPS[way][0]
            z += n * STEPS[way][1]
        assert (x, LEVEL - 1, z) == cell(facts["plan"][-1])


def test_only_the_chests_that_win_can_be_the_liars():
    for seed in SEEDS[:4]:
        definition, facts = generate("search/4", seed)
        token = re.search(r"that many ([a-z ]+)\.", definition["goal"])[1].replace(" ", "_")
        blocks = {tuple(box["from"]): box["block"] for box in definition["start"]["scene"]}
        chests = {blocks[x, y - 1, z]: items for (x, y, z), items in chests_in(definition).items()}
        (liars,) = (
            set(liars)
            for liars in combinations(chests, 6)
            if all((len(items.keys() & liars) == items[token]) != (own in liars) for own, items in chests.items())
        )
        assert liars == {blocks[x, y - 1, z] for x, y, z in map(cell, facts["plan"][-6:])}


def test_taking_from_every_chest_loses():
    plan = generate("search/2", SEED).facts["plan"]
    assert loses("search/2", [plan[-1] | plan[0] | {"option": "withdraw"}, plan[-1]])


def test_breaking_a_chest_to_see_inside_loses():
    assert loses("search/1", [at_cell("dig", cell(generate("search/1", SEED).facts["plan"][0]))])


def test_there_is_one_try_at_digging():
    right = generate("search/3", SEED).facts["plan"][-1]
    assert loses("search/3", [right | {"x": right["x"] + 1}, right])


def test_taking_from_an_honest_chest_loses():
    plan = generate("search/4", SEED).facts["plan"]
    honest = next(step for step in plan if cell(step) not in map(cell, plan[-6:]))
    assert loses("search/4", [plan[-1] | honest | {"option": "withdraw"}])

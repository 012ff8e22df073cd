import math
import re

import pytest

from hewer.envs.suite.arena import LEVEL
from hewer.envs.suite.generation import generate
from hewer.envs.suite.parts.plan_steps import at_cell
from tests.suite.fixed_lists import SEED, first_instance, play

WAYS = {"north": ("z", -1), "south": ("z", 1), "east": ("x", 1), "west": ("x", -1)}


def things_in(start):
    """The posts and animals, as someone who looks at the scene finds them."""
    columns = {}
    for box in start["scene"]:
        (x, low, z), (i, high, k) = box["from"], box["to"]
        if (x, z) == (i, k) and low >= LEVEL and box["block"] != "air":
            post = columns.setdefault((x, z), {"kind": "post", "x": x, "z": z, "material": box["block"]})
            post.update(cap=box["block"], height=high - LEVEL + 1)
    mobs = [
        {"kind": mob["type"], "x": mob["pos"][0] - 0.5, "z": mob["pos"][2] - 0.5, "id": 1001 + n}
        for n, mob in enumerate(start["entities"])
    ]
    return [*columns.values(), *mobs]


def along(thing, way):
    axis, sign = WAYS[way]
    return sign * thing[axis]


def resolve(words, things):
    """What a description means, read without the generator's help."""
    kind, best, qualities = re.fullmatch(r"the (\w+) that is (.+?)(?: among those that (.+))?", words).groups()
    field = [thing for thing in things if thing["kind"] == kind]
    for quality in qualities.split(" and ") if qualities else ():
        trait = "material" if "made of" in quality else "cap"
        field = [thing for thing in field if quality.endswith(" " + thing[trait].replace("_", " "))]

    def key(thing):
        if best in ("tallest", "shortest"):
            return thing["height"] * (-1 if best == "tallest" else 1)
        if best.split()[1] in WAYS:
            return -along(thing, best.split()[1])
        return math.hypot(thing["x"], thing["z"]) * (1 if "nearest" in best else -1)

    return min(field, key=key)


def assert_the_plan_acts_on(named, puzzle):
    letters = re.findall(r"(?:cap of|top of|chest on|kill|shear) ([A-F])\b", puzzle.definition["goal"])
    acts = [step for step in puzzle.facts["plan"] if step["option"] != "go_to"]
    for letter, step in zip(letters, acts, strict=True):
        assert all(named[letter][key] == step[key] for key in ("x", "z", "id") if key in step), letter


@pytest.mark.parametrize("seed", range(SEED, SEED + 10))
def test_the_words_pick_out_what_the_judge_wants(seed):
    puzzle = generate("aim/3", seed)
    things = things_in(puzzle.definition["start"])
    described = re.findall(r"\b([A-C]) is (the [^.]+)\.", puzzle.definition["goal"])
    assert_the_plan_acts_on({letter: resolve(words, things) for letter, words in described}, puzzle)


def is_so(a, relation, b):
    if found := re.fullmatch(r"is further (\w+) than", relation):
        return along(a, found[1]) > along(b, found[1])
    if found := re.fullmatch(r"is (less|more) than (\d+) blocks from", relation):
        apart = math.hypot(a["x"] - b["x"], a["z"] - b["z"])
        return apart < int(found[2]) if found[1] == "less" else apart > int(found[2])
    if relation == "is taller than":
        return a["height"] > b["height"]
    key = {"is just as tall as": "height", "has the same cap as": "cap", "is made of the same block as": "material"}
    return a[key[relation]] == b[key[relation]]


@pytest.mark.parametrize("seed", range(SEED, SEED + 4))
def test_the_riddle_has_one_answer_and_the_judge_wants_it(seed):
    puzzle = generate("aim/4", seed)
    things = things_in(puzzle.definition["start"])
    kind, text = re.search(r"F is a (\w+)\..*possibility: ([^.]+)\.", puzzle.definition["goal"]).groups()
    clues = [(clue[0], clue[2:-2], clue[-1]) for clue in text.split("; ")]
    posts = [thing for thing in things if thing["kind"] == "post"]
    plain = [post for post in posts if post["cap"] != "chest"]
    sheep, others = ([thing for thing in things if thing["kind"] == one] for one in ("sheep", kind))
    choices = {"E": sheep, "F": others, "C": [p for p in posts if p not in plain], "A": plain, "B": plain, "D": posts}

    def false_ones(named):
        return sum(not is_so(named[a], relation, named[b]) for a, relation, b in clues if a in named and b in named)

    answers = [{}]
    for letter, options in choices.items():
        longer = (named | {letter: one} for named in answers for one in options if one not in named.values())
        answers = [named for named in longer if false_ones(named) <= 1]
    (named,) = answers
    assert false_ones(named) == 1
    assert_the_plan_acts_on(named, puzzle)


@pytest.mark.parametrize("option", ["dig", "use"])
def test_trying_each_post_in_turn_loses(option):
    seed, (definition, facts) = first_instance("aim/1", lambda puzzle: puzzle.facts["plan"][0]["option"] == option)
    right = facts["plan"][0]
    wrong = next(post for post in things_in(definition["start"]) if (post["x"], post["z"]) != (right["x"], right["z"]))
    result = play("aim/1", seed, [at_cell(option, (wrong["x"], right["y"], wrong["z"])), right])
    assert result.stop_reason.startswith("broke a rule")


def test_killing_every_animal_loses():
    seed, (_, facts) = first_instance("aim/2", lambda puzzle: puzzle.facts["plan"][-1]["option"] == "attack")
    right = facts["plan"][-1]
    result = play("aim/2", seed, [{"option": "attack", "id": 1002 if right["id"] == 1001 else 1001}, right])
    assert result.stop_reason.startswith("broke a rule")

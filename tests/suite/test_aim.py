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


def has(thing, quality, named):
    other = named.get(quality[-1])
    if found := re.fullmatch(r"are further (\w+) than .", quality):
        axis, sign = WAYS[found[1]]
        return sign * thing[axis] > sign * other[axis]
    if "than" in quality:
        return thing["height"] > other["height"] if "taller" in quality else thing["height"] < other["height"]
    key = "material" if "made of" in quality else "cap"
    return thing[key] == other[key] if other else quality.endswith(" " + thing[key].replace("_", " "))


def resolve(words, things, named):
    """What a description means, read without the generator's help."""
    kind, second, best, qualities = re.fullmatch(
        r"the (\w+) that is (second )?(.+?)(?: among those that (.+))?", words
    ).groups()
    mentioned = [named[letter] for letter in re.findall(r"\b[A-H]\b", words)]
    field = [thing for thing in things if thing["kind"] == kind and thing not in mentioned]
    for quality in qualities.split(" and ") if qualities else ():
        field = [thing for thing in field if has(thing, quality, named)]

    def key(thing):
        if best in ("tallest", "shortest"):
            return thing["height"] * (-1 if best == "tallest" else 1)
        if best.split()[1] in WAYS:
            axis, sign = WAYS[best.split()[1]]
            return -sign * thing[axis]
        anchor = named.get(best[-1], {"x": 0, "z": 0})
        return math.hypot(thing["x"] - anchor["x"], thing["z"] - anchor["z"]) * (1 if "nearest" in best else -1)

    return sorted(field, key=key)[1 if second else 0]


@pytest.mark.parametrize("task", ["aim/3", "aim/4"])
def test_the_words_pick_out_what_the_judge_wants(task):
    for seed in range(SEED, SEED + 10):
        definition, facts = generate(task, seed)
        things = things_in(definition["start"])
        named = {}
        for letter, words in re.findall(r"\b([A-H]) is (the [^.]+)\.", definition["goal"]):
            named[letter] = resolve(words, things, named)
        letters = re.findall(r"(?:cap of|top of|chest on|kill|shear) ([A-H])\b", definition["goal"])
        acts = [step for step in facts["plan"] if step["option"] != "go_to"]
        for letter, step in zip(letters, acts, strict=True):
            assert all(named[letter][key] == step[key] for key in ("x", "z", "id") if key in step), (seed, letter)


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

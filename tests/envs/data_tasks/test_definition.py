"""Reading a task's file."""

import json
import re
from pathlib import Path

import pytest

from hewer import HewerError
from hewer.envs.tasks.conditions import CONDITIONS
from hewer.envs.tasks.definition import read_definition

ROOT = Path(__file__).parents[3]
EXAMPLE = ROOT / "examples/two_cows.yaml"
BOX = {"from": [0, 64, 0], "to": [3, 66, 3]}


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("sucess: {holds: log}", "line 2: sucess: unknown key 'sucess'; did you mean 'success'?"),
        ("success:\n  all:\n    - holds: log\n    - kiled: cow", "line 5: success.all[1].kiled: unknown condition"),
        (
            "success:\n  - holds: log\n  - killed:\n      mob: cows",
            "line 5: success[1].killed.mob: unknown mob 'cows'; did",
        ),
        (
            "success:\n  holds: {item: log, count: 3}",
            "line 3: success.holds.count: unknown argument of holds 'count'; did you mean 'n'?",
        ),
        ("success:\n  holds:\n  item: log", "line 4: success.item: a condition has one key"),
        ("success: {holds: {n: 2}}", "line 2: success.holds: it needs 'item'"),
        ("success: {holds: {item: log, n: 0}}", "for none, write at_most: 0"),
        ("success: {holds: {item: log, n: true}}", "success.holds.n: it must be a whole number"),
        ("success: {at: {pos: [1, 2]}}", "success.at.pos: the place is [x, y, z] or home"),
        ("success: {not: [{holds: log}]}", "put a list under 'all' or 'any'"),
        ("success: {all: []}", "it takes a list of conditions"),
        ("success: {alive: daisy}", "unknown entity 'daisy'"),
        ("success: {wears: stick}", "stick cannot be worn"),
        ("success: {lit: {from: [0, 0, 0], to: [99, 99, 99]}}", "a box may have 262,144 cells"),
        ("success: {count: {block: dirt, from: home}}", "a box needs both 'from' and 'to'"),
        ("success: {matches: {layers: [['##', '#']], legend: {'#': dirt}}}", "is not as long as the first row"),
        ("success: {matches: {layers: [['#x']], legend: {'#': dirt}}}", "the drawing has 'x' and the legend does not"),
        (
            "success: {holds: log}\nstart:\n  inventory:\n    dirt: 1\n    iron_swrod: 1",
            "line 6: start.inventory.iron_swrod: unknown item",
        ),
        (
            "success: {holds: log}\nstart:\n  entities:\n  - {type: cow, pos: home}\n  - {type: caw, pos: home}",
            "line 6: start.entities[1]: ",
        ),
        ("success: {holds: log}\nrewards: {progress: -1}", "line 3: rewards.progress: it must be a number"),
        ("success: !!python/object/apply:os.getcwd []", "line 2: could not determine a constructor"),
        ("success:\n\tholds: log", "indent with spaces"),
        ("success: " + "{not: " * 12 + "{holds: log}" + "}" * 12, "nested 12 deep"),
        ("success: &a {not: *a}", "too deeply nested"),
        ("mobs: true", "a task needs 'success'"),
    ],
)
def test_a_mistake_gets_one_line_with_its_place(tmp_path, lines, message):
    path = tmp_path / "task.yaml"
    path.write_text(f"goal: Do it.\n{lines}\n")
    with pytest.raises(HewerError, match=re.escape(message)) as error:
        read_definition(path)
    assert str(error.value).startswith(str(path)) and "\n" not in str(error.value)


def test_a_missing_file_suggests_its_neighbour():
    with pytest.raises(HewerError, match=r"did you mean '.*two_cows\.yaml'"):
        read_definition(EXAMPLE.with_name("two_cow.yaml"))


def test_a_mapping_is_held_to_the_limits_too():
    with pytest.raises(HewerError, match="1,000 conditions"):
        read_definition({"goal": "Do it.", "success": [{"holds": "log"}] * 1001})
    large = {"unchanged": {"from": [0, 0, 0], "to": [63, 63, 63]}}
    with pytest.raises(HewerError, match="cells in all"):
        read_definition({"goal": "Do it.", "success": [large] * 17})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_reads_the_same_as_windows_saves_it(tmp_path, encoding):
    path = tmp_path / "task.yaml"
    path.write_text(EXAMPLE.read_text().replace("killed: {mob: cow", "Killed: {Mob: Cow"), encoding, newline="\r\n")
    assert read_definition(path) == read_definition(EXAMPLE)


def test_the_canonical_form_spells_things_one_way():
    success = [{"Holds": "Wooden Pickaxes"}, {"at": [None, "~ 1.50", 3]}, {"slept": None}, {"hurt": {"at_most": 2}}]
    assert read_definition({"goal": "Do it.", "success": success})["success"] == {
        "all": [
            {"holds": {"item": "wooden_pickaxe", "n": 1, "team": False}},
            {"at": {"pos": ["~", "~1.5", 3], "within": 2, "flat": False}},
            {"slept": {"n": 1, "team": False}},
            {"hurt": {"n": 0, "at_most": 2, "team": False}},
        ]
    }


def test_every_condition_is_documented_and_reads_back_as_itself():
    part = {"holds": "log"}
    arguments = {
        **dict.fromkeys(["all", "any", "in_order"], (part, part)),
        **dict.fromkeys(["not", "ever", "always", "at_end"], part),
        **dict.fromkeys(["holds", "wears", "in_hand"], "shield"),
        **dict.fromkeys(["inside", "lit", "unchanged", "path"], BOX),
        **dict.fromkeys(["height", "away", "after"], 70),
        "some": {"of": [part]},
        "for": {"ticks": 5, "is": part},
        "by": {"tick": 5, "is": part},
        "at": "home",
        "biome": ["desert", "beach"],
        "near": {"mob": "cow"},
        "block": {"pos": "home", "name": "ripe_wheat"},
        "count": {"block": "log", **BOX},
        "alive": {"id": 7},
        "matches": {"layers": ["#. ?#"], "legend": {"#": ["dirt", "log"]}},
    }
    once = read_definition({"goal": "Do it.", "success": [{kind: arguments.get(kind, {})} for kind in CONDITIONS]})
    assert read_definition(json.loads(json.dumps(once))) == once
    page = (ROOT / "docs/tasks.md").read_text()
    assert [kind for kind in CONDITIONS if not re.search(f"`{kind}[`:]", page)] == []

"""Tasks that are not items: the world judges them from the attempt's start, and the critic sees what was done."""

import pytest

from hewer.eval.explore.executor import read_task
from hewer.eval.explore.report import task_rows
from hewer.lifelong import deeds
from hewer.lifelong.mind import PlayerState, Prospects
from hewer.lifelong.rules import RuleMind
from hewer.programs import library_io
from tests.lifelong.test_explore import Listed, play
from tests.llm.fake_server import FakeServer

COWS = [{"type": "cow", "pos": [x, 64, -6]} for x in (-4, 0, 4)]
KIT = {"inventory": {"iron_sword": 1, "cobblestone": 30, "torch": 2, "iron_boots": 1, "dirt": 4}, "entities": COWS}
KILL = "def hunt():\n    attack('cow')\n"


@pytest.mark.slow
@pytest.mark.network
class TestInAWorld:
    def test_the_rules_do_each_kind_of_deed_and_call_its_skill_the_next_time(self, tmp_path):
        tasks = [
            "kill 1 cow",
            "wear iron_boots",
            "place 2 torch",
            "drop 4 dirt",
            "build a 3x2 wall of cobblestone",
            "build a 5x3 wall of cobblestone",
            "go 6 blocks away",
            "go 4 blocks away, then kill 2 cow",
        ]
        summary, rows = play(tmp_path, "rules", tasks, KIT, curriculum=False, rounds=1)
        assert list(summary["deeds"]) == tasks and not summary["not_judged"]
        assert rows[-1]["code"].count("def ") == 1 and "kill_cow(n=2)" in rows[-1]["code"]
        library = library_io.load(tmp_path)
        assert [library.get(name).successes for name in ("kill_cow", "build_cobblestone_wall", "go_away")] == [2, 2, 2]

    def test_a_deed_counts_from_the_attempt_s_start_whatever_the_critic_says(self, tmp_path):
        summary, rows = play(tmp_path, Listed(KILL), ["kill a cow", "kill 2 cows"], KIT, rounds=2)
        assert [(row["world"], row["critic"]) for row in rows] == [(True, True), (False, True), (False, True)]
        assert rows[1]["judged_as"] == "Won when you have killed at least 2 cows."
        assert summary["tasks"] == {"kill a cow": 1, "kill 2 cows": None}

    def test_a_broken_rule_loses(self, tmp_path):
        code = "def both():\n    attack('cow')\n    place('torch')\n"
        _, (row,) = play(tmp_path, Listed(code), ["Place a torch. Don't hurt any cows."], KIT, rounds=1)
        assert row["world"] is False and not row["error"]

    def test_what_cannot_be_judged_exactly_says_why(self, tmp_path):
        tasks = ["build a house", "in the desert, kill a cow", "walk 9 blocks north, then come home", "equip a sword"]
        code = "def stroll():\n    explore(5)\n    equip('iron_sword')\n"
        summary, rows = play(tmp_path, Listed(code), tasks, KIT, rounds=1)
        assert [row["world"] for row in rows] == [None] * 4 and not summary["deeds"]
        reasons = ["not read", "how the world starts", "both from home and from where", "holds at the start"]
        assert all(words in summary["not_judged"][task] for task, words in zip(tasks, reasons, strict=True))
        assert all(told.startswith("not judged (") for told in task_rows(summary).values())

    def test_the_critic_and_the_next_round_see_what_each_option_did_and_why_it_failed(self, tmp_path):
        def answer(request):
            if request["messages"][1]["content"].startswith("Write it."):
                return "def hunt():\n    attack('cow')\n    attack('pig')\n"
            return '{"success": false, "critique": "no pig"}'

        with FakeServer(answer) as server:
            play(tmp_path, {"base_url": server.url, "model": "m"}, ["kill a cow and a pig"], KIT, iterations=2)
        first, judging, second = (request["messages"][-1]["content"] for request in server.requests[:3])
        assert "cow id" in first and "Won when" not in first + judging + second
        for told in (judging, second):
            assert "- attack(cow) succeeded in" in told and "Killed cow id" in told and "attack(pig)" in told


@pytest.mark.parametrize(
    ("text", "n", "uses"),
    [
        ("kill two cows", 2, {}),
        ("kill a cow with a stone sword", 1, {"stone_sword": 1}),
        ("build a 4x3 wall of planks", None, {"planks": 12}),
        ("wear iron boots, then place 3 torches", None, {"iron_boots": 1, "torch": 3}),
        ("equip a sword", None, {"wooden_sword": 1}),
        ("survive the night", None, {}),
        ("make it cosy", None, {}),
    ],
)
def test_a_deed_knows_its_count_and_the_items_that_it_takes(text, n, uses):
    assert (read_task(text).n, read_task(text).uses) == (n, uses)


def test_the_rules_set_a_deed_now_and_then_and_the_world_can_judge_each():
    held = ["stone_pickaxe", "torch", "iron_boots"]
    completed = []
    for n in range(70):
        prospects = Prospects(PlayerState(entities=["cow", "pig"]), held, completed, [], [], [], ["dirt"])
        task = RuleMind().propose(prospects, lambda _: None)
        completed.append(f"get {n} dirt" if task == "get dirt" else task)
        assert RuleMind(deeds_every=0).propose(prospects, lambda _: None) == "get dirt"
    set_deeds = [text for text in completed if not text.startswith("get")]
    assert set_deeds == completed[5::6][: len(set_deeds)] and len(set(set_deeds)) == len(set_deeds)
    assert {text.split()[0] for text in set_deeds} == {"kill", "build", "wear", "place", "go", "drop"}
    assert all(read_task(text).condition and deeds.program_for(text, (), {}) for text in set_deeds)

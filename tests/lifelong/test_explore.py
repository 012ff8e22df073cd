import json
import subprocess
import sys
import time

import pytest

import hewer
from hewer.cli.main import main
from hewer.core.errors import SetupError
from hewer.envs.env import HewerEnv
from hewer.eval.explore import Exploration, explore, load_exploration
from hewer.eval.explore.executor import read_task
from hewer.lifelong import facts
from hewer.lifelong.curriculum import FIRST_PAUSE, Curriculum, Progress
from hewer.lifelong.mind import Mind, PlayerState, Verdict
from hewer.lifelong.rules import RuleMind
from hewer.programs import embedding, library_io
from hewer.storage.jsonl import read_rows
from hewer.train.llm.lifelong_data import HELD_OUT_ITEMS, role_lessons
from tests.browser import chromium
from tests.llm.fake_server import FakeServer
from tests.stage import box, meadow, tree

pytestmark = [pytest.mark.slow, pytest.mark.network]  # skills are embedded by a model that is downloaded

START = {"scene": [*meadow(), *tree(4, 0), *tree(-4, 3)], "pos": [0.5, 64, 0.5]}
CHOP = "def chop(n=1):\n    collect('log', n)\n"
RULES = ["explore", "rules", "--seed", "1000000", "--set", "iterations=14"]


class Listed(Mind):
    """Gives set replies, and a critic who is pleased with everything."""

    name = "set replies"

    def __init__(self, *replies):
        self.replies, self.requests = list(replies), []

    def split(self, *_):
        return []

    def write(self, request):
        self.requests.append(request)
        return self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]

    def judge(self, *_):
        return Verdict(True, "<b>well done</b>")


def play(out, mind, tasks, start=None, **settings):
    env = {"mobs": False, "start": START | (start or {})}
    summary = explore(Exploration.parse({"mind": mind, "tasks": tasks, "env": env, **settings}), out)
    return summary, read_rows(out / "iterations.jsonl")


@pytest.fixture(scope="module")
def by_rule(tmp_path_factory):
    out = tmp_path_factory.mktemp("rules")
    main_exits([*RULES, "--out", str(out)])
    return out


def main_exits(arguments, code=0):
    with pytest.raises(SystemExit) as stopped:
        main(arguments)
    assert stopped.value.code == code


def test_the_rules_climb_the_tech_tree_with_skills_that_call_skills(by_rule):
    summary = json.loads((by_rule / "summary.json").read_text())
    assert "stone_pickaxe" in summary["unique_items"] and len(summary["unique_items"]) >= 11 and summary["deeds"]
    assert summary["planner"] == "rules, no language model" and summary["milestones"]["stone"] <= 14
    assert "get_cobblestone(3 * k)" in library_io.load(by_rule).get("get_stone_pickaxe").code
    assert "split" in [row["by"] for row in read_rows(by_rule / "iterations.jsonl")]


def test_a_killed_run_goes_on_as_it_would_have(by_rule, tmp_path):
    command = [sys.executable, "-m", "hewer.cli", *RULES, "--out", str(tmp_path)]
    run, deadline = subprocess.Popen(command), time.monotonic() + 200
    while not (tmp_path / "replays/iteration-00006.replay").exists():
        assert run.poll() is None and time.monotonic() < deadline
        time.sleep(0.005)
    run.kill()
    run.wait()
    assert not (tmp_path / "summary.json").exists()
    main_exits(command[3:])
    for name in ("summary.json", "iterations.jsonl", "decisions.jsonl"):
        assert (tmp_path / name).read_text() == (by_rule / name).read_text()
    assert library_io.load(tmp_path).skills() == library_io.load(by_rule).skills()


def test_replay_reproduces_the_run_and_another_config_is_refused(by_rule, capsys):
    main_exits(["replay", str(by_rule), "--size", "32x32", "--speed", "200"])
    assert "all 14 programs reproduce their rows" in capsys.readouterr().out
    main_exits([*RULES, "--set", "critic=false", "--out", str(by_rule)], 2)
    assert "critic was True" in capsys.readouterr().err


def test_the_skills_command(by_rule, tmp_path, capsys):
    main_exits(["skills", "export", str(by_rule), str(tmp_path / "files")])
    play(tmp_path / "new", "rules", ["get 2 stick"], skills=str(tmp_path / "files"))
    for arguments, expected in (
        (["list"], "get_stick(n)"),
        (["search", "something to mine rock with"], "pickaxe"),
        (["show", "Get Planks"], "succeeded"),
        (["retire", "get_stick"], "retired get_stick"),
        (["list"], "retired: by the user"),
    ):
        main_exits(["skills", arguments[0], str(tmp_path / "new"), *arguments[1:]])
        assert expected in capsys.readouterr().out
    main_exits(["skills", "show", "starter", "get_stik"], 2)
    assert "did you mean 'get_stick'" in capsys.readouterr().err


def test_errors_and_critiques_go_back_and_the_world_overrules_the_critic(tmp_path):
    mind = Listed("I cannot.", "def chop():\n    print('hi')\n    1 / 0", "def chop():\n    collect('dirt')", CHOP)
    summary, rows = play(tmp_path, mind, ["Mine two logs"])
    assert [row["success"] for row in rows] == [False, False, False, True] and summary["tasks"] == {"Mine two logs": 4}
    told = [request.feedback for request in mind.requests]
    assert told[0] is None and "SyntaxError" in told[1].error and "line 3: ZeroDivisionError" in told[2].error
    assert (told[2].printed, told[2].critique, told[3].gained) == ("hi\n", "<b>well done</b>", {"dirt": 1})
    assert summary["critic"] == {"compared": 3, "agreed": 1, "wrongly_passed": 2}
    assert [skill.code for skill in library_io.load(tmp_path).skills()] == [CHOP]


def test_the_critic_decides_what_the_world_cannot_check_and_the_page_shows_text_as_text(tmp_path):
    task = "wander <img src=x onerror=alert(1)>"
    _, (row,) = play(tmp_path, Listed("def stroll():\n    explore(5)  # </pre><script>alert(1)</script>"), [task])
    assert (row["success"], row["world"], row["critic"]) == (True, None, True)
    with chromium() as page:
        page.goto((tmp_path / "report.html").as_uri())
        page.wait_for_selector("#stage[data-episode]")
        assert task in page.inner_text("#goal") and "<script>alert(1)</script>" in page.inner_text("#facts")
        assert page.inner_text("#moments .option") == "explore(5)" and not page.problems
        assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [1320]


@pytest.mark.parametrize(("fix", "state"), [(CHOP, "verified"), (CHOP.replace("n)", "m)"), "rejected")])
def test_a_fix_replaces_a_skill_only_after_passing_from_the_snapshot(tmp_path, fix, state):
    (tmp_path / "mine.py").write_text(CHOP.replace("collect", "colect"))
    mind = Listed("def saw():\n    chop()\n    craft('planks', 4)", fix)
    _, (row,) = play(tmp_path / "run", mind, ["get 4 planks"], skills=str(tmp_path / "mine.py"), rounds=1)
    library = library_io.load(tmp_path / "run")
    assert [one.state for one in library.versions("chop")] == ["imported", state]
    assert library.get("chop").version == (2 if state == "verified" else 1)
    assert mind.requests[1].repair and "line 2: NameError" in mind.requests[1].feedback.error
    assert row["inventory"] == {} and not row["success"]  # the rehearsal was in a copy of the world


def test_a_death_loses_the_inventory_and_the_run_goes_on_from_home(tmp_path, capsys):
    start = {"scene": [*START["scene"], box((0, 64, 0), (0, 65, 0), "lava")], "inventory": {"diamond": 3}, "health": 1}
    summary, rows = play(tmp_path, Listed(CHOP), ["get a log"], start)
    assert summary["deaths"] == 1 and "the player died (lava)" in rows[0]["error"]
    assert rows[-1]["success"] and rows[1]["ticks"] > 20 and rows[1]["inventory"].get("diamond", 0) <= 3
    main_exits(["replay", str(tmp_path), "--size", "32x32"])
    assert "reproduce their rows" in capsys.readouterr().out


def test_a_full_inventory_is_put_in_a_chest(tmp_path):
    junk = [item for item in facts.ITEMS if item.endswith(("helmet", "boots", "hoe", "shovel", "door", "axe", "gs"))]
    _, rows = play(tmp_path, Listed(CHOP), ["get 9 logs"], {"inventory": dict.fromkeys(junk[:30], 1)}, iterations=1)
    assert rows[0]["by"] == "chore" and rows[0]["success"] and len(rows[0]["inventory"]) < 16


def test_a_failed_task_is_put_off_however_it_is_spelled():
    progress = Progress()
    curriculum, now = Curriculum(progress, RuleMind(), read_task, None, embedding.embed), PlayerState()
    for text in ("Mine 3 iron ore", "Kill a zombie"):
        curriculum.begin(text, "curriculum")
        curriculum.failed()
    for text in ("get iron_ore", "Obtain five Iron Ores.", "kill 1 zombie", "Slay one zombie!"):
        assert "put off" in curriculum.objection(text, now)
    assert not curriculum.objection("Kill a pig", now) and "iron_ore" not in curriculum.prospects(now).open_items
    progress.iteration = FIRST_PAUSE
    assert not curriculum.objection("get iron_ore", now)


def test_a_model_on_a_server_takes_all_four_roles_within_its_budget(tmp_path):
    def answer(request):
        asked = request["messages"][1]["content"]
        if asked.startswith("Next task?"):
            return '{"thought": "wood", "task": "Craft 4 planks"}' if "Completed" not in asked else "Craft 4 planks"
        if asked.startswith("Write it."):
            return f"```python\n{CHOP}```" if "Task: get 1 log" in asked else "def saw():\n    craft('planks', 4)"
        return '{"tasks": ["get 1 log"]}' if asked.startswith("Split") else '{"success": true, "critique": ""}'

    server = FakeServer(answer)
    summary, rows = play(tmp_path, {"base_url": server.url, "model": "m", "budget": {"calls": 8}}, [])
    server.http.shutdown()
    assert [(row["task"], row["success"]) for row in rows] == [("get 1 log", True), ("Craft 4 planks", True)]
    assert [call["role"] for call in rows[0]["calls"]] == ["propose", "split", "write", "judge"]
    assert summary["stop_reason"] == "gave up: the budget of 8 calls is spent"
    told = [request["messages"][-1]["content"] for request in server.requests]
    assert all(f"\n{key}" in told[0] for key in ("Time", "You: at", "Blocks seen", "Vitals", "Inventory"))
    assert "chop(n): Get log" in told[4] and "(1 of 1)" in told[4] and "is done already" in told[-1]


def test_the_embedded_model_proposes_and_writes(tmp_path):
    summary, rows = play(tmp_path, "llm", [], iterations=3)
    assert sum(row["success"] for row in rows) >= 2 and "embedded" in summary["planner"]
    assert all(row["code"].strip() == row["calls"][-2]["replies"][-1]["text"].strip() for row in rows)


def test_a_fault_of_the_setup_stops_the_run_and_is_not_held_against_the_program(tmp_path, monkeypatch):
    step = HewerEnv.step
    with monkeypatch.context() as patch:
        patch.setattr(HewerEnv, "step", lambda env, action: (*step(env, action)[:4], {"setup_fault": "game lost"}))
        with pytest.raises(SetupError, match="game lost"):
            play(tmp_path, Listed(CHOP), ["get a log"])
    assert read_rows(tmp_path / "iterations.jsonl") == []
    _, (row,) = play(tmp_path, Listed(CHOP), ["get a log"])
    assert row["success"] and row["round"] == 1


def test_no_lesson_names_a_held_out_item():
    text = json.dumps(list(role_lessons(10, lambda *_: None)))
    assert "stone_pickaxe" in text and not [item for item in HELD_OUT_ITEMS if item in text]


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ("iteration=3", "did you mean 'iterations'"),
        ("library=starter", "say skills=starter"),
        ("env.id=Harvest", "goal"),
    ],
)
def test_a_wrong_setting_gets_one_line(change, error):
    with pytest.raises(hewer.HewerError, match=error):
        load_exploration("rules", [change])

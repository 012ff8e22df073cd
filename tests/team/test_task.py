"""A team that is given a task, and judged by the world."""

import json

import pytest

from hewer.core.errors import HewerError
from hewer.eval.team import Team, load_team, run_team
from hewer.team.assignment import share_of
from hewer.team.roles import Role
from tests.llm.fake_server import FakeServer
from tests.team.kit import IDLE, action, brain, log, settings, team, until

HUNTER = {"role": "hunter", "options": ["attack"]}
MASON = {"role": "mason", "options": ["place", "build"]}
COWS = [{"type": "cow", "pos": [x, 64, 5]} for x in (-5, 5)]
ARMED = {"inventory": {"iron_sword": 1, "cobblestone": 12, "iron_boots": 1}, "entities": COWS}


def played(out, roles, start=ARMED, **more):
    return run_team(Team.parse(settings(roles, start, **{"ticks": 1500} | more)), out, tell=lambda _: None)


@pytest.mark.slow
@pytest.mark.network
class TestInAWorld:
    def test_bots_share_out_a_goal_by_their_roles_and_the_run_ends_when_it_is_won(self, tmp_path):
        roles = {"Ann": HUNTER, "Bob": MASON}
        summary = played(tmp_path, roles, goal="Kill 2 cows and build a 3x2 wall of cobblestone")
        task = summary["task"]
        assert task["success"] and summary["stop_reason"] == "success" and task["tick"] == summary["ticks"] < 1500
        assert "the team has killed at least 2 cows" in task["judged_as"]
        assert summary["inventories"]["Bob"]["cobblestone"] == 6 and summary["inventories"]["Ann"]["cobblestone"] == 12
        assert "the rules are told the task's definition" in summary["assists"]
        again = played(tmp_path, roles, goal="Kill 2 cows and build a 3x2 wall of cobblestone")
        assert (again["ticks"], again["task"]) == (summary["ticks"], task)

    def test_each_must_do_it_if_the_config_says_so(self, tmp_path):
        summary = played(tmp_path / "a", {"Ann": IDLE, "Bob": IDLE}, goal="wear iron boots", won_by="each")
        assert summary["task"]["winners"] == ["Ann", "Bob"] and summary["task"]["success"]
        summary = played(tmp_path / "b", {"Ann": HUNTER, "Bob": IDLE}, goal="kill a cow", won_by="each", ticks=300)
        assert (summary["task"]["winners"], summary["task"]["success"]) == (["Ann"], False)

    def test_a_task_as_data_sets_the_start_and_is_counted_across_a_break(self, tmp_path):
        task = {
            "goal": "Kill both.",
            "start": {"entities": COWS, "inventory": {"iron_sword": 1}},
            "success": {"killed": {"mob": "cow", "n": 2}},
        }
        with team(tmp_path / "whole", {"Ann": HUNTER}, task=task) as run:
            until(run, lambda: run.env.truth("Ann").kills.get("cow"))
            first_kill = run.env.tick
        halfway = played(tmp_path / "run", {"Ann": HUNTER}, {}, task=task, ticks=first_kill + 1)
        assert (halfway["task"]["success"], halfway["task"]["progress"]) == (False, 0.5)
        assert played(tmp_path / "run", {"Ann": HUNTER}, {}, task=task)["task"]["success"]
        with pytest.raises(HewerError, match="different config"):
            played(tmp_path / "run", {"Ann": HUNTER}, {}, task=task | {"success": {"killed": "pig"}})

    def test_a_rule_that_one_bot_breaks_loses_it_for_all(self, tmp_path):
        roles = {"Ann": IDLE, "Bob": {"role": "scout", "projects": ["scout"]}}
        task = {"goal": "Stay.", "success": {"placed": "dirt"}, "never": {"away": {"beyond": 6}}}
        summary = played(tmp_path, roles, task=task)
        assert summary["stop_reason"].startswith("Bob: broke a rule") and summary["task"]["success"] is False

    def test_words_that_cannot_be_read_are_not_judged_but_still_reach_a_model(self, tmp_path):
        with FakeServer(action("wait", ticks=20)) as server:
            summary = played(tmp_path, {"Ann": IDLE}, goal="Make it cosy", ticks=60, brain=brain(server))
        assert summary["task"]["success"] is None and "make it cosy" in summary["task"]["not_judged"]
        assert "Your next goal: Make it cosy" in server.said(0)
        assert "not judged" in (tmp_path / "report.html").read_text()

    def test_a_model_on_a_server_asks_queries_and_acts_on_cells_and_ids(self, tmp_path):
        def reply(request):
            told = request["messages"][-1]["content"]
            if "Judge your last" in request["messages"][0]["content"]:
                return '{"success": true, "critique": ""}'
            if "cow id" in told and "Your next goal" not in told:
                cow = int(told.split("cow id ")[1].split()[0])
                calls = [
                    {"option": "place", "item": "cobblestone", "x": 2, "y": 64, "z": -2},
                    {"option": "equip", "item": "iron_boots"},
                    {"option": "attack", "id": cow},
                ]
                return json.dumps({"calls": calls})
            return action("list_entities", kind="cow")

        roles = {"Ann": {"role": "hand", "options": ["attack", "place"]}}
        with FakeServer(reply) as server, team(tmp_path, roles, ARMED, goal="kill 2 cows", brain=brain(server)) as run:
            until(run, lambda: "Killed cow id" in server.said() if server.requests else False)
            assert [row["status"] for row in log(run, "Ann")] == ["succeeded"] * 3
            assert run.env.truth("Ann").block_at(2, 64, -2) == "cobblestone" and run.crew.metrics()["queries"] >= 1
        critiques = [str(request) for request in server.requests if "Judge your last" in str(request)]
        assert "Placed cobblestone at (2, 64, -2)" in critiques[0]


def test_a_bot_s_share_is_what_its_role_has_options_for():
    kill, wall = {"killed": {"mob": "cow"}}, {"placed": {"block": "dirt"}}
    both = {"by": {"tick": 9, "is": {"in_order": [kill, wall]}}}
    assert share_of(both, Role("Ann", "", options=("attack",))) == {"in_order": [kill]}
    assert share_of(both, Role("Ann", "")) is None


@pytest.mark.parametrize(
    ("sets", "words"),
    [
        (["task=kill two cows"], "for words, set goal"),
        (["task={goal: x, success: {kiled: cow}}"], "did you mean 'killed'"),
        (["task={goal: x, success: {killed: cow}}", "goal=kill a cow"], "not both"),
        (["won_by=each"], "has neither"),
    ],
)
def test_a_task_that_will_not_do_gets_one_line(sets, words):
    with pytest.raises(HewerError, match=words):
        load_team("rules", sets)


def test_a_team_with_no_task_is_stored_as_it_always_was():
    assert not {"goal", "task", "won_by"} & load_team("rules").model_dump().keys()

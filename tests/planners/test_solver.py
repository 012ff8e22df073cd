"""The solver on tasks that have no generator's plan, so that it must work from their conditions."""

import gymnasium as gym
import pytest

import hewer
from hewer.core.briefing import BRIEFING_ASSIST
from hewer.eval.loading import load_config
from hewer.eval.runner import EpisodeRunner, run_episode

GROUND = [{"from": [-20, 58, -20], "to": [20, 63, 20], "block": "dirt"}]
COWS = [{"type": "cow", "pos": [x, 64, 6]} for x in (-5, 5)]
WALL = {"layers": [["###"], ["#.#"]], "legend": {"#": "cobblestone"}, "pos": [3, 64, 3]}
TASKS = {
    "kill and return": (
        {"in_order": [{"killed": {"mob": "cow", "n": 2}}, {"at": {"pos": "home", "within": 2}}]},
        {"inventory": {"iron_sword": 1}, "entities": COWS},
    ),
    "craft from a chest, and wear": (
        {"wears": "iron_boots"},
        {"blocks": [{"pos": [6, 64, 0], "block": "chest", "items": {"iron_ingot": 9, "oak_log": 1, "sand": 5}}]},
    ),
    "a drawing": ({"matches": WALL}, {"inventory": {"cobblestone": 5}}),
    "mine, store and leave": (
        {"all": [{"away": 9}, {"mined": {"block": "sand", "n": 2}}, {"chest": {"item": "stick", "n": 3}}]},
        {"inventory": {"oak_log": 4}, "blocks": [{"from": [3, 64, 0], "to": [3, 64, 2], "block": "sand"}]},
    ),
    "whichever can be done": ({"any": [{"holds": "egg"}, {"placed": {"block": "dirt", "n": 2}}]}, {}),
    "light": ({"lit": {"from": [2, 64, 2], "to": [11, 64, 11]}}, {"inventory": {"torch": 9}}),
    "eat, then wait": (
        {"in_order": [{"ate": "bread"}, {"after": 100}]},
        {"inventory": {"wheat": 3, "crafting_table": 1}, "food": 17},
    ),
    "smelt": ({"smelted": "glass"}, {"inventory": {"sand": 1, "furnace": 1, "coal": 1}}),
    "a tall box": ({"inside": {"from": [8, 0, -2], "to": [12, 127, 2]}}, {}),
    "climb": ({"height": 68}, {}),
    "sleep": ({"slept": {}}, {"inventory": {"white_bed": 1}, "time": 12_400}),
}


def solve(task, obs="state"):
    env = gym.make("hewer/Task-v0", task={"goal": "Guess.", "max_ticks": 2500, **task}, obs=obs)
    agent = hewer.make_agent(env.observation_space, env.action_space, planner="solver", debug=True)
    return run_episode(env, agent, 1_000_000)


@pytest.mark.parametrize("name", TASKS)
def test_it_works_through_the_conditions(name):
    success, start = TASKS[name]
    result = solve({"success": success, "start": {"scene": GROUND, "pos": [0.5, 64, 0.5], **start}})
    assert result.success, [(one["option"], one["reason"]) for one in result.decisions]


def test_it_goes_round_what_it_may_not_break():
    hedge = [{"from": [-12, 64, 3], "to": [12, 67, 3], "block": "oak_leaves"}]
    start = {"scene": GROUND + hedge, "pos": [0.5, 64, 0.5], "inventory": {"shears": 1}}
    assert solve(
        {"success": {"at": [0.5, 64, 7]}, "never": {"mined": {"block": ["leaves", "unripe_wheat"]}}, "start": start}
    ).success


def test_it_declares_what_is_impossible_and_gives_up_on_what_it_cannot_do():
    assert solve({"impossible": True}).success
    assert "egg cannot be had" in solve({"success": {"holds": "egg"}}).stop_reason


def test_its_results_name_the_assist_and_a_task_in_python_is_read_from_its_mission():
    runner = EpisodeRunner(load_config("obtain", ["agent.planner=solver"]))
    assert runner.describe()["assists"] == [BRIEFING_ASSIST]
    assert runner.run(1_000_000).success

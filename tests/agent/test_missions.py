"""Whole episodes in generated worlds, on seeds that are not reported on."""

import gymnasium as gym
import pytest

import hewer
from hewer.eval.runner import run_episode
from tests.stage import MODES, meadow, tree


def episode(task, seed, planner="rules", **settings):
    env = gym.make(f"hewer/{task}-v0", **{"obs": "state", **settings})
    return run_episode(
        env, hewer.make_agent(env.observation_space, env.action_space, planner=planner), 1_000_000 + seed
    )


@pytest.mark.parametrize("obs", MODES)
@pytest.mark.parametrize(
    ("task", "settings"),
    [
        ("Harvest", {}),
        ("Harvest", {"mobs": True}),
        ("Navigate", {}),
        ("Treechop", {}),
        ("Obtain", {"item": "iron_pickaxe", "mobs": True}),
        ("ObtainDiamond", {}),
        ("Survive", {"max_ticks": 26_000}),
    ],
    ids=str,
)
def test_the_rule_planner_completes(task, settings, obs):
    result = episode(task, 1, obs=obs, **settings)
    assert result.success, (result.stop_reason, result.traceback, result.decisions[-3:])
    assert result.metrics["false_claims"] == 0


@pytest.mark.parametrize(
    "item", ["glass", "torch", "white_bed", "birch_door", "water_bucket", "oak_leaves", "shield", "brick"]
)
def test_obtains_items_from_every_kind_of_source(item):
    result = episode("Obtain", 2, item=item)
    assert result.success, (result.stop_reason, result.traceback, result.decisions[-3:])


def test_monsters_spawn_by_default_only_for_items_that_need_them():
    def mobs(**settings):
        return gym.make("hewer/Obtain-v0", obs="state", **settings).reset(seed=0)[1]["mission"].mobs

    assert (mobs(item="bow"), mobs(item="bow", mobs=False), mobs(item="bucket")) == (True, False, False)
    assert "none spawn" in episode("Obtain", 0, item="bone", mobs=False).stop_reason


def test_moves_on_from_a_plant_that_something_undiggable_hides():
    result = episode("Obtain", 3, item="wheat", max_ticks=3000)
    assert ("collect(wheat_seeds, 6)", "succeeded") in [(d["option"], d["status"]) for d in result.decisions]


def test_goes_out_again_when_logs_that_it_did_not_cut_do_not_count():
    windfall = {"type": "item", "item": "oak_log", "count": 3, "pos": [0.5, 64, 2.5]}
    start = {"scene": meadow() + tree(0, 14) + tree(6, 16), "pos": [0.5, 64, 0.5], "entities": [windfall]}
    result = episode("Harvest", 0, logs=4, protect_radius=8, start=start)
    assert result.success
    assert [decision["option"] for decision in result.decisions].count("return_home()") == 2


def test_keeps_out_of_treetops_that_it_could_not_leave():
    assert episode("Harvest", 169).success


def test_an_agent_repeats_itself_and_keeps_nothing_between_episodes():
    env = gym.make("hewer/Obtain-v0", obs="state", item="stone_pickaxe", mobs=True, time=13_000, max_ticks=2500)
    agent = hewer.make_agent(env.observation_space, env.action_space)
    first, _, again = (run_episode(env, agent, seed) for seed in (1_000_003, 1_000_004, 1_000_003))
    assert (first.ticks, first.decisions, first.inventory) == (again.ticks, again.decisions, again.inventory)


def test_the_random_planner_picks_only_what_can_start_and_repeats_by_seed():
    first, again = (episode("Obtain", 5, "random", item="diamond", max_ticks=4000) for _ in range(2))
    assert first.decisions == again.decisions
    assert len({decision["request"]["option"] for decision in first.decisions}) >= 2
    assert not [decision for decision in first.decisions if decision["status"] == "failed" and decision["ticks"] == 0]
    assert first.stop_reason == "time_limit"

"""The shipped policy, and the controller around it."""

import gymnasium as gym
import numpy as np
import pytest

import hewer
from hewer.core.errors import HewerError
from hewer.core.options import (
    STANDARD_OPTIONS,
    Attack,
    Build,
    Collect,
    Craft,
    Deposit,
    Dig,
    Eat,
    Explore,
    GoTo,
    Place,
    ReturnHome,
    Shelter,
    Smelt,
    Use,
    Withdraw,
)
from hewer.core.options.look import Look
from hewer.eval.runner import run_episode
from hewer.llm.scripted import ScriptedModel
from hewer.policies.visual import load_policy
from hewer.policies.visual.checkpoint import SHIPPED, load_trainable
from tests.stage import Play, box, meadow, tree
from tests.test_stored import STORED

OLD = STORED / "version-1/dagger"
SPOTS = ((1, 6), (-3, 11), (4, 14), (0, 19))
TRIES = 3
"""A policy fails now and then, and its last bits differ between processors."""


def outcrop(x, z):
    return [box((x - 1, 64, z), (x + 2, 66, z + 1), "stone"), box((x, 64, z), (x + 1, 65, z), "iron_ore")]


def agent_for(env, **parts):
    return hewer.make_agent(env.observation_space, env.action_space, **{"controller": "visual", **parts})


def chopped(change=None, controller="visual", **settings):
    env = gym.make("hewer/Treechop-v0", **{"obs": "pixels", "max_ticks": 400} | settings)
    env = gym.wrappers.TransformObservation(env, change or (lambda obs: obs), env.observation_space)
    return sum(run_episode(env, agent_for(env, controller=controller), 1_100_000 + n).reward for n in range(2))


def test_without_its_eyes_or_its_network_it_cuts_almost_nothing():
    seen, random = [], np.random.default_rng(0)
    whole = chopped(lambda obs: seen.append(obs["pov"]) or obs)
    shuffled = chopped(lambda obs: obs | {"pov": seen[random.integers(len(seen))]})
    controls = [chopped(controller={"kind": "visual", "ablation": name}) for name in ("black_frames", "random_keys")]
    assert whole >= 12 and max(shuffled, *controls) <= whole / 4


@pytest.mark.parametrize("settings", [{"size": (90, 160)}, {"obs": "visible", "size": 48}, {"look": "grey"}], ids=str)
def test_it_plays_at_other_sizes_and_in_other_colours(settings):
    assert chopped(**settings) >= 6


ANIMALS = [{"type": "pig", "pos": [0.5, 64, 3.5]}, {"type": "cow", "pos": [-3.5, 64, 6.5]}]
CHEST = box((3, 64, 5), (3, 64, 5), "chest")
SCENES = {
    "log": ([Collect("log", 2)], [part for spot in SPOTS for part in tree(*spot)], {}),
    "dirt and stone": ([Collect("dirt", 2), Collect("cobblestone", 2)], [], {"stone_pickaxe": 1}),
    "ore": ([Collect("iron_ore")], [part for spot in SPOTS for part in outcrop(*spot)], {"stone_pickaxe": 1}),
    "hill and water": (
        [GoTo(0, None, 24), ReturnHome(), Explore(8)],
        [box((-30, 62, 5), (30, 63, 9), "water"), box((-30, 64, 14), (30, 64, 18), "grass_block")],
        {},
    ),
    "workshop": (
        [Craft("wooden_axe"), Collect("crafting_table"), Explore(3), Place("furnace"), Smelt("sand")],
        [],
        {"crafting_table": 1, "furnace": 1, "oak_planks": 9, "stick": 2, "sand": 1},
    ),
    "cells": (
        [Build(cells=[[2, 64, 3, "dirt"], [2, 65, 3, "dirt"]]), Dig(2, 65, 3), Place("torch", 2, 65, 3), Look(yaw=120)],
        [],
        {"dirt": 4, "torch": 1},
    ),
    "chest": (
        [Deposit("flint", 2, x=3, y=64, z=5), Explore(6), Withdraw("flint", 1, x=3, y=64, z=5)],
        [CHEST],
        {"flint": 2},
    ),
    "rest": ([Eat(), Shelter(10)], [], {"bread": 1, "dirt": 12, "iron_shovel": 1}),
    "the cow and not the pig": ([Use("cow", "bucket"), Attack("cow")], [], {"bucket": 1, "iron_sword": 1}),
}


@pytest.mark.parametrize("obs", ["pixels", "visible"])
@pytest.mark.parametrize("scene", SCENES)
def test_it_meets_the_options_own_contracts(scene, obs):
    options, more, inventory = SCENES[scene]
    setup = {"inventory": inventory, "food": 15, "entities": ANIMALS if "cow" in scene else []}
    plays = (Play(options, [*meadow(), *more], obs=obs, controller="visual", yaw=10 * n, **setup) for n in range(TRIES))
    wanted = [("succeeded", "")] * len(options)
    assert wanted in (play.run(2500).endings for play in plays)


def test_it_takes_every_option_and_counts_what_was_scripted():
    env = gym.make("hewer/Obtain-v0", item="stick", obs="pixels", start={"inventory": {"iron_axe": 1}}, max_ticks=600)
    agent = agent_for(env)
    assert set(agent.controller.options) >= set(STANDARD_OPTIONS)
    result = run_episode(env, agent, 1_100_000)
    assert result.metrics["policy_ticks"] + result.metrics["scripted_ticks"] <= result.ticks
    assert result.metrics["policy_ticks"] > 0 and result.metrics["goals_set"] > 0
    assert "black frames" in agent_for(env, controller={"kind": "visual", "ablation": "black_frames"}).controller.name


@pytest.mark.parametrize(
    ("settings", "controller", "message"),
    [
        ({"obs": "state"}, {}, "pixels, visible, both"),
        ({"actions": "vpt"}, {}, "no room"),
        ({}, {"ablation": "black"}, "black_frames"),
        ({"size": 128}, {"policy": OLD}, "size"),
    ],
)
def test_what_it_cannot_do_is_said_before_the_first_tick(settings, controller, message):
    with pytest.raises(HewerError, match=message):
        agent_for(gym.make("hewer/Treechop-v0", **settings), controller={"kind": "visual", **controller})


def test_a_policy_of_the_first_release_is_offered_only_what_it_was_trained_to_do():
    model, env = (
        ScriptedModel(['{"option": "collect", "item": "poppy"}', '{"option": "done"}']),
        gym.make("hewer/Treechop-v0", size=16),
    )
    agent = agent_for(env, planner={"kind": "llm", "model": model}, controller={"kind": "visual", "policy": OLD})
    assert run_episode(env, agent, 0).ticks <= 1 and "Refused" in model.requests[1].messages[-1]["content"]
    with pytest.raises(HewerError, match="can be played but not trained further"):
        load_trainable(OLD)


def test_the_shipped_policy_is_small_and_never_saw_a_report_seed():
    history = load_policy("shipped")[1]["history"]
    assert SHIPPED.stat().st_size <= 15_000_000 and {"eyes", "dagger"} <= {stage["stage"] for stage in history}
    assert all(stage["seeds"][0] >= 1_000_000 for stage in history)
    assert "'/" not in str(history)  # no machine's paths


def test_a_file_that_is_no_policy_is_named(tmp_path):
    (tmp_path / "x.weights").write_text("not a policy")
    with pytest.raises(HewerError, match="use the vpt controller"):
        load_policy(tmp_path / "x.weights")
    with pytest.raises(HewerError, match="there is no file"):
        load_policy(tmp_path)

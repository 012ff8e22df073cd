"""What the spaces promise: room to grow, `declare`, Gymnasium's step limit, and stock learners."""

import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from stable_baselines3 import PPO

import hewer
from hewer.core import blocks, rules
from hewer.core.action import DECLARE, DISCRETE, NOOP, VERBS, Action
from hewer.core.codecs import CODECS, COMMAND, as_action
from hewer.core.observation import MODES, observation_space
from hewer.envs.sb3 import HewerVecEnv
from hewer.envs.tasks import Sandbox
from hewer.envs.team import TeamEnv
from tests.envs.kit import make, same_obs, scene

NUMBERS = """
import json, sys
loads = json.loads
def grown(text):
    data = loads(text)
    if sys.argv[1] == "grown" and "block_states" in data:
        data["blocks"]["tuff"], data["items"]["tuff"] = data["blocks"]["stone"], data["items"]["stone"]
    return data
json.loads = grown
from hewer.core import blocks, codecs, items, observation, rules
print([observation.observation_space(mode, (8, 8)) for mode in observation.MODES])
print([codec.space() for codec in codecs.CODECS.values()])
print(*blocks.STATES)
print(*rules.ITEMS)
print(blocks.NAMES[items.PLACES[-1]])
"""


@pytest.mark.slow
def test_a_new_block_and_item_move_no_number_and_change_no_space():
    before, after = (
        subprocess.check_output([sys.executable, "-c", NUMBERS, how], text=True).splitlines()
        for how in ("same", "grown")
    )
    assert after == [*before[:-3], f"{before[-3]} ('tuff', 0)", f"{before[-2]} tuff", "tuff"]


def test_there_is_room_for_three_times_the_game():
    space = observation_space("visible", (8, 8))
    assert space["blocks"].high.min() == space["ids"].high.min() > 3 * len(blocks.STATES) + rules.ENTITY_IDS
    assert min(space["item_ids"].high.min(), space["container"].high.min(), COMMAND[1]) > 3 * len(rules.ITEMS)
    assert space["biome"].high[0] > 3 * len(rules.BIOMES) and COMMAND[0] > 3 * len(VERBS)
    assert 3 * len(rules.ENTITIES) < rules.ENTITY_IDS


def test_a_command_with_an_unused_number_does_nothing():
    env, idle = make("Sandbox", actions="minerl"), make("Sandbox")
    for one in (env, idle):
        one.reset(seed=0, options=scene(inventory={"oak_log": 3}))
    commands = [(verb, COMMAND[1] - 1, 0) for verb in range(DISCRETE)]
    commands += [(verb, rules.ITEM["oak_log"], 0) for verb in range(DECLARE, DISCRETE)] + [(DECLARE, 0, 1)]
    for command in commands:
        obs, _, terminated, _, _ = env.step({"command": command})
        assert same_obs(obs, idle.step(NOOP)[0]) and not terminated
        assert as_action(CODECS["minerl"], {"command": command}) == NOOP


@pytest.mark.parametrize("task", hewer.TASK_NAMES)
def test_declaring_ends_an_episode_and_wins_nothing(task):
    for actions, action in (("minerl", {"command": "declare"}), ("flat", [0] * 20 + [5, 5, DECLARE, 0, 0])):
        env = make(task, actions=actions)
        env.reset(seed=0, options=scene({"from": [-70, 63, -70], "to": [70, 63, 70], "block": "stone"}))
        _, reward, terminated, truncated, info = env.step(action)
        assert (reward, terminated, truncated, info["success"]) == (0, True, False, False)
        assert info["stop_reason"] == "declared impossible"


def test_declaring_wins_a_task_that_is_impossible(monkeypatch):
    monkeypatch.setattr(Sandbox, "impossible", True)
    env = make("Sandbox")
    env.reset(seed=0, options=scene())
    assert env.step(Action(verb=DECLARE))[1:] == (1, True, False, {"success": True, "stop_reason": "success"})


def test_in_a_batch_or_a_team_only_the_one_who_declares_is_out():
    envs = gym.make_vec("hewer/Sandbox-v0", 2, obs="state", start=scene())
    envs.reset(seed=0)
    assert envs.step([CODECS["flat"].encode(one) for one in (NOOP, Action(verb=DECLARE))])[2].tolist() == [False, True]
    team = TeamEnv(["a", "b"], start=scene())
    team.reset(seed=0)
    assert team.step({"a": Action(verb=DECLARE)})[2] == {"a": True, "b": False}
    team.step({})
    team.reset(options={"snapshot": team.snapshot()})
    assert team.agents == ["b"]


def test_random_play_does_not_declare():
    samples = np.random.default_rng(0).integers(COMMAND, size=(50_000, 3)).tolist()
    assert not any(as_action(CODECS["flat"], Action(0, 0, 0, *command)).verb == DECLARE for command in samples)


def length(env, most=9500):
    env.reset(seed=0, options=scene())
    for step in range(1, most):
        _, _, terminated, truncated, info = env.step(NOOP)
        if terminated or truncated:
            assert truncated and not terminated and not info["success"]
            return step
    return None


@pytest.mark.parametrize(
    ("task", "settings", "steps"),
    [
        ("Treechop", {}, 8000),
        ("Treechop", {"max_episode_steps": 5}, 5),
        ("Treechop", {"max_episode_steps": 9000}, 9000),
        ("Treechop", {"max_episode_steps": -1}, None),
        ("Treechop", {"max_ticks": 9000}, 9000),
        ("Treechop", {"max_episode_steps": 9, "max_ticks": 7}, 7),
        ("Treechop", {"max_episode_steps": 7, "max_ticks": 9}, 7),
        ("Survive", {"max_episode_steps": 5}, 5),
    ],
)
def test_max_episode_steps_replaces_the_tasks_limit(task, settings, steps):
    env = make(task, **settings)
    assert length(env) == steps
    assert steps is None or length(gym.make(env.spec)) == steps


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize(
    ("task", "own"), [("Treechop", {}), ("Survive", {}), ("Navigate", {"max_ticks": 9, "dense": True})]
)
def test_a_batch_takes_max_episode_steps_as_single_envs_do(task, own, mode):
    settings = {"obs": "state", "max_episode_steps": 4, **own}
    native = gym.make_vec(f"hewer/{task}-v0", 2, autoreset_mode=mode, **settings)
    sync = gym.make_vec(f"hewer/{task}-v0", 2, "sync", {"autoreset_mode": mode}, **settings)
    assert data_equivalence(native.reset(seed=0)[1], sync.reset(seed=0)[1])
    native.action_space.seed(0)
    for step in range(1, 12):
        action = native.action_space.sample()
        result = native.step(action)
        assert data_equivalence(result[1:], sync.step(action)[1:], exact=True)
        assert step > 4 or result[3].all() == (step == 4)


def test_a_limit_that_is_met_shows_in_info():
    env, envs = make("Sandbox"), gym.make_vec("hewer/Sandbox-v0", 2, obs="state")
    team = TeamEnv(2)
    for one in (env, envs, team):
        one.reset(seed=0, options=scene())
    steps = (lambda: env.step(NOOP), lambda: envs.step([CODECS["flat"].encode(NOOP)] * 2), lambda: team.step({}))
    single, batch, players = (step()[4] for step in steps)
    assert "limits_met" not in {*single, *batch, *players["player_1"]}
    for one in (env.unwrapped, envs, team):
        one.worlds.data["limits"][-1] = 3
    single, batch, players = (step()[4] for step in steps)
    assert single["limits_met"] == batch["limits_met"][1] == players["player_1"]["limits_met"] == "entities, containers"
    assert batch["_limits_met"].tolist() == [False, True]


def train(env):
    model = PPO("MultiInputPolicy", env, n_steps=4, batch_size=4, n_epochs=1, seed=0, device="cpu")
    before = model.policy.action_net.weight.clone()
    after = model.learn(4).policy.action_net.weight
    assert after.isfinite().all() and not after.equal(before)


@pytest.mark.parametrize(
    ("env_id", "mode"), [*zip([f"hewer/{name}-v0" for name in hewer.TASK_NAMES], MODES * 4, strict=False)]
)
@pytest.mark.slow
def test_the_stock_policy_of_stable_baselines3_trains(env_id, mode):
    train(gym.make(env_id, obs=mode, size=36))
    train(HewerVecEnv(env_id, 2, obs=mode, size=36, max_episode_steps=3))


def test_the_vec_env_takes_wrappers_around_single_envs():
    wrappers = [gym.wrappers.RecordEpisodeStatistics]
    envs = HewerVecEnv("hewer/Treechop-v0", 2, vectorization_mode="sync", wrappers=wrappers, size=36, max_ticks=2)
    envs.reset()
    infos = [envs.step(np.zeros((2, 25), int))[3] for _ in range(2)][-1]
    assert infos[1]["episode"]["l"] == 2 and infos[1]["TimeLimit.truncated"]
    train(envs)

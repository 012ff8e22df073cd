import json
from random import Random

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import hewer
from hewer.core.options import STANDARD_OPTIONS, Collect, Wait
from hewer.core.views import option as told
from hewer.envs.replay import Playback
from hewer.envs.tasks.option_task import OptionTask
from hewer.eval.runner import run_episode
from hewer.wrappers import Record

SEED = 1_000_000
LEARNER = {"obs": "compact", "actions": "discrete", "repeat": 4}


def play(env, seed):
    return run_episode(env, hewer.make_agent(env.observation_space, env.action_space, "given"), seed)


@pytest.mark.parametrize("name", STANDARD_OPTIONS)
def test_the_scripted_controller_wins_from_every_options_starts_and_standing_still_does_not(name):
    env = gym.make("hewer/Option-v0", option=name, obs="state")
    results = [play(env, SEED + n) for n in range(3)]
    assert [(result.stop_reason, result.reward) for result in results] == [("success", 1)] * 3
    env.reset(seed=SEED)
    assert not any(env.step(hewer.Action())[1] for _ in range(5))


@pytest.mark.parametrize(
    "option",
    [
        Collect("diamond", 2),
        Collect("apple", 3),
        {"option": "attack", "id": 1001},
        {"option": "build", "blueprint": "hut"},
        {"option": "use", "target": "water", "item": "bucket"},
        {"option": "withdraw", "item": "log", "n": 70, "x": 3, "y": 0, "z": 0},
    ],
    ids=str,
)
def test_a_start_is_made_to_suit_an_option_that_is_given(option):
    assert play(gym.make("hewer/Option-v0", option=option, obs="state", max_ticks=None), SEED).success


def test_the_numbers_point_at_the_cell_and_count_down():
    env = gym.make("hewer/Option-v0", option={"option": "dig", "x": -3, "y": 1, "z": 0}, start={"yaw": 0})
    there, _, ahead, right, _, above = env.reset(seed=SEED)[0]["option"][:6]
    assert (there, round(ahead, 2), round(right, 2)) == (1, 0, 1) and abs(above) < 0.02

    env = gym.make("hewer/Option-v0", option=Wait(50), **LEARNER)
    left = [env.reset(seed=SEED)[0], *(env.step(0)[0] for _ in range(3))]
    assert np.allclose([np.expm1(obs[6 - told.SIZE] * np.log1p(360)) for obs in left], [50, 46, 42, 38], atol=0.01)


def test_options_with_other_arguments_get_other_numbers():
    env = gym.make("hewer/Option-v0", option=["collect", "attack", "craft", "drop"], obs="state")
    numbers = {}
    for seed in range(SEED, SEED + 30):
        obs, info = env.reset(seed=seed)
        numbers[info["mission"].text] = obs["option"].tobytes()
        assert obs in env.observation_space
    assert len(set(numbers.values())) == len(numbers) > 15
    assert {json.loads(text)["option"] for text in numbers} == {"collect", "attack", "craft", "drop"}


def test_a_mob_is_pointed_at_only_if_the_observation_has_it():
    for obs, known in (("state", 1), ("pixels", 0)):
        env = gym.make("hewer/Option-v0", option={"option": "attack", "id": 1001}, obs=obs)
        assert env.reset(seed=SEED)[0]["option"][0] == known


@pytest.mark.parametrize(("obs", "option"), [("compact", ["go_to", "wait"]), ("image", "wait"), ("compact", "give")])
def test_a_batch_plays_as_single_envs_do(obs, option):
    settings = LEARNER | {"obs": obs, "option": option, "max_ticks": 40}
    native = gym.make_vec("hewer/Option-v0", 2, **settings)
    singles = gym.make_vec("hewer/Option-v0", 2, vectorization_mode="sync", **settings)
    assert data_equivalence(native.reset(seed=SEED)[0], singles.reset(seed=SEED)[0])
    for actions in np.random.default_rng(0).integers(0, 8, (25, 2)):
        step = native.step(actions)[:4]
        assert data_equivalence(step, singles.step(actions)[:4]) and step[0] in native.observation_space


def test_a_snapshot_keeps_the_option_and_its_test():
    env = gym.make("hewer/Option-v0", option=Wait(12), **LEARNER)
    env.reset(seed=SEED)
    env.step(0)
    other = gym.make("hewer/Option-v0", **LEARNER)
    other.reset(options={"snapshot": env.unwrapped.snapshot()})
    for reward in (0, 1):
        step = env.step(0)[:4]
        assert data_equivalence(step, other.step(0)[:4]) and step[1] == reward


def test_a_subclass_draws_starts_of_its_own():
    class Beside(OptionTask):
        def draw(self, random: Random):
            return Collect("stick"), {"entities": [{"type": "item", "item": "stick", "pos": ["~2", "~", "~"]}]}

    assert play(gym.make("hewer/Option-v0", task=Beside, obs="state"), SEED).success


def test_what_cannot_be_practised_is_refused():
    for settings, message in (
        ({"option": "colect"}, "did you mean 'collect'"),
        ({"option": []}, "empty list"),
        ({"option": "eat", "start": {"food": 20}}, "cannot start: not hungry"),
        ({"task": "Treechop"}, "takes a subclass of OptionTask"),
    ):
        with pytest.raises(hewer.HewerError, match=message):
            gym.make("hewer/Option-v0", **settings).reset(seed=SEED)


@pytest.mark.parametrize("name", ["give", "return_home", "dig"])
def test_an_episode_replays_before_its_judge(name):
    env = Record(gym.make("hewer/Option-v0", option=name, obs="state"), snapshot_every=None)
    assert play(env, SEED).success
    assert Playback(env.replay(), judged=True).play().episode.info()["success"]
    assert Playback(env.replay()).play().warning() is None

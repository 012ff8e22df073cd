import gymnasium as gym
import numpy as np
import pytest

from hewer.core.errors import HewerError
from tests.envs.kit import make, same_obs, scene


@pytest.mark.parametrize(
    ("worlds", "seeds"),
    [(3, {1_000_000, 1_000_001, 1_000_002}), ("7:9", {7, 8}), (range(0, 9, 4), {0, 4, 8}), (np.array([5, 1]), {1, 5})],
)
def test_every_episode_is_in_the_pool_and_a_seed_repeats_the_draws(worlds, seeds):
    env = make("Sandbox", worlds=worlds, start=scene())
    draws = [[env.reset(seed=None if n else 99)[1]["world_seed"] for n in range(12)] for _ in range(2)]
    assert set(draws[0]) == seeds and draws[0] == draws[1]
    assert all(env.reset(seed=seed)[1]["world_seed"] == seed for seed in seeds)


@pytest.mark.parametrize("mode", ["next_step", "same_step"])
def test_the_seed_in_info_makes_the_same_world_again(mode):
    envs = gym.make_vec("hewer/Treechop-v0", 2, obs="state", max_ticks=1, autoreset_mode=mode)
    results = [envs.reset(), *(envs.step(envs.action_space.sample()) for _ in range(2))]
    for obs, *_, info in (results[0], results[2]):
        assert info["_world_seed"].all() and info["world_seed"].min() >= 1_000_000
        again, again_info = make("Treechop").reset(seed=int(info["world_seed"][1]))
        assert same_obs(again, {key: part[1] for key, part in obs.items()})
        assert again_info["world_seed"] == info["world_seed"][1]


@pytest.mark.parametrize("wrong", [0, -1, 1.5, True, "5", "9:3", [], [-1], range(0), {"a": 1}])
def test_a_wrong_pool_is_named(wrong):
    with pytest.raises(HewerError, match="worlds"):
        make("Sandbox", worlds=wrong)

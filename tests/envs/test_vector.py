"""The native batch must give exactly what Gymnasium and SB3 make of single envs."""

import copy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env import DummyVecEnv

from hewer.core.errors import HewerError
from hewer.envs.sb3 import HewerVecEnv
from hewer.envs.vector import HewerVectorEnv
from tests.envs.kit import same_obs, scene

# A short way to go, so that worlds end at different ticks and for different reasons.
SHORT = {"distance": 3, "within": 3, "dense": True, "max_ticks": 12, "size": (12, 16)}


def _pair(mode, threads=2, env_id="hewer/Navigate-v0", **settings):
    native = gym.make_vec(env_id, 3, autoreset_mode=mode, threads=threads, **settings)
    assert isinstance(native, HewerVectorEnv)
    return native, gym.make_vec(env_id, 3, "sync", {"autoreset_mode": mode}, **settings)


def _assert_same(ours, theirs):
    assert same_obs(ours[0], theirs[0])
    assert data_equivalence(ours[1:], theirs[1:], exact=True)


@pytest.mark.parametrize(
    ("mode", "threads", "obs", "actions"),
    [
        (AutoresetMode.NEXT_STEP, 1, "state", "flat"),
        (AutoresetMode.NEXT_STEP, 2, "visible", "minerl"),
        (AutoresetMode.SAME_STEP, 3, "both", "vpt"),
        (AutoresetMode.DISABLED, 2, "pixels", "vpt"),
    ],
)
def test_it_matches_a_sync_vector_env(mode, threads, obs, actions):
    native, sync = _pair(mode, threads, obs=obs, actions=actions, **SHORT)
    _assert_same(native.reset(seed=0), sync.reset(seed=0))
    native.action_space.seed(0)
    endings, kept = np.zeros(2), []
    for _ in range(60):
        action = native.action_space.sample()
        result = native.step(action)
        _assert_same(result, sync.step(action))
        assert native.observation_space.contains(result[0])
        kept.append((result, copy.deepcopy(result)))
        endings += result[2].sum(), result[3].sum()
        if mode is AutoresetMode.DISABLED and (done := result[2] | result[3]).any():
            _assert_same(native.reset(options={"reset_mask": done}), sync.reset(options={"reset_mask": done}))
    assert endings.all()
    for result, copied in kept:
        _assert_same(result, copied)


@pytest.mark.parametrize("env_id", [name for name in gym.registry if name.startswith("hewer/")])
def test_every_task_runs_batched(env_id):
    native, sync = _pair(AutoresetMode.NEXT_STEP, env_id=env_id, obs="state", max_ticks=5)
    _assert_same(native.reset(seed=[4, 0, 9]), sync.reset(seed=[4, 0, 9]))
    for _ in range(7):
        action = native.action_space.sample()
        _assert_same(native.step(action), sync.step(action))


def test_bad_use_is_named():
    envs = gym.make_vec("hewer/Sandbox-v0", 2, obs="state", threads=2, autoreset_mode="same_step")
    with pytest.raises(gym.error.ResetNeeded):
        envs.step(envs.action_space.sample())
    with pytest.raises(HewerError, match="2 worlds and 3 seeds"):
        envs.reset(seed=[1, 2, 3])
    with pytest.raises(HewerError, match="did you mean 'time'"):
        envs.reset(options={"tim": 1})
    envs.reset()
    with pytest.raises(HewerError, match="whole numbers"):
        envs.step(envs.single_action_space.sample())


def test_the_sb3_env_matches_a_dummy_vec_env():
    settings = {**SHORT, "actions": "vpt", "render_mode": "rgb_array", "render_size": (9, 16)}
    ours = HewerVecEnv("hewer/Navigate-v0", 3, **settings)
    theirs = DummyVecEnv([lambda: gym.make("hewer/Navigate-v0", **settings)] * 3)
    for envs in (ours, theirs):
        envs.seed(11)
        envs.set_options([{}, scene(), {}])
    assert same_obs(ours.reset(), theirs.reset())
    ours.action_space.seed(0)
    ended = 0
    for _ in range(30):
        actions = np.stack([ours.action_space.sample() for _ in range(3)])
        mine, expected = ours.step(actions), theirs.step(actions)
        for info in mine[3]:
            if "stop_reason" in info:
                assert info.pop("is_success") == info["success"]
                ended += 1
        _assert_same(mine, expected)
        assert ours.reset_infos == theirs.reset_infos
    assert ended >= 6
    assert np.array_equal(ours.get_images(), theirs.get_images())
    assert [truth.pos for truth in ours.get_attr("truth")] == [truth.pos for truth in theirs.get_attr("truth")]

"""`repeat=k` is k ticks of the same keys, alone or in a batch, recorded or restored."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode

from hewer import wrappers
from hewer.core.action import NOOP, Action
from hewer.core.errors import HewerError
from hewer.envs.replay import Playback
from hewer.eval.env_config import EnvConfig
from tests.envs.kit import Player, make, scene

# A short way to go, so that worlds end in the middle of a step, and for different reasons.
SHORT = {"distance": 3, "within": 3, "dense": True, "max_ticks": 30, "size": (24, 24)}


@pytest.mark.parametrize("actions", ["flat", "discrete"])
def test_it_equals_the_wrapper(actions):
    settings = {"actions": actions, "dense": True, "max_ticks": 203}
    native = make("Navigate", repeat=5, **settings)
    wrapped = wrappers.ActionRepeat(make("Navigate", **settings), 5)
    options = {"inventory": {"oak_log": 20, "dirt": 20}}
    assert data_equivalence(native.reset(seed=3, options=options), wrapped.reset(seed=3, options=options))
    native.action_space.seed(0)
    for _ in range(41):
        action = native.action_space.sample()
        result = native.step(action)
        assert data_equivalence(result, wrapped.step(action), exact=True)
    assert result[3] and native.unwrapped.truth.tick == 203


def test_a_command_is_given_once_and_a_turn_on_every_tick():
    player = Player(make("ObtainDiamond", max_ticks=6, repeat=4), scene(inventory={"oak_log": 5}))
    player.command("craft oak_planks")
    assert (player.truth.tick, player.reward, player.truth.inventory) == (4, 2, {"oak_log": 4, "oak_planks": 4})
    player.do(Action(yaw=5))
    assert (player.truth.tick, player.truth.yaw, player.truncated) == (6, 10, True)


@pytest.mark.parametrize(
    ("mode", "threads", "more"),
    [
        (AutoresetMode.NEXT_STEP, 1, {"obs": "compact", "actions": "discrete", "worlds": 2}),
        (AutoresetMode.SAME_STEP, 2, {"obs": "image", "actions": "discrete"}),
        (AutoresetMode.SAME_STEP, 3, {"obs": "compact", "actions": "flat", "max_episode_steps": 5}),
        (AutoresetMode.DISABLED, 2, {"obs": "state", "actions": "vpt", "max_episode_steps": 9}),
    ],
)
def test_a_batch_equals_single_envs(mode, threads, more):
    settings = {**SHORT, "repeat": 4, **more}
    native = gym.make_vec("hewer/Navigate-v0", 3, autoreset_mode=mode, threads=threads, **settings)
    sync = gym.make_vec("hewer/Navigate-v0", 3, "sync", {"autoreset_mode": mode}, **settings)
    assert data_equivalence(native.reset(seed=0), sync.reset(seed=0), exact=True)
    native.action_space.seed(0)
    endings = np.zeros(2)
    for _ in range(40):
        action = native.action_space.sample()
        result = native.step(action)
        assert data_equivalence(result, sync.step(action), exact=True)
        assert native.observation_space.contains(result[0])
        endings += result[2].sum(), result[3].sum()
        if mode is AutoresetMode.DISABLED and (done := result[2] | result[3]).any():
            again = [envs.reset(options={"reset_mask": done}) for envs in (native, sync)]
            assert data_equivalence(*again, exact=True)
    assert endings.all()


def test_max_episode_steps_counts_steps():
    player = Player(make("Treechop", repeat=4, max_episode_steps=3))
    player.do(NOOP, 9)
    assert player.truncated and player.truth.tick == player.mission.max_ticks == 12


def test_a_recording_holds_plain_keys_for_every_tick():
    env = wrappers.Record(make("Treechop", actions="discrete", repeat=4, max_ticks=399), snapshot_every=50)
    player = Player(env, seed=1_000_001)
    for choice in np.random.default_rng(0).integers(12, size=100):
        player.do(choice)
    replay = env.replay()
    assert len(replay.actions) == 399 and replay.actions[:, 3].max() < 10 and len(replay.snapshots) == 9
    assert Playback(replay, judged=True).play().episode.snapshot() == env.unwrapped.snapshot()
    assert Playback(replay).play().warning() is None


def test_a_snapshot_in_the_middle_of_a_dig_goes_on_alike():
    first, second = (make("Sandbox", actions="discrete", repeat=4) for _ in range(2))
    first.reset(seed=0, options=scene(pitch=60))
    for choice in (0, 11):
        first.step(choice)
    second.reset(options={"snapshot": first.unwrapped.snapshot()})
    for env in (first, second):
        for _ in range(5):
            env.step(5)
    assert second.unwrapped.truth.last_dig and first.unwrapped.snapshot() == second.unwrapped.snapshot()


@pytest.mark.parametrize("wrong", [0, 1201, 2.5, "4", True])
def test_a_wrong_repeat_is_named(wrong):
    with pytest.raises(HewerError, match="repeat must be a whole number from 1 to 1,200"):
        make("Sandbox", repeat=wrong)


@pytest.mark.parametrize("setting", [{"repeat": 4}, {"obs": "image"}, {"worlds": 5}])
def test_an_agent_is_not_given_a_learners_env(setting):
    config = EnvConfig(id="treechop", **setting)
    assert gym.make(config.gym_id(), **config.arguments())
    with pytest.raises(HewerError, match="is for training"):
        config.make()

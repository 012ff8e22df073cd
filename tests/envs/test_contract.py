"""What every registered id must do, in every observation mode and action format."""

import copy
import hashlib
import subprocess
import sys
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from stable_baselines3.common.env_checker import check_env as check_for_sb3

from hewer.core.action import ATTACK, NOOP, Action
from hewer.core.codecs import CODECS
from hewer.core.errors import HewerError
from hewer.core.observation import MODES
from tests.envs.kit import Player, at, busy_actions, make, same_obs, scene

IDS = [name for name in gym.registry if name.startswith("hewer/")]
# SB3 has no policy for a Dict action, and MineRL's camera is in degrees.
ALLOWED_FOR_MINERL = ("action space is not based off a numpy array", "symmetric and normalized")
# SB3 takes every array of three axes for a picture, and wants bytes of it. `ids` holds numbers that need two.
ALLOWED_FOR_IDS = ("observation ids is an image but", "observation space ids is an image but")


@pytest.mark.parametrize("actions", CODECS)
@pytest.mark.parametrize("obs", MODES)
@pytest.mark.parametrize("env_id", IDS)
def test_both_checkers_pass(env_id, obs, actions):
    env = gym.make(env_id, obs=obs, actions=actions, render_size=(36, 64))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        check_env(env)
        check_for_sb3(env)
    allowed = (*ALLOWED_FOR_IDS, *(ALLOWED_FOR_MINERL if actions == "minerl" else ()))
    assert [str(w.message) for w in caught if not any(text in str(w.message) for text in allowed)] == []


@pytest.mark.parametrize("obs", MODES)
def test_observations_stay_in_their_space_and_are_never_changed(obs):
    env = make("Harvest", obs=obs, mobs=True)
    seen = [env.reset(seed=3)[0]]
    copies = copy.deepcopy(seen)
    for action in busy_actions(80):
        seen.append(env.step(action)[0])
        copies.append(copy.deepcopy(seen[-1]))
    env.reset(seed=4)
    assert all(map(same_obs, seen, copies))
    assert all(map(env.observation_space.contains, seen))


def _end_of(env, seed):
    env.reset(seed=seed)
    for action in busy_actions(300):
        env.step(action)
    return env.unwrapped.snapshot()


@pytest.mark.parametrize("seed", [0, 5])
def test_the_observation_mode_cannot_change_a_trajectory(seed):
    assert len({_end_of(make("Survive", obs=mode, time=14_000), seed) for mode in MODES}) == 1


def test_a_reset_leaves_nothing_of_the_last_episode():
    used = make("Harvest", mobs=True)
    _end_of(used, 1)
    used.reset(seed=2, options=scene(inventory={"diamond": 3}, time=500))
    assert _end_of(used, 0) == _end_of(make("Harvest", mobs=True), 0)


IN_ANOTHER_PROCESS = """
import hashlib, sys
from tests.envs.kit import busy_actions, make
restored, fresh = make("Harvest", mobs=True, obs="pixels"), make("Harvest", mobs=True)
restored.unwrapped.restore(sys.stdin.buffer.read())
fresh.reset(seed=0)
for env, first in ((restored, 150), (fresh, 0)):
    for action in busy_actions(300)[first:]:
        env.step(action)
    print(hashlib.sha256(env.unwrapped.snapshot()).hexdigest())
"""


@pytest.mark.slow
def test_a_seed_and_a_snapshot_mean_the_same_in_another_process(pytestconfig):
    env = make("Harvest", mobs=True)
    env.reset(seed=0)
    for action in busy_actions(300)[:150]:
        env.step(action)
    command, middle = [sys.executable, "-c", IN_ANOTHER_PROCESS], env.unwrapped.snapshot()
    printed = subprocess.check_output(command, input=middle, cwd=pytestconfig.rootpath)
    assert printed.decode().split() == [hashlib.sha256(_end_of(env, 0)).hexdigest()] * 2


def test_a_snapshot_restores_a_half_dug_block_and_its_observation():
    player = Player(make("Treechop", obs="both"), scene(at((0, 65, 2), "oak_log"), inventory={}))
    player.do(Action(ATTACK), 30)
    other = make("Treechop", obs="both")
    obs, info = other.reset(options={"snapshot": player.env.unwrapped.snapshot()})
    assert same_obs(obs, player.obs)
    assert info["mission"] == player.mission
    for _ in range(35):
        assert same_obs(other.step(Action(ATTACK))[0], player.env.step(Action(ATTACK))[0])
    assert other.unwrapped.truth.block_at(0, 65, 2) == "air"


def test_only_the_same_task_or_a_sandbox_takes_a_snapshot():
    player = Player(make("Harvest", max_ticks=5))
    snapshot, sandbox = player.env.unwrapped.snapshot(), make("Sandbox")
    with pytest.raises(HewerError, match="of Harvest"):
        make("Treechop").unwrapped.restore(snapshot)
    with pytest.raises(HewerError, match="damaged"):
        sandbox.unwrapped.restore(snapshot[:-100])
    sandbox.unwrapped.restore(snapshot)
    assert sandbox.unwrapped.truth.inventory == player.truth.inventory
    assert not any(sandbox.step(NOOP)[3] for _ in range(10))


def test_unseeded_resets_stay_clear_of_the_reporting_seeds_and_tell_the_agent_no_seed():
    env = make("Sandbox")
    assert env.reset(seed=7)[1]["mission"].seed != 7
    seeds = set()
    for _ in range(5):
        assert env.reset()[1].keys() == {"success", "mission", "world_seed"}
        seeds.add(env.unwrapped.episode.seed)
    assert len(seeds) == 5
    assert min(seeds) >= 1_000_000


def test_render_gives_a_frame_in_any_mode():
    env = make("Sandbox", render_mode="rgb_array", render_size=(45, 80))
    env.reset(seed=np.int64(0))
    assert env.render().shape == (45, 80, 3)
    assert env.render().std() > 10


def test_step_needs_a_reset():
    with pytest.raises(gym.error.ResetNeeded):
        make("Sandbox").step(NOOP)


@pytest.mark.parametrize(
    ("task", "settings", "message"),
    [
        ("Harvest", {"obs": "pixel"}, "did you mean 'pixels'"),
        ("Harvest", {"actions": "minrl"}, "did you mean 'minerl'"),
        ("Harvest", {"max_tick": 3}, "did you mean 'max_ticks'"),
        ("Harvest", {"backend": "minrl"}, "did you mean 'minerl'"),
        ("Harvest", {"logs": 0}, "logs must be a whole number"),
        ("Harvest", {"mobs": "maybe"}, "true or false"),
        ("Harvest", {"size": (0, 4)}, "height"),
        ("Harvest", {"start": {"inventry": {}}}, "did you mean 'inventory'"),
        ("Obtain", {"item": "dimond"}, "did you mean 'diamond'"),
        ("Obtain", {"item": "bedrock"}, "cannot be obtained"),
        ("Obtain", {"item": "iron_pickaxe", "count": 37}, "from 1 to 36"),
    ],
)
def test_a_bad_argument_is_named(task, settings, message):
    with pytest.raises(HewerError, match=message):
        make(task, **settings)


def test_importing_is_light():
    code = (
        "import sys, gymnasium, hewer; assert 'numba' not in sys.modules;"
        "gymnasium.make('hewer/Treechop-v0').reset(); print(sorted({'torch', 'pygame', 'av'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"

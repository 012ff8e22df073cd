"""`look=` reaches every frame that an env, a batch or a replay draws, and nothing else."""

import shutil

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from PIL import Image

from hewer import wrappers
from hewer.core.action import NOOP
from hewer.core.errors import HewerError
from hewer.envs.replay import Playback, Replay
from hewer.eval.loading import load_config
from hewer.eval.runner import EpisodeRunner
from tests.envs.kit import make, scene


def _is_grey(frame):
    return np.ptp(frame[: len(frame) * 2 // 3].astype(int), axis=2).max() <= 3


@pytest.fixture
def pack(tmp_path):
    (folder := tmp_path / "pack").mkdir()
    Image.new("RGB", (16, 16), (250, 0, 0)).save(folder / "stone.png")
    return folder


def test_every_frame_of_a_single_env_has_it_and_the_game_does_not():
    grey = make("Sandbox", obs="pixels", look="grey", render_mode="rgb_array", render_size=48)
    wrapped = wrappers.PixelObservation(make("Sandbox", look="grey"))
    plain = make("Sandbox", obs="pixels")
    frames = [env.reset(seed=0)[0]["pov"] for env in (grey, wrapped, plain)]
    assert list(map(_is_grey, [grey.render(), *frames])) == [True, True, True, False]
    assert grey.unwrapped.snapshot() == plain.unwrapped.snapshot()


def test_a_batch_takes_one_for_each_world():
    envs = gym.make_vec("hewer/Sandbox-v0", 3, look=["grey", "plain"], render_mode="rgb_array", render_size=48)
    assert (
        list(map(_is_grey, envs.reset(seed=0)[0]["pov"])) == list(map(_is_grey, envs.render())) == [True, False, True]
    )
    with pytest.raises(HewerError, match="2 looks for 1 world"):
        make("Sandbox", look=["grey", "plain"])


def test_each_episode_draws_its_own_alike_in_a_batch_alone_and_after_a_restore():
    settings = {"look": {"variations": 2}, "max_ticks": 1, "size": 24, "start": scene()}
    native = gym.make_vec("hewer/Sandbox-v0", 2, threads=2, autoreset_mode="same_step", **settings)
    sync = gym.make_vec("hewer/Sandbox-v0", 2, "sync", {"autoreset_mode": "SameStep"}, **settings)
    assert data_equivalence(native.reset(seed=0), sync.reset(seed=0), exact=True)
    frames = set()
    for _ in range(3):
        action = native.action_space.sample()
        result = native.step(action)
        assert data_equivalence(result, sync.step(action), exact=True)
        frames.add(result[0]["pov"][0].tobytes())
    assert len(frames) == 3
    restored, _ = gym.make("hewer/Sandbox-v0", **settings).reset(options={"snapshot": native.episodes[1].snapshot()})
    assert np.array_equal(restored["pov"], result[0]["pov"][1])


def test_a_replay_keeps_it_and_outlives_its_pack(pack, tmp_path):
    env = wrappers.Record(make("Sandbox", obs="pixels", look={"pack": pack, "variations": 2}))
    first, _ = env.reset(seed=3)
    env.step(NOOP)
    env.replay().save(tmp_path / "one.replay")
    replay = Replay.load(tmp_path / "one.replay")
    assert np.array_equal(replay.make_env().reset(options={"snapshot": replay.start()})[0]["pov"], first["pov"])
    shutil.rmtree(pack)
    assert Playback(replay, judged=True).play().warning() is None
    with pytest.warns(UserWarning, match="which is gone"):
        assert replay.make_look().pack is None


def test_a_runs_fingerprint_covers_the_pack(pack):
    def fingerprint():
        return EpisodeRunner(load_config("treechop", [f"env.look={pack}"])).fingerprint().id

    before = fingerprint()
    Image.new("RGB", (16, 16), (0, 250, 0)).save(pack / "stone.png")
    assert fingerprint() != before

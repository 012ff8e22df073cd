"""Files written by earlier versions still open whole. Never write them again: add one for each new version."""

from pathlib import Path

import gymnasium as gym
import pytest

import hewer  # noqa: F401
from hewer.core.action import ATTACK, Action
from hewer.envs.replay import Playback, Replay

STORED = Path(__file__).parents[1] / "stored"


def test_a_version_1_snapshot_goes_on_from_the_middle_of_a_dig():
    env = gym.make("hewer/Harvest-v0", obs="state")
    obs, info = env.reset(options={"snapshot": (STORED / "version-1.snapshot").read_bytes()})
    truth = env.unwrapped.truth
    assert (truth.tick, truth.inventory, info["new_logs"]) == (114, {"oak_log": 5, "spruce_log": 1}, 1)
    assert truth.pos == pytest.approx((-2.36619, 71, 1.24670), abs=1e-5)
    assert obs["crosshair"][9] == pytest.approx(31 / 60)
    for _ in range(29):
        env.step(Action(ATTACK))
    assert truth.removed == ((-4, 72, 1), "spruce_log")


def test_a_version_1_replay_plays_to_its_end():
    playback = Playback(Replay.load(STORED / "version-1.replay"))
    assert list(playback)[-1] == 159
    assert playback.truth.inventory == {"oak_log": 5, "spruce_log": 2}
    assert playback.replay.info["success"]

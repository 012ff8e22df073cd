import numpy as np
import pytest

from hewer.core import rules
from hewer.core.errors import HewerError
from hewer.envs.replay import Playback, Replay
from hewer.storage import files
from hewer.wrappers import ActionDelay, Record
from tests.envs.kit import busy_actions, make


@pytest.fixture
def recorded(tmp_path):
    """A saved replay, and where the player was after each tick."""
    recorder = Record(make("Harvest", mobs=True, max_ticks=130), tmp_path, snapshot_every=50)
    env = ActionDelay(recorder, 2)
    env.reset(seed=3, options={"inventory": {"dirt": np.int64(9)}})
    path = [env.unwrapped.truth.pos]
    for tick, action in enumerate(busy_actions(130)):
        recorder.caption = "first" if tick < 60 else "second"
        env.step(action)
        path.append(env.unwrapped.truth.pos)
    return tmp_path / "seed-3.replay", path


def test_a_replay_plays_what_was_recorded(recorded):
    replay = Replay.load(recorded[0])
    assert (replay.seed, replay.rules, replay.options) == (3, rules.VERSION, {"inventory": {"dirt": 9}})
    assert (sorted(replay.snapshots), replay.info["stop_reason"]) == ([0, 50, 100, 130], "time_limit")
    playback = Playback(replay)
    played = [(playback.truth.pos, playback.caption) for _ in playback]
    assert played == list(zip(recorded[1], ["first"] * 61 + ["second"] * 70, strict=True))
    assert playback.warning() is None


def test_under_other_rules_it_resynchronises_and_says_so(recorded):
    replay = Replay.load(recorded[0])
    # Actions that do something else now stand for rules that have changed.
    replay.rules, replay.actions[55:70, 2] = 0, 9
    playback = Playback(replay)
    path = [playback.truth.pos for _ in playback]
    assert path[:100] != recorded[1][:100]
    assert path[100:] == recorded[1][100:]
    assert playback.resynchronised == [100]
    assert "rules version 0" in playback.warning()


def test_abandoned_and_restored_episodes_each_get_a_file(tmp_path):
    env = Record(make("Sandbox"), tmp_path)
    env.reset(seed=0)
    start = env.unwrapped.snapshot()
    for count in (10, 20):
        for action in busy_actions(count):
            env.step(action)
        env.unwrapped.restore(start)
    env.close()
    lengths = {path.name: len(Replay.load(path).actions) for path in tmp_path.iterdir()}
    assert lengths == {"seed-0.replay": 10, "seed-0-2.replay": 20}


@pytest.mark.parametrize("value", [1e6, -1, np.nan])
def test_actions_that_the_world_cannot_take_are_refused(recorded, value):
    replay = Replay.load(recorded[0])
    replay.actions[5, 4] = value
    replay.save(recorded[0])
    with pytest.raises(HewerError, match="damaged replay"):
        Replay.load(recorded[0])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"hello", "not a Hewer replay"),
        (files.pack("snapshot", 1, {}, {}), "snapshot, not a replay"),
        (files.pack("replay", 99, {}, {}), "upgrade"),
        (files.pack("replay", 1, {}, {}), "damaged"),
    ],
    ids=["text", "snapshot", "newer", "empty"],
)
def test_other_files_are_refused(tmp_path, data, message):
    (tmp_path / "x").write_bytes(data)
    with pytest.raises(HewerError, match=message):
        Replay.load(tmp_path / "x")

"""What a dataset leaves out or refuses, what an export holds, and what an import leaves alone."""

import shutil
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest

from hewer.core.action import ATTACK, BACK, FORWARD, Action
from hewer.core.errors import HewerError
from hewer.envs.replay import Replay
from hewer.eval.instances import Instance
from hewer.storage.jsonl import write_rows
from hewer.train.data.dataset import Dataset
from hewer.train.data.minari import export_minari, import_minari
from hewer.wrappers import Record
from tests.envs.kit import at, scene


def quietly(*_):
    pass


@pytest.fixture
def replay(tmp_path, monkeypatch):
    """The file of a short walk, without snapshots, as a run keeps it."""
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    with Record(gym.make("hewer/Treechop-v0", obs="state"), tmp_path / "run") as env:
        env.reset(seed=1_000_000)
        for _ in range(10):
            env.step(Action(FORWARD))
        truth = env.unwrapped.truth
        ending = {"pos": list(truth.pos), "inventory": dict(truth.inventory)}
    (path,) = (tmp_path / "run").glob("*.replay")
    stored = Replay.load(path)
    stored.snapshots = {}
    stored.ending = ending
    stored.save(path)
    return path


def drifted(path, copy):
    stored = Replay.load(path)
    stored.actions[:] = 0
    stored.save(copy)
    return copy


def test_the_episodes_of_an_earlier_agent_are_left_out_unless_they_are_named(replay):
    aside = replay.parent / "superseded/1"
    aside.mkdir(parents=True)
    shutil.copy(replay, aside)
    assert Dataset([replay.parent]).files == [replay]
    assert Dataset([aside]).files == [aside / replay.name]


def test_each_task_of_a_suite_has_its_own_options_though_the_seed_is_the_same(replay, tmp_path):
    (tmp_path / "suite/replays").mkdir(parents=True)
    rows = []
    for level in (1, 2):
        instance = Instance(7, "build", level)
        shutil.copy(replay, tmp_path / f"suite/replays/{instance.stem}.replay")
        rows.append(instance.row_keys() | {"version": 1, "ticks": 5, "start_tick": 0, "request": {"distance": level}})
    write_rows(tmp_path / "suite/decisions.jsonl", rows)
    dataset = Dataset([tmp_path / "suite"])
    assert [dataset.open(path).option_starts for path in dataset.files] == [{0: {"distance": n}} for n in (1, 2)]


def test_a_replay_that_plays_out_otherwise_gives_no_tick(replay):
    assert len(list(Dataset([replay]).open(replay).ticks)) == 10
    with pytest.raises(HewerError, match="not the episode that was recorded"):
        Dataset([replay]).open(drifted(replay, replay))


def test_an_export_that_fails_leaves_no_part_of_a_dataset(replay):
    bad = drifted(replay, replay.with_name("bad.replay"))
    with pytest.raises(HewerError, match="cannot be learned from"):
        export_minari(Dataset([replay, bad]), "hewer/walk-v0", (16, 16), quietly)
    assert export_minari(Dataset([replay]), "hewer/walk-v0", (16, 16), quietly).is_dir()


@pytest.mark.parametrize("name", ["episode-000001.clip", "episode-000001.mkv"])
def test_an_import_overwrites_nothing(replay, tmp_path, name):
    export_minari(Dataset([replay, replay]), "hewer/walk-v0", (16, 16), quietly)
    (tmp_path / "clips").mkdir()
    (tmp_path / "clips" / name).write_text("mine")
    with pytest.raises(HewerError, match="would overwrite"):
        import_minari("hewer/walk-v0", tmp_path / "clips", quietly)
    assert [path.read_text() for path in (tmp_path / "clips").iterdir()] == ["mine"]


def _exported(sources, name):
    import minari

    export_minari(Dataset(sources), name, (16, 16), quietly)
    return list(minari.load_dataset(name))


@pytest.mark.parametrize("snapshot_every", [None, 20])
def test_an_export_has_the_rewards_and_ending_that_the_env_gave(replay, tmp_path, snapshot_every):
    start = scene(at((0, 65, 1), "oak_log"), at((0, 65, 2), "oak_log"))
    played = {}
    for logs in (2, 3):
        env = gym.make("hewer/Treechop-v0", size=16, logs=logs, max_ticks=90, start=start)
        with Record(env, tmp_path / f"logs-{logs}", snapshot_every) as env:
            env.reset(seed=1_000_000)
            steps = []
            while not (steps and any(steps[-1][2:4])):
                steps.append(env.step(Action(ATTACK | FORWARD if len(steps) < 45 else BACK)))
        played[tmp_path / f"logs-{logs}"] = steps
    episodes = _exported(list(played), "hewer/chop-v0")
    import_minari("hewer/chop-v0", tmp_path / "clips", quietly)
    again = _exported([tmp_path / "clips"], "hewer/again-v0")
    assert [episode.terminations[-1] for episode in episodes] == [True, False]
    for episode, from_clip, steps in zip(episodes, again, played.values(), strict=True):
        seen, rewards, terminated, truncated, _ = zip(*steps, strict=True)
        assert sum(rewards) == 2
        assert np.array_equal(episode.observations["pos"][1:], [obs["pos"] for obs in seen])
        for one in (episode, from_clip):
            assert (tuple(one.rewards), tuple(one.terminations)) == (rewards, terminated)
            assert tuple(one.truncations) == truncated


def test_an_export_says_when_it_cannot_know_the_rewards(replay, tmp_path):
    stored = Replay.load(replay).with_snapshots()
    stored.task_id = "no_such_module:Task"
    stored.mission = replace(stored.mission, task="Task")
    stored.save(replay)
    with pytest.warns(UserWarning, match="rewards of 1 episodes are unknown.*no_such_module"):
        (episode,) = _exported([replay], "hewer/walk-v0")
    assert not episode.rewards.any() and episode.truncations[-1]
    import_minari("hewer/walk-v0", tmp_path / "clips", quietly)
    with pytest.warns(UserWarning, match="no rewards"):
        _exported([tmp_path / "clips"], "hewer/again-v0")

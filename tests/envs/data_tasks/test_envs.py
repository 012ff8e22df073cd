"""A task that is written as data, in each kind of env, in snapshots and in replays."""

import json
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from hewer import HewerError
from hewer.core.action import ATTACK, FORWARD, JUMP, NOOP, Action, parse_command
from hewer.core.codecs import CODECS
from hewer.envs.replay import Playback, Replay
from hewer.envs.tasks import DataTask, make_task
from hewer.envs.tasks.definition import read_definition
from hewer.envs.team import TeamEnv
from hewer.testing import check_task
from hewer.wrappers import Record
from tests.envs.data_tasks.kit import NOT_YET, Judged, definition, make
from tests.envs.kit import Player, at

EXAMPLE = Path(__file__).parents[3] / "examples/two_cows.yaml"


def command(text):
    return Action(0, 0, 0, *parse_command(text))


class Wait(DataTask):
    def generate(self, seed):
        ticks = 3 + seed % 5
        return definition({"after": ticks}, inventory={"stick": ticks}, max_ticks=2 * ticks), {"ticks": ticks}


@pytest.mark.parametrize("task", [EXAMPLE, Wait])
def test_it_keeps_the_contract_of_a_task(task):
    check_task(task)


def test_the_example_is_won_by_doing_what_it_says():
    player = Player(make(str(EXAMPLE)), seed=1_000_000)
    for cow in (1002, 1003):
        while (entity := player.truth.entity(cow)) and not (player.terminated or player.truncated):
            player.face(entity.pos[0], entity.pos[1] + 0.7, entity.pos[2])
            near = np.linalg.norm(np.subtract(entity.pos, player.truth.pos)) < 2.5
            player.do(Action(ATTACK if near else FORWARD | JUMP))
    assert player.info["progress"] >= 0.5
    player.face(*player.mission.home)
    player.do(Action(FORWARD | JUMP), 200)
    assert player.info["stop_reason"] == "success"
    assert player.reward == pytest.approx(2)


def test_settings_override_the_file_and_hold_the_definition():
    env = make(EXAMPLE, max_ticks=7, mobs=True, time=6000, start={"inventory": {"stick": 1}})
    mission = env.reset(seed=1_000_000)[1]["mission"]
    truth = env.unwrapped.truth
    assert (mission.max_ticks, mission.mobs, truth.time, truth.inventory) == (7, True, 6000, {"stick": 1})
    settings = env.unwrapped.episode.task.settings()
    assert settings == {"task": read_definition(EXAMPLE), "max_ticks": 7, "mobs": True, "time": 6000}
    assert make(EXAMPLE, max_ticks=None).reset(seed=1_000_000)[1]["mission"].max_ticks is None


def test_at_end_needs_a_time_limit():
    with pytest.raises(HewerError, match="needs a time limit"):
        make(definition({"at_end": NOT_YET}), max_ticks=None)


def test_a_briefing_has_absolute_places_and_ids():
    start = {"entities": [{"type": "cow", "pos": ["~2", None, None], "name": "daisy"}]}
    parts = [{"killed": {"name": "daisy", "from": ["~3", 70, 0], "to": "home"}}, {"at": "home"}, {"enclosed": "daisy"}]
    briefing = Judged(parts, start=start).env.unwrapped.episode.task.briefing()
    assert json.loads(json.dumps(briefing)) == briefing
    killed, home, enclosed = briefing["definition"]["success"]["all"]
    assert killed == {"killed": {"id": 1001, "from": [0, 64, 0], "to": [3, 70, 0], "n": 1, "team": False}}
    assert (home["at"]["pos"], enclosed["enclosed"]["who"]) == ([0.5, 64, 0.5], 1001)
    assert briefing["definition"]["start"]["entities"][0]["pos"] == [2.5, 64, 0.5]
    assert make_task("Treechop", {}).briefing() is None


def test_a_generated_task_differs_by_seed_in_a_batch():
    batch = gym.make_vec("hewer/Task-v0", 3, task=Wait, obs="state")
    missions = batch.reset(seed=0)[1]["mission"]
    assert [mission.max_ticks for mission in missions] == [6, 8, 10]
    assert [episode.truth.inventory["stick"] for episode in batch.episodes] == [3, 4, 5]
    assert batch.episodes[2].task.briefing()["facts"] == {"ticks": 5}
    idle = np.stack([batch.codec.encode(NOOP)] * 3)
    assert [batch.step(idle)[2].nonzero()[0].tolist() for _ in range(5)] == [[], [], [0], [1], [2]]


@pytest.mark.parametrize("snapshot_every", [None, 5])
def test_a_replay_outlives_its_file(tmp_path, snapshot_every):
    path = tmp_path / "task.json"
    path.write_text(json.dumps(definition({"after": 9})))
    env = Record(make(str(path)), tmp_path, snapshot_every)
    env.reset(seed=0)
    while not env.step(NOOP)[2]:
        pass
    path.unlink()
    replay = Replay.load(tmp_path / "seed-0.replay")
    assert replay.task_id == "DataTask"
    assert Playback(replay, judged=True).play().episode.stop_reason == "success"
    again = replay.make_env(obs="state")
    again.reset(options={"snapshot": replay.start()})
    assert [again.step(NOOP)[2] for _ in range(9)] == [False] * 8 + [True]


def test_a_snapshot_keeps_its_own_definition_and_the_judges_memory(tmp_path):
    player = Judged(
        {"mined": {"block": "dirt", "n": 2}}, at((2, 64, 0), "dirt"), at((-2, 64, 0), "dirt"), inventory={"dirt": 1}
    )
    player.dig(2, 64, 0)
    player.put("dirt", 0, 64, 2)
    snapshot = player.env.unwrapped.snapshot()
    player.env = make(shutil.copy(EXAMPLE, tmp_path))
    player.truth = player.env.unwrapped.truth
    assert player.env.reset(options={"snapshot": snapshot})[1]["progress"] == 0.5
    assert player.env.unwrapped.snapshot() == snapshot
    player.dig(0, 64, 2)
    assert not player.won
    player.dig(-2, 64, 0)
    assert player.won


@pytest.mark.parametrize(("team", "winners"), [(False, {"a"}), (True, {"a", "b"})])
def test_in_a_team_events_and_holdings_are_a_players_own_unless_they_are_the_teams(team, winners):
    success = [{kind: {"item": "planks", "team": team}} for kind in ("crafted", "holds")]
    env = TeamEnv(["a", "b"], task=definition(success, inventory={"oak_log": 1}))
    env.reset(seed=0)
    infos = env.step({"a": command("craft oak_planks")})[4]
    assert {name for name, info in infos.items() if info["success"]} == winners


def test_handing_a_thing_back_and_forth_gives_it_once():
    env = TeamEnv(["a", "b"], task=definition({"gave": {"item": "stick", "n": 2}}, inventory={"stick": 1}))
    env.reset(seed=0)
    for name in "ababa":
        infos = env.step({name: command("give stick 1")})[4]
    assert (infos["a"]["progress"], infos["b"]["progress"]) == (0.5, 0)


def test_stable_baselines_takes_a_mapping():
    pytest.importorskip("stable_baselines3")
    from hewer.envs.sb3 import HewerVecEnv

    batch = HewerVecEnv("hewer/Task-v0", 2, task=definition({"after": 2}), obs="state")
    batch.reset()
    idle = np.stack([CODECS["flat"].encode(NOOP)] * 2)
    assert [info["progress"] for info in batch.step(idle)[3]] == [0.5, 0.5]
    assert batch.step(idle)[2].all()


def test_a_replay_outlives_its_generator(tmp_path, monkeypatch):
    env = Record(make(Wait), tmp_path, snapshot_every=None)
    env.reset(seed=4)
    while not env.step(NOOP)[2]:
        pass
    monkeypatch.setattr(Wait, "generate", lambda self, seed: (definition(NOT_YET), {}))
    replay = Replay.load(tmp_path / "seed-4.replay")
    replay.task_class = Wait
    playback = Playback(replay, judged=True).play()
    assert not replay.snapshots
    assert (playback.episode.stop_reason, playback.truth.inventory) == ("success", {"stick": 7})


def test_a_path_from_below_the_world_does_not_exist():
    assert Judged({"path": {"from": ["~", "~-100", "~"], "to": "home"}}).info["conditions"] == "F"

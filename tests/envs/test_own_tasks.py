"""A user's task or backend works wherever a built-in one does."""

import math
import os
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated

import gymnasium as gym
import numpy as np
import pytest

import hewer
from hewer.core.action import FORWARD, NOOP, Action
from hewer.core.errors import HewerError
from hewer.core.settings import between
from hewer.envs.backends.base import Backend, Ended
from hewer.envs.replay import Playback, Replay
from hewer.envs.tasks import TASKS, Obtain, Task, make_task, state_field
from hewer.envs.team import TeamEnv
from hewer.wrappers import Record
from tests.envs.kit import scene

ROOT = Path(__file__).parents[2]
WALK = Action(FORWARD)
WALKED = 12
"""The ticks that it takes to walk two blocks from a standstill."""
ON_ARRIVAL = [False] * (WALKED - 1) + [True]


class Stroll(Task):
    """It has no `@dataclass`, changes a default without annotating it, and declares none of its memory."""

    far: Annotated[float, between(1, 20)] = 3.0
    max_ticks = 100

    def options(self):
        return scene()

    def begin(self, truth, land, random):
        self.home = truth.pos
        return {"text": f"Walk {self.far:g} blocks."}

    def judge(self, truth):
        super().judge(truth)
        self.success = math.dist(truth.pos, self.home) >= self.far
        return float(self.success)


def make(task, **settings):
    return gym.make("hewer/Task-v0", task=task, obs="state", **settings)


def walked(env):
    """The ticks of walking until the episode ends, and its last info."""
    for tick in range(1, 200):
        _, _, terminated, truncated, info = env.step(WALK)
        if terminated or truncated:
            return tick, info
    raise AssertionError("it never ended")


@pytest.fixture
def registered():
    hewer.register_task(Stroll)
    yield
    TASKS.unregister("Stroll")
    del gym.registry["hewer/Stroll-v0"]


@pytest.mark.parametrize("task", [Stroll, f"{__name__}:Stroll", "stroll"])
def test_a_class_a_path_and_a_name_all_serve(task, registered):
    env = make(task, far=2)
    mission = env.reset(seed=0)[1]["mission"]
    assert (mission.task, mission.text, mission.max_ticks) == ("Stroll", "Walk 2 blocks.", 100)
    assert walked(env) == (WALKED, {"success": True, "stop_reason": "success"})


def test_a_registered_task_has_an_id_of_its_own(registered):
    env = gym.make("hewer/Stroll-v0", obs="state", max_episode_steps=500)
    assert env.reset(seed=0)[1]["mission"].max_ticks == 500
    batch = gym.make_vec("hewer/Stroll-v0", 2, obs="state", far=2)
    batch.reset(seed=0)
    forward = np.stack([batch.codec.encode(WALK)] * 2)
    assert [batch.step(forward)[2].all() for _ in range(WALKED)] == ON_ARRIVAL


@pytest.mark.slow
def test_stable_baselines_takes_one():
    from hewer.envs.sb3 import HewerVecEnv

    envs = HewerVecEnv("hewer/Task-v0", 2, task=Stroll, obs="state")
    envs.reset()
    assert [mission.task for mission in envs.get_attr("mission")] == ["Stroll"] * 2


@pytest.mark.parametrize(
    ("task", "settings", "told"),
    [
        (Stroll, {"far": 0}, "far must be a number from 1 to 20"),
        (Stroll, {"farr": 2}, "did you mean 'far'"),
        (Stroll, {"max_ticks": 0}, "max_ticks must be a whole number"),
        (None, {}, "task= takes"),
        (dict, {}, "subclass"),
        ("nowhere:Stroll", {}, "cannot import"),
        (type("Sized", (Stroll,), {"__annotations__": {"size": int}, "size": 3}), {}, "the env takes size"),
        (type("Shared", (Stroll,), {"__annotations__": {"seen": list}, "seen": []}), {}, "default_factory"),
    ],
)
def test_a_bad_task_or_setting_gets_one_line(task, settings, told):
    with pytest.raises(HewerError, match=told):
        make(task, **settings)


@pytest.mark.parametrize(("goal", "told"), [(None, "must return a dict"), ({"text": "", "item": {}}, "mean 'items'")])
def test_a_bad_mission_gets_one_line(goal, told):
    with pytest.raises(HewerError, match=told):
        make(type("Odd", (Task,), {"begin": lambda *_: goal})).reset(seed=0)


def test_a_judge_built_on_a_lazy_one_still_sees_every_tick():
    class Carry(Obtain):
        def judge(self, truth):
            super().judge(truth)
            self.success = self.success and truth.pos[2] > 3

    env = make(Carry, item="dirt")
    env.reset(seed=0, options=scene(inventory={"dirt": 1}))
    assert walked(env)[1]["success"]


def test_a_snapshot_keeps_whatever_the_judge_remembers():
    @dataclass
    class Hoarder(Stroll):
        visits: dict = state_field({})
        stops: list[tuple[int, int]] = field(default_factory=lambda: [(1, 2)])

        def __post_init__(self):
            super().__post_init__()
            self.seen = set()

        def begin(self, truth, land, random):
            self.visits[1, 2] = {"$odd": [(3, 4)]}
            self.seen.add((5, "six"))
            self.tally = Counter("aab")
            self.grid = np.eye(2, dtype=np.int8)
            self.random = random
            return super().begin(truth, land, random)

    first, second = make(Hoarder).unwrapped, make(Hoarder).unwrapped
    first.reset(seed=0)
    second.restore(first.snapshot())
    was, now = dict(vars(first.episode.task)), dict(vars(second.episode.task))
    assert was.pop("random").random() == now.pop("random").random()
    assert repr(was) == repr({name: now[name] for name in was})


def test_a_batch_follows_info_that_changes_its_type_or_keys():
    class Chatty(Stroll):
        def info(self):
            return {"success": self.success, "progress": 0.5 if self.success else 0} | (
                {"home": self.home} if self.success else {}
            )

    batch = gym.make_vec("hewer/Task-v0", 2, task=Chatty, obs="state", far=2)
    batch.reset(seed=0)
    for _ in range(WALKED):
        infos = batch.step(np.stack([batch.codec.encode(WALK), batch.codec.encode(NOOP)]))[4]
    assert (infos["progress"].tolist(), infos["_home"].tolist()) == ([0.5, 0], [True, False])


def test_each_player_of_a_team_has_its_own_judge():
    team = TeamEnv(["ann", "bob"], task=Stroll, far=2)
    assert team.reset(seed=0)[1]["bob"]["mission"].text == "Walk 2 blocks."
    for _ in range(WALKED):
        _, rewards, terminated, _, _ = team.step({"ann": WALK})
    assert (rewards, terminated, team.agents) == ({"ann": 1, "bob": 0}, {"ann": True, "bob": False}, ["bob"])
    other = TeamEnv(["ann", "bob"], task=Stroll)
    other.reset(options={"snapshot": team.snapshot()})
    assert other.agents == ["bob"]
    while other.agents:
        infos = other.step({"bob": WALK})[4]
    assert infos["bob"]["success"] and other.truth("bob").pos[2] < 3, "the snapshot's own settings hold"


def recorded(task, snapshot_every=None):
    env = Record(make(task, far=2), snapshot_every=snapshot_every)
    env.reset(seed=0)
    walked(env)
    return env.replay()


@pytest.mark.slow
def test_another_process_finds_a_replays_task(tmp_path):
    recorded(Stroll).save(tmp_path / "a.replay")
    script = (
        "from hewer.envs.replay import Playback, Replay\n"
        "playback = Playback(Replay.load('a.replay'), judged=True).play()\n"
        "print(playback.episode.stop_reason, playback.reward)"
    )
    env = {**os.environ, "PYTHONPATH": str(ROOT)}
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.stdout == "success 1.0\n", done.stderr


@pytest.mark.parametrize(
    ("task_id", "told"),
    [("gone:Stroll", "folder that holds gone on PYTHONPATH"), ("__main__:Stroll", "register_task")],
)
def test_a_replay_whose_task_is_gone_says_what_to_do_and_can_be_watched(task_id, told, tmp_path):
    replace(recorded(Stroll, 2400), task_id=task_id).save(tmp_path / "a.replay")
    replay = Replay.load(tmp_path / "a.replay")
    with pytest.raises(HewerError, match=told):
        Playback(replay, judged=True)
    assert Playback(replay).play().truth.tick == WALKED


def test_a_registered_task_serves_for_one_that_has_moved(registered):
    replay = replace(recorded(Stroll), task_id="gone:Stroll", task_class=None)
    env = replay.make_env(obs="state")
    env.reset(options={"snapshot": replay.start()})
    assert walked(env)[0] == len(replay.actions)


def test_episodes_share_no_setting():
    @dataclass
    class Errands(Stroll):
        left: list[int] = field(default_factory=lambda: [1, 2])

    task = make_task(Errands, {})
    task.fresh().left.pop()
    assert task.left == [1, 2]


class Treadmill(Backend):
    def __init__(self, lasts: Annotated[int, between(1, 99)] = 99, username: str = ""):
        super().__init__()
        self.lasts = lasts

    def begin(self, seed, task, start):
        self.mirror.clear()

    def advance(self, action):
        self.mirror.record["tick"] += 1
        if self.mirror.record["tick"] > self.lasts:
            raise Ended("the belt broke")
        self.mirror.move((0.5, 64, 0.5 + self.mirror.record["tick"]), 0, 0)


def test_a_backend_of_ones_own():
    env = make(Stroll, backend=f"{__name__}:Treadmill")
    env.reset(seed=0)
    assert (env.unwrapped.about, walked(env)[0]) == ("Treadmill", 3)
    with pytest.raises(HewerError, match="lasts must be a whole number"):
        make(Stroll, backend={"kind": Treadmill, "lasts": 0})


def test_a_team_passes_on_a_fault_of_the_setup(monkeypatch):
    monkeypatch.setattr("hewer.envs.backends.env.make_game", lambda _: Treadmill(lasts=1))
    team = TeamEnv(1, backend="mineflayer")
    team.reset(seed=0)
    assert team.step({})[4] == {"player_0": {}}
    _, _, _, truncated, infos = team.step({})
    assert truncated["player_0"] and infos["player_0"]["setup_fault"] == "the belt broke"


@pytest.mark.slow
def test_the_rule_planner_wins_the_example(monkeypatch):
    from hewer.eval.runner import run_episode
    from hewer.testing.tasks import check_task

    monkeypatch.syspath_prepend(ROOT / "examples")
    check_task("my_task:FetchLogs")
    env = make("my_task:FetchLogs")
    result = run_episode(env, hewer.make_agent(env.observation_space, env.action_space), seed=1_000_000)
    TASKS.unregister("FetchLogs")
    del gym.registry["hewer/FetchLogs-v0"], sys.modules["my_task"]
    assert result.success and result.ticks < 600

"""The outline that each replay keeps of its episode."""

import json
import pickle
from types import SimpleNamespace

import gymnasium as gym
import pytest

from hewer.core.action import ATTACK, FORWARD, NOOP, Action
from hewer.envs.checklist import Checklist, lines_of
from hewer.envs.replay import Replay
from hewer.envs.tasks.definition import Definition
from hewer.envs.trace import Sample, Tracer
from hewer.wrappers import Record


def samples_of(trace):
    return [Sample(*sample) for sample in trace["samples"]]


def test_each_line_of_a_task_has_the_letter_of_its_own_condition():
    stick, dirt, sand = ({"holds": item} for item in ("stick", "dirt", "sand"))
    task = {"goal": "?", "success": {"all": [{"not": {"any": [stick, dirt]}}, {"in_order": [dirt, sand]}]}}
    definition = Definition.read(task | {"never": {"any": [stick, {"all": [dirt, sand]}]}})
    conditions = [condition for _, condition in definition.conditions()]
    lines = list(lines_of(definition))
    assert [line[:2] for line, _ in lines] == [("goal", 0)] * 2 + [("goal", 1)] * 2 + [("rule", 0)] * 2
    assert [line.text for line, letter in lines if line.text != conditions[letter].reading()] == ["these, in order"]


def test_the_first_protected_block_is_noted_with_its_tick_and_kept_in_the_file(tmp_path):
    env = Record(gym.make("hewer/Harvest-v0", obs="state"), snapshot_every=None)
    env.reset(seed=1_000_000, options={"pitch": 90})
    removals = []
    for tick in range(1, 120):
        env.step(Action(ATTACK))
        if removed := env.unwrapped.truth.removed:
            removals.append((tick, *removed))
    env.replay().save(tmp_path / "one.replay")
    trace = Replay.load(tmp_path / "one.replay").trace
    tick, cell, block = removals[0]
    broken = next(sample for sample in samples_of(trace) if sample.marks[2] == "T")
    assert trace["lines"][2] == ["rule", 0, "you have removed a protected block"] and len(removals) > 1
    assert (broken.tick, broken.notes[0]) == (tick, "0 of 32")
    assert broken.notes[2] == samples_of(trace)[-1].notes[2] == f"{block.replace('_', ' ')} at {cell}"


def test_a_trace_ends_where_the_player_does_and_reading_it_changes_nothing():
    env = Record(gym.make("hewer/Navigate-v0", obs="state"), snapshot_every=None)
    env.reset(seed=1_000_000)
    for _ in range(23):
        env.step(Action(FORWARD))
        trace = env.replay().trace
    assert [sample.tick for sample in samples_of(trace)] == [0, 5, 10, 15, 20, 23]
    assert samples_of(trace)[-1].pos == pytest.approx(env.unwrapped.truth.pos, abs=0.051)


def test_a_recording_env_can_be_pickled_and_its_copy_traces_its_own_world():
    env = Record(gym.make("hewer/Navigate-v0", obs="state"), snapshot_every=None)
    env.reset(seed=1_000_000)
    copy = pickle.loads(pickle.dumps(env))
    for one in (copy, env):
        for _ in range(30):
            one.step(Action(FORWARD))
        assert samples_of(one.replay().trace)[-1].pos == pytest.approx(one.unwrapped.truth.pos, abs=0.051)
    assert copy.replay().trace == env.replay().trace


def test_a_long_episode_whose_condition_flickers_keeps_a_small_trace():
    env = gym.make("hewer/Task-v0", obs="state", task={"goal": "?", "success": {"holds": "diamond"}})
    env.reset(seed=1_000_000)
    tracer = Tracer(env.unwrapped.episode)
    for tick in range(1, 20_000):
        tracer.note(tick, {"conditions": "TF"[tick % 2]})
    trace = tracer.trace()
    assert len(trace["samples"]) < 1200 and len(json.dumps(trace)) < 60_000 and trace["samples"][-1][0] == 19_999


def test_a_mission_that_names_no_real_item_has_no_line_for_it():
    env = gym.make("hewer/Sandbox-v0", obs="state")
    env.reset(seed=1_000_000)
    episode = env.unwrapped.episode
    mission = SimpleNamespace(items={"glory": 1, "log": 2}, target=None, survive=False)
    checklist = Checklist(SimpleNamespace(truth=episode.truth, task=episode.task, mission=mission))
    readings, progress = checklist.read(env.step(NOOP)[4])
    assert [reading.note for reading in readings] == ["0 of 2"] and progress == 0

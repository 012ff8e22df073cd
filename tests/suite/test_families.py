"""What every task of the suite must do. Seeds from 500,000 are drawn as reported ones are, and are not reported."""

import json

import gymnasium as gym
import pytest

import hewer
from hewer.core.action import NOOP
from hewer.envs.replay import Playback
from hewer.envs.suite.catalogue import FAMILIES, LEVELS
from hewer.envs.suite.generation import family_module, generate
from hewer.envs.tasks.definition import read_definition
from hewer.eval.runner import run_episode
from hewer.wrappers import Record

every_task = pytest.mark.parametrize("task", [f"{family}/{level}" for family in FAMILIES for level in LEVELS])
UNSEEN, TRAINING = 500_000, 1_000_000


@pytest.mark.parametrize("family", FAMILIES)
def test_a_family_describes_itself(family):
    module = family_module(family)
    assert module.__doc__ and module.TESTS in ("planner", "controller", "both") and len(module.LEVELS) == len(LEVELS)


@pytest.mark.slow
@every_task
def test_instances_vary_and_training_never_gets_what_is_held_out(task):
    unseen, training = ([generate(task, first + n) for n in range(40)] for first in (UNSEEN, TRAINING))
    assert generate(task, UNSEEN) == unseen[0]
    assert not any(puzzle.facts["held_out"] for puzzle in training)
    assert {what for puzzle in unseen for what in puzzle.facts["held_out"]} == {"wording", "combination"}
    for puzzles in (unseen, training):
        assert len({json.dumps(puzzle) for puzzle in puzzles}) == len(puzzles)
        assert len({puzzle.definition["goal"] for puzzle in puzzles}) >= 6
        for puzzle in puzzles:
            read_definition(puzzle.definition)


@pytest.mark.slow
@every_task
def test_nothing_is_won_or_lost_at_the_reset(task):
    env = gym.make("hewer/Task-v0", task=task, obs="state")
    for seed in [*range(UNSEEN, UNSEEN + 12), *range(TRAINING, TRAINING + 4)]:
        _, info = env.reset(seed=seed)
        assert info["progress"] == 0, seed
        for _ in range(20):
            info = env.step(NOOP)[4]
        assert "stop_reason" not in info and "limits_met" not in info, (seed, info)
        assert env.unwrapped.truth.on_ground, seed


@pytest.mark.slow
@every_task
def test_the_solver_wins_and_its_replay_passes(task):
    env = Record(gym.make("hewer/Task-v0", task=task, obs="state"), snapshot_every=None)
    endings = []
    for seed in range(UNSEEN, UNSEEN + 3):  # a fight can be lost, so it has three tries
        agent = hewer.make_agent(env.observation_space, env.action_space, planner="solver", debug=True)
        result = run_episode(env, agent, seed)
        if result.success:
            assert Playback(env.replay(), judged=True).play().episode.info()["success"]
            return
        endings.append(result.stop_reason)
    pytest.fail(f"the solver never won: {endings}")

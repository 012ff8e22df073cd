"""Training's batch of worlds, its drills, its records and its optimizer."""

import random

import gymnasium as gym
import numpy as np
import pytest
import torch

import hewer
from hewer.core.errors import HewerError
from hewer.core.options import Craft, Explore, Wait
from hewer.envs.suite.arena import LEVEL
from hewer.envs.vector import HewerVectorEnv
from hewer.policies.skills.memory.features import FEATURES, RAY_FEATURES
from hewer.policies.skills.memory.record import DIRECTIONS
from hewer.policies.skills.moves import UNLABELLED, USE_CLICK, Move
from hewer.policies.skills.sequencer import SkillController
from hewer.policies.skills.teacher.controller import Teacher
from hewer.policies.visual import load_policy
from hewer.policies.visual.network import STATE
from hewer.train.muon import Muon
from hewer.train.stages import load_training
from hewer.train.visual.critic import advantages_of
from hewer.train.visual.drills import DRILLS, draw_drill
from hewer.train.visual.drills.drill import unending
from hewer.train.visual.drills.yard import Yard
from hewer.train.visual.looks import recoloured
from hewer.train.visual.ppo_actor import PPOActor
from hewer.train.visual.records import RecordCutter
from hewer.train.visual.rollouts import Assignment, ListPlanner, Rollouts, batch_settings
from hewer.train.visual.speed import dagger_samples_a_second
from hewer.train.visual.students import Student, estimated_maps

START = {"inventory": {"oak_log": 3, "dirt": 2}}
SEED = 2_000_000


def batch(worlds, obs):
    return Rollouts(HewerVectorEnv(worlds, unending("Obtain"), **batch_settings(obs)))


def options(row):
    """Each world gives commands on other ticks."""
    return [Explore(1 + row), Craft("oak_planks", 4 * (row + 1)), Explore(100)]


def move_for(tick):
    return Move(click=USE_CLICK * (tick % 7 == 0), step=7, yaw=6)


class Noting(SkillController):
    def __init__(self):
        self.seen = []

    def choose(self, now, cue):
        self.seen.append((now, cue))
        return move_for(len(self.seen))


@pytest.mark.parametrize("obs", ["pixels", "visible"])
def test_each_world_of_a_batch_shows_its_policy_what_a_single_env_would(obs):
    rollouts = batch(3, obs)
    rollouts.begin(lambda row: Assignment(ListPlanner(options(row)), SEED + row, start=START))
    ticks = []
    for tick in range(1, 61):
        frames = rollouts.frames() if obs == "pixels" else [player.seen["ids"] for player in rollouts.players]
        ticks.append([(player.now, player.cue, frame) for player, frame in zip(rollouts.players, frames, strict=True)])
        rollouts.step([move_for(tick)] * 3)
    assert len({player.now.tick for player in rollouts.players}) > 1
    env = gym.make("hewer/Obtain-v0", item="diamond_block", obs=obs, size=64 if obs == "pixels" else 32)
    for row in range(3):
        alone = Noting()
        spaces = env.observation_space, env.action_space
        agent = hewer.make_agent(*spaces, ListPlanner(options(row)), alone, {"response": "off"})
        seen, info = env.reset(seed=SEED + row, options=START)
        agent.reset(info["mission"])
        while len(alone.seen) < len(ticks):
            seen = env.step(agent.act(seen))[0]
        for (now, cue, frame), (same, its_cue) in zip((tick[row] for tick in ticks), alone.seen, strict=True):
            assert (now.pos, cue, "blocks" in now.obs) == (same.pos, its_cue, obs == "visible")
            assert np.array_equal(frame, same.obs["pov" if obs == "pixels" else "ids"])


def test_an_episode_that_ends_is_followed_by_another_and_empty_ones_are_refused():
    rollouts = batch(2, "pixels")
    rollouts.begin(lambda row: Assignment(ListPlanner([Explore(100)]), SEED, ticks=2 + row))
    assert [[player.over for player in rollouts.step([Move()] * 2)] for _ in range(3)] == [[0, 0], [1, 0], [0, 1]]
    assert [player.cued for player in rollouts.players] == [2, 1]
    with pytest.raises(HewerError, match="nothing to do"):
        rollouts.begin(lambda row: Assignment(ListPlanner([]), SEED))


def test_a_student_begins_each_episode_with_no_state_and_takes_frames_that_are_tensors():
    policy = load_policy()[0]
    rollouts = batch(2, "pixels")
    rollouts.begin(lambda row: Assignment(ListPlanner([Explore(100)]), SEED, ticks=2 + row))
    student = Student(policy, rollouts, np.random.default_rng(0))
    states = []
    for _ in range(4):
        tick = student.act()
        states.append(tick.states.any(1).tolist())
        rollouts.step(tick.moves)
    assert states == [[0, 0], [1, 1], [0, 1], [1, 0]]
    frames, told = rollouts.frames(), ([0, 9], [("cow",), ()])
    assert np.array_equal(estimated_maps(policy, frames, *told), estimated_maps(policy, torch.tensor(frames), *told))


@pytest.mark.parametrize("drill", DRILLS)
def test_the_teacher_gets_something_done_in_each_drill(drill):
    rollouts, rng = batch(4, "visible"), random.Random(0)
    rollouts.begin(lambda row: draw_drill(rng, {drill: 1}, rollouts, row), again=False)
    teachers = {player: Teacher() for player in rollouts.players}
    for _ in range(400):
        rollouts.step([teacher.advise(player.now, player.cue, player.seen) for player, teacher in teachers.items()])
        dug = any(player.now.last_dig or player.now.last_place for player in teachers)
        if dug or any(one["status"] == "succeeded" for player in teachers for one in player.agent.decisions):
            return
    pytest.fail("nothing was done")


def test_the_teacher_steps_away_from_a_cactus_that_hurts_it():
    yard = Yard(random.Random(0), 8, 0, "sand")
    yard.fill((1, LEVEL, 0), (1, LEVEL + 1, 0), "cactus")
    start = yard.options({}, 0) | {"pos": [0.72, LEVEL, 0.5], "yaw": 0}
    rollouts, teacher = batch(1, "visible"), Teacher()
    rollouts.begin(lambda row: Assignment(ListPlanner([Wait(200)]), SEED, start=start), again=False)
    (player,) = rollouts.players
    for _ in range(150):
        rollouts.step([teacher.advise(player.now, player.cue, player.seen)])
    assert 0 < player.damage <= 2


def test_fine_tuning_pays_for_ground_covered_and_blows_landed():
    def played(drill, ticks):
        sets = ["worlds=4", "env.obs=visible", f"drills={{{drill}: 1}}", "rehearsed=0"]
        actor = PPOActor(load_training("ppo", sets)[1], 0)
        return actor.play(load_policy()[0], 0, 0, ticks).rewards

    assert 0.005 < played("travel", 60).mean() < 0.04  # a tenth of the blocks that a walker covers in a tick
    assert played("fight", 150).max() >= 0.15


def test_recolouring_makes_some_frames_grey_and_leaves_the_rest_of_the_batch_alone():
    frames = torch.randint(256, (100, 8, 8, 3), dtype=torch.uint8, generator=torch.Generator().manual_seed(0))
    changed = recoloured(frames, 0.6, torch.Generator().manual_seed(0))
    grey = (changed.amax(-1) - changed.amin(-1)).amax((1, 2)) < 0.01
    assert torch.equal(changed[60:], frames[60:].float()) and 10 < grey.sum() < 35


def test_what_a_student_misses_is_kept_and_a_short_record_is_not_labelled_past_its_end():
    cutter = RecordCutter(4, np.random.default_rng(0))
    inputs = np.ones(FEATURES), np.ones((DIRECTIONS, RAY_FEATURES))

    def kept(missed):
        return sum(cutter.add(inputs, np.zeros(STATE), (*Move(), 0), missed) is not None for _ in range(400))

    assert kept(0) < 25 and kept(1) == 100
    cutter.add(inputs, np.zeros(STATE), (*Move(), 0), 4)
    labels = cutter.finish()["labels"]
    assert (labels[0] >= 0).all() and (labels[1:] == UNLABELLED).all()


def test_an_advantage_does_not_reach_across_the_end_of_an_episode():
    rewards, ends = torch.tensor([[0.0], [1.0], [5.0]]), torch.tensor([[False], [True], [False]])
    assert advantages_of(rewards, torch.zeros(4, 1), ends, 0.5, 1.0).ravel().tolist() == [0.5, 1.0, 5.0]


def test_muon_fits_a_convolution():
    torch.manual_seed(0)
    right, learner = (torch.nn.Conv2d(4, 6, 3).to(memory_format=torch.channels_last) for _ in range(2))
    optimizer, images = Muon(learner, 0), torch.randn(32, 4, 6, 6)
    losses = []
    for step in range(150):
        optimizer.set_learning_rate(0.02 * (1 - step / 150))
        optimizer.zero_grad()
        losses.append((learner(images) - right(images).detach()).square().mean())
        losses[-1].backward()
        optimizer.step()
    assert losses[-1] < losses[0] / 100


def test_the_rate_is_measured():
    assert dagger_samples_a_second(0.01) > 0

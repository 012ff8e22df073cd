"""Training's batch of worlds, its records and its losses."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from safetensors.torch import load_file

import hewer
from hewer.core.action import FORWARD, NOOP, USE, Action
from hewer.core.codecs import CAMERA_DEGREES
from hewer.core.errors import HewerError
from hewer.core.options import Craft, Explore
from hewer.envs.vector import HewerVectorEnv
from hewer.policies.skills.cues import features
from hewer.policies.skills.sequencer import SkillController
from hewer.policies.visual import Shape, SmallPolicy, load_policy
from hewer.train.stages import load_training, run_training
from hewer.train.visual import records, students
from hewer.train.visual.buttons_loss import buttons_loss
from hewer.train.visual.drills import unending
from hewer.train.visual.rollouts import Assignment, ListPlanner, Rollouts, batch_settings
from hewer.train.visual.speed import dagger_samples_a_second

START = {"inventory": {"oak_log": 3, "dirt": 2}}
SEED = 2_000_000


def options(row):
    """Each world gives commands on other ticks."""
    return [Explore(1 + row), Craft("oak_planks", 4 * (row + 1)), Explore(100)]


def keys(tick):
    return Action(FORWARD | (USE if tick % 7 == 0 else 0), 0, CAMERA_DEGREES[6])


class Noting(SkillController):
    def __init__(self, shape):
        self.shape = shape
        self.seen = []

    def perform(self, now, cue):
        self.seen.append((self.shape.image(now.obs), features(now, cue)))
        return keys(len(self.seen))


@pytest.mark.parametrize("obs", ["pixels", "visible"])
def test_each_world_of_a_batch_shows_its_policy_what_a_single_env_would(obs):
    shape = Shape(obs, 16)
    rollouts = Rollouts(HewerVectorEnv(3, unending("Obtain"), **batch_settings(shape)), shape)
    rollouts.begin(lambda row: Assignment(ListPlanner(options(row)), SEED + row, start=START))
    batches = []
    for tick in range(1, 61):
        batches.append(rollouts.inputs())
        rollouts.step([keys(tick)] * 3)
    assert len({player.now.tick for player in rollouts.players}) > 1
    env = gym.make("hewer/Obtain-v0", item="diamond_block", obs=obs, size=16)
    for row in range(3):
        alone = Noting(shape)
        spaces = env.observation_space, env.action_space
        agent = hewer.make_agent(*spaces, ListPlanner(options(row)), alone, {"response": "off"})
        seen, info = env.reset(seed=SEED + row, options=START)
        agent.reset(info["mission"])
        while len(alone.seen) < len(batches):
            seen = env.step(agent.act(seen))[0]
        for batch, (image, hud) in zip(batches, alone.seen, strict=True):
            assert np.array_equal(batch.image[row], image) and np.array_equal(batch.hud[row], hud)


def test_an_episode_that_ends_is_followed_by_another_and_empty_ones_are_refused():
    shape = Shape(size=16)
    rollouts = Rollouts(HewerVectorEnv(2, unending("Obtain"), **batch_settings(shape)), shape)
    rollouts.begin(lambda row: Assignment(ListPlanner([Explore(100)]), SEED, ticks=2 + row))
    assert [[player.over for player in rollouts.step([NOOP] * 2)] for _ in range(3)] == [[0, 0], [1, 0], [0, 1]]
    assert [player.cued for player in rollouts.players] == [2, 1]
    with pytest.raises(HewerError, match="nothing to do"):
        rollouts.begin(lambda row: Assignment(ListPlanner([]), SEED))


def test_a_student_acts_alike_in_pytorch_and_in_kernels(monkeypatch):
    policy = load_policy()[0]
    rollouts = Rollouts(HewerVectorEnv(3, unending("Obtain"), **batch_settings(policy.shape)), policy.shape)
    rollouts.begin(lambda row: Assignment(ListPlanner([Explore(100)]), SEED + row, ticks=9 + row))
    compiled = students.Student(policy, 3, np.random.default_rng(0))
    monkeypatch.setattr(students, "on_the_cpu", lambda _: False)
    plain = students.Student(policy, 3, np.random.default_rng(0))
    for _ in range(30):
        inputs = rollouts.inputs()
        actions = compiled.act(inputs, rollouts.players)
        assert actions == plain.act(inputs, rollouts.players)
        rollouts.step(actions)


@pytest.mark.parametrize("resident_bytes", [2**31, 100_000])
def test_frames_kept_as_tensors_teach_what_copied_ones_do(resident_bytes, tmp_path, monkeypatch):
    sets = ["network={size: 16, channels: 4, width: 16}", "rounds=2", "steps=4", "batch=16", "ticks=120", "worlds=2"]
    sets += ["teacher_share=0.5", "drills={chop: 1}", "check_worlds=1", "check_ticks=3"]
    monkeypatch.setattr(students, "on_the_cpu", lambda _: False)
    run_training(*load_training("dagger", sets), tmp_path / "arrays")
    inputs = Rollouts.inputs
    read = records.Shards.read

    def as_a_gpu_draws(rollouts):
        arrays = inputs(rollouts)
        return arrays._replace(image=torch.from_numpy(arrays.image))

    def without_frames(shards, places):
        stored = read(shards, places)
        stored["image"] = 0
        return stored

    monkeypatch.setattr(Rollouts, "inputs", as_a_gpu_draws)
    monkeypatch.setattr(records, "RESIDENT_BYTES", resident_bytes)
    if resident_bytes > 10**6:  # they all stay on the device, so those on the disk must not be needed
        monkeypatch.setattr(records.Shards, "read", without_frames)
    run_training(*load_training("dagger", sets), tmp_path / "tensors")
    arrays, tensors = (load_file(tmp_path / name / "policy.safetensors") for name in ("arrays", "tensors"))
    torch.testing.assert_close(tensors, arrays, rtol=0, atol=0)
    for shard in (tmp_path / "arrays/frames").iterdir():
        assert shard.read_bytes() == (tmp_path / "tensors/frames" / shard.name).read_bytes()


@pytest.mark.parametrize("trained", [False, True])
def test_leaving_out_hopeless_choices_leaves_the_loss_and_its_gradient(trained):
    torch.manual_seed(0)
    head = (load_policy()[0] if trained else SmallPolicy(Shape())).buttons
    latent = torch.randn(21, 256, requires_grad=True)
    labels = torch.randint(8641, (21,))
    labels[::2] = head(latent).argmax(1)[::2]
    found = []
    for loss in (buttons_loss(head, latent, labels), torch.nn.functional.nll_loss(head(latent), labels)):
        found.append((loss, *torch.autograd.grad(loss, (latent, head.together))))
    torch.testing.assert_close(*found, rtol=1e-3, atol=1e-4)


def test_the_rate_is_measured():
    assert dagger_samples_a_second(0.02) > 0

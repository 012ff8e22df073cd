"""The policy in play gives what the network in training does."""

import numpy as np
import pytest
import torch

from hewer.policies.skills.frame_grid import PIXELS
from hewer.policies.skills.memory.features import FEATURES, RAY_FEATURES
from hewer.policies.skills.memory.record import DIRECTIONS
from hewer.policies.skills.segmentation import target_kinds
from hewer.policies.visual import GoalPolicy, Shape
from hewer.policies.visual.eyes import FRAME, fitted
from hewer.policies.visual.network import HEADS, LOGITS, STATE, head_logits
from hewer.policies.visual.numpy_inference import NumpyCore, NumpyEyes
from hewer.policies.visual.sampling import draw_moves, noise_for

SHAPES = [Shape(), Shape(16, 32, 1, hud=False)]


def shaken(shape):
    torch.manual_seed(0)
    policy = GoalPolicy(shape).requires_grad_(False)
    for weights in policy.parameters():
        weights += 0.02 * torch.randn_like(weights)  # some begin at zero, which would hide a mistake
    return policy


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("target", [(), ("cow",), ("oak_log", "birch_log")])
def test_the_eyes_give_the_same_maps(shape, target):
    eyes = shaken(shape).eyes
    frame = np.random.default_rng(0).integers(256, size=(FRAME, FRAME, 3), dtype=np.uint8)
    kinds = target_kinds(target)
    expected = eyes(*(torch.tensor(part) for part in (frame[None], np.float32([25]), kinds[None])))[0]
    np.testing.assert_allclose(NumpyEyes(eyes)(frame, 25.0, kinds), expected, rtol=1e-3, atol=1e-5)


def test_the_pixels_that_training_samples_are_those_of_the_whole_frame():
    eyes = shaken(SHAPES[1]).eyes
    inputs = torch.randn(3, PIXELS, 16)
    pixels = torch.randint(PIXELS, (3, 50))
    torch.testing.assert_close(eyes.embed(inputs, pixels), eyes.embed(inputs)[torch.arange(3)[:, None], pixels])


def played(core, features, rays, rows):
    states = np.zeros((len(rows), STATE), np.float32)
    ticks = []
    for t in range(features.shape[1]):
        logits, states = core(features[rows, t].numpy(), rays[rows, t].numpy(), states)
        ticks.append(logits)
    return np.stack(ticks, 1)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_core_gives_the_same_logits_whatever_the_batch(shape):
    core = shaken(shape).core
    features, rays = torch.randn(13, 7, FEATURES), torch.randn(13, 7, DIRECTIONS, RAY_FEATURES)
    player = NumpyCore(core)
    together = played(player, features, rays, list(range(13)))
    for rows in ([5], [12, 0, 3], list(range(8))):
        assert np.array_equal(played(player, features, rays, rows), together[rows])
    np.testing.assert_allclose(together, core(features, rays, torch.zeros(13, STATE))[0].logits, atol=1e-3)


def test_moves_are_drawn_by_the_tempered_chances_that_go_with_the_click():
    logits = np.full((3000, 3, LOGITS), -50.0, np.float32)
    logits[:, 0, HEADS[0]] = np.log([0.2, 0.4, 0.4])
    for click in range(3):
        logits[:, click, HEADS[5].start + click] = 0
    moves = draw_moves(logits, noise_for(np.random.default_rng(0), 3000, 0.5))
    assert np.bincount([move.click for move in moves]) / 3000 == pytest.approx([1 / 9, 4 / 9, 4 / 9], abs=0.03)
    assert all(move.yaw == move.click for move in moves)
    clicks = torch.tensor([move.click for move in moves])
    assert torch.equal(head_logits(torch.tensor(logits), clicks)[5].argmax(1), clicks)
    with pytest.raises(FloatingPointError):
        draw_moves(logits * np.nan, np.zeros((3000, LOGITS)))


@pytest.mark.parametrize("size", [(128, 128), (360, 640), (40, 30), (7, 9)])
def test_a_frame_of_any_size_keeps_its_angles(size):
    height, width = size
    frame = np.zeros((height, width, 3), np.uint8)
    frame[:, np.arange(width) + 0.5 > width / 2 + height / 4] = 255  # from half way to the square's edge
    row = fitted(frame)[0, :, 0]
    assert row.shape == (FRAME,) and abs((row > 127).argmax() - 48) <= 32 / height + 1

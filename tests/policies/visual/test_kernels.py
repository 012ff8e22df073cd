"""The compiled layers give what PyTorch's do."""

import numpy as np
import pytest
import torch

from hewer.policies.skills.cues import FEATURES
from hewer.policies.visual import Shape, SmallPolicy, compiled_stem, rectified_linear, small
from hewer.policies.visual.numpy_inference import NumpyPolicy, Recollection, draw_choices
from hewer.policies.visual.small import Inputs

SHAPES = [Shape(), Shape("visible", 32, 6, 36, 2, 3), Shape(size=16, channels=2, window=1, hud=False), Shape(size=48)]


def shaken(shape):
    torch.manual_seed(0)
    policy = SmallPolicy(shape)
    for weights in policy.parameters():
        weights.data += 0.05 * torch.randn_like(weights)  # some begin at zero, which would hide a mistake
    return policy


def random_inputs(shape, *batch):
    frame = (shape.size, shape.size, 3 if shape.obs == "pixels" else 2)
    image = torch.randint(256, (*batch, *frame), dtype=torch.uint8)
    return Inputs(image, torch.randint(4, (*batch, 2)), torch.randn(*batch, FEATURES))


def gradients(stem, inputs, random=None):
    stem.zero_grad()
    outputs = stem(inputs, random)
    torch.manual_seed(1)
    sizes = torch.rand(len(inputs.image)) ** 4
    sum(((out * torch.randn(out.shape)).flatten(1).sum(1) * sizes).sum() for out in outputs).backward()
    return {"seen": outputs[0], "maps": outputs[1]} | {name: one.grad for name, one in stem.named_parameters()}


def without_kernels(monkeypatch):
    for module in (small, rectified_linear):
        monkeypatch.setattr(module, "suits_kernels", lambda _: False)


def error(found, expected):
    return ((found - expected).norm() / expected.norm().clamp(min=1e-9)).item()


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_stem_has_pytorchs_outputs_and_gradients(shape, threads, monkeypatch):
    stem = shaken(shape).stem
    stem.sight.bias.data[::3] -= 100  # with enough units off, the way back skips them
    inputs = random_inputs(shape, 17)
    monkeypatch.setattr(torch, "get_num_threads", lambda: threads)
    found = gradients(stem, inputs)
    without_kernels(monkeypatch)
    # A ReLU at its very edge may fall on either side, which moves a gradient a little.
    assert max(error(found[name], expected) for name, expected in gradients(stem, inputs).items()) < 2e-3


def test_following_half_of_the_frames_is_right_on_average():
    shape = Shape(size=16, channels=4, width=16)
    stem = shaken(shape).stem
    inputs = random_inputs(shape, 64)
    exact = gradients(stem, inputs)
    random = np.random.default_rng(0)
    estimates = [gradients(stem, inputs, random) for _ in range(150)]
    for name in ("patches.weight", "mix.weight", "down.2.weight", "targets.weight"):
        mean = torch.stack([one[name] for one in estimates]).mean(0)
        assert 0 < error(mean, exact[name]) < error(estimates[0][name], exact[name]) / 4
    assert torch.equal(estimates[0]["sight.weight"], exact["sight.weight"])
    chosen, _ = compiled_stem._frames_to_follow([random.random((64, 3)) ** 9], random)
    assert len(chosen) == 32


def test_an_image_of_another_size_is_refused():
    with pytest.raises(ValueError, match="images have the shape"):
        SmallPolicy(Shape()).stem(random_inputs(Shape(size=32), 2))


def played(player, inputs, rows):
    """The logits of some episodes that are played together, as [head][tick, row]."""
    memories = [Recollection(player.shape) for _ in rows]
    heads = []
    for t in range(inputs.image.shape[1]):
        heads.append(player.logits(*(part[rows, t].numpy() for part in inputs), memories))
        for memory in memories:
            memory.advance()
    return [np.array(head) for head in zip(*heads, strict=True)]


@torch.no_grad()
@pytest.mark.parametrize("shape", SHAPES)
def test_the_numpy_player_gives_what_the_network_does_whatever_the_batch(shape, monkeypatch):
    policy = shaken(shape)
    inputs = random_inputs(shape, 13, 7)
    player = NumpyPolicy(policy)
    together = played(player, inputs, list(range(13)))
    for rows in ([5], [12, 0, 3], list(range(8))):
        for logits, whole in zip(played(player, inputs, rows), together, strict=True):
            assert np.array_equal(logits, whole[:, rows])
    without_kernels(monkeypatch)
    out = policy(inputs, torch.zeros(13, 7, dtype=torch.bool), policy.initial_state(13))[0]
    for logits, expected in zip(together, (out.buttons, out.camera), strict=True):
        found = torch.tensor(logits).log_softmax(-1).transpose(0, 1)[..., : expected.shape[-1]]
        assert torch.allclose(found, expected, atol=1e-3)


def test_the_player_draws_by_the_tempered_chances():
    logits = np.full((2000, 32), -np.inf, np.float32)
    logits[:, [0, 1, 18, 19]] = np.log([1e-30, 0.2, 0.4, 0.4])
    chances = np.random.default_rng(0).random((2000, 1))
    counts = np.bincount(draw_choices([logits], chances, 0.5)[:, 0]) / 2000
    assert counts[[0, 1, 18, 19]] == pytest.approx([0, 1 / 9, 4 / 9, 4 / 9], abs=0.03)
    assert (draw_choices([logits], chances, 0) == 18).all()
    with pytest.raises(FloatingPointError):
        draw_choices([logits * np.nan], chances, 0.5)

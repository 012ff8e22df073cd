"""The inverse dynamics model measures motion truly, reports false presses, and still reads old files."""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch

import hewer  # noqa: F401
from hewer.core.action import ATTACK, FORWARD, Action
from hewer.policies.visual import egomotion
from hewer.policies.visual.checkpoint import save_network
from hewer.policies.visual.flow import GRID, MEASURES, SIDE, centres, measure_cells, mirrored
from hewer.policies.visual.idm import InverseModel
from hewer.train.data import pseudo_labels
from hewer.train.data.dataset import Dataset, write_clip
from hewer.train.data.minari import write_lossless
from hewer.train.stages import load_training, run_training
from hewer.train.visual import idm
from tests.stage import meadow

STORED = Path(__file__).parents[1] / "stored/version-1/idm"


def ripples(right=0.0, down=0.0):
    """A smooth picture that can be moved by any fraction of a pixel."""
    y, x = np.mgrid[:SIDE, :SIDE]
    waves = np.random.default_rng(0).uniform(-1, 1, (30, 3))
    grey = 128 + 10 * sum(np.sin(a * (x - right) + b * (y - down) + 9 * phase) for a, b, phase in waves)
    return grey.clip(0, 255).astype(np.uint8)[..., None].repeat(3, -1)


def noise(length):
    return np.random.default_rng(0).integers(256, size=(length, SIDE, SIDE, 3), dtype=np.uint8)


def clip(folder, name, frames, actions):
    write_lossless(folder / f"{name}.mkv", np.array(frames))
    write_clip(folder / f"{name}.clip", folder / f"{name}.mkv", np.array(actions, float), {"labels": "true"})


@pytest.mark.parametrize("shift", [(0, 0), (0.4, -0.3), (-7.6, 11.3)])
def test_flow_is_found_to_a_fraction_of_a_pixel(shift):
    cells = measure_cells(torch.tensor(np.array([ripples(), ripples(*shift)])))
    assert cells.shape == (1, MEASURES, GRID**2)
    inner = cells[0, :2].unflatten(1, (GRID, GRID))[:, 2:-2, 2:-2].flatten(1)
    assert (inner - torch.tensor(shift)[:, None]).abs().median(1).values.max() < 0.1


@pytest.mark.parametrize("level", [0, 255])
def test_a_blank_video_has_no_flow_and_finite_guesses(level):
    frames = torch.full((3, SIDE, SIDE, 3), level, dtype=torch.uint8)
    assert measure_cells(frames)[:, :4].abs().max() < 0.01
    assert all(logits.isfinite().all() for logits in InverseModel(8, flow=True)(frames[None]))


def test_mirrored_cells_are_those_of_mirrored_frames():
    frames = torch.tensor(np.array([ripples(), ripples(2.3, -1.2)]))
    assert torch.allclose(mirrored(measure_cells(frames)), measure_cells(frames.flip(2)), atol=0.01)


def test_the_fit_has_the_value_and_the_gradient_of_least_squares():
    torch.manual_seed(0)
    effects, weights = torch.randn(6, 2, 1, 64, requires_grad=True), torch.rand(2, 1, 64, requires_grad=True)
    flow, rows = torch.randn(2, 1, 64), effects.flatten(1)
    weighted = rows * weights.flatten()
    plain = torch.linalg.solve(weighted @ rows.T + egomotion._DAMPING * torch.eye(6), weighted @ flow.flatten())
    fit = egomotion._least_squares(effects, flow, weights)[0][0]
    ours, theirs = ((one, *torch.autograd.grad(one.sum(), (effects, weights))) for one in (fit, plain))
    torch.testing.assert_close(ours, theirs)


@pytest.mark.parametrize(("pitch", "yaw"), [(4, 0), (0, -6)])
def test_a_turn_of_the_simulators_camera_moves_most_cells_as_the_fit_expects(pitch, yaw):
    with gym.make("hewer/Sandbox-v0", size=(SIDE, SIDE)) as env:
        start = {"scene": meadow(), "pos": [0.5, 64, 0.5]}
        looks = ({"pitch": 30, "yaw": 0}, {"pitch": 30 + pitch, "yaw": yaw})
        frames = np.array([env.reset(seed=0, options=start | look)[0]["pov"].copy() for look in looks])
    flow = measure_cells(torch.tensor(frames))[0, :2]
    effects = egomotion._effects(*(centres().T + flow / 2)[:, None] / egomotion.FOCAL)[:3, :, 0]
    turn = torch.tensor([pitch, yaw * 3**0.5 / 2, -yaw / 2]).deg2rad()
    expected = -egomotion.FOCAL * (turn[:, None, None] * effects).sum(0)
    # The sky, the hand and a texture that repeats mislead the other cells.
    assert ((flow - expected).norm(dim=0) < 0.7).sum() > GRID**2 / 3


@pytest.mark.parametrize("length", [1, 2, 64, 65, 131])
def test_labels_from_flow_do_not_depend_on_where_blocks_are_cut(length, monkeypatch):
    torch.manual_seed(0)
    model = InverseModel(16, flow=True)
    in_blocks = list(pseudo_labels.infer(model, noise(length)))
    monkeypatch.setattr(pseudo_labels, "_BLOCK", 1000)
    assert in_blocks == list(pseudo_labels.infer(model, noise(length))) and len(in_blocks) == length - 1


def test_the_card_says_which_kind_a_model_is(tmp_path):
    save_network(tmp_path / "idm.safetensors", "idm", InverseModel(8, flow=True), {"width": 8, "flow": True})
    new, old = pseudo_labels.load_model(tmp_path), pseudo_labels.load_model(STORED)
    assert new.flow and not old.flow
    assert len(list(pseudo_labels.infer(old, noise(5)))) == 4


def test_false_presses_count_against_precision(tmp_path, monkeypatch):
    clip(tmp_path, "a", noise(4), [Action(ATTACK), Action(ATTACK), Action(FORWARD), Action(0)])
    monkeypatch.setattr(idm, "infer", lambda *_: iter([Action(ATTACK)] * 4))
    dataset = Dataset([tmp_path])
    figures = idm.measure(InverseModel(8), dataset, dataset.files)
    assert (figures["presses_found"], figures["presses_right"]) == pytest.approx((2 / 3, 1 / 2))
    assert [(key["recall"], key["precision"]) for key in figures["keys"].values()] == [(1, 0.5), (0, 0)]


def test_the_preset_learns_from_video_that_has_no_positions(tmp_path):
    for n in range(3):
        yaws = np.random.default_rng(n).choice([-3.2, 0, 3.2], 67)
        frames = [ripples(-0.8 * turned) for turned in np.cumsum(yaws) - yaws]
        clip(tmp_path, str(n), frames, [Action(0, 0, yaw) for yaw in yaws])
    sets = [f"data=[{tmp_path}]", "rounds=1", "steps=80", "batch=32", "width=32"]
    assert run_training(*load_training("idm", sets), tmp_path / "out")["camera_r2"] > 0.8

"""Video reaches a network with the angles that it will meet in play, and with the actions that belong to it."""

import json

import gymnasium as gym
import numpy as np
import pytest
import torch

import hewer  # noqa: F401
from hewer.core import action as keys
from hewer.core.errors import HewerError
from hewer.envs.backends.frames import fitted
from hewer.policies.visual.idm import SIDE, InverseModel
from hewer.train.data import pseudo_labels, vpt_recordings
from hewer.train.data.dataset import Dataset, write_clip
from hewer.train.data.minari import write_lossless
from tests.stage import box, meadow


def seen(size):
    """One scene, as the simulator draws it at a size."""
    with gym.make("hewer/Sandbox-v0", size=size) as env:
        scene = [*meadow(), box((1, 64, 4), (2, 66, 4), "obsidian")]
        return env.reset(seed=0, options={"scene": scene, "pos": [0.5, 64, 0.5], "yaw": 0, "pitch": 0})[0]["pov"]


def clip(folder, frames, actions):
    write_lossless(folder / "a.mkv", np.array(frames))
    write_clip(folder / "a.clip", folder / "a.mkv", np.zeros((actions, 6)), {"labels": "true"})
    return Dataset([folder]).open(folder / "a.clip")


def test_a_wide_video_is_learned_from_as_a_square_frame_is_played(tmp_path):
    ((obs, _),) = clip(tmp_path, [seen((360, 640))], 1).ticks
    learned, played = (np.flatnonzero(frame[30].max(axis=1) < 70) for frame in (obs["pov"], seen((64, 64))))
    assert len(played) > 15 and np.abs(learned[[0, -1]] - played[[0, -1]]).max() <= 1


def test_a_narrow_video_keeps_its_angles_between_black_sides():
    frame = fitted(np.full((64, 32, 3), 9, np.uint8), (32, 32))
    assert frame[0, :, 0].tolist() == [0] * 8 + [9] * 16 + [0] * 8


def test_the_inverse_model_is_shown_the_same_middle_of_a_wide_video():
    torch.manual_seed(0)
    model, shown = InverseModel(16), []
    model.register_forward_pre_hook(lambda _, given: shown.append(given[0][0].numpy()))
    wide = np.random.default_rng(0).integers(256, size=(3, SIDE, 2 * SIDE, 3), dtype=np.uint8)
    list(pseudo_labels.infer(model, wide))
    assert np.array_equal(shown[0], wide[:, :, SIDE // 2 : -SIDE // 2])


def test_a_clip_whose_video_is_cut_short_is_refused(tmp_path):
    with pytest.raises(HewerError, match=r"it has 2 frames, and .* has 5 actions"):
        list(clip(tmp_path, np.zeros((2, 16, 16, 3), np.uint8), 5).ticks)


def test_a_clip_is_never_passed_off_as_another_models_or_another_videos(tmp_path, monkeypatch):
    def label(model, frames):
        torch.manual_seed(model)
        if frames:
            write_lossless(tmp_path / "a.mkv", np.zeros((frames, 16, 16, 3), np.uint8))
        (made,) = pseudo_labels.label_videos(tmp_path, [tmp_path / "a.mkv"], tmp_path, lambda *_: None)
        return made.stat().st_mtime_ns

    monkeypatch.setattr(pseudo_labels, "load_model", lambda _: InverseModel(16))
    assert label(0, 3) == label(0, None)
    with pytest.raises(HewerError, match="another model"):
        label(1, None)
    with pytest.raises(HewerError, match="another video"):
        label(0, 4)


@pytest.mark.parametrize(("recorder", "scale"), [("5.8", 0.5), ("6.8", 2), ("10.0", 1)])
def test_a_contractors_menu_is_closed_by_escape_and_its_mouse_is_scaled(tmp_path, recorder, scale):
    mouse = {"x": 0, "y": 0, "dx": 20, "dy": 0, "buttons": [], "newButtons": []}
    rows = [{"mouse": mouse, "keyboard": {"keys": ["key.keyboard.escape"]}, "isGuiOpen": gui} for gui in (True, False)]
    (path := tmp_path / recorder / "a.jsonl").parent.mkdir()
    path.write_text("\n".join(map(json.dumps, rows)))
    actions = [action for _, action in vpt_recordings.read(path, np.zeros((2, 36, 64, 3), np.uint8))]
    assert [action.buttons for action in actions] == [keys.INVENTORY, 0]
    assert [action.yaw for action in actions] == pytest.approx([3 * scale, 3])


def test_a_clip_of_true_actions_is_not_taken_for_a_labelled_one(tmp_path, monkeypatch):
    monkeypatch.setattr(pseudo_labels, "load_model", lambda _: InverseModel(16))
    write_lossless(tmp_path / "a.mkv", np.zeros((3, 16, 16, 3), np.uint8))
    write_clip(tmp_path / "a.mkv.clip", tmp_path / "a.mkv", np.ones((3, 6)), {"labels": "true"})
    before = (tmp_path / "a.mkv.clip").read_bytes()
    with pytest.raises(HewerError, match="another model"):
        pseudo_labels.label_videos(tmp_path, [tmp_path / "a.mkv"], tmp_path, lambda *_: None)
    assert (tmp_path / "a.mkv.clip").read_bytes() == before

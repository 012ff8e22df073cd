"""The released architecture, against the outputs of OpenAI's own code."""

import json
import math
import os
import pickle
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch

import hewer
from hewer.core.errors import HewerError
from hewer.policies.visual import VPTActor, VPTPolicy, load_released
from hewer.policies.visual.released import VPTController, resized
from hewer.testing.controllers import check_controller

REFERENCE = json.loads((Path(__file__).parents[2] / "reference/vpt_forward.json").read_text())
META, CONFIG, STEPS = REFERENCE["meta"], REFERENCE["config"], REFERENCE["steps"]


def hashed(stream, index):
    c = META["hash"]
    h = (c["a"] * index + c["b"] * stream + c["c"]) % c["m"]
    for _ in range(c["rounds"]):
        h = (h * h + c["d"]) % c["m"]
    return h


def reference_weights():
    weights = {}
    for k, (key, shape) in enumerate(sorted(REFERENCE["state_dict_shapes"].items())):
        rule = next(rule for rule in META["weight_rules"] if key.endswith(tuple(rule["suffixes"])))
        u = 2 * hashed(k, np.arange(math.prod(shape))) / META["hash"]["m"] - 1
        values = rule["offset"] + rule["gain"] * u / math.sqrt(math.prod(shape[1:]) if rule["fan_in"] else 1)
        weights[key] = torch.tensor(values.reshape(shape), dtype=torch.float32)
    return weights


def reference_frames():
    f, (t, y, x, c) = META["frame"], np.indices((len(STEPS), 128, 128, 3))
    cells = hashed(f["stream"] + t, (y // f["cell_h"] * 128 + x // f["cell_w"]) * 3 + c) % 192
    return torch.tensor(cells + (f["fx"] * x + f["fy"] * y + f["fc"] * c + f["ft"] * t) % 65, dtype=torch.uint8)[None]


@torch.no_grad()
def assert_matches(policy, chunk):
    frames, first = reference_frames(), torch.tensor([[step["first"] for step in STEPS]])
    state, outs = policy.initial_state(1), []
    for t in range(0, len(STEPS), chunk):
        out, state = policy(frames[:, t : t + chunk], first[:, t : t + chunk], state)
        outs.append(out)
    buttons, camera, value = (torch.cat(parts, 1)[0] for parts in zip(*outs, strict=True))
    for got, key in (
        (buttons[:, REFERENCE["button_indices"]], "button_logprobs"),
        (camera, "camera_logprobs"),
        (value, "value"),
    ):
        np.testing.assert_allclose(got, [step[key] for step in STEPS], atol=META["tolerance"], rtol=0)


@pytest.mark.parametrize("chunk", [1, 2, 5, 100])
def test_it_matches_the_reference_stepwise_and_in_chunks(chunk):
    policy = VPTPolicy(CONFIG["policy_kwargs"], CONFIG["pi_head_kwargs"])
    policy.load_state_dict(reference_weights())
    assert_matches(policy, chunk)


@pytest.mark.parametrize(("scale", "parameters"), [(1, 70_998_654), (2, 248_495_294), (3, 532_504_318)])
def test_the_released_sizes_have_the_released_number_of_parameters(scale, parameters):
    sizes = {"hidsize": 1024 * scale, "impala_width": 4 * scale, "attention_heads": 8 * scale, "n_recurrence_layers": 4}
    with torch.device("meta"):
        policy = VPTPolicy(CONFIG["policy_kwargs"] | sizes | {"attention_memory_size": 256, "timesteps": 128}, {})
    assert sum(p.numel() for p in policy.parameters()) == parameters and len(policy.state_dict()) == 134


@torch.no_grad()
def test_each_row_of_a_batch_begins_its_own_episodes():
    torch.manual_seed(0)
    policy = VPTPolicy(CONFIG["policy_kwargs"] | {"attention_heads": 2, "attention_memory_size": 10}, {})
    frames, first = reference_frames()[:, :6].expand(2, -1, -1, -1, -1), torch.zeros(2, 6, dtype=torch.bool)
    first[1, 3] = True
    both, _ = policy(frames, first, policy.initial_state(2))
    alone, _ = policy(frames[:1, 3:], first[:1, 3:], policy.initial_state(1))
    assert torch.allclose(both.camera[1, 3:], alone.camera[0], atol=1e-5)
    assert not torch.allclose(both.camera[0, 3:], alone.camera[0], atol=1e-5)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.fixture
def released(tmp_path):
    arguments = {"net": {"args": CONFIG["policy_kwargs"]}, "pi_head_opts": {"temperature": "2"}}
    (tmp_path / "1x.model").write_bytes(pickle.dumps({"model": {"args": arguments}, "x": Trap(tmp_path / "sprung")}))
    torch.save(reference_weights() | {"aux_value_head.linear.bias": torch.zeros(1)}, tmp_path / "1x.weights")
    return tmp_path / "1x.weights", tmp_path / "1x.model"


def test_released_files_load_without_running_their_code(released, tmp_path, caplog):
    assert_matches(load_released(*released), 4)
    assert_matches(load_released(released[0]), 4)
    assert "aux_value_head.linear.bias" in caplog.text
    torch.save({"x": Trap(tmp_path / "sprung")}, tmp_path / "bad.weights")
    with pytest.raises(HewerError, match="tensors alone"):
        load_released(tmp_path / "bad.weights")
    assert not (tmp_path / "sprung").exists()


def test_a_missing_tensor_or_another_architecture_is_named(released):
    torch.save({key: value for key, value in reference_weights().items() if "lastlayer" not in key}, released[0])
    with pytest.raises(HewerError, match=r"lacks net\.lastlayer"):
        load_released(*released)
    with pytest.raises(HewerError, match="recurrence_type='transformer'"):
        VPTPolicy({"recurrence_type": "lstm"}, {})


@pytest.mark.parametrize("actions", ["flat", "vpt", "minerl"])
def test_a_released_policy_acts_in_any_format_and_at_any_size(released, actions):
    env = gym.make("hewer/Treechop-v0", obs="pixels", actions=actions, size=(36, 64))
    controller = {"kind": "vpt", "weights": str(released[0]), "model": str(released[1])}
    agent = hewer.make_agent(env.observation_space, env.action_space, controller=controller)
    actor = VPTActor(load_released(*released), env.action_space)
    obs, info = env.reset(seed=0)
    agent.reset(info["mission"])
    for player in (agent, actor) * 3:
        obs = env.step(player.act(obs))[0]
    assert not agent.done and env.unwrapped.truth.pos != info["mission"].home


@pytest.mark.slow
def test_the_vpt_controller_passes_its_checker(released):
    assert check_controller({"kind": "vpt", "weights": released[0]}, size=(36, 64), ticks=1) is None


@pytest.mark.parametrize("size", [(64, 64), (128, 128), (360, 480)])
def test_a_frame_of_another_shape_than_the_games_is_refused(released, size):
    env = gym.make("hewer/Treechop-v0", obs="pixels", size=size)
    with pytest.raises(HewerError, match=r"size to \[360, 640\]"):
        hewer.make_agent(env.observation_space, env.action_space, controller={"kind": "vpt", "weights": released[0]})
    with pytest.raises(HewerError, match="16 by 9"):
        VPTActor(load_released(*released)).act({"pov": np.zeros((*size, 3), np.uint8)})


def test_a_controller_names_both_its_files_and_reads_them_again_when_they_change(released):
    before = VPTController(*released).provenance().weights
    torch.save({key: -value for key, value in reference_weights().items()}, released[0])
    after = VPTController(*released).provenance().weights
    assert after[0] != before[0] and after[1] == before[1]
    assert "temperature taken to be 2" in VPTController(released[0]).name


def test_frames_are_resized_as_opencv_does():
    import cv2

    frame = np.random.default_rng(0).integers(256, size=(360, 640, 3), dtype=np.uint8)
    theirs = cv2.resize(frame, (128, 128), interpolation=cv2.INTER_LINEAR)
    assert np.abs(resized(frame[None], (128, 128))[0].astype(int) - theirs).max() <= 1

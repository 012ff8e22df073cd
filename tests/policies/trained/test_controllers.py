import base64
import json
import os
import pickle
import zipfile

import gymnasium as gym
import numpy as np
import pytest

import hewer
from hewer.eval.runner import run_episode

torch = pytest.importorskip("torch")
sb3 = pytest.importorskip("stable_baselines3")
contrib = pytest.importorskip("sb3_contrib")
vec_env = pytest.importorskip("stable_baselines3.common.vec_env")
HewerVecEnv = pytest.importorskip("hewer.envs.sb3").HewerVecEnv

SEED = 1_000_000
STEPS = {"actions": "discrete", "repeat": 4}


class Net(torch.nn.Module):
    """Turns toward the option's pointer, and walks when it is ahead."""

    def __init__(self, actions=28):
        super().__init__()
        self.gain = torch.nn.Parameter(torch.zeros(()))
        self.actions = actions

    def forward(self, obs):
        ahead, right = obs[:, -346 + 2], obs[:, -346 + 3]
        logits = torch.full((len(obs), self.actions), -1.0)
        logits[:, 4], logits[:, 5], logits[:, 6] = ahead - 0.7, -right, right
        return self.gain * logits

    def act(self, obs):
        return self(obs).argmax(-1), "a value"


def play(controller, obs, task="hewer/Treechop-v0", planner="rules", ticks=40, seed=SEED, **settings):
    env = gym.make(task, obs=obs, max_ticks=ticks, **settings)
    safety = {"response": "off"}
    agent = hewer.make_agent(env.observation_space, env.action_space, planner, controller, safety, debug=True)
    return env, agent, run_episode(env, agent, seed)


def where_it_gets_in_training(model, envs, steps):
    envs.seed(SEED)
    obs, memory = envs.reset(), None
    for step in range(steps):
        action, memory = model.predict(obs, memory, np.array([step == 0]), deterministic=True)
        obs = envs.step(action)[0]
    truth = envs.get_attr("truth")[0]
    return truth.pos, truth.yaw, truth.pitch


def restless(model):
    """Large random weights, so that the likeliest action depends on all that is seen. It only moves and turns."""
    with torch.no_grad():
        for weights in model.policy.parameters():
            weights.normal_(0, 3 * (weights[0].numel() ** -0.5) if weights.dim() > 1 else 0.01)
        for name, bias in model.policy.named_parameters():
            if name.endswith("bias") and bias.shape == (28,):
                bias[0], bias[11:] = -1e9, -1e9
    return model


@pytest.mark.parametrize(
    ("learner", "policy", "obs", "mode", "wrap"),
    [
        (sb3.PPO, "MlpPolicy", "compact", "state", None),
        (sb3.DQN, "MlpPolicy", "compact", "state", "stack"),
        (sb3.A2C, "CnnPolicy", "image", "pixels", "stack"),
        (sb3.PPO, "MlpPolicy", "compact", "state", "normalize"),
        (contrib.RecurrentPPO, "MlpLstmPolicy", "compact", "state", None),
        (contrib.MaskablePPO, "MlpPolicy", "compact", "state", None),
        (sb3.PPO, "CnnPolicy", "pixels", "pixels", "pov"),
    ],
)
def test_a_saved_model_needs_no_settings_and_plays_as_it_did_in_training(learner, policy, obs, mode, wrap, tmp_path):
    envs = HewerVecEnv("hewer/Treechop-v0", 1, obs=obs, **STEPS)
    controller = {"kind": "sb3", "model": tmp_path / "chop", "deterministic": True}
    if wrap == "stack":
        envs = vec_env.VecFrameStack(envs, 3)
    elif wrap == "pov":
        envs = vec_env.VecExtractDictObs(envs, "pov")
    elif wrap == "normalize":
        envs = vec_env.VecNormalize(envs, training=False)
        envs.obs_rms.mean[:] = 0.5
        envs.save(tmp_path / "stats.pkl")
        controller["normalizer"] = tmp_path / "stats.pkl"
    model = restless(learner(policy, envs, seed=1, **({"buffer_size": 8} if learner is sb3.DQN else {})))
    model.save(tmp_path / "chop")
    expected = where_it_gets_in_training(model, envs, 10)

    env, agent, _ = play(controller, mode)
    truth = env.unwrapped.truth
    assert (truth.pos, truth.yaw, truth.pitch) == expected
    assert agent.controller.options == ("collect",) and agent.controller.rate == "5 Hz"
    assert "discrete actions" in agent.describe()["assists"][0] and agent.controller.provenance().weights


def test_a_model_from_the_option_env_is_told_its_option_and_draws_by_the_episodes_seed(tmp_path):
    envs = HewerVecEnv("hewer/Option-v0", 1, option=["go_to", "flee"], obs="image", **STEPS)
    model = sb3.PPO("MultiInputPolicy", envs, n_steps=8, batch_size=8)
    model.save(tmp_path / "walk.zip")
    before = torch.get_rng_state()
    ends = []
    for _ in range(2):
        env, agent, _ = play({"kind": "sb3", "model": model}, "pixels", "hewer/Option-v0", "given", option="go_to")
        ends.append((env.unwrapped.truth.pos, env.unwrapped.truth.yaw))
    assert ends[0] == ends[1] and agent.controller.options == ("go_to", "flee")
    assert torch.equal(before, torch.get_rng_state())
    with pytest.raises(hewer.SetupError, match="needs collect"):
        play({"kind": "sb3", "model": tmp_path / "walk.zip"}, "pixels")


@pytest.mark.parametrize("method", ["forward", "act"])
def test_a_torch_module_plays_from_its_weights(method, tmp_path):
    torch.save({"gain": torch.tensor(50.0)}, tmp_path / "net.pt")
    controller = {"kind": "torch", "module": f"{__name__}:Net", "weights": tmp_path / "net.pt", "method": method}
    controller |= {"sees": "compact", "does": "discrete", "repeat": 2, "options": ["go_to"], "told": True}
    near = {"option": "go_to", "x": -5, "z": -4}
    flat = {"pos": [0, 64, 0], "scene": [{"from": [-9, 63, -9], "to": [9, 63, 9], "block": "stone"}]}
    assert play(controller, "state", "hewer/Option-v0", "given", 200, option=near, start=flat)[2].success


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_a_file_that_will_not_do_is_refused_and_runs_no_code(tmp_path):
    model = sb3.PPO("MlpPolicy", HewerVecEnv("hewer/Treechop-v0", 1, obs="compact", **STEPS))
    model.save(tmp_path / "good.zip")
    with zipfile.ZipFile(tmp_path / "good.zip") as good, zipfile.ZipFile(tmp_path / "trap.zip", "w") as trap:
        data = json.loads(good.read("data"))
        data["policy_kwargs"] = {":serialized:": base64.b64encode(pickle.dumps(Trap(tmp_path / "ran"))).decode()}
        trap.writestr("data", json.dumps(data))
        trap.writestr("policy.pth", good.read("policy.pth"))
    (tmp_path / "torn.zip").write_bytes((tmp_path / "good.zip").read_bytes()[:999])
    torch.save(Net(), tmp_path / "whole.pt")
    torch.save({"other": torch.zeros(1)}, tmp_path / "other.pt")
    net = {"kind": "torch", "module": f"{__name__}:Net", "sees": "compact", "does": "discrete", "repeat": 4}
    for controller, obs, message in (
        ({"kind": "sb3", "model": tmp_path / "trap.zip"}, "state", "no part of a network"),
        ({"kind": "sb3", "model": tmp_path / "torn.zip"}, "state", "is a damaged one"),
        ({"kind": "sb3", "model": tmp_path / "gone"}, "state", "there is no model"),
        ({"kind": "sb3", "model": tmp_path / "good"}, "pixels", "needs obs to be one of state"),
        ({"kind": "sb3", "model": tmp_path / "good", "repaet": 2}, "state", "did you mean 'repeat'"),
        (net, "state", "would play untrained"),
        (net | {"weights": tmp_path / "whole.pt"}, "state", "is not weights"),
        (net | {"weights": tmp_path / "other.pt"}, "state", "does not fit the module"),
        ({"kind": "torch", "module": Net(), "sees": "compact"}, "state", "give its controller does and repeat"),
    ):
        with pytest.raises(hewer.HewerError, match=message):
            play(controller, obs)
    assert not (tmp_path / "ran").exists()


@pytest.mark.slow
def test_ppo_learns_an_option_and_then_does_it_as_a_controller():
    near = [{"option": "go_to", "x": x, "z": z} for x in (-5, 5) for z in (-4, 4)]
    flat = {"pos": [0, 64, 0], "scene": [{"from": [-15, 63, -15], "to": [15, 63, 15], "block": "stone"}]}
    envs = HewerVecEnv("hewer/Option-v0", 16, option=near, start=flat, max_ticks=160, obs="compact", **STEPS)
    model = sb3.PPO("MlpPolicy", envs, n_steps=32, batch_size=128, n_epochs=4, learning_rate=2e-3, gamma=0.9, seed=1)

    def wins():
        settings = {"task": "hewer/Option-v0", "planner": "given", "ticks": 160, "option": near, "start": flat}
        return sum(play({"kind": "sb3", "model": model}, "state", seed=n, **settings)[2].success for n in range(10))

    before = wins()
    model.learn(15_000)
    assert before <= 3 and wins() >= 8

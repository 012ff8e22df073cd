import torch
from stable_baselines3 import PPO

from hewer.envs.sb3 import HewerVecEnv
from hewer.policies.plain import ObservationEncoder
from hewer.train.rl.tensor_frames import TensorRollouts, TensorVecEnv


def trained(kind, **settings):
    """Episodes of five ticks, so that the last frames of some are valued too."""
    envs = kind("hewer/Treechop-v0", 3, size=(36, 48), max_ticks=5, threads=1)
    settings |= {"n_steps": 8, "batch_size": 8, "n_epochs": 2, "seed": 1_000_000, "device": "cpu"}
    model = PPO("MultiInputPolicy", envs, policy_kwargs={"features_extractor_class": ObservationEncoder}, **settings)
    before = torch.nn.utils.parameters_to_vector(model.policy.parameters()).detach()
    model.learn(48)
    return model, torch.nn.utils.parameters_to_vector(model.policy.parameters()).detach() - before


def test_frames_kept_as_tensors_teach_what_copied_ones_do():
    _, expected = trained(HewerVecEnv)
    model, learned = trained(TensorVecEnv, rollout_buffer_class=TensorRollouts)
    assert "pov" not in model.rollout_buffer.observations
    assert expected.abs().max() > 1e-3
    torch.testing.assert_close(learned, expected, atol=1e-5, rtol=0)

"""A policy for plain PPO, with no options and no cloning, on any observation mode."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.common.policies import MultiInputActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor, NatureCNN
from stable_baselines3.common.vec_env import VecTransposeImage
from torch import Tensor, nn

from hewer.core import blocks
from hewer.core.codecs import COMMAND, VERSION_1_COMMAND, codec_named
from hewer.core.observation import GRID, observation_space
from hewer.policies.visual.checkpoint import read_network

_IMAGES = ("pov", "ids", "depth")
_NUMBERS = ("item_ids", "counts", "held", "flags", "look", "vitals", "compass", "crosshair")
_AROUND = np.s_[:, 6:13, 12:21, 12:21]
_KEYS_AND_CAMERA = 62
"""The logits of a `flat` action that come before its command's."""
_VERSION_1_LOGITS = (_KEYS_AND_CAMERA, *VERSION_1_COMMAND)
_NEVER_CHOSEN = -100.0


class ObservationEncoder(BaseFeaturesExtractor):
    """Block numbers and coordinates mean nothing to a network as they are, so this gives traits and logarithms."""

    def __init__(self, space: gym.spaces.Dict) -> None:
        # Stable-Baselines3 puts an image's channels first and scales it, and it does not take `ids` for one.
        images = {key: space["depth" if key == "ids" else key] for key in _IMAGES if key in space.spaces}
        sights = {key: NatureCNN(image, 128) for key, image in images.items()}
        traits = torch.tensor(np.stack((blocks.SOLID, blocks.LOG, blocks.LEAVES, blocks.FLUID), 1), dtype=torch.float32)
        numbers = sum(gym.spaces.flatdim(space[key]) for key in _NUMBERS if key in space.spaces)
        super().__init__(space, 128 * (len(sights) + ("blocks" in space.spaces)) + numbers + 4)
        self.sights = nn.ModuleDict(sights)
        self.around = nn.Linear(7 * 9 * 9 * 4, 128)
        self.register_buffer("traits", traits, persistent=False)

    def forward(self, obs: dict[str, Tensor]) -> Tensor:
        if "ids" in obs:
            obs = obs | {"ids": obs["ids"].permute(0, 3, 1, 2) / 255}
        parts = [sight(obs[key]) for key, sight in self.sights.items()]
        if "blocks" in obs:
            near = obs["blocks"].unflatten(1, GRID)[_AROUND].long()
            parts.append(self.around(self.get_buffer("traits")[near].flatten(1)).relu())
        parts += [obs[key].sign() * obs[key].abs().log1p() / 3 for key in _NUMBERS if key in obs]
        return torch.cat([*parts, obs["look"].deg2rad().sin(), obs["look"].deg2rad().cos()], 1)


POLICY_SETTINGS = {"features_extractor_class": ObservationEncoder}


def upgraded(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Weights or a checkpoint, with room in the head of Hewer 0.1 for today's commands. It never chooses those."""
    tensors = dict(tensors)
    for name, tensor in tensors.items():
        if "action_net." not in name or tensor.shape[:1] != (sum(_VERSION_1_LOGITS),):
            continue
        fill = _NEVER_CHOSEN if name.removeprefix("value/") == "action_net.bias" else 0.0
        parts = []
        for part, room in zip(tensor.split(list(_VERSION_1_LOGITS)), (_KEYS_AND_CAMERA, *COMMAND), strict=True):
            parts += [part, part.new_full((room - len(part), *part.shape[1:]), fill)]
        tensors[name] = torch.cat(parts)
    return tensors


def load_plain(path: str | Path) -> Any:
    """Load what `hewer train ppo` wrote without `start_from`.

    Args:
        path: The training folder, or its `plain.safetensors`.

    Returns:
        A Stable-Baselines3 policy. `policy.predict(obs)[0]` is an action for the env.

    Raises:
        HewerError: If the file is missing or damaged.
    """
    tensors, card = read_network(path, "plain")
    space = observation_space(card["env"]["obs"], tuple(card["env"]["size"]))
    for key in space.keys() & {"pov", "depth"}:
        space[key] = VecTransposeImage.transpose_space(space[key])  # type: ignore[arg-type]
    actions = codec_named(card["env"]["actions"]).space()
    policy = MultiInputActorCriticPolicy(space, actions, lambda _: 0.0, features_extractor_class=ObservationEncoder)
    policy.load_state_dict(upgraded(tensors))
    return policy

"""The networks of plain PPO, which has no options and no cloning, for any observation mode; and loading one."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor, NatureCNN
from stable_baselines3.common.vec_env import VecTransposeImage
from torch import Tensor, nn

from hewer.core import blocks
from hewer.core.codecs import COMMAND, VERSION_1_COMMAND, codec_named
from hewer.core.errors import HewerError
from hewer.core.observation import GRID, observation_space
from hewer.policies.visual.checkpoint import read_network, save_network

_IMAGES = ("image", "pov", "ids", "depth")
_NUMBERS = ("item_ids", "counts", "held", "flags", "look", "vitals", "compass", "crosshair")
_AROUND = np.s_[:, 6:13, 12:21, 12:21]
_KEYS_AND_CAMERA = 62
"""The logits of a `flat` action that come before its command's."""
_VERSION_1_LOGITS = (_KEYS_AND_CAMERA, *VERSION_1_COMMAND)
_VERSION_1_WIDTH = 64
_NEVER_CHOSEN = -100.0


class ObservationEncoder(BaseFeaturesExtractor):
    """Block numbers and coordinates mean nothing to a network as they are, so this gives traits and logarithms."""

    def __init__(self, space: gym.spaces.Dict) -> None:
        # Stable-Baselines3 puts an image's channels first and scales it, and it does not take `ids` for one.
        images = {key: space["depth" if key == "ids" else key] for key in _IMAGES if key in space.spaces}
        sights = {key: NatureCNN(image, 128) for key, image in images.items()}
        traits = torch.tensor(np.stack((blocks.SOLID, blocks.LOG, blocks.LEAVES, blocks.FLUID), 1), dtype=torch.float32)
        numbers = sum(gym.spaces.flatdim(space[key]) for key in _NUMBERS if key in space.spaces)
        numbers += 4 if "look" in space.spaces else 0
        numbers += gym.spaces.flatdim(space["option"]) if "option" in space.spaces else 0
        super().__init__(space, 128 * (len(sights) + ("blocks" in space.spaces)) + numbers)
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
        if "look" in obs:
            parts += [obs["look"].deg2rad().sin(), obs["look"].deg2rad().cos()]
        if "option" in obs:
            parts.append(obs["option"])
        return torch.cat(parts, 1)


class SmallCNN(BaseFeaturesExtractor):
    """A stand-in for Stable-Baselines3's `NatureCNN` that a processor trains about three times as fast.

    Args:
        space: That of the frames, with the channels first and at least 32 pixels a side.
        features_dim: How many numbers it sums a frame up in.
    """

    def __init__(self, space: gym.spaces.Box, features_dim: int = 128) -> None:
        super().__init__(space, features_dim)
        if min(space.shape[1:]) < 32:
            raise HewerError(f"the network needs frames of at least 32 by 32 pixels, not {space.shape[1:]}")
        self.convolutions = nn.Sequential(
            nn.Conv2d(space.shape[0], 16, 4, 4),
            nn.ReLU(),
            nn.Conv2d(16, 32, 4, 2),
            nn.ReLU(),
            nn.Conv2d(32, 32, 3, 2),
            nn.ReLU(),
            nn.Flatten(),
        )
        cells = self.convolutions(torch.zeros(1, *space.shape)).shape[1]
        self.summary = nn.Sequential(
            nn.LayerNorm(cells), nn.Linear(cells, features_dim), nn.LayerNorm(features_dim), nn.ReLU()
        )

    def forward(self, frames: Tensor) -> Tensor:
        return self.summary(self.convolutions(4 * frames - 1))  # most frames are dark, and this centres them


def architecture(space: gym.Space, width: int) -> dict[str, Any]:
    """The `policy_kwargs` of an `ActorCriticPolicy` for an observation space."""
    if isinstance(space, gym.spaces.Dict):
        return {"features_extractor_class": ObservationEncoder, "net_arch": [width, width]}
    if space.dtype == np.uint8:
        sight = {"features_extractor_class": SmallCNN, "features_extractor_kwargs": {"features_dim": width}}
        return sight | {"net_arch": []}
    return {"net_arch": [width, width]}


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


def save_plain(path: Path, policy: ActorCriticPolicy, card: dict[str, Any]) -> None:
    """Write a policy that `architecture` shaped. The card must have its `env` and its `width`."""
    save_network(path, "plain", policy, {**card, "observation": _shapes_of(policy.observation_space)})


def _shapes_of(space: Any) -> Any:
    if isinstance(space, gym.spaces.Dict):
        return {key: _shapes_of(part) for key, part in space.items()}
    return [space.dtype.name, *space.shape]


def _space_of(shapes: Any) -> gym.Space:
    """A policy reads a space's bounds only to tell whether it is of images."""
    if isinstance(shapes, dict):
        return gym.spaces.Dict({key: _space_of(part) for key, part in shapes.items()})
    dtype, *shape = shapes
    return gym.spaces.Box(0 if dtype == "uint8" else -np.inf, 255 if dtype == "uint8" else np.inf, shape, dtype)


def read_plain(path: str | Path) -> tuple[ActorCriticPolicy, dict[str, Any]]:
    """Load a policy that plain PPO trained.

    Args:
        path: The training folder, or its `plain.safetensors`.

    Returns:
        A Stable-Baselines3 policy, and its card, whose `env` is the section of the config that it was trained in.

    Raises:
        HewerError: If the file is missing or damaged.
    """
    tensors, card = read_network(path, "plain")
    try:
        env = card["env"]
        if "observation" in card:
            space = _space_of(card["observation"])
        else:
            space = _channels_first(observation_space(env["obs"], tuple(env["size"])))
        settings = architecture(space, card.get("width", _VERSION_1_WIDTH))
        policy = ActorCriticPolicy(space, codec_named(env["actions"]).space(), lambda _: 0.0, **settings)
        policy.load_state_dict(upgraded(tensors))
    except (KeyError, TypeError, ValueError, RuntimeError):
        raise HewerError(f"{path} is a damaged policy: its weights do not fit its env") from None
    return policy, card


def _channels_first(space: gym.spaces.Dict) -> gym.spaces.Dict:
    """The first release stored no shapes. PPO turns images round before a policy sees them."""
    for key in space.keys() & {"pov", "depth"}:
        space[key] = VecTransposeImage.transpose_space(space[key])  # type: ignore[arg-type]
    return space

"""The critic of fine-tuning. It reads the world's true state, which the policy never sees, and is thrown away after."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm

from hewer.core.observation import CHARGING, ENTITY_FIELDS, IN_SIGHT
from hewer.core.rules import ENTITY, HOSTILES

_MONSTERS = 3
_KINDS = np.array([ENTITY[name] for name in HOSTILES])
STATE_FEATURES = _MONSTERS * (len(HOSTILES) + 7) + 3


def state_features(batch: Mapping[str, np.ndarray], time_left: np.ndarray) -> np.ndarray:
    """[B, STATE_FEATURES], from a batch's `state` observation: the nearest monsters, seen or not, and the player."""
    rows = batch["entities"].reshape(len(time_left), -1, len(ENTITY_FIELDS))[:, :_MONSTERS]
    kind, _, dx, dy, dz, _, health, _, _, flags = np.moveaxis(rows, -1, 0)
    kinds = kind[..., None] == _KINDS
    turn = np.arctan2(-dx, dz) - np.radians(batch["look"][:, :1])
    distance = np.sqrt(dx**2 + dy**2 + dz**2)
    signs = [flags.astype(int) & bit > 0 for bit in (CHARGING, IN_SIGHT)]
    measures = np.stack((np.sin(turn), np.cos(turn), 3 / (1 + distance), distance / 16, health / 20, *signs), -1)
    monsters = np.concatenate((kinds, measures), -1) * kinds.any(-1, keepdims=True)
    player = batch["vitals"][:, 0] / 20, batch["vitals"][:, 4], np.minimum(time_left / 200, 2)
    return np.column_stack((monsters.reshape(len(rows), -1), *player)).astype(np.float32)


class Critic(nn.Module):
    """It is given the policy's own latent too, since under partial sight a return depends on what has been seen."""

    def __init__(self, latent: int, width: int = 128) -> None:
        super().__init__()
        self.state = nn.Linear(STATE_FEATURES, width)
        self.latent = nn.Linear(latent, width)
        self.layers = nn.Sequential(nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1))

    def forward(self, state: Tensor, latent: Tensor) -> Tensor:
        value: Tensor = self.layers(3 * self.state(state) + 0.3 * self.latent(layer_norm(latent, latent.shape[-1:])))
        return value[..., 0]


def advantages_of(rewards: Tensor, values: Tensor, ends: Tensor, gamma: float, smoothing: float) -> Tensor:
    """Generalised advantages, [T, B]. `values` has a last row for the tick after, and `ends` marks episodes' ends."""
    advantages = torch.zeros_like(values)
    for t in reversed(range(len(rewards))):
        onward = gamma * ~ends[t]
        advantages[t] = rewards[t] + onward * (values[t + 1] + smoothing * advantages[t + 1]) - values[t]
    return advantages[:-1]

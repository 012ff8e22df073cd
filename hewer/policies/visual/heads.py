"""What a policy gives, and how an action is drawn from it."""

from typing import NamedTuple

import numpy as np
from torch import Tensor

from hewer.core.action import Action
from hewer.core.codecs import CODECS, as_action

BUTTON_CHOICES, CAMERA_CHOICES = 8641, 121


class Output(NamedTuple):
    buttons: Tensor
    """Log-probabilities, [B, T, 8641]."""
    camera: Tensor
    """Log-probabilities, [B, T, 121]."""
    value: Tensor


def draw(out: Output, random: np.random.Generator, temperature: float = 1.0) -> np.ndarray:
    """A `vpt` action for the last step of each row. The heads are drawn independently; 0 takes the likeliest."""
    drawn = []
    for head in (out.buttons, out.camera):
        logs = head[:, -1].float()
        if temperature:
            totals = (logs / temperature).softmax(-1).cumsum(-1).cpu().numpy()
            drawn.append((totals < random.random((len(totals), 1)) * totals[:, -1:]).sum(1))
        else:
            drawn.append(logs.argmax(-1).cpu().numpy())
    return np.stack(drawn, 1)


def action_of(indices: np.ndarray) -> Action:
    return as_action(CODECS["vpt"], indices)


def indices_of(action: Action) -> np.ndarray:
    """Any inventory command is left out."""
    return CODECS["vpt"].encode(Action(*action[:3]))

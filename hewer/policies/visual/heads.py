"""VPT's two heads: what they give, and how an action is drawn from them."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from torch import Tensor

from hewer.core.action import Action
from hewer.core.codecs import CODECS, as_action

BUTTON_CHOICES = 8641
CAMERA_CHOICES = 121
_REMEMBERED = 4096
"""Conversions of actions, since play repeats a few of them."""


class Output(NamedTuple):
    """What a policy gives for B rows of T steps."""

    buttons: Tensor
    """Log-probabilities, [B, T, 8641]."""
    camera: Tensor
    """Log-probabilities, [B, T, 121]."""
    value: Tensor
    """The expected return, [B, T]."""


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


@lru_cache(maxsize=_REMEMBERED)
def _action_of(buttons: int, camera: int) -> Action:
    return as_action(CODECS["vpt"], np.array((buttons, camera)))


def action_of(indices: Sequence[int] | np.ndarray) -> Action:
    """The action that a choice of each head stands for."""
    return _action_of(*map(int, indices))

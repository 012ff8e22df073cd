"""The cross-entropy of the buttons' head, without the choices that have next to no chance.

Those soon come to be nearly all of the 8,641, and would take a sixth of a gradient step on the CPU.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, embedding, linear

from hewer._jit.compiler import Bytes, Singles, entry
from hewer._jit.products import load
from hewer._jit.simd import LANES, anywhere
from hewer.policies.visual.kernels.arrays import aligned, tiled
from hewer.policies.visual.kernels.matrices import multiply
from hewer.policies.visual.small import Head

_NO_CHANCE = -12.0
"""How far a logit may be below the best. The choices that are left out have a chance of about 1 in 30,000 in all."""
_LEAST = -40.0
"""Logits are taken to be no further below the best than this, or their gradients would be slow denormals."""
_BLOCK = 24
"""Choices whose logits are held at once."""


@entry
def _screen(
    possible: Bytes, parts: Singles, together: Singles, rank: int, asked: Singles, floors: Singles, room: Singles
) -> None:
    """Mark each choice whose logit is above the floor in any frame. `asked` has a column for each frame."""
    frames = len(floors)
    keys = len(parts) // len(possible)
    for first in range(0, len(possible), _BLOCK):
        count = min(_BLOCK, len(possible) - first)
        logits = (room, frames, 1)
        multiply(logits, (parts[first * keys :], keys, 1), (asked, frames, 1), count, keys, frames, False)
        multiply(
            logits, (together[first * rank :], rank, 1), (asked[keys * frames :], frames, 1), count, rank, frames, True
        )
        for n in range(count):
            above = load(room, n * frames) > load(floors, 0)
            for at in range(LANES, frames, LANES):
                above |= load(room, n * frames + at) > load(floors, at)
            possible[first + n] = anywhere(above)


def _logits(head: Head, asked: Tensor, choices: Tensor) -> Tensor:
    return linear(asked, torch.cat((head.get_buffer("parts")[choices], embedding(choices, head.together)), 1))


@torch.no_grad()
def _possible(head: Head, asked: Tensor, labels: Tensor) -> Tensor:
    """Which choices are a label, or have a chance in some frame."""
    frames = tiled(len(asked))
    columns, floors, room = aligned(asked.shape[1] * frames, frames, _BLOCK * frames)
    columns.reshape(-1, frames)[:, : len(asked)] = asked.numpy().T
    floors[:] = np.inf
    # The best of the labels is nearly always the best of all, and where it is not, more choices are kept.
    floors[: len(asked)] = _logits(head, asked, labels.unique()).amax(1).numpy() + _NO_CHANCE
    possible = np.empty(len(head.together), np.uint8)
    _screen(
        possible,
        head.get_buffer("parts").numpy().ravel(),
        head.together.detach().numpy().ravel(),
        head.together.shape[1],
        columns,
        floors,
        room,
    )
    possible[labels.numpy()] = 1
    return torch.from_numpy(possible)


def buttons_loss(head: Head, latent: Tensor, labels: Tensor) -> Tensor:
    """The mean over some frames. On a GPU, no choice is left out."""
    asked = head.layer(latent)
    if not asked.is_cpu:
        return cross_entropy(linear(asked, head.choices()).float(), labels)
    possible = _possible(head, asked, labels)
    logits = _logits(head, asked, possible.nonzero()[:, 0])
    places = (possible.cumsum(0) - 1)[labels]
    floor = logits.detach().amax(1, keepdim=True) + _LEAST
    return (logits.clamp(min=floor).logsumexp(1) - logits.gather(1, places[:, None])[:, 0]).mean()

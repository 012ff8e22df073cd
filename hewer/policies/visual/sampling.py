"""Draws moves from a core's logits."""

import numpy as np

from hewer.policies.skills.moves import Move
from hewer.policies.visual.network import HEADS, LOGITS

TEMPERATURE = 0.5
DRAWN = 6
"""The first so many heads are drawn by chance. The hand and giving up are the likeliest choice."""
_BY_CHANCE = np.arange(LOGITS) < HEADS[DRAWN].start
_WIDEST = max(head.stop - head.start for head in HEADS)
_COLUMNS = np.array([np.minimum(np.arange(_WIDEST) + head.start, head.stop - 1) for head in HEADS])
"""For each head, its logits' places, with the last repeated to make up the width."""


def noise_for(random: np.random.Generator, count: int, temperature: float) -> np.ndarray:
    """[count, LOGITS]. The highest of some logits plus this is a draw from them at a temperature."""
    return random.gumbel(size=(count, LOGITS)) * (temperature * _BY_CHANCE)


def draw_moves(logits: np.ndarray, noise: np.ndarray) -> list[Move]:
    """A move for each row of logits, which are [B, 3, LOGITS].

    Raises:
        FloatingPointError: If some logits are not numbers.
    """
    if np.isnan(logits).any():
        raise FloatingPointError("the policy's logits are not numbers")
    moves = []
    for by_click in (logits + noise[:, None])[..., _COLUMNS].argmax(-1).tolist():
        first = by_click[0]
        moves.append(Move(first[0], *by_click[first[0]][1:DRAWN], *first[DRAWN:]))
    return moves

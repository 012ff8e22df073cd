"""A batch as one row of tokens: the opening that its prompts share comes once, and nothing is padded.

On a CPU this more than halves the work of a step. Each example attends to the opening and to itself alone.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
import transformers
from torch.nn.functional import cross_entropy, scaled_dot_product_attention

from hewer.llm.constrained_decoding import shared_length

_ATTENTION = "hewer_packed"


class Row(NamedTuple):
    """One example in tokens: a prompt and its answer, or a whole conversation."""

    tokens: Sequence[int]
    asked: Sequence[int]
    """The positions of the tokens that are to be learned, in order."""


class Layout(NamedTuple):
    lengths: list[int]
    """Of the opening, and then of each example."""
    masks: list[torch.Tensor]


def _attend(
    _: Any, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, mask: Any, *, layout: Layout, **settings: Any
) -> tuple[torch.Tensor, None]:
    queries, keys, values = (part.split(layout.lengths, dim=2) for part in (query, key, value))
    mixed = [
        scaled_dot_product_attention(
            queries[n],
            torch.cat((keys[0], keys[n]), dim=2) if n else keys[0],
            torch.cat((values[0], values[n]), dim=2) if n else values[0],
            attn_mask=allowed,
            scale=settings.get("scaling"),
            enable_gqa=True,
        ).transpose(1, 2)
        for n, allowed in enumerate(layout.masks)
    ]
    return torch.cat(mixed, dim=1), None


def use_packing(network: Any) -> None:
    transformers.AttentionInterface.register(_ATTENTION, _attend)
    network.set_attn_implementation(_ATTENTION)


def answer_losses(network: Any, rows: Sequence[Row]) -> tuple[torch.Tensor, torch.Tensor]:
    """The cross-entropy of every token that is asked for in turn, and whether the network would have chosen it."""
    shared = shared_length(*(row.tokens[: row.asked[0] - 1] for row in rows))
    tokens = list(rows[0].tokens[:shared])
    positions = list(range(shared))
    lengths = [shared]
    asked: list[int] = []
    for row in rows:
        asked += [len(tokens) + at - 1 - shared for at in row.asked]
        tokens += row.tokens[shared : row.asked[-1]]
        positions += range(shared, row.asked[-1])
        lengths.append(row.asked[-1] - shared)
    device = network.device
    masks = [
        torch.ones(length, length + before, dtype=torch.bool, device=device).tril(before)
        for length, before in zip(lengths, [0] + [shared] * len(rows), strict=True)
    ]
    logits = network(
        input_ids=torch.tensor([tokens], device=device),
        position_ids=torch.tensor([positions], device=device),
        logits_to_keep=torch.tensor(asked, device=device),
        use_cache=False,
        layout=Layout(lengths, masks),
    ).logits[0]
    wanted = torch.tensor([row.tokens[at] for row in rows for at in row.asked], device=device)
    return cross_entropy(logits, wanted, reduction="none"), logits.argmax(-1) == wanted
